package core_test

import (
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func TestNewAppIsWrittenWhicheverOfItsPartsComesLast(t *testing.T) {
	t.Parallel()
	for _, last := range []string{"policy", "grant", "label"} {
		t.Run(last, func(t *testing.T) {
			bed := start(t)
			platform := bed.Namespace("platform")
			repo := bed.Repo(gitserver.Files{"README.md": "No markers yet.\n"})
			bed.Source(platform, repo)
			team := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: bed.Namespace("team", func(n *corev1.Namespace) { n.Labels = nil })}}
			parts := map[string]func(){
				"policy": func() { bed.Policy(team.Name, "web", "2.0.0") },
				"grant":  func() { bed.Grant(team.Name, platform) },
				"label":  func() { bed.Get(team); bed.Patch(team, func() { team.Labels = bed.Selector().MatchLabels }) },
			}
			for name, add := range parts {
				if name != last {
					add()
				}
			}
			bed.SettleReady(bed.Automation(platform, func(a *automation) { a.Spec.PolicyNamespaceSelector = bed.Selector() }))

			repo.Commit("main", gitserver.Files{"web.yaml": testbed.Deployment("web", team.Name+":web")})
			parts[last]()
			bed.AwaitText(repo, "main", "web.yaml", ":2.0.0")
		})
	}
}

func TestNewImageFindsAMarkerThatWasAddedSinceTheLastRun(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"auto", "namespaces"} {
		bed := cluster.NewBed(t)
		bed.StartController("--watch-scope=" + scope)
		app := bed.App()
		app.Repo.Commit("main", gitserver.Files{testbed.AppFile: testbed.Deployment("web", "")})
		bed.SettleReady(bed.Automation(app.Namespace))
		app.Repo.Commit("main", gitserver.Files{testbed.AppFile: app.Manifest()})
		app.Ship("3.0.0")
	}
}

func TestNewRevisionOfTheSourceStartsARunUnlessItWasSeen(t *testing.T) {
	bed := start(t)
	app := bed.App()
	fleet := bed.Automation(app.Namespace)
	bed.Await(fleet, "the first push", func() bool { return fleet.Status.LastPushCommit != "" })
	announce := func(commit string) {
		bed.PatchStatus(app.Source, func() {
			app.Source.Status.Artifact = &meta.Artifact{
				Revision: "main@sha1:" + commit, Digest: "sha256:00", Path: "a.tar.gz", URL: "http://example.com/a.tar.gz", LastUpdateTime: metav1.Now(),
			}
		})
	}
	lists := len(app.Repo.Exchanges(gitserver.InfoRefs))
	announce(fleet.Status.LastPushCommit)
	// One watch brings all sources in order, so the controller now knows of the revision.
	bed.SettleReady(bed.Automation(bed.App().Namespace))
	expect(t, "the number of lists after our own commit", len(app.Repo.Exchanges(gitserver.InfoRefs)), lists)

	announce(app.Repo.Commit("main", gitserver.Files{"staging.yaml": app.Manifest()}))
	bed.AwaitText(app.Repo, "main", "staging.yaml", ":2.0.0")
}
