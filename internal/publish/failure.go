package publish

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// lockWait is how long another writer may hold a ref's lock, during which the ref refuses pushes and has not moved.
const lockWait = 100 * time.Millisecond

// failure is a fetch or a push that failed. Servers do not say reliably whether a race was the cause, so the
// next attempt looks at the refs: if one has moved, it was.
type failure struct {
	err error
	// commands has each ref as it was before. A fetch has no New.
	commands []gitwire.Command
	// shared is set if the push had commits of other tasks, which may be what the server objects to.
	shared bool
	// countsRace is set for one task of a push, so that a lost race is counted once.
	countsRace    bool
	waitedForLock bool
}

// errorOr prefers the error of a failure that could not be reviewed. The failure may be nil.
func (f *failure) errorOr(err error) error {
	if f != nil {
		return f.err
	}
	return err
}

// fetchFailed allows for a forced push that took away a commit after it was listed.
func (b *batch) fetchFailed(ctx context.Context, err error) error {
	if !gitstore.WorthAnotherTry(ctx, err) {
		return err
	}
	var listed []gitwire.Command
	for name, ref := range b.repo.Refs() {
		listed = append(listed, gitwire.Command{Ref: name, Old: ref.Hash})
	}
	for _, t := range b.tasks {
		t.failure = &failure{err: err, commands: listed}
	}
	return errAgain
}

// pushFailed leaves a failure to each task that had a part in the push. After a refusal it halves them,
// so that in a few attempts the commits that the server objects to stand alone.
func (b *batch) pushFailed(updates []*refUpdate, err error) error {
	var commands []gitwire.Command
	var writers []*task
	for _, update := range updates {
		commands = append(commands, update.Command)
		for _, change := range update.changes {
			if !slices.Contains(writers, change.task) {
				writers = append(writers, change.task)
			}
		}
	}
	shared := len(writers) > 1
	if len(writers) == 0 {
		// The refspec's push is for all.
		writers = b.tasks
	}
	halves := b.publisher.lastGroup.Add(2)
	for i, t := range writers {
		t.failure = &failure{err: err, commands: commands, shared: shared, countsRace: i == 0}
		if shared && errors.Is(err, gitwire.ErrRefused) {
			t.group = halves - int64(2*i/len(writers))
		}
	}
	return errAgain
}

// review reads from the refs what became of a task's earlier attempts. It returns nil if the task should go on.
func (b *batch) review(ctx context.Context, t *task) error {
	landed := b.confirmPushes(ctx, t)
	if err := t.ctx.Err(); err != nil || t.failure == nil {
		t.failure = nil
		return err
	}
	f := t.failure
	switch moved, byOthers := f.moved(b.repo.Refs()); {
	case moved && byOthers && !landed:
		if t.lostRaces++; f.countsRace {
			b.publisher.metrics.LostRace()
		}
	case moved:
	case !errors.Is(f.err, gitwire.ErrRefused):
		return f.err
	case f.shared:
	case len(f.commands) > 1 && !t.refByRef:
		t.refByRef = true
	case !f.waitedForLock:
		f.waitedForLock = true
		return errAgain
	default:
		return f.err
	}
	t.failure = nil
	return nil
}

// moved reports whether any ref has moved, and whether any is where the push would not have put it.
func (f *failure) moved(refs gitwire.Refs) (moved, byOthers bool) {
	for _, command := range f.commands {
		now := refs[command.Ref].Hash
		moved = moved || now != command.Old
		byOthers = byOthers || (now != command.Old && now != command.New)
	}
	return moved, byOthers
}
