package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// likeGerrit has the rules of a default Gerrit: only refs/for/ takes pushes, of a commit that has a Change-Id and is on no branch.
const likeGerrit = `
case $1 in refs/for/*) ;; *) echo "prohibited by Gerrit"; exit 1 ;; esac
[ -z "$(git branch --contains "$3")" ] || { echo "no new changes"; exit 1; }
git log -1 --format='%(trailers:key=Change-Id)' "$3" | grep -Eq '^Change-Id: I[0-9a-f]{40}$' || { echo "missing Change-Id"; exit 1; }`

func TestRefspecOnlyOpensAChangeWhereBranchesTakeNoPushes(t *testing.T) {
	bed := start(t)
	app := bed.App()
	app.Repo.InstallHook("update", likeGerrit)
	app.Repo.InstallHook("post-receive", "git update-ref -d refs/for/main")
	fleet := bed.Automation(app.Namespace, withPush(v1alpha2.PushSpec{Refspec: "HEAD:refs/for/main", RefspecOnly: true}),
		withTemplate("Update images\n\nChange-Id: I{{ print .AutomationObject .Changed.Changes | sha1sum }}\n"))
	bed.SettleReady(fleet)
	bed.SettleReady(fleet)
	change := fleet.Status.LastPushCommit
	expect(t, "the number of pushes", len(app.Repo.Exchanges(gitserver.ReceivePack)), 1)
	expect(t, "the change's parent", app.Repo.Head(change+"^"), app.Repo.Head("main"))
	bed.AwaitEvent(fleet, fmt.Sprintf("pushed commit '%.7s' to refspecs 'HEAD:refs/for/main'", change))

	app.Repo.Git("update-ref", "refs/heads/main", change)
	bed.SettleReady(fleet)
	expect(t, "the number of pushes once it is submitted", len(app.Repo.Exchanges(gitserver.ReceivePack)), 1)
	app.AwaitTag("main", "2.0.0")
}

func TestGroupedCommitsGetPastTheServersSizeLimit(t *testing.T) {
	const commits = 40
	bed := start(t)
	namespace, files := bed.Namespace("many"), gitserver.Files{}
	for n := range commits {
		name := fmt.Sprint("app", n)
		bed.Policy(namespace, name, "2.0.0")
		files[name+".yaml"] = testbed.Deployment(name, namespace+":"+name)
	}
	repo := bed.Repo(files)
	repo.Git("config", "receive.maxInputSize", "6000")
	bed.Source(namespace, repo)
	fleet := bed.Automation(namespace, func(a *automation) { a.Spec.Git.Commit.GroupBy = v1alpha2.GroupByPolicy })
	bed.SettleReady(fleet)
	expect(t, "the number of commits", len(repo.Log("main", "%H")), 1+commits)
	expect(t, "lastPushCommit", fleet.Status.LastPushCommit, repo.Head("main"))
	expect(t, "that it took several pushes", len(repo.Exchanges(gitserver.ReceivePack)) > 2, true)
	repo.Fsck()
}

func TestRebuiltBranchDropsAPurgedCommitAndOtherwiseStays(t *testing.T) {
	bed := start(t)
	app := bed.App()
	clean, purged := app.Repo.Head("main"), app.Repo.Commit("main", gitserver.Files{"secret.env": "oops"})
	fleet := bed.Automation(app.Namespace, withPush(v1alpha2.PushSpec{Branch: "auto", Strategy: v1alpha2.PushStrategyRebuild}))
	bed.SettleReady(fleet)
	tip := app.Repo.Head("auto")
	header, _, _ := strings.Cut(app.Repo.Git("cat-file", "commit", tip), "\n\n")
	expect(t, "the number of headers", strings.Count(header, "\n")+1, len([]string{"tree", "parent", "author", "committer"}))
	for n := range 3 {
		app.Repo.Commit("main", gitserver.Files{"notes.txt": fmt.Sprint(n)})
	}
	bed.SettleReady(fleet)
	expect(t, "the tip after ordinary commits", app.Repo.Head("auto"), tip)

	app.Repo.Git("update-ref", "refs/heads/main", clean)
	app.Repo.Commit("main", gitserver.Files{"notes.txt": "after the purge"})
	bed.SettleReady(fleet)
	expect(t, "that the branch has the purged commit", slices.Contains(app.Repo.Log("auto", "%H"), purged), false)
	app.AwaitTag("auto", "2.0.0")
}
