package publish

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// lockWait is how long another writer may hold a ref's lock, during which the ref refuses us and has not moved.
const lockWait = 100 * time.Millisecond

// move is one command of a push, with its objects and what to record when it fails, and once it is known to have landed.
type move struct {
	gitwire.Command
	drafts []*gitstore.Draft
	failed []func(error)
	landed []func()
}

func (m *move) land() {
	for _, record := range m.landed {
		record()
	}
}

func (m *move) fail(err error) {
	for _, record := range m.failed {
		record(err)
	}
}

// doubt is what a batch knows of its failed pushes. Only the refs can tell why one failed.
type doubt struct {
	unsettled []*move
	pushError error
	// apart sends each ref in a push of its own, so that one which the server refuses stops no other.
	apart  bool
	waited bool
}

// push returns errAgain if anything failed, for the next try to settle.
func (b *batch) push(ctx context.Context, r *round, moves []*move) error {
	size := max(len(moves), 1)
	if b.apart {
		size = 1
	}
	for part := range slices.Chunk(moves, size) {
		err := b.send(ctx, r, part)
		if errors.Is(err, errAgain) || errors.Is(err, gitstore.ErrCache) {
			return err
		}
		b.observer.Pushed(err)
		if err == nil {
			for _, m := range part {
				m.land()
			}
			continue
		}
		for _, m := range part {
			m.fail(err)
		}
		b.unsettled, b.pushError = append(b.unsettled, part...), err
		if !errors.Is(err, gitwire.ErrRefused) {
			break
		}
	}
	if len(b.unsettled) > 0 {
		return errAgain
	}
	return nil
}

func (b *batch) send(ctx context.Context, r *round, moves []*move) error {
	request := gitwire.PushRequest{Options: r.target.Push.Options, Confirm: func() error {
		if slices.ContainsFunc(b.tasks, func(t *task) bool { return !t.stillAllowed() }) {
			return errAgain
		}
		return nil
	}}
	var drafts []*gitstore.Draft
	for _, m := range moves {
		request.Commands, drafts = append(request.Commands, m.Command), append(drafts, m.drafts...)
	}
	return r.repo.Push(ctx, request, drafts)
}

// settle reads from the refs what became of the failed pushes. It returns nil if building again can help.
func (b *batch) settle(ctx context.Context, r *round) error {
	if len(b.unsettled) == 0 {
		return nil
	}
	alone := len(b.tasks) == 1 && errors.Is(b.pushError, gitwire.ErrRefused)
	switch moved := b.recordMoved(ctx, r); {
	case moved:
	case alone && len(b.unsettled) > 1 && !b.apart:
		b.apart = true
	case alone && !b.waited:
		b.waited = true
		pause(ctx, lockWait)
		return errAgain
	default:
		return b.pushError
	}
	b.unsettled, b.waited = nil, false
	return nil
}

// recordMoved reports whether any ref has moved, whether by our push or by another's.
func (b *batch) recordMoved(ctx context.Context, r *round) (moved bool) {
	for _, m := range b.unsettled {
		switch now := r.repo.Refs()[m.Ref].Hash; {
		case now == m.Old:
			continue
		case now == m.New || (!now.IsZero() && r.repo.Fetch(ctx, m.Ref) == nil && r.repo.KnownToDescend(now, m.New)):
			m.land()
		default:
			b.observer.LostRace()
		}
		moved = true
	}
	return moved
}
