package scale_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// team has its own namespace, folder, Secret and automation, on one branch with the others.
type team struct {
	name       string
	policy     *reflectorv1.ImagePolicy
	automation *automation
}

type teams struct {
	t          *testing.T
	bed        *testbed.Bed
	repo       *gitserver.Repo
	controller *testbed.Controller
	all        []team
}

func newTeams(t *testing.T, count int) *teams {
	bed := newBed(t)
	fleet, files := &teams{t: t, bed: bed}, gitserver.Files{}
	for n := range count {
		name := bed.Namespace(fmt.Sprintf("team%02d", n))
		fleet.all, files[name+"/web.yaml"] = append(fleet.all, team{name: name}), testbed.Deployment("web", name+":web")
	}
	fleet.repo = bed.Repo(files)
	for i := range fleet.all {
		member := &fleet.all[i]
		bed.Source(member.name, fleet.repo)
		member.policy = bed.Policy(member.name, "web", "1.0.0")
		member.automation = bed.Automation(member.name, testbed.WithPath(member.name), func(a *automation) { a.Spec.Git.Commit.Author.Name = member.name })
	}
	fleet.controller = bed.StartController()
	for _, member := range fleet.all {
		bed.AwaitCondition(member.automation, meta.ReadyCondition, metav1.ConditionTrue)
	}
	return fleet
}

// releaseTogether holds the first team's push until all the others wait behind it.
func (f *teams) releaseTogether() {
	f.queueBehindFirstPush(len(f.all) - 1).Open()
}

// queueBehindFirstPush releases for all teams, and returns the gate that holds the first team's push once so many wait.
func (f *teams) queueBehindFirstPush(waiting int) *testbed.Gate {
	push := testbed.NewGate(f.t)
	f.repo.OnStep(push.HoldAt(gitserver.ReceivePack))
	f.bed.Release(f.all[0].policy, "2.0.0")
	push.AwaitHeld("the first team's push")
	for _, member := range f.all[1:] {
		f.bed.Release(member.policy, "2.0.0")
	}
	f.bed.Eventually("the runs to queue", func() bool { return f.controller.Metric("image_automation_queued_runs") == float64(waiting) })
	return push
}

// expectLanded waits for each team's run, and checks that all but those named made one commit, under their own name.
func (f *teams) expectLanded(t *testing.T, words string, failing ...team) {
	t.Helper()
	var want []string
	for _, member := range f.all {
		if slices.Contains(failing, member) {
			ready := f.bed.AwaitCondition(member.automation, meta.ReadyCondition, metav1.ConditionFalse)
			expect(t, fmt.Sprintf("%q in %q", words, ready.Message), strings.Contains(ready.Message, words), true)
			continue
		}
		f.bed.AwaitEvent(member.automation, "pushed commit")
		expect(t, "the events of "+member.name, len(f.bed.Events(member.automation)), 1)
		want = append(want, member.name)
	}
	expect(t, "the authors", fmt.Sprint(slices.Sorted(slices.Values(f.repo.Log("main", "%an")))), fmt.Sprint(append([]string{gitserver.PersonName}, want...)))
	f.repo.Fsck()
}

func (f *teams) setPassword(member team, password string) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: member.name, Name: testbed.DefaultName + "-auth"}}
	f.bed.Patch(secret, func() { secret.StringData = map[string]string{"password": password} })
}

func TestRunsThatWaitShareTheNextPush(t *testing.T) {
	fleet := newTeams(t, 12)
	expect(t, "fetches for all first runs", len(fleet.repo.Exchanges(gitserver.UploadPack)), 1)
	fleet.releaseTogether()
	fleet.expectLanded(t, "")
	expect(t, "pushes", len(fleet.repo.Exchanges(gitserver.ReceivePack)), 2)
	expect(t, "errors in the log", len(fleet.controller.Errors()), 0)
}

func TestRefusedCommitStopsNoOtherInItsPush(t *testing.T) {
	fleet := newTeams(t, 8)
	frozen := fleet.all[5]
	fleet.repo.InstallHook("update", `git diff --quiet "$2" "$3" -- `+frozen.name+` || { echo "that folder is frozen"; exit 1; }`)
	fleet.releaseTogether()
	fleet.expectLanded(t, "that folder is frozen", frozen)
}

func TestReadOnlyKeyRidesOnNoOtherPush(t *testing.T) {
	fleet := newTeams(t, 6)
	fleet.setPassword(fleet.all[2], gitserver.ReadOnlyPassword)
	fleet.setPassword(fleet.all[3], gitserver.ReadOnlyPassword)
	// The two that may not push wait for no turn.
	fleet.queueBehindFirstPush(3).Open()
	fleet.expectLanded(t, "refused the credentials", fleet.all[2], fleet.all[3])
}

func TestCacheAnswersNoOneWhomTheServerRefuses(t *testing.T) {
	fleet := newTeams(t, 2)
	outsider := fleet.all[1]
	fleet.repo.Commit("main", gitserver.Files{outsider.name + "/unannounced.yaml": testbed.Deployment("next", "other:next")})
	fleet.bed.SettleReady(fleet.all[0].automation)
	fleet.setPassword(outsider, "wrong")

	expect(t, "Ready", fleet.bed.Settle(outsider.automation).Status, metav1.ConditionFalse)
	expect(t, "a cached name in the status", strings.Contains(fmt.Sprint(outsider.automation.Status), "unannounced"), false)
}

// pushThenHang lands the first team's release while the second's waits behind it, and then hangs.
func (f *teams) pushThenHang() (commit string) {
	push, hanging := f.queueBehindFirstPush(1), make(chan struct{})
	f.repo.OnStep(gitserver.Once(gitserver.InfoRefs, func() gitserver.Fault {
		close(hanging)
		return gitserver.Hang
	}))
	push.Open()
	testbed.Receive(f.t, hanging, "the second team's request")
	f.bed.Eventually("the first run to be counted", func() bool { return f.controller.Metric("image_automation_release_duration_seconds") == 1 })
	return f.repo.Head("main")
}

func TestReportDoesNotWaitForAPushThatHangs(t *testing.T) {
	fleet := newTeams(t, 2)
	first, commit := fleet.all[0].automation, fleet.pushThenHang()
	fleet.bed.Await(first, "the report", func() bool { return first.Status.LastPushCommit == commit })
	expect(t, "the commit of the team that hangs", fleet.repo.Head("main"), commit)
}

func TestReportThatWaitsIsWrittenOnAStop(t *testing.T) {
	fleet := newTeams(t, 2)
	first, commit := fleet.all[0].automation, fleet.pushThenHang()
	expect(t, "the exit code", fleet.controller.Stop(), 0)
	fleet.bed.Get(first)
	expect(t, "lastPushCommit", first.Status.LastPushCommit, commit)
}
