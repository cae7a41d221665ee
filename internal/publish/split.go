package publish

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// gitLabRefs is the most refs in a push for which GitLab fires webhooks.
const gitLabRefs = 3

// refsPerPush takes any host for GitLab, unless it is known to be something else.
func (b *batch) refsPerPush() int {
	address, _ := url.Parse(b.client.endpoint.URL)
	request := b.spec.PullRequest
	switch {
	case slices.ContainsFunc(b.tasks, func(t *task) bool { return t.refByRef }):
		return 1
	case (request != nil && request.Provider != v1alpha2.ForgeGitLab) || address.Hostname() == "github.com":
		return max(len(b.updates), gitLabRefs)
	}
	return gitLabRefs
}

// halveIfTooLarge divides a push by its refs, or else by the commits of its one branch.
// It returns nil for any other error, and for a single commit.
func halveIfTooLarge(push []*refUpdate, err error) [][]*refUpdate {
	if !errors.Is(err, gitwire.ErrTooLarge) {
		return nil
	}
	if len(push) > 1 {
		return [][]*refUpdate{push[:len(push)/2], push[len(push)/2:]}
	}
	update, total := push[0], 0
	for _, change := range update.changes {
		total += len(change.Commits)
	}
	// Only a branch can be moved in steps. A ref such as refs/for/main takes each push for a new proposal.
	if total < 2 || !strings.HasPrefix(update.Ref, heads) {
		return nil
	}
	first, second, left := &refUpdate{}, &refUpdate{}, total/2
	for _, change := range update.changes {
		n := min(left, len(change.Commits))
		if left -= n; n > 0 {
			first.changes = append(first.changes, change.part(0, n))
		}
		if n < len(change.Commits) {
			second.changes = append(second.changes, change.part(n, len(change.Commits)))
		}
	}
	middle := first.changes[len(first.changes)-1].Last().Hash
	first.Command = gitwire.Command{Ref: update.Ref, Old: update.Old, New: middle}
	second.Command = gitwire.Command{Ref: update.Ref, Old: middle, New: update.New}
	return [][]*refUpdate{{first}, {second}}
}

// part has some of the commits. Only the part with the last one completes a rebuilt branch.
func (c branchChange) part(from, to int) branchChange {
	if to < len(c.Commits) {
		c.groups, c.digest = nil, ""
	}
	c.Commits, c.draft = c.Commits[from:to], c.draft.Part(from, to)
	return c
}
