package faults_test

import (
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// mishap is what happens around the release of 3.0.0, after 2.0.0 was pushed and a person has committed.
type mishap struct {
	// arrange gets the first commit, and returns the commits by people that must survive.
	arrange func(app *testbed.App, first string) (kept <-chan []string)
	tags    []string
}

func keeping(commits ...string) <-chan []string {
	kept := make(chan []string, 1)
	kept <- commits
	return kept
}

// at does something when the release first reaches a step.
func at(step gitserver.Step, fault gitserver.Fault, act func(app *testbed.App, first string) []string) func(*testbed.App, string) <-chan []string {
	return func(app *testbed.App, first string) <-chan []string {
		kept := make(chan []string, 1)
		app.Repo.OnStep(gitserver.Once(step, func() gitserver.Fault {
			kept <- act(app, first)
			return fault
		}))
		return kept
	}
}

func nothing(app *testbed.App, _ string) []string {
	return []string{app.Repo.Head("main")}
}

func editSameFile(app *testbed.App, _ string) []string {
	return []string{app.Repo.Commit("main", gitserver.Files{testbed.AppFile: "# by hand\n" + app.Repo.Read("main", testbed.AppFile)})}
}

func rewind(app *testbed.App, first string) []string {
	app.Repo.Git("update-ref", "refs/heads/main", first)
	return []string{first}
}

func prune(app *testbed.App, first string) []string {
	rewind(app, first)
	app.Repo.Git("gc", "--quiet", "--prune=now")
	return []string{first}
}

func forcePush(app *testbed.App, first string) []string {
	prune(app, first)
	return editSameFile(app, first)
}

func beforehand(act func(*testbed.App, string) []string) func(*testbed.App, string) <-chan []string {
	return func(app *testbed.App, first string) <-chan []string { return keeping(act(app, first)...) }
}

func withCapabilities(set func(*gitserver.Repo)) func(*testbed.App, string) <-chan []string {
	return func(app *testbed.App, first string) <-chan []string {
		set(app.Repo)
		return keeping(editSameFile(app, first)...)
	}
}

func TestReleaseSurvivesTheServer(t *testing.T) {
	both, last := []string{"2.0.0", "3.0.0"}, []string{"3.0.0"}
	bed := newBed(t)
	bed.StartController(quickRetries...)
	for name, c := range map[string]mishap{
		"a commit that wins the race": {at(gitserver.ReceivePack, gitserver.Serve, editSameFile), both},
		"a commit during the fetch":   {at(gitserver.UploadPack, gitserver.Serve, editSameFile), both},
		"a lost reply to the push":    {at(gitserver.ReceivePack, gitserver.DropReply, nothing), both},
		"half a reply to the push":    {at(gitserver.ReceivePack, gitserver.CutReply, nothing), both},
		"a lost reply to a lost race": {at(gitserver.ReceivePack, gitserver.DropReply, editSameFile), both},
		"a cut-off pack":              {at(gitserver.UploadPack, gitserver.CutReply, nothing), both},
		"a rewind":                    {beforehand(rewind), last},
		"a pruned tip":                {beforehand(prune), last},
		"a forced push":               {beforehand(forcePush), last},
		"a rewind during the push":    {at(gitserver.ReceivePack, gitserver.Serve, rewind), last},
		"a forced push during ours":   {at(gitserver.ReceivePack, gitserver.Serve, forcePush), last},
		"a forced push in the fetch":  {at(gitserver.UploadPack, gitserver.Serve, forcePush), last},
		"no thin packs":               {withCapabilities(func(r *gitserver.Repo) { r.HideCapabilities("thin-pack", "ofs-delta") }), both},
		"no multi_ack":                {withCapabilities(func(r *gitserver.Repo) { r.HideCapabilities("multi_ack", "multi_ack_detailed") }), both},
		"no shallow fetches":          {withCapabilities(func(r *gitserver.Repo) { r.HideCapabilities("shallow") }), both},
		"multi_ack required":          {withCapabilities(func(r *gitserver.Repo) { r.RequireCapabilities("multi_ack") }), both},
	} {
		t.Log(name)
		app := bed.App()
		first, automation := app.Repo.Head("main"), bed.Automation(app.Namespace)
		bed.SettleReady(automation)
		app.Repo.Commit("main", gitserver.Files{"notes.txt": strings.Repeat("by hand\n", 100)})
		kept := c.arrange(app, first)
		app.Ship("3.0.0")
		bed.SettleReady(automation)

		expectHistory(t, app.Repo, c.tags, testbed.Receive(t, kept, "the step of the mishap")...)
		if head := app.Repo.Head("main"); automation.Status.LastPushCommit != head {
			t.Errorf("lastPushCommit is %s, want %s", automation.Status.LastPushCommit, head)
		}
		expectNoAlert(t, bed, automation)
	}
}

func TestReleaseSurvivesAnOutageAtEachStep(t *testing.T) {
	bed := newBed(t)
	bed.StartController(quickRetries...)
	for _, step := range []gitserver.Step{gitserver.InfoRefs, gitserver.UploadPack, gitserver.ReceivePack} {
		for _, fault := range []gitserver.Fault{gitserver.Fail, gitserver.DropReply, gitserver.CutReply} {
			app := bed.App()
			app.Repo.OnStep(gitserver.Once(step, inject(fault)))
			automation := bed.Automation(app.Namespace)
			app.AwaitTag("main", "2.0.0")
			bed.SettleReady(automation)
			expectHistory(t, app.Repo, []string{"2.0.0"})
		}
	}
}

func TestPushWithALostReplyIsFoundUnderALaterCommit(t *testing.T) {
	bed := newBed(t)
	bed.StartController(quickRetries...)
	app := bed.App()
	pushed := make(chan string, 1)
	app.Repo.OnStep(gitserver.Once(gitserver.ReceivePack, func() gitserver.Fault {
		app.Repo.OnStep(gitserver.Once(gitserver.InfoRefs, func() gitserver.Fault {
			pushed <- app.Repo.Head("main")
			editSameFile(app, "")
			return gitserver.Serve
		}))
		return gitserver.DropReply
	}))
	automation := bed.Automation(app.Namespace)
	bed.SettleReady(automation)
	if commit := testbed.Receive(t, pushed, "a request after the lost reply"); automation.Status.LastPushCommit != commit {
		t.Errorf("lastPushCommit is %q, want %s", automation.Status.LastPushCommit, commit)
	}
	expectHistory(t, app.Repo, []string{"2.0.0"})
}
