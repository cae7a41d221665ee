package core_test

import (
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func remove(t *testing.T, bed *testbed.Bed, fleet *automation) {
	t.Helper()
	bed.Delete(fleet)
	bed.Eventually("the automation to go", func() bool {
		return apierrors.IsNotFound(bed.Client.Get(t.Context(), client.ObjectKeyFromObject(fleet), &automation{}))
	})
}

func TestSuspendedAutomationPushesNothingUntilResumed(t *testing.T) {
	bed := start(t)
	app := bed.App()
	fleet := bed.Automation(app.Namespace)
	bed.SettleReady(fleet)
	bed.Patch(fleet, func() { fleet.Spec.Suspend = true })
	bed.AwaitCondition(fleet, meta.ReadyCondition, metav1.ConditionTrue)

	// Another automation's push shows that the controller has seen the release.
	witness := bed.Automation(app.Namespace, withPush(v1alpha2.PushSpec{Branch: "witness"}), func(a *automation) { a.Name = "witness" })
	bed.Release(app.Policy, "3.0.0")
	app.AwaitTag("witness", "3.0.0")
	bed.SettleReady(witness)
	expect(t, "the last commit", app.Repo.Log("main", "%s")[0], "Update web to 2.0.0")

	bed.Patch(fleet, func() { fleet.Spec.Suspend = false })
	app.AwaitTag("main", "3.0.0")
}

func TestChangeDuringARunStopsItsPush(t *testing.T) {
	bed := start(t)
	for name, change := range map[string]func(*automation){
		"suspended": func(a *automation) { a.Spec.Suspend = true },
		"moved":     withPush(v1alpha2.PushSpec{Branch: "review"}),
	} {
		app := bed.App()
		base := app.Repo.Head("main")
		fetch := testbed.NewGate(t)
		app.Repo.OnStep(fetch.HoldAt(gitserver.UploadPack))
		fleet := bed.Automation(app.Namespace)
		fetch.AwaitHeld("the fetch")
		bed.Patch(fleet, func() { change(fleet) })
		// One watch brings all automations in order, so the controller now knows of the change.
		bed.SettleReady(bed.Automation(bed.App().Namespace))
		fetch.Open()

		bed.Patch(fleet, func() { fleet.Spec.Suspend, fleet.Spec.Git.Push = false, &v1alpha2.PushSpec{Branch: "review"} })
		app.AwaitTag("review", "2.0.0")
		expect(t, name+": main", app.Repo.Head("main"), base)
	}
}

func TestIntervalFindsAMarkerThatWasAddedInGit(t *testing.T) {
	bed := start(t)
	app := bed.App()
	bed.SettleReady(bed.Automation(app.Namespace, func(a *automation) { a.Spec.Interval.Duration = time.Second }))
	app.Repo.Commit("main", gitserver.Files{"staging.yaml": app.Manifest()})
	bed.AwaitText(app.Repo, "main", "staging.yaml", ":2.0.0")
}

func TestSourceIsFollowed(t *testing.T) {
	bed := start(t)
	app := bed.App()
	fleet := bed.Automation(app.Namespace)
	bed.SettleReady(fleet)

	bed.Delete(app.Source)
	expectFailure(t, bed.AwaitCondition(fleet, meta.ReadyCondition, metav1.ConditionFalse), v1alpha2.SourceManagerFailedReason, "does not exist")

	moved := bed.Repo(gitserver.Files{testbed.AppFile: app.Manifest()})
	app.Source.ResourceVersion, app.Source.Spec.URL = "", moved.URL
	bed.Create(app.Source)
	bed.AwaitText(moved, "main", testbed.AppFile, ":2.0.0")
	bed.AwaitCondition(fleet, meta.ReadyCondition, metav1.ConditionTrue)
}

func TestFailureAndRecoveryAreAnnounced(t *testing.T) {
	bed := start(t)
	app := bed.App()
	fleet := bed.Automation(app.Namespace)
	bed.SettleReady(fleet)

	app.Repo.OnStep(func(gitserver.Step) gitserver.Fault { return gitserver.Fail })
	expectFailure(t, bed.Settle(fleet), v1alpha2.GitOperationFailedReason, "failed to list the refs of '"+app.Repo.URL+"': the server is unavailable (HTTP 503")
	bed.AwaitEvent(fleet, "down for maintenance")

	app.Repo.OnStep(nil)
	bed.AwaitCondition(fleet, meta.ReadyCondition, metav1.ConditionTrue)
	bed.AwaitEvent(fleet, "repository up-to-date")
}

func TestSlowFirstRunShowsProgressAndCanBeDeleted(t *testing.T) {
	bed := start(t)
	app := bed.App()
	app.Repo.OnStep(func(gitserver.Step) gitserver.Fault { return gitserver.Hang })
	fleet := bed.Automation(app.Namespace)
	expect(t, "the reason", bed.AwaitCondition(fleet, meta.ReconcilingCondition, metav1.ConditionTrue).Reason, meta.ProgressingReason)
	expect(t, "the finalizer", fleet.Finalizers[0], v1alpha2.Finalizer)
	remove(t, bed, fleet)
}
