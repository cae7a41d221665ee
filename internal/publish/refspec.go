package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// refspecState says whether an automation's last commit still has to go to the refspec.
// The refs cannot say, since one such as refs/for/main is never listed.
type refspecState int

const (
	// refspecUnknown holds from the start of the process until a job ends well.
	refspecUnknown refspecState = iota
	refspecPending
	// refspecUnconfirmed is pending, but the reply to its last push was lost.
	refspecUnconfirmed
	refspecDone
)

func (t *task) hasPendingRefspec() bool {
	return t.result.Memory.refspec == refspecPending || t.result.Memory.refspec == refspecUnconfirmed
}

// pushRefspec follows the push of the branch, as in Flux, so that the refspec never gets a commit that the branch refused.
func (b *batch) pushRefspec(ctx context.Context) error {
	updates, err := b.refspecUpdates(ctx)
	if err != nil {
		return err
	}
	err = b.push(ctx, updates)
	for _, t := range b.tasks {
		t.recordRefspec(err)
	}
	return err
}

func (t *task) recordRefspec(pushError error) {
	state := &t.result.Memory.refspec
	isUnlisted := func(command gitwire.Command) bool { return !strings.HasPrefix(command.Ref, heads) }
	switch {
	case pushError == nil:
		*state = refspecDone
		for i := range t.result.Pushes {
			t.result.Pushes[i].Refspec = t.Spec.Target.Push.Refspec
		}
	case t.failure == nil || !slices.ContainsFunc(t.failure.commands, isUnlisted):
		// The next attempt sees in the refs whether a branch was moved.
	case !isAnswer(t.failure.err):
		*state = refspecUnconfirmed
	case *state == refspecUnconfirmed && errors.Is(t.failure.err, gitwire.ErrRefused):
		// Gerrit refuses a change that it has, so the push whose reply was lost did land.
		*state = refspecDone
	}
}

func (b *batch) refspecUpdates(ctx context.Context) (updates []*refUpdate, err error) {
	pending := slices.ContainsFunc(b.tasks, (*task).hasPendingRefspec)
	if len(b.spec.Refspec) == 0 || b.tip(b.spec.Target.Push.Branch).IsZero() || (!pending && !slices.ContainsFunc(b.tasks, b.mayHavePendingRefspec)) {
		return nil, nil
	}
	for _, mapping := range b.spec.Refspec {
		update, err := b.refspecUpdate(ctx, mapping, pending)
		if err != nil {
			return nil, err
		}
		if update != nil {
			updates = append(updates, update)
		}
	}
	return updates, nil
}

// refspecHeader marks a commit that is to go to a refspec, since automations often share a committer.
func (t *task) refspecHeader() object.ExtraHeader {
	return object.ExtraHeader{Key: "image-automation-refspec", Value: t.Spec.Automation.String()}
}

// mayHavePendingRefspec reports whether an earlier process may have stopped between the two pushes.
func (b *batch) mayHavePendingRefspec(t *task) bool {
	tip, memory := b.tip(b.spec.Target.Push.Branch), t.result.Memory
	if memory.refspec != refspecUnknown || tip == memory.lastComplete {
		return false
	}
	commit, err := b.repo.Commit(tip)
	return err == nil && t.isCommitter(commit) && slices.Contains(commit.ExtraHeaders, t.refspecHeader())
}

// refspecUpdate returns nil if there is nothing to do. Unless the refspec is known to be pending, it does
// nothing that could do harm: it only moves a branch forward.
func (b *batch) refspecUpdate(ctx context.Context, mapping plan.Mapping, pending bool) (*refUpdate, error) {
	command := gitwire.Command{Ref: mapping.To, Old: b.repo.Refs()[mapping.To].Hash}
	if mapping.Branch != "" {
		command.New = b.tip(mapping.Branch)
	}
	branch, isBranch := strings.CutPrefix(mapping.To, heads)
	if isBranch {
		command.Old = b.tip(branch)
	}
	switch {
	case command.Old == command.New || (!pending && (!isBranch || command.New.IsZero())):
		return nil, nil
	case command.Old.IsZero() || command.New.IsZero() || (pending && mapping.Force):
		return &refUpdate{Command: command}, nil
	}
	switch forward, err := b.repo.Descends(ctx, command.New, command.Old); {
	case err != nil:
		return nil, err
	case forward:
		return &refUpdate{Command: command}, nil
	case pending:
		return nil, fmt.Errorf("failed to push to '%s': %s would lose commits; start the refspec with + to force it", b.repo.Remote(), mapping.To)
	}
	return nil, nil
}
