package publish

import (
	"context"
	"errors"
	"slices"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// maxUnconfirmed bounds the pushes to one branch that are remembered during an outage.
const maxUnconfirmed = 3

// unconfirmedPush is a push that ended in an error. Its reply may have been lost, or been about another of its refs.
type unconfirmedPush struct {
	Push
	command gitwire.Command
	// answered is set if the server replied, so that the push cannot land later.
	answered bool
}

func isAnswer(pushError error) bool {
	return errors.Is(pushError, gitwire.ErrRefused) || errors.Is(pushError, gitwire.ErrDenied)
}

func (m *Memory) addUnconfirmed(push unconfirmedPush) {
	var sameBranch []int
	for i, other := range m.unconfirmedPushes {
		if other.Branch == push.Branch {
			sameBranch = append(sameBranch, i)
		}
	}
	if len(sameBranch) >= maxUnconfirmed {
		m.unconfirmedPushes = slices.Delete(m.unconfirmedPushes, sameBranch[0], sameBranch[0]+1)
	}
	m.unconfirmedPushes = append(m.unconfirmedPushes, push)
}

// confirmPushes looks for a task's unconfirmed pushes in the branches, and reports whether it found any. So a job that
// finds nothing left to do still reports the commit, and sends it to the refspec.
func (b *batch) confirmPushes(ctx context.Context, t *task) bool {
	var landed []Push
	memory := &t.result.Memory
	memory.unconfirmedPushes = slices.DeleteFunc(memory.unconfirmedPushes, func(push unconfirmedPush) bool {
		if b.listed(push.Branch) == push.command.Old {
			return push.answered
		}
		if b.hasLanded(ctx, push) && !slices.ContainsFunc(landed, func(other Push) bool { return other.Branch == push.Branch }) {
			landed = append(landed, push.Push)
		}
		return true
	})
	for _, push := range landed {
		t.recordPush(push)
	}
	return len(landed) > 0
}

// hasLanded says no when it cannot tell, which costs only the report of the push.
func (b *batch) hasLanded(ctx context.Context, push unconfirmedPush) bool {
	tip, command := b.listed(push.Branch), push.command
	switch {
	case tip == command.New:
		return true
	case tip.IsZero() || b.repo.Fetch(ctx, command.Ref) != nil:
		return false
	case push.answered || b.repo.KnownToDescend(tip, command.Old):
		// Most refusals are lost races, which are not worth a fetch of the history.
		return b.repo.KnownToDescend(tip, command.New)
	}
	found, _ := b.repo.Descends(ctx, tip, command.New)
	return found
}
