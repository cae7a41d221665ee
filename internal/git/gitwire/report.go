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

// ErrRefused means that the server read a push, and declined some of it.
var ErrRefused = errors.New("refused")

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
		return demultiplex(r, &words{}, read)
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
	if report[0] != "unpack ok" {
		return fmt.Errorf("%w: %s", ErrRefused, strings.TrimPrefix(report[0], "unpack "))
	}
	for _, line := range report {
		if refusal, found := strings.CutPrefix(line, "ng "); found {
			return fmt.Errorf("%w: %s", ErrRefused, strings.Replace(refusal, " ", ": ", 1))
		}
	}
	for _, command := range commands {
		if !slices.Contains(report, "ok "+command.Ref) {
			return fmt.Errorf("the reply leaves out %s", command.Ref)
		}
	}
	return nil
}
