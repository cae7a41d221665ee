package checkout

import (
	"os/exec"
	"strings"
)

// ignoredIn returns the files and folders that Git ignores and does not track, and that so never reach the controller.
// Only git knows all the rules. Where it is missing or fails, nothing is left out.
func ignoredIn(root string) map[string]bool {
	git := exec.Command("git", "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	git.Dir = root
	listing, err := git.Output()
	if err != nil {
		return nil
	}
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(listing), "\x00") {
		ignored[strings.TrimSuffix(path, "/")] = true
	}
	return ignored
}
