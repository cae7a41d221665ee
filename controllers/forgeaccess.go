package controllers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitauth"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
	"github.com/imageautomationcontroller/image-automation-controller/internal/pullrequest/forge"
)

// forgeAccess connects to a forge on first need, so that an idle run reads no token.
type forgeAccess struct {
	credentials *gitauth.Resolver
	config      forge.Config
	// via has those of the source's network settings that the automation may use for the forge.
	via gitwire.Endpoint
	// secret is empty where the source's token is used.
	secret types.NamespacedName

	transport *http.Transport
	client    *forge.Client
}

// newForgeAccess decides what of the source's the forge may be shown. The automation chooses the
// API's address, so a borrower must not be able to have any of the owner's credentials sent there.
func (r *run) newForgeAccess(job publish.Job, source *sourcev1.GitRepository) (*forgeAccess, error) {
	spec, endpoint := job.Planner.Target.Push.PullRequest, job.Endpoint
	access := &forgeAccess{
		credentials: r.credentials,
		config:      forge.Config{Provider: spec.Provider, RepositoryURL: endpoint.String(), APIURL: spec.APIURL, Timeout: job.Timeout},
		via:         gitwire.Endpoint{CA: endpoint.CA},
	}
	if err := access.config.Check(); err != nil {
		return nil, plan.Misconfigured("spec.git.push.pullRequest: %w", err)
	}
	ownForge, borrowed := access.config.IsOwnForge(), r.borrows(source)
	if ownForge || !borrowed {
		access.via.Proxy = endpoint.Proxy
	}
	if ownForge && !borrowed {
		access.via.ClientCert, access.via.ClientKey = endpoint.ClientCert, endpoint.ClientKey
	}
	const needsSecret = "spec.git.push.pullRequest needs a secretRef, since "
	switch {
	case spec.SecretRef != nil:
		access.secret = types.NamespacedName{Namespace: r.automation.Namespace, Name: spec.SecretRef.Name}
	case borrowed:
		return nil, plan.Misconfigured(needsSecret + "the token of a source in another namespace is not lent for that")
	case !ownForge:
		return nil, plan.Misconfigured(needsSecret + "the source's token is sent only to the source's own forge")
	case tokenOf(endpoint) == "":
		// It is retried, since no watch would tell of a token being added to the source's Secret.
		return nil, &failure{reason: v1alpha2.PullRequestFailedReason, err: errors.New(needsSecret + "the source has no token")}
	default:
		access.config.Token = tokenOf(endpoint)
	}
	return access, nil
}

func tokenOf(endpoint gitwire.Endpoint) string {
	switch {
	case !strings.HasPrefix(endpoint.URL, "http"):
		// Its password opens a key.
		return ""
	case endpoint.Password == "x-oauth-basic":
		return endpoint.Username
	}
	return cmp.Or(endpoint.BearerToken, endpoint.Password, endpoint.Username)
}

func (a *forgeAccess) connect(ctx context.Context) (_ *forge.Client, err error) {
	if a.client != nil {
		return a.client, nil
	}
	if a.secret.Name != "" {
		ctx, cancel := context.WithTimeout(ctx, a.config.Timeout)
		defer cancel()
		if a.config.Token, err = a.credentials.ForgeToken(ctx, a.secret, a.via); err != nil {
			return nil, secretFailure(&failure{reason: v1alpha2.PullRequestFailedReason, err: err}, a.secret.Namespace)
		}
	}
	if a.transport, err = gitwire.NewHTTPTransport(a.via); err != nil {
		return nil, &publish.CredentialsError{Err: err}
	}
	a.config.Transport = a.transport
	if a.client, err = forge.New(a.config); err != nil {
		return nil, &failure{reason: v1alpha2.PullRequestFailedReason, err: err}
	}
	return a.client, nil
}

func (a *forgeAccess) disconnect() {
	if a.transport != nil {
		a.transport.CloseIdleConnections()
	}
}
