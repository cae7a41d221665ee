VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE   ?= ghcr.io/imageautomationcontroller/image-automation-controller
SCALE   ?= 1
TEST_PACKAGES ?= ./...

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION  := v2.15.0

CONTROLLER_GEN  := .cache/tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT   := .cache/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
FLUX_CRDS       := .cache/flux-crds
CONTROLLER      := bin/image-automation-controller
RACE_CONTROLLER := .cache/race/image-automation-controller

AUTOMATION_CRD := config/crd/bases/image.toolkit.fluxcd.io_imageupdateautomations.yaml
GRANT_CRD      := config/crd/bases/image.toolkit.fluxcd.io_imageautomationgrants.yaml
GENERATED      := api/v1alpha2/zz_generated.deepcopy.go config/crd/bases config/rbac/role.yaml config/flux/generated

# Starts a recipe line whose command needs etcd, kube-apiserver and kubectl.
WITH_KUBERNETES := KUBEBUILDER_ASSETS=$$(hack/find-tools.sh kubernetes) && export KUBEBUILDER_ASSETS &&

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help build test test-conformance test-short test-dockerfile lint generate verify demo bench release docker-build flux-crds

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-17s %s\n", $$1, $$2}' Makefile

build: ## Build the programs into bin/
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/...

# -count=1, because Go's test cache does not know that tests run the controller's binary.
test: flux-crds ## Run all but the conformance tests, with the race detector [TEST_PACKAGES=./pkg/...] [TEST_FLAGS='-run Name']
	go build -race -o $(RACE_CONTROLLER) ./cmd/image-automation-controller
	$(WITH_KUBERNETES) GITEA=$$(hack/find-tools.sh gitea) && export GITEA && \
		CONTROLLER_BINARY="$$PWD/$(RACE_CONTROLLER)" go test -race -count=1 -timeout=40m $(TEST_FLAGS) $(TEST_PACKAGES)

# Apart from test, because it needs Java and Python.
test-conformance: ## Run the Git client against git, Gitea, JGit, dulwich and nginx [TEST_FLAGS='-run Name']
	GITEA=$$(hack/find-tools.sh gitea) && export GITEA && \
		go test -race -count=1 -tags=conformance $(TEST_FLAGS) ./test/conformance

# A test that starts a server does so through internal/testbed.
test-short: ## Run the tests that need no server
	go test $(TEST_FLAGS) $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.TestImports}} {{.XTestImports}}{{end}}' ./... | \
		awk '!/internal\/testbed/ {print $$1}')

test-dockerfile: ## Run the Dockerfile's build line without a container engine
	hack/test-dockerfile.sh

lint: $(GOLANGCI_LINT) ## Run golangci-lint and go vet
	$(GOLANGCI_LINT) run ./...
	go vet ./...

generate: $(CONTROLLER_GEN) ## Write deepcopy code, CRDs and RBAC from the markers
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd/bases
	$(CONTROLLER_GEN) rbac:roleName=image-automation-controller paths=./controllers output:rbac:dir=config/rbac
	mkdir -p config/flux/generated
	go run ./hack/crdversions $(AUTOMATION_CRD) config/flux/generated/automation_versions.yaml
	cp $(GRANT_CRD) config/flux/generated/grant_crd.yaml

verify: ## Check that the generated files and go.mod are current
	MAKE='$(MAKE)' hack/verify-generated.sh $(GENERATED)
	go mod tidy -diff

demo: build flux-crds ## Show the controller at work on loopback [KEEP=1 keeps it running for kubectl]
	$(WITH_KUBERNETES) go run ./test/demo -controller=$(CONTROLLER) $(if $(KEEP),-keep)

bench: build flux-crds ## Measure releases [PEER=path to Flux's controller] [SCALE=n] [BENCH_FLAGS=-help]
	$(WITH_KUBERNETES) go run ./test/bench -controller=$(CONTROLLER) -peer='$(PEER)' -scale=$(SCALE) $(BENCH_FLAGS)

release: ## Write manifests, binaries and checksums to dist/ [VERSION=v1.2.3] [IMAGE=name]
	$(WITH_KUBERNETES) hack/release.sh '$(VERSION)' '$(IMAGE)'

docker-build: ## Build the controller's image [VERSION=v1.2.3] [IMAGE=name]
	docker build --build-arg 'VERSION=$(VERSION)' --tag '$(IMAGE):$(VERSION)' .

flux-crds: $(FLUX_CRDS)/.done ## Generate the ImagePolicy and GitRepository CRDs that tests install

$(FLUX_CRDS)/.done: go.mod hack/flux-crds.sh $(CONTROLLER_GEN)
	hack/flux-crds.sh $(CONTROLLER_GEN) $(FLUX_CRDS)
	touch $@

$(CONTROLLER_GEN):
	GOFLAGS= GOBIN="$$PWD/$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(GOLANGCI_LINT):
	GOFLAGS= GOBIN="$$PWD/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
