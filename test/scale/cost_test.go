package scale_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const (
	runs    = "gotk_reconcile_duration_seconds"
	scanned = "image_automation_scanned_files_total"
	objects = "image_automation_store_objects"
)

// cost is what happened at the Git server and in the controller during one action.
type cost struct {
	steps            string
	scanned, objects float64
}

func measure(controller *testbed.Controller, repo *gitserver.Repo, act func()) cost {
	earlier, before := len(repo.Exchanges()), cost{scanned: controller.Metric(scanned), objects: controller.Metric(objects)}
	act()
	var steps []string
	for _, exchange := range repo.Exchanges()[earlier:] {
		steps = append(steps, string(exchange.Step))
	}
	return cost{strings.Join(steps, " "), controller.Metric(scanned) - before.scanned, controller.Metric(objects) - before.objects}
}

func TestRunCostsWhatChanged(t *testing.T) {
	bed := newBed(t)
	app := bed.App()
	app.Repo.Commit("main", plainFiles(500))
	controller, fleet := bed.StartController(), bed.Automation(app.Namespace)
	release := func(tag string) func() {
		return func() {
			bed.Release(app.Policy, tag)
			bed.Await(fleet, "the release", func() bool { return fleet.Status.ObservedPolicies["web"].Tag == tag })
		}
	}
	bed.Await(fleet, "the first push", func() bool { return fleet.Status.LastPushCommit != "" })
	expect(t, "files parsed by the first run", controller.Metric(scanned), 501)

	// A release makes a blob, a tree and a commit. It parses the file that the last one wrote.
	expect(t, "a release", measure(controller, app.Repo, release("3.0.0")), cost{"info/refs git-receive-pack", 1, 3})

	app.Repo.Commit("main", gitserver.Files{"plain/7/70.yaml": testbed.Deployment("edited", "")})
	expect(t, "a release after an outside commit", measure(controller, app.Repo, release("4.0.0")),
		cost{"info/refs git-upload-pack git-receive-pack", 2, 5 + 3})
	for _, exchange := range app.Repo.Exchanges()[len(app.Repo.Exchanges())-2:] {
		if exchange.Bytes > 2<<10 {
			t.Errorf("%s moved %d bytes", exchange.Step, exchange.Bytes)
		}
	}

	bed.SettleReady(fleet)
	expect(t, "an idle run", measure(controller, app.Repo, func() { bed.SettleReady(fleet) }), cost{"info/refs", 0, 0})
}

func apiWrites(controller *testbed.Controller) (writes float64) {
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
		writes += controller.Metric("rest_client_requests_total", "method="+method)
	}
	return writes
}

func TestIdleRunWritesOnceAndAReleaseNotBeforeItsPush(t *testing.T) {
	bed := newBed(t)
	app := bed.App()
	bed.Release(app.Policy, "1.0.0")
	controller, fleet := bed.StartController(), bed.Automation(app.Namespace)
	bed.SettleReady(fleet)
	writes := func() float64 {
		bed.Eventually("the controller to count its last write", func() bool { return controller.Metric("controller_runtime_active_workers") == 0 })
		return apiWrites(controller)
	}
	before := writes()
	bed.SettleReady(fleet)
	expect(t, "writes of an idle run", writes()-before, 1)

	atPush := make(chan float64, 1)
	app.Repo.OnStep(gitserver.Once(gitserver.ReceivePack, func() gitserver.Fault {
		atPush <- apiWrites(controller)
		return gitserver.Serve
	}))
	app.Ship("2.0.0")
	expect(t, "writes before the push", testbed.Receive(t, atPush, "the push")-before-1, 0)
}

func TestPolicyWakesOnlyTheAutomationThatUsesIt(t *testing.T) {
	const count = 5
	bed := newBed(t)
	app := bed.App()
	unused := bed.Policy(app.Namespace, "unused", "1.0.0")
	var all []*automation
	for n := range count {
		name := fmt.Sprint("app", n)
		bed.Policy(app.Namespace, name, "1.0.0")
		app.Repo.Commit("main", gitserver.Files{name + "/app.yaml": testbed.Deployment(name, app.Namespace+":"+name)})
		all = append(all, bed.Automation(app.Namespace, testbed.WithPath(name), func(a *automation) { a.Name = name }))
	}
	web := bed.Automation(app.Namespace, testbed.WithPath(testbed.AppFile))
	controller := bed.StartController()
	for _, each := range append(all, web) {
		bed.Await(each, "the first run", func() bool { return each.Status.ObservedSourceRevision != "" })
	}
	before := controller.Metric(runs)

	bed.Release(unused, "2.0.0")
	bed.Patch(app.Policy, func() { app.Policy.Annotations = map[string]string{"note": "no new image"} })
	bed.Release(app.Policy, "3.0.0")
	bed.Await(web, "the release", func() bool { return web.Status.ObservedPolicies["web"].Tag == "3.0.0" })
	expect(t, "runs", controller.Metric(runs)-before, 1)
}
