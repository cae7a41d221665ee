package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func clone(t *testing.T, repo *gitserver.Repo, branch string) shell {
	t.Helper()
	s := shell{t: t, dir: t.TempDir(), kubeconfig: cluster().Kubeconfig}
	s.git("", "clone", "--quiet", "--branch", branch, repo.Dir, ".")
	return s
}

// pushed returns the commits since a revision, oldest first, with what preview tells of them.
func pushed(repo *gitserver.Repo, since, branch string) (commits []commit) {
	for hash := range strings.FieldsSeq(repo.Git("rev-list", "--reverse", since+".."+branch)) {
		object, _ := repo.Run("", "cat-file", "commit", hash)
		_, message, _ := strings.Cut(object, "\n\n")
		message, _, _ = strings.Cut(message, "Image-Automation-Rebuild: ")
		commits = append(commits, commit{Branch: branch, Author: repo.Git("show", "-s", "--format=%an <%ae>", hash), Message: message})
	}
	return commits
}

func withoutDiffs(commits []commit) (bare []commit) {
	for _, c := range commits {
		bare = append(bare, commit{Branch: c.Branch, Author: c.Author, Message: c.Message})
	}
	return bare
}

func TestPreviewAndControllerGiveIdenticalBytesOnAllMarkerCases(t *testing.T) {
	t.Parallel()
	bed, golden := cluster().NewBed(t), shell{t: t, dir: testbed.Path(t, "testdata/markers")}
	bed.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "apps"}})
	var images map[string]reflectorv1.ImageRef
	must(t, json.Unmarshal([]byte(golden.files()["policies.json"]), &images))
	var settings []string
	for name, image := range images {
		bed.ReleaseImage(bed.Policy("apps", name, ""), image)
		settings = append(settings, "--set=apps:"+name+"="+image.String())
	}
	repo := bed.Repo(golden.cd("before").files())
	bed.Source("apps", repo)
	automation, base := bed.Automation("apps"), repo.Head("main")
	applied, written, fromSet, fromManifests := clone(t, repo, "main"), clone(t, repo, "main"), clone(t, repo, "main"), clone(t, repo, "main")

	bed.StartController()
	bed.SettleReady(automation)
	want := clone(t, repo, "main").files()
	equal(t, "the controller's files", want, golden.cd("after").files())

	applied.git(applied.run(findings, "preview", "--automation=apps/fleet").stdout, "apply")
	equal(t, "after git apply", applied.files(), want)
	preview := decode[dryRun](written.run(findings, "preview", "--automation=apps/fleet", "--write", "-ojson"))
	equal(t, "after --write", written.files(), want)
	equal(t, "commits", withoutDiffs(preview.Commits), pushed(repo, base, "main"))
	fromSet.run(findings, append([]string{"preview", "--write"}, settings...)...)
	equal(t, "with --set", fromSet.files(), want)
	fromManifests.pipe(bed.Kubectl("get", "imagepolicies,imageupdateautomations,gitrepositories", "-n", "apps", "-o", "yaml")).run(findings, "preview", "-f-", "--write")
	equal(t, "with -f", fromManifests.files(), want)

	var reported, previewed []string
	for i, problem := range automation.Status.Problems {
		reported = append(reported, fmt.Sprint(problem.File, problem.Line, problem.Reason))
		previewed = append(previewed, fmt.Sprint(preview.Problems[i].File, preview.Problems[i].Line, preview.Problems[i].Reason))
	}
	equal(t, "problems", previewed, reported)
	var cases map[string]string
	must(t, json.Unmarshal([]byte(golden.files()["problems.json"]), &cases))
	found := map[string]string{}
	for _, problem := range preview.Problems {
		found[problem.File] = problem.Reason
	}
	equal(t, "files with problems", slices.Sorted(maps.Keys(found)), slices.Sorted(maps.Keys(cases)))
}

func TestPreviewAndControllerGiveIdenticalCommitsForTeams(t *testing.T) {
	t.Parallel()
	bed := cluster().NewBed(t)
	platform, content := bed.Namespace("platform"), files{}
	for _, stem := range []string{"one", "two"} {
		team := bed.Namespace(stem)
		bed.Policy(team, "web", "2.0.0")
		bed.Grant(team, platform, func(g *v1alpha2.ImageAutomationGrant) {
			g.Spec.CommitAuthor = &v1alpha2.CommitUser{Name: "Team " + stem, Email: stem + "@example.com"}
		})
		content["teams/"+team+".yaml"] = testbed.Deployment("web", team+":web")
	}
	repo := bed.Repo(content)
	bed.Source(platform, repo)
	automation := bed.Automation(platform, func(a *v1alpha2.ImageUpdateAutomation) {
		a.Spec.PolicyNamespaceSelector, a.Spec.Update = bed.Selector(), &v1alpha2.UpdateSpec{Path: "./teams"}
		a.Spec.Git.Push = &v1alpha2.PushSpec{Branch: "auto", Strategy: v1alpha2.PushStrategyRebuild}
		a.Spec.Git.Commit.GroupBy, a.Spec.Git.Commit.AuthorFrom = v1alpha2.GroupByNamespace, v1alpha2.AuthorFromGrant
		a.Spec.Git.Commit.MessageTemplate = "Release {{ range $file, $_ := .Changed.FileChanges }}{{ $file }}{{ end }}"
	})
	bed.StartController()
	bed.SettleReady(automation)

	s := clone(t, repo, "main")
	preview := decode[dryRun](s.run(clean, "preview", "--automation", "fleet", "-n", platform, "--write", "-ojson"))
	equal(t, "number of commits", len(preview.Commits), 2)
	equal(t, "commits", withoutDiffs(preview.Commits), pushed(repo, "main", "auto"))
	equal(t, "files", s.files(), clone(t, repo, "auto").files())
}

func TestPreviewUsesOnlyTheCallersRights(t *testing.T) {
	t.Parallel()
	bed := cluster().NewBed(t)
	app, user := bed.App(), bed.User("reader")
	bed.Automation(app.Namespace, func(a *v1alpha2.ImageUpdateAutomation) { a.Spec.ServiceAccountName = "reader" })
	s, flag := clone(t, app.Repo, "main"), "--automation="+app.Namespace+"/fleet"
	s.run(findings, "preview", flag).complains("may not get the policy", "AccessDenied").omits("+++")
	s.run(failed, "preview", flag+"s").complains("fleets does not exist")

	s.kubeconfig = user.Kubeconfig
	s.run(failed, "preview", flag).complains("forbidden to get imageupdateautomations")
	bed.Allow(user, app.Namespace, testbed.Rule(automations, "get"))
	s.run(findings, "preview", flag).complains("you are forbidden to get imagepolicies").omits("2.0.0")
	bed.Allow(user, app.Namespace, testbed.Rule(policies, "get"))
	s.run(clean, "preview", flag).prints("web:2.0.0").complains("reader account", "GitRepository "+app.Namespace+"/fleet was not checked")
}
