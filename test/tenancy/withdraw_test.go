package tenancy_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// gateThePush holds a run when it has made its commit, and opens the connection to push it.
func (f *fleet) gateThePush() *testbed.Gate {
	g := testbed.NewGate(f.t)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("service") == string(gitserver.ReceivePack) {
			if len(f.repo.Exchanges(gitserver.UploadPack)) == 0 {
				// The controller would open it ahead of time, and then have no need to ask again.
				http.Error(w, "fetch first", http.StatusServiceUnavailable)
				return
			}
			g.Hold()
		}
		f.server.ServeHTTP(w, r)
	}))
	f.t.Cleanup(front.Close)
	f.t.Cleanup(f.deleteAutomations)
	f.Patch(f.source, func() { f.source.Spec.URL = front.URL + "/" + f.repo.Name })
	return g
}

func (f *fleet) expectNoPush() {
	f.t.Helper()
	if pushes := f.repo.Exchanges(gitserver.ReceivePack); len(pushes) > 0 {
		f.t.Fatalf("pushed after consent was withdrawn: %v", f.repo.Log(mainBranch, "%s"))
	}
}

// withdrawal takes consent away. One with global set starts from the annotation, and has no grant.
type withdrawal struct {
	global bool
	act    func(*fleet, *grant)
}

func deleteGrant(f *fleet, g *grant)  { f.Delete(g) }
func suspendGrant(f *fleet, g *grant) { f.Patch(g, func() { g.Spec.Suspend = true }) }
func narrowFrom(f *fleet, g *grant)   { f.Patch(g, func() { g.Spec.From[0].Name = "other" }) }
func narrowTo(f *fleet, g *grant)     { f.Patch(g, func() { g.Spec.To[0].Name = "other" }) }

func TestRunThatIsOnlyHeldUpPushes(t *testing.T) {
	f := newFleet(t)
	gate := f.gateThePush()
	f.Grant(f.team, f.platform)
	f.fleetAutomation()
	gate.AwaitHeld("the run to come to its push")
	f.expectNoPush()
	gate.Open()
	f.awaitTag(mainBranch, "2.0.0")
}

func TestPolicyWithdrawnBetweenFetchAndPush(t *testing.T) {
	t.Parallel()
	for name, w := range map[string]withdrawal{
		"grant deleted":      {act: deleteGrant},
		"grant suspended":    {act: suspendGrant},
		"from narrowed":      {act: narrowFrom},
		"to narrowed":        {act: narrowTo},
		"label removed":      {act: func(f *fleet, _ *grant) { f.setLabels(f.team, nil) }},
		"namespace deleted":  {act: func(f *fleet, _ *grant) { f.Delete(namespaceNamed(f.team)) }},
		"policy deleted":     {act: func(f *fleet, _ *grant) { f.Delete(f.policy) }},
		"annotation removed": {global: true, act: func(f *fleet, _ *grant) { f.Patch(f.policy, func() { f.policy.Annotations = nil }) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			gate := f.gateThePush()
			var g *grant
			if w.global {
				f.setGlobal(f.policy, "true")
			} else {
				g = f.Grant(f.team, f.platform)
			}
			f.Source(f.platform, f.Repo(gitserver.Files{f.file: f.manifest()}), func(s *sourcev1.GitRepository) { s.Name = "witness" })
			a := f.fleetAutomation()
			gate.AwaitHeld("the run to come to its push")

			w.act(f, g)
			// Another automation's status shows when the controller has heard of it.
			f.awaitProblem(f.fleetAutomation(named("witness"), func(a *automation) { a.Spec.SourceRef.Name = "witness" }), unavailable)
			gate.Open()
			f.awaitProblem(a, unavailable)
			f.expectNoPush()
		})
	}
}

func TestSourceWithdrawnBetweenFetchAndPush(t *testing.T) {
	t.Parallel()
	for name, w := range map[string]withdrawal{
		"grant deleted":      {act: deleteGrant},
		"grant suspended":    {act: suspendGrant},
		"from narrowed":      {act: narrowFrom},
		"paths narrowed":     {act: func(f *fleet, g *grant) { f.Patch(g, func() { g.Spec.To[0].Paths = []string{"other"} }) }},
		"branches narrowed":  {act: func(f *fleet, g *grant) { f.Patch(g, func() { g.Spec.To[0].Branches = []string{"other"} }) }},
		"label removed":      {act: func(f *fleet, _ *grant) { f.setLabels(f.team, nil) }},
		"namespace deleted":  {act: func(f *fleet, _ *grant) { f.Delete(namespaceNamed(f.platform)) }},
		"source deleted":     {act: func(f *fleet, _ *grant) { f.Delete(f.source) }},
		"annotation removed": {global: true, act: func(f *fleet, _ *grant) { f.Patch(f.source, func() { f.source.Annotations = nil }) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			gate := f.gateThePush()
			var g *grant
			if w.global {
				f.setGlobal(f.source, "true")
			} else {
				g = f.lend(v1alpha2.GrantTo{})
				f.Patch(g, func() { g.Spec.From[0] = v1alpha2.GrantFrom{NamespaceSelector: f.Selector()} })
			}
			a := f.borrower()
			gate.AwaitHeld("the run to come to its push")

			w.act(f, g)
			f.awaitDenial(f.borrower(named("witness"), pushesTo(f.team+"/witness"), func(a *automation) { a.Spec.Update.Path = "docs" }), "")
			gate.Open()
			f.awaitDenial(a, "")
			f.expectNoPush()
			if len(a.Status.ObservedPolicies) > 0 {
				t.Errorf("the status still has %v", a.Status.ObservedPolicies)
			}
		})
	}
}
