package publish

import (
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// maxUnanswered bounds the pushes to one branch that a lane remembers during an outage.
const maxUnanswered = 3

// unanswered is a push whose fate the server never told. It may have landed, or may land yet.
type unanswered struct {
	Push
	old plumbing.Hash
}

func isAnswer(pushError error) bool {
	return errors.Is(pushError, gitwire.ErrRefused) || errors.Is(pushError, gitwire.ErrDenied)
}

func (l *Lane) remember(push unanswered) {
	earlier := l.unanswered[push.Branch]
	l.unanswered[push.Branch] = append(earlier[max(len(earlier)-maxUnanswered+1, 0):], push)
}

// credit records a push that is known to have landed. No other to its branch can land after it.
func (t *task) credit(push Push) {
	t.result.Pushes = append(t.result.Pushes, push)
	t.lane.refspec = refspecOwed
	delete(t.lane.unanswered, push.Branch)
}

// creditUnanswered looks for such pushes in the branches that have moved since, so that a run which
// finds nothing left to do still reports the commit, and sends it to the refspec.
func (r *round) creditUnanswered(ctx context.Context, t *task) {
	for branch, pushes := range t.lane.unanswered {
		tip := r.listed(branch)
		if tip == pushes[len(pushes)-1].old {
			continue
		}
		delete(t.lane.unanswered, branch)
		if i := slices.IndexFunc(pushes, func(push unanswered) bool { return r.contains(ctx, tip, push) }); i >= 0 {
			t.credit(pushes[i].Push)
		}
	}
}

// contains takes any doubt for a no, which costs only the report.
func (r *round) contains(ctx context.Context, tip plumbing.Hash, push unanswered) bool {
	switch {
	case tip.IsZero():
		return false
	case r.repo.KnownToDescend(tip, push.old):
		return r.repo.KnownToDescend(tip, push.Last().Hash)
	}
	found, _ := r.repo.Descends(ctx, tip, push.Last().Hash)
	return found
}
