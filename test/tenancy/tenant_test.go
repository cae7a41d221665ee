package tenancy_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const viewRole, editRole = "image-automation-grant-view", "image-automation-grant-edit"

func (f *fleet) applyGrantRoles() {
	f.Kubectl("apply", "--server-side", "--filename", testbed.Path(f.t, "config/rbac/grant_roles.yaml"))
}

func TestTenantPausesAndSeesWhoUsesItsGrant(t *testing.T) {
	f := newFleet(t)
	f.applyGrantRoles()
	tenant := f.User("tenant")
	f.Bind(tenant, f.team, editRole)
	kubectl := func(args ...string) string {
		return f.Kubectl(append(args, "--namespace", f.team, "--kubeconfig", tenant.Kubeconfig)...)
	}
	expectColumns := func(row string) {
		t.Helper()
		table := regexp.MustCompile(`^NAME +READY +SUSPENDED +CONSUMERS +STATUS +POLICIES +WAITING +DECLINED +BLOCKED +AGE\nfleet +` + row + `( +\d){4} +\w+\n?$`)
		if got := kubectl("get", "iag"); !table.MatchString(got) {
			t.Errorf("want the row %q in:\n%s", row, got)
		}
	}
	g := testbed.NewGrant(f.team, f.platform)
	if err := tenant.Client.Create(t.Context(), g); err != nil {
		t.Fatal(err)
	}
	f.awaitConsumers(g)
	expectColumns("True +0 +not in use")
	a := f.fleetAutomation()
	f.awaitConsumers(g, f.platform+"/fleet")
	expectColumns("True +1 +used by " + f.platform + "/fleet")

	kubectl("patch", "iag/fleet", "--type=merge", `--patch={"spec": {"suspend": true}}`)
	f.awaitConsumers(g)
	expectColumns("True +true +0 +suspended")
	f.Release(f.policy, "3.0.0")
	f.SettleReady(a)
	f.expectTag("2.0.0")

	kubectl("patch", "iag/fleet", "--type=merge", `--patch={"spec": {"suspend": false}}`)
	f.awaitTag(mainBranch, "3.0.0")
}

func TestSuspendingOneGrantLeavesAnother(t *testing.T) {
	f := newFleet(t)
	first, second := f.Grant(f.team, f.platform), f.Grant(f.team, f.platform, func(g *grant) { g.Name = "second" })
	f.fleetAutomation()
	f.awaitConsumers(first, f.platform+"/fleet")
	suspendGrant(f, first)
	f.awaitConsumers(first)
	f.awaitConsumers(second, f.platform+"/fleet")
	f.Release(f.policy, "3.0.0")
	f.awaitTag(mainBranch, "3.0.0")
}

func TestGrantRolesJoinTheBuiltInOnes(t *testing.T) {
	f := newFleet(t)
	f.applyGrantRoles()
	const grants = "imageautomationgrants.image.toolkit.fluxcd.io"
	for builtIn, name := range map[string]string{"view": viewRole, "edit": editRole, "admin": editRole} {
		// No controller manager runs to merge them, so check the selector that it would use.
		aggregate, role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: builtIn}}, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}}
		f.Get(aggregate)
		f.Get(role)
		if !slices.ContainsFunc(aggregate.AggregationRule.ClusterRoleSelectors, func(s metav1.LabelSelector) bool {
			return labels.SelectorFromSet(s.MatchLabels).Matches(labels.Set(role.Labels))
		}) {
			t.Errorf("%s does not take in %s", builtIn, name)
		}
		user := f.User(builtIn)
		f.Bind(user, f.team, name)
		if !f.May(user, f.team, testbed.Rule(grants, "list")) || f.May(user, f.team, testbed.Rule(grants, "create")) != (name == editRole) ||
			f.May(user, f.team, testbed.Rule("imageautomationgrants/status.image.toolkit.fluxcd.io", "patch")) {
			t.Errorf("%s has the rules %v", name, role.Rules)
		}
	}
}

func TestTenantGetsAnEventWithOnlyItsOwnChange(t *testing.T) {
	f := newFleet(t)
	other := f.Namespace("other")
	theirs := f.Policy(other, "api", "7.0.0")
	f.repo.Commit(mainBranch, gitserver.Files{"api.yaml": testbed.Deployment("api", other+":api")})
	f.Grant(f.team, f.platform)
	f.awaitConsumers(f.Grant(other, f.platform))
	f.fleetAutomation()
	f.AwaitEvent(theirs, "7.0.0")
	message := f.AwaitEvent(f.policy, testbed.Image("web", "2.0.0")).Message
	commit := f.repo.Git("log", "-1", "--format=%H", "--", f.file)[:7]
	for _, want := range []string{f.platform + "/fleet", "pushed commit '" + commit + "' to branch 'main'", f.file, testbed.Image("web", "1.0.0")} {
		if !strings.Contains(message, want) {
			t.Errorf("no %q in %q", want, message)
		}
	}
	if listed := f.Kubectl("events", "--namespace", f.team, "--for", "imagepolicy/web"); !strings.Contains(listed, commit) {
		t.Errorf("kubectl lists:\n%s", listed)
	}
	for _, foreign := range []string{other, "api", "7.0.0"} {
		if strings.Contains(message, foreign) {
			t.Errorf("another team's %q is in %q", foreign, message)
		}
	}
}
