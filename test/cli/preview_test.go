package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
)

func TestPreviewPrintsMessageAndDiffAndChangesNothing(t *testing.T) {
	t.Parallel()
	before := files{"teams/web.yaml": web}
	s := inCheckout(t, before)
	equal(t, "output", s.pipe(exported).run(clean, "preview", "-f", "-").stdout, `# Commit 1 of 1 by Bot <bot@example.com>
#
#   Update web to 2.0.0
#
#   web.yaml
#     Deployment/web: registry.example.com/web:1.0.0 -> registry.example.com/web:2.0.0
#
#   Image-Automation: flux-system/fleet
#   Image-Policy: apps/web
#   Image-Grant: apps/fleet

diff --git a/teams/web.yaml b/teams/web.yaml
--- a/teams/web.yaml
+++ b/teams/web.yaml
@@ -7,4 +7,4 @@
     spec:
       containers:
       - name: app
-        image: registry.example.com/web:1.0.0 # {"$imagepolicy": "apps:web"}
+        image: registry.example.com/web:2.0.0 # {"$imagepolicy": "apps:web"}
`)
	equal(t, "files", s.files(), before)
}

func TestGitAppliesThePreviewOfAnyFile(t *testing.T) {
	t.Parallel()
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	forms := map[string]func(string) string{
		"crlf.yaml":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"cr.yaml":       func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"unended.yaml":  strings.TrimSpace,
		"bom.yaml":      func(text string) string { return "\uFEFF" + text },
		"utf16.yaml":    utf16,
		"utf16 \".yaml": utf16,
		"latin1.yaml":   func(text string) string { return text + "---\n# caf\xe9\n" },
		"dashes.yaml":   func(text string) string { return "--- \n" + text + "--- \n" + text },
	}
	for _, name := range []string{"a b/c d.yaml", "é.yaml", "\"q\".yaml", "back\\slash.yaml", "tab\t.yaml", "line\nbreak.yaml", "-.yaml", " b/ x.yaml", "\x1b[2J.yaml"} {
		forms[name] = strings.Clone
	}
	before, after := files{}, files{}
	for name, form := range forms {
		before[name], after[name] = form(web), form(released)
	}
	s := inCheckout(t, before)
	patch := s.run(clean, "preview", setWeb).omits("\x1b", "\x00").stdout
	s.git(patch, "apply", "--index")
	equal(t, "files", s.files(), after)
	s.git(patch, "apply", "--reverse")
	s.git(decode[dryRun](s.run(clean, "preview", setWeb, "-ojson")).Commits[0].Diff, "apply")
	equal(t, "files from JSON", s.files(), after)
}

func TestCommitsToOneFileApplyInTurn(t *testing.T) {
	t.Parallel()
	both := web + "        sidecar: api:1.0.0 # {\"$imagepolicy\": \"apps:api\"}\n"
	forged := "      messageTemplate: \"x\\ndiff --git a/evil b/evil\\n--- /dev/null\\n+++ b/evil\\n@@ -0,0 +1 @@\\n+x\\n\"\n"
	for name, c := range map[string]struct {
		spec     string
		branches []string
	}{
		"one branch":                     {"      groupBy: Policy\n    push: {branch: auto}\n", []string{"auto", "auto"}},
		"a branch each":                  {"    push: {branch: '{namespace}/{policy}'}\n", []string{"apps/api", "apps/web"}},
		"a message that looks like diff": {forged, []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := inCheckout(t, files{"teams/web.yaml": both}).pipe(edit(exported, automationYAML, automationYAML+c.spec))
			args := []string{"preview", "-f-", "--set", "apps:api=api:10.0.0"}
			var branches []string
			for _, commit := range decode[dryRun](s.run(clean, append(args, "-ojson")...)).Commits {
				branches = append(branches, commit.Branch)
			}
			equal(t, "branches", branches, c.branches)
			s.git(s.run(clean, args...).stdout, "apply")
			equal(t, "files", s.files(), files{"teams/web.yaml": edit(edit(both, "web:1.0.0", "web:2.0.0"), "api:1.0.0", "api:10.0.0")})
		})
	}
}

func TestPathNarrowsThePreviewButPathsStayFromTheRoot(t *testing.T) {
	t.Parallel()
	s := inCheckout(t, files{"teams/a/web.yaml": web, "teams/b/web.yaml": web, "teams-old/web.yaml": web}).pipe(exported)
	changed := func(s shell, path string) []string {
		return decode[dryRun](s.run(clean, "preview", "-f-", "-ojson", path)).Commits[0].Files
	}
	equal(t, "the root", changed(s, "."), []string{"teams/a/web.yaml", "teams/b/web.yaml"})
	equal(t, "a folder", changed(s.cd("teams/a"), "."), []string{"teams/a/web.yaml"})
	equal(t, "a file", changed(s.cd("teams/a"), "../b/web.yaml"), []string{"teams/b/web.yaml"})
	s.run(failed, "preview", "-f-", "teams-old").complains("teams-old is outside the automation's spec.update.path, which is teams")

	must(t, os.Symlink("teams", s.path("link")))
	s.write(files{"module/.git": "", "module/web.yaml": web})
	for path, want := range map[string]string{"./link": "symlink", "./module": "submodule", "./gone": "no such file"} {
		s.pipe(edit(exported, "./teams", path)).run(failed, "preview", "-f-").complains("spec.update.path", want)
	}
}

func TestWriteEditsFilesAndKeepsTheirModes(t *testing.T) {
	t.Parallel()
	outside := inFolder(t, files{"web.yaml": web})
	s := inFolder(t, files{"script.yaml": web, "private.yaml": web, "read-only.yaml": web, "broken.yaml": malformed})
	modes := map[string]os.FileMode{"script.yaml": 0o775, "private.yaml": 0o600, "read-only.yaml": 0o444}
	for name, mode := range modes {
		must(t, os.Chmod(s.path(name), mode))
	}
	must(t, os.Symlink(outside.path("web.yaml"), s.path("link.yaml")))
	// Whoever has the file open goes on reading the whole old version.
	must(t, os.Link(s.path("script.yaml"), outside.path("open.yaml")))

	s.run(findings, "preview", setWeb, "--write").complains("broken.yaml:1:18: MalformedMarker")
	equal(t, "files", s.files(), files{"script.yaml": released, "private.yaml": released, "read-only.yaml": released, "broken.yaml": malformed})
	equal(t, "files outside", outside.files(), files{"web.yaml": web, "open.yaml": web})
	for name := range modes {
		info, err := os.Lstat(s.path(name))
		must(t, err)
		equal(t, name, info.Mode(), modes[name])
	}
	equal(t, "a second run", s.run(findings, "preview", setWeb).complains("nothing to commit").stdout, "")
}

func TestPreviewSaysWhyNothingChanges(t *testing.T) {
	t.Parallel()
	s := inCheckout(t, files{"teams/web.yaml": web, "empty/plain.yaml": testbed.Deployment("web", "")})
	equal(t, "JSON", decode[dryRun](s.run(clean, "preview", "--set", "apps:wbe=web:2", "-ojson")),
		dryRun{Commits: []commit{}, Problems: []problem{}, Notes: []string{"no marker names apps:wbe", "--set gives no image for apps:web"}})
	s.run(clean, "preview", setWeb, "empty").complains("no file has a marker")
	s.pipe(inGit).run(findings, "preview", "-f-").complains("teams/web.yaml:10:47: PolicyNotReady")
	s.pipe(edit(exported, "  interval: 1h\n", "  policySelector: {matchLabels: {a: b}}\n")).run(clean, "preview", "-f-").complains("spec.policySelector leaves out apps:web")
	s.pipe(edit(exported, "  interval: 1h\n", "  suspend: true\n")).run(clean, "preview", "-f-").prints("+++").complains("is suspended")
}

func TestSetChangesTheImageButNotTheRules(t *testing.T) {
	t.Parallel()
	s := inCheckout(t, files{"teams/web.yaml": web})
	pinned := "localhost:5000/web:3.0.0@sha256:" + strings.Repeat("a", 64)
	s.pipe(exported).run(clean, "preview", "-f-", "--set", "apps:web="+pinned).prints("+        image: " + pinned + " #")
	s.pipe(edit(inGit, policyYAML, "")).run(clean, "preview", "-f-", setWeb).prints("web:2.0.0")
	s.pipe(edit(inGit, grantYAML, "")).run(findings, "preview", "-f-", setWeb).complains("no ImageAutomationGrant").omits("+++")
}

func TestPreviewAsksWhichOfSeveralAutomations(t *testing.T) {
	t.Parallel()
	s := inCheckout(t, files{"teams/web.yaml": web}).pipe(documents(edit(automationYAML, "name: fleet", "name: other"), exported))
	s.run(failed, "preview", "-f-").complains("--automation from flux-system/fleet, flux-system/other")
	s.run(failed, "preview", "-f-", "--automation=flux-system/typo").complains("no automation flux-system/typo")
	s.run(clean, "preview", "-f-", "--automation=other", "-n", "flux-system").prints("Image-Automation: flux-system/other")
}

func TestPreviewReportsWhatWouldStopTheAutomation(t *testing.T) {
	t.Parallel()
	s := inCheckout(t, files{"teams/web.yaml": web})
	with := func(spec string) shell { return s.pipe(edit(exported, automationYAML, automationYAML+spec)) }
	with("      messageTemplate: '{{ .Nope }}'\n").run(failed, "preview", "-f-", "--write").complains("messageTemplate")
	with("    push: {branch: 'a..b'}\n").run(failed, "preview", "-f-", "--write").complains("not a valid branch name")
	with("    push: {branch: auto, refspec: nonsense}\n").run(failed, "preview", "-f-", "--write").complains("SOURCE:DESTINATION")
	with("    checkout: {ref: {commit: abc123}}\n    push: {branch: auto}\n").run(failed, "preview", "-f-", "--write").complains("not a full SHA-1")
	equal(t, "files", s.files(), files{"teams/web.yaml": web})

	borrowing := edit(exported, "name: fleet}", "name: fleet, namespace: lender}")
	source := "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet, namespace: lender}}\n"
	s.pipe(borrowing).run(clean, "preview", "-f-").complains("consent to use it was not checked")
	s.pipe(documents(borrowing, source)).run(findings, "preview", "-f-").complains("AccessDenied: GitRepository 'lender/fleet'")

	own := "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet, namespace: flux-system}, spec: {url: '%s'}}\n"
	s.pipe(documents(exported, fmt.Sprintf(own, "ssh://example.com/fleet"))).run(failed, "preview", "-f-").complains("needs a secretRef")
	s.pipe(documents(exported, fmt.Sprintf(own, "ssh://${HOST}/fleet"))).run(clean, "preview", "-f-").complains("has a variable")
}
