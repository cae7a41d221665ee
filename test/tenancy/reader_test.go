package tenancy_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const (
	policies = "imagepolicies.image.toolkit.fluxcd.io"
	sources  = "gitrepositories.source.toolkit.fluxcd.io"
)

func mayGet(resource string, names ...string) rbacv1.PolicyRule {
	rule := testbed.Rule(resource, "get")
	rule.ResourceNames = names
	return rule
}

func asReader(a *automation) {
	a.Spec.ServiceAccountName = "reader"
}

func TestReaderAccountFollowsResourceNames(t *testing.T) {
	f := newFleet(t)
	f.Grant(f.team, f.platform)
	f.Policy(f.team, "api", "2.0.0")
	f.repo.Commit(mainBranch, gitserver.Files{"api.yaml": testbed.Deployment("api", f.team+":api")})
	reader := f.ServiceAccount(f.platform, "reader")
	f.Allow(reader, f.platform, mayGet(sources, testbed.DefaultName))
	f.Allow(reader, f.team, mayGet(policies, "api"))
	a := f.fleetAutomation(asReader)
	f.AwaitText(f.repo, mainBranch, "api.yaml", ":2.0.0")
	f.awaitProblem(a, unavailable)
	f.expectTag("1.0.0")

	// No watch tells of this.
	binding := f.Allow(reader, f.team, mayGet(policies, "web"))
	f.awaitTag(mainBranch, "2.0.0")

	f.Delete(binding)
	f.Eventually("the cached answer to end", func() bool { f.Settle(a); return len(a.Status.Problems) > 0 })
	f.Release(f.policy, "3.0.0")
	f.SettleReady(a)
	f.awaitProblem(a, unavailable)
	f.expectTag("2.0.0")
}

func TestReaderAccountAddsNoAccess(t *testing.T) {
	f := newFleet(t)
	for _, namespace := range []string{f.platform, f.team} {
		f.Allow(f.ServiceAccount(namespace, "reader"), testbed.AllNamespaces, mayGet(sources), mayGet(policies))
	}
	f.awaitProblem(f.fleetAutomation(asReader), unavailable)
	f.awaitDenial(f.borrower(asReader), notShared)
	f.expectTag("1.0.0")
}

func TestReaderAccountHasItsNamespacesGroup(t *testing.T) {
	f := newFleet(t)
	f.lend(v1alpha2.GrantTo{})
	f.Allow(f.ServiceAccount(f.team, "reader"), f.team, mayGet(policies))
	// The lender's account of the same name does not count.
	f.Allow(f.ServiceAccount(f.platform, "reader"), f.platform, mayGet(sources))
	f.awaitDenial(f.borrower(asReader), "reader account")
	f.expectNoGitRequest()

	name := metav1.ObjectMeta{Namespace: f.platform, Name: "borrowers"}
	f.Create(&rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{mayGet(sources)}})
	f.Create(&rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + f.team}},
	})
	f.awaitTag(mainBranch, "2.0.0")
}

func TestDefaultReaderAccountAloneDecidesWithNoLockdown(t *testing.T) {
	f := newFleet(t)
	f.StartController("--default-reader-account=default", "--no-cross-namespace-refs=false", "--rbac-check-interval=1s")
	account := f.ServiceAccount(f.team, "default")
	f.Allow(account, f.team, mayGet(policies))
	a := f.borrower(f.onOwn, pushesTo("any"))
	f.awaitDenial(a, "the reader account may not get")
	f.expectNoGitRequest()

	f.Allow(account, f.platform, mayGet(sources, testbed.DefaultName))
	f.awaitTag("any", "2.0.0")

	f.Patch(a, func() { asReader(a) })
	f.awaitDenial(a, "the reader account may not get")
}

func TestReaderAccountsAnswersOutlastASlowGitServer(t *testing.T) {
	f := newFleet(t)
	controller := f.StartController("--rbac-check-interval=1s")
	f.Grant(f.team, f.platform)
	f.Allow(f.ServiceAccount(f.platform, "reader"), testbed.AllNamespaces, mayGet(sources), mayGet(policies))
	a := f.fleetAutomation(f.onOwn, asReader)
	f.awaitTag(mainBranch, "2.0.0")
	f.SettleReady(a)

	slowServer := testbed.NewGate(t)
	f.repo.OnStep(func(gitserver.Step) gitserver.Fault { slowServer.Hold(); return gitserver.Serve })
	defer f.repo.OnStep(nil)
	posts := func() float64 { return controller.Metric("rest_client_requests_total", "method=POST") }
	before, requests := posts(), len(f.repo.Exchanges())
	f.Release(f.policy, "3.0.0")
	// Each of the two answers is renewed at half its age, so four rounds are longer than its life.
	f.Eventually("the answers to be renewed", func() bool { return posts() >= before+2*4 })
	slowServer.Open()
	f.awaitTag(mainBranch, "3.0.0")
	if made := len(f.repo.Exchanges()) - requests; made > 2 {
		t.Errorf("the release took %d requests, so it started again", made)
	}
}
