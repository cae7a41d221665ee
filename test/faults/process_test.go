package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// person adds lines to the marked file, each on whatever is there by then.
type person struct {
	repo *gitserver.Repo

	mu      sync.Mutex
	commits []string
}

func (p *person) addLine() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		tip := p.repo.Head("main")
		p.repo.Git("update-ref", "refs/heads/person", tip)
		line := fmt.Sprintf("# note %d\n", len(p.commits))
		commit := p.repo.Commit("person", gitserver.Files{testbed.AppFile: p.repo.Read(tip, testbed.AppFile) + line})
		if _, err := p.repo.Run("", "update-ref", "refs/heads/main", commit, tip); err == nil {
			p.commits = append(p.commits, commit)
			return
		}
	}
}

func (p *person) expectAllKept(t *testing.T) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	expectIntact(t, p.repo, p.commits)
	if lines := strings.Count(p.repo.Read("main", testbed.AppFile), "# note"); lines != len(p.commits) {
		t.Errorf("the file has %d of the person's %d lines", lines, len(p.commits))
	}
}

func TestKillAtRandomMomentsLosesAndDoublesNothing(t *testing.T) {
	const rounds, endedBySignal = 12, -1
	bed, random := newBed(t), rand.New(rand.NewPCG(1, 2))
	app := bed.App()
	automation, colleague := bed.Automation(app.Namespace), &person{repo: app.Repo}
	steps := []gitserver.Step{gitserver.InfoRefs, gitserver.UploadPack, gitserver.ReceivePack, gitserver.ReceivePack}
	for round := range rounds {
		bed.Release(app.Policy, fmt.Sprint("3.0.", 10+round))
		request, commits := testbed.NewGate(t), random.IntN(3) == 0
		app.Repo.OnStep(request.HoldAt(steps[random.IntN(len(steps))]))
		controller := bed.StartController(quickRetries...)
		request.AwaitHeld("the step at which to kill")
		if commits {
			colleague.addLine()
		}
		request.Open()
		// The kill falls before, in or after the server's work.
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		controller.Kill()
		if code := controller.Wait(); code != endedBySignal {
			t.Fatalf("round %d: the controller exited with %d before the kill", round, code)
		}
		colleague.addLine()
	}
	bed.Release(app.Policy, "4.0.0")
	bed.StartController(quickRetries...)
	app.AwaitTag("main", "4.0.0")
	bed.SettleReady(automation)

	colleague.expectAllKept(t)
	if tags := releasedTags(app.Repo); !slices.IsSorted(tags) || len(slices.Compact(slices.Clone(tags))) != len(tags) {
		t.Errorf("releases are doubled or out of order: %v", tags)
	}
}

func TestTwoReplicasMakeEachCommitOnce(t *testing.T) {
	bed := newBed(t)
	app := bed.App()
	automation, colleague := bed.Automation(app.Namespace), &person{repo: app.Repo}
	replicas := []*testbed.Controller{bed.StartController(quickRetries...), bed.StartController(quickRetries...)}
	tags := []string{"2.0.0"}
	for n := range 8 {
		bed.Eventually("both replicas to have run for "+tags[n], func() bool {
			return !slices.ContainsFunc(replicas, func(c *testbed.Controller) bool { return c.Metric("gotk_reconcile_duration_seconds") <= float64(n) })
		})
		tags = append(tags, fmt.Sprint("3.0.", n))
		bed.Release(app.Policy, tags[n+1])
		colleague.addLine()
	}
	app.AwaitTag("main", tags[len(tags)-1])
	bed.SettleReady(automation)
	colleague.expectAllKept(t)
	expectHistory(t, app.Repo, tags)
}

func TestAPIServerRestartLosesNoRelease(t *testing.T) {
	t.Parallel()
	bed := testbed.StartCluster(t).NewBed(t)
	app := bed.App()
	automation := bed.Automation(app.Namespace)
	controller := bed.StartController(quickRetries...)
	bed.SettleReady(automation)

	push := testbed.NewGate(t)
	app.Repo.OnStep(push.HoldAt(gitserver.ReceivePack))
	bed.Release(app.Policy, "3.0.0")
	push.AwaitHeld("the push")
	bed.StopAPIServer(t)
	push.Open()
	app.AwaitTag("main", "3.0.0")
	if !controller.Healthy() {
		t.Error("the probes fail without the API server")
	}

	bed.StartAPIServer(t)
	bed.Await(automation, "the status of the push", func() bool { return automation.Status.LastPushCommit == app.Repo.Head("main") })
	app.Ship("4.0.0")
	expectHistory(t, app.Repo, []string{"2.0.0", "3.0.0", "4.0.0"})
}
