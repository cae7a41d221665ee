package gitwire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

var (
	// ErrRefused means that the server answered a push, and declined some of it.
	ErrRefused = errors.New("refused")
	// ErrTooLarge is an ErrRefused for the size of the push. No ref has moved.
	ErrTooLarge error = refusal("the push is too large")
	// ErrInMergeQueue is an ErrRefused for a branch whose pull request is in GitHub's merge queue.
	ErrInMergeQueue error = refusal("the branch is in the merge queue")
)

// refusal is a kind of ErrRefused.
type refusal string

func (r refusal) Error() string { return string(r) }
func (r refusal) Unwrap() error { return ErrRefused }

// knownRefusals goes by the servers' words, since the protocol has no codes. Each phrase has a space, so no
// ref's name can match.
var knownRefusals = []struct {
	phrase string
	kind   error
}{
	{"pack exceeds maximum allowed size", ErrTooLarge},    // git, and so GitHub, GitLab and Bitbucket
	{"Pack exceeds the limit of", ErrTooLarge},            // JGit
	{"rejected because its size is greater", ErrTooLarge}, // Azure DevOps, TF402462
	{"has been added to a merge queue", ErrInMergeQueue},  // GitHub, whose GH006 is for any protected branch
}

// withRefusalKind marks the error of a push that was sent, if the server's words name a known cause.
func withRefusalKind(err error) error {
	if err == nil {
		return nil
	}
	// Servers wrap and pad their lines.
	said := strings.Join(strings.Fields(err.Error()), " ")
	for _, known := range knownRefusals {
		if strings.Contains(said, known.phrase) {
			return fmt.Errorf("%w: %w", known.kind, err)
		}
	}
	return err
}

func readReport(r io.Reader, offered capabilities, commands []Command) error {
	read := func(r io.Reader) error {
		report, err := readLines(r)
		if err != nil {
			return fmt.Errorf("no whole reply: %w", err)
		}
		// Hooks may speak after the report.
		_, _ = io.Copy(io.Discard, r)
		return checkReport(report, commands)
	}
	if offered.has(capability.Sideband64k) {
		return demultiplex(r, &serverText{}, read)
	}
	return read(r)
}

// readLines reads up to a flush. go-git's decoder would lose the server's error, and take "ng REF ok" for success.
func readLines(r io.Reader) ([]string, error) {
	var read []string
	lines := pktline.NewScanner(r)
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			return read, nil
		}
		read = append(read, strings.TrimSuffix(string(lines.Bytes()), "\n"))
	}
	return nil, cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}

func checkReport(report []string, commands []Command) error {
	if len(report) == 0 || !strings.HasPrefix(report[0], "unpack ") {
		return errors.New("the reply is not a report on a push")
	}
	if causes := refusalCauses(report); len(causes) > 0 {
		return fmt.Errorf("%w: %s", ErrRefused, strings.Join(causes, "; "))
	}
	for _, command := range commands {
		if !slices.Contains(report, "ok "+command.Ref) {
			return fmt.Errorf("the reply leaves out %s", command.Ref)
		}
	}
	return nil
}

// refusalCauses gives each reason once. After a failed unpack, some servers name the cause only in an ng line.
func refusalCauses(report []string) []string {
	var causes []string
	if report[0] != "unpack ok" {
		causes = append(causes, strings.TrimPrefix(report[0], "unpack "))
	}
	given := map[string]bool{}
	for _, line := range report {
		rest, refused := strings.CutPrefix(line, "ng ")
		if ref, reason, _ := strings.Cut(rest, " "); refused && !given[reason] {
			given[reason], causes = true, append(causes, ref+": "+reason)
		}
	}
	return causes
}
