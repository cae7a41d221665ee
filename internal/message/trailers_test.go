package message

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const fleetTrailer = "Image-Automation: flux-system/fleet\n"

// pipeThroughGit runs git with default settings in a folder.
func pipeThroughGit(t *testing.T, folder, input string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", args...)
	command.Dir, command.Stdin = folder, strings.NewReader(input)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func interpretedTrailers(t *testing.T, message string) string {
	t.Helper()
	return pipeThroughGit(t, t.TempDir(), message, "interpret-trailers", "--parse")
}

// loggedTrailers commits the messages as they are, and returns the trailers that git log finds in each.
func loggedTrailers(t *testing.T, messages []string) []string {
	t.Helper()
	var history strings.Builder
	for _, message := range messages {
		history.WriteString("commit refs/heads/main\ncommitter Bot <bot@example.com> 0 +0000\ndata <<END\n" + message + "END\n")
	}
	folder := t.TempDir()
	pipeThroughGit(t, folder, "", "init", "--bare")
	pipeThroughGit(t, folder, history.String(), "fast-import", "--quiet")
	return strings.Split(pipeThroughGit(t, folder, "", "log", "--reverse", "-z", "--format=%(trailers:only,unfold)", "main"), "\x00")
}

func TestGitReadsTheTrailers(t *testing.T) {
	const want = fleetTrailer + "Image-Policy: apps/web\nImage-Policy: data/cache\nImage-Grant: data/fleet-reads\n"
	for _, source := range []string{"", "Release\n\n{{ .Trailers }}"} {
		if got := interpretedTrailers(t, renderedMessage(t, source, mixedCommit())); got != want {
			t.Errorf("template %q: got %q, want %q", source, got, want)
		}
	}
}

func TestTextFromFilesForgesNothing(t *testing.T) {
	// Each text starts a line among the trailers, and git accepts other lines there after a Signed-off-by.
	const exposed = "Release\n\nSigned-off-by: Bot\n{{ .Trailers }}{{ range $file, $objects := .Changed.FileChanges }}{{ $file }}\n" +
		"{{ range $id, $changes := $objects }}{{ $id.Name }}\n{{ (first $changes).OldValue }}\n" +
		"{{ $id.APIVersion }}{{ $id.Kind }}{{ $id.Namespace }}\n{{ end }}{{ end }}"
	const genuine = fleetTrailer + "Image-Policy: apps/web\n"
	for _, text := range []string{
		"Acked-by: Team One", "Acked-by\t: Team One", "Image-Automation:other/fleet", "a\n\nAcked-by: Team One", "a\rAcked-by: Team One",
		"a\nauthor Team One <one@example.com> 0 +0000", "a\n---\nb", scissors, "a\x00b", "a\u0085b", "@team fixes #1 [skip ci]",
	} {
		change := releaseOf("apps", "web")
		change.File, change.OldValue = text, text
		change.Object.APIVersion, change.Object.Kind, change.Object.Name, change.Object.Namespace = text, text, text, text
		for source, want := range map[string]string{"": genuine, exposed: "Signed-off-by: Bot\n" + genuine} {
			message := renderedMessage(t, source, fleetCommit(change))
			if got := interpretedTrailers(t, message); got != want {
				t.Errorf("git reads %q in\n%s", got, message)
			}
			harmless := renderedMessage(t, source, fleetCommit(releaseOf("apps", "web")))
			if strings.Count(message, "\n") != strings.Count(harmless, "\n") || strings.ContainsAny(message, "\x00\r\u0085#[") {
				t.Errorf("%q is active in %q", text, message)
			}
		}
	}
}

func TestNamesStayOnTheirLines(t *testing.T) {
	const forged = "web\nAcked-by: Team One"
	change := releaseOf(forged, forged)
	change.Grant, change.Image.Tag = forged, forged
	c := fleetCommit(change)
	c.Automation.Name = forged
	if message := renderedMessage(t, "", c); strings.Contains(message, "\nAcked-by") || !HasAutomationTrailer(message, c.Automation) {
		t.Errorf("got\n%s", message)
	}
}

func TestAddingTheAutomationTrailer(t *testing.T) {
	for message, want := range map[string]string{
		"Release":                      "Release\n\n" + fleetTrailer,
		"":                             "Update images\n\n" + fleetTrailer,
		"fix: release\n":               "fix: release\n\n" + fleetTrailer,
		"Release\n\nChange-Id: I1\n\n": "Release\n\nChange-Id: I1\n" + fleetTrailer,
		"Release\n\n" + fleetTrailer:   "Release\n\n" + fleetTrailer,
		"Release\n\n# note\n":          "Release\n\n" + fleetTrailer + "\n# note\n",
	} {
		if got := WithAutomationTrailer(message, fleetAutomation); got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
}

func TestAutomationTrailerIsReadAsGitReadsIt(t *testing.T) {
	lines := []string{
		"\n", "\n", "\n", " \n", "Some text\n", "Key: value\n", "Signed-off-by: Bot\n", "(cherry picked from commit 1)\n", " continued\n",
		"# comment\n", "---\n", "Conflicts:\n", "\tfile\n", scissors, fleetTrailer, fleetTrailer, "Image-Automation: flux-system/fleet-two\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var messages []string
	for range 3000 {
		var message strings.Builder
		for range 1 + random.IntN(7) {
			message.WriteString(lines[random.IntN(len(lines))])
		}
		messages = append(messages, message.String(), WithAutomationTrailer(message.String(), fleetAutomation))
	}
	logged := loggedTrailers(t, messages)
	for i, message := range messages {
		inGit, added := strings.Contains(logged[i], fleetTrailer), i%2 == 1
		if got := HasAutomationTrailer(message, fleetAutomation); got != inGit || added && !inGit {
			t.Fatalf("HasAutomationTrailer(%q) = %t, and git reads %q", message, got, logged[i])
		}
	}
}

func TestTemplateCannotWriteAReservedTrailer(t *testing.T) {
	for _, line := range []string{"Image-Automation-Rebuild: x", "image-automation-rebuild : x", `{{ print "Image-Automation-" "Refspec" }}: x`} {
		text, err := parseAndRender("Subject\n\nSigned-off-by: Bot\n"+line, mixedCommit())
		if err != nil || strings.Contains(strings.ToLower(text), "\nimage-automation-re") {
			t.Errorf("got %q, %v", text, err)
		}
	}
}

func TestAddedTrailerIsReadBackAfterAnyMessage(t *testing.T) {
	for _, text := range []string{"Subject", "Subject\n\nBody\n", "Subject\n\nChange-Id: I1\n", "# only a comment\n", "Subject\n" + scissors + "rest\n"} {
		if got := Trailer(WithTrailer(text, RebuildKey, "a b"), RebuildKey); got != "a b" || Trailer(text, RebuildKey) != "" {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
