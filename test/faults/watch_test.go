package faults_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// listsServed is the API server's own count of lists of the kinds that the controller reads only by watching.
func listsServed(t *testing.T, bed *testbed.Bed) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(bed.Kubectl("get", "--raw", "/metrics") + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	resources, lists := []string{"imageupdateautomations", "imagepolicies", "gitrepositories"}, map[string]float64{}
	for _, series := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, label := range series.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		if labels["verb"] == "LIST" && slices.Contains(resources, labels["resource"]) {
			lists[labels["resource"]] += series.GetCounter().GetValue()
		}
	}
	if len(lists) != len(resources) {
		t.Fatalf("the API server counts lists of %v, want all of %v", lists, resources)
	}
	return lists
}

func TestCutWatchesResumeWithoutAList(t *testing.T) {
	t.Parallel()
	// The counts of lists are for the whole cluster.
	bed := testbed.StartCluster(t).NewBed(t)
	app, proxy := bed.App(), bed.APIProxy()
	automation := bed.Automation(app.Namespace)
	bed.StartControllerWith(testbed.ControllerOptions{As: proxy.Identity, Flags: quickRetries})
	bed.SettleReady(automation)
	before := listsServed(t, bed)

	for _, tag := range []string{"3.0.0", "4.0.0"} {
		proxy.Cut()
		bed.Release(app.Policy, tag)
		proxy.Restore()
		app.AwaitTag("main", tag)
		bed.SettleReady(automation)
	}
	if after := listsServed(t, bed); !maps.Equal(before, after) {
		t.Errorf("the lists went from %v to %v", before, after)
	}
	expectHistory(t, app.Repo, []string{"2.0.0", "3.0.0", "4.0.0"})
}

func TestGrantRevokedWhileWatchesAreCutIsNeverUsed(t *testing.T) {
	bed := newBed(t)
	platform, team := bed.Namespace("platform"), bed.Namespace("team")
	repo := bed.Repo(gitserver.Files{testbed.AppFile: testbed.Deployment("web", team+":web")})
	bed.Source(platform, repo)
	policy, grant, proxy := bed.Policy(team, "web", "2.0.0"), bed.Grant(team, platform), bed.APIProxy()
	automation := bed.Automation(platform, func(a *v1alpha2.ImageUpdateAutomation) { a.Spec.PolicyNamespaceSelector = bed.Selector() })
	controller := bed.StartControllerWith(testbed.ControllerOptions{As: proxy.Identity, Flags: quickRetries})
	bed.AwaitText(repo, "main", testbed.AppFile, ":2.0.0")
	bed.SettleReady(automation)

	// One release is under way when the watches break, and another comes with the missed events.
	run := testbed.NewGate(t)
	repo.OnStep(run.HoldAt(gitserver.InfoRefs))
	bed.Release(policy, "3.0.0")
	run.AwaitHeld("the run to reach the Git server")
	proxy.Cut()
	bed.Delete(grant)
	bed.Release(policy, "4.0.0")
	bed.Eventually("the controller to notice the cut", func() bool { return strings.Contains(controller.Log(), "cannot watch") })
	run.Open()
	proxy.Restore()

	bed.Await(automation, "a run without the policy", func() bool {
		return len(automation.Status.ObservedPolicies) == 0 &&
			testbed.Condition(automation, meta.ReadyCondition).Status == metav1.ConditionTrue &&
			testbed.Condition(automation, v1alpha2.AuthorizedCondition).Status == metav1.ConditionTrue
	})
	bed.Settle(automation)
	expectHistory(t, repo, []string{"2.0.0"})

	bed.Grant(team, platform)
	bed.AwaitText(repo, "main", testbed.AppFile, ":4.0.0")
}
