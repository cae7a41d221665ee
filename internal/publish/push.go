package publish

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// branchChange is what one task does to one branch. With no commits it deletes the branch.
type branchChange struct {
	task *task
	Push
	draft *gitstore.Draft
	// groups is what a rebuilt branch proposes afterwards.
	groups []*plan.Group
}

// refUpdate is one command of a push. One for the refspec has no changes of its own.
type refUpdate struct {
	gitwire.Command
	changes []branchChange
}

// stage puts a change into the batch's push, after those of earlier tasks.
func (b *batch) stage(change branchChange) {
	update := b.byBranch[change.Branch]
	if update == nil {
		update = &refUpdate{Command: gitwire.Command{Ref: heads + change.Branch, Old: b.listed(change.Branch)}}
		b.byBranch[change.Branch], b.updates = update, append(b.updates, update)
	}
	update.changes, update.New = append(update.changes, change), plumbing.ZeroHash
	if len(change.Commits) > 0 {
		update.New = change.Last().Hash
	}
}

// push sends the updates. If the server fails any, it leaves the tasks a failure to review, and returns errAgain.
func (b *batch) push(ctx context.Context, updates []*refUpdate) error {
	size := max(len(updates), 1)
	if slices.ContainsFunc(b.tasks, func(t *task) bool { return t.refByRef }) {
		size = 1
	}
	var failed []*refUpdate
	var cause error
	for part := range slices.Chunk(updates, size) {
		err := b.send(ctx, part)
		if errors.Is(err, ErrNoConsent) {
			b.each(b.checkConsent)
			return errAgain
		}
		if errors.Is(err, gitstore.ErrCache) {
			return err
		}
		b.publisher.metrics.Pushed(err)
		for _, update := range part {
			update.record(err)
		}
		if err != nil {
			failed, cause = append(failed, part...), err
		}
		if err != nil && !errors.Is(err, gitwire.ErrRefused) {
			break
		}
	}
	if cause != nil {
		return b.pushFailed(failed, cause)
	}
	return nil
}

func (b *batch) send(ctx context.Context, updates []*refUpdate) error {
	request := gitwire.PushRequest{Options: b.spec.Target.Push.Options, Confirm: func() error {
		if slices.ContainsFunc(b.tasks, func(t *task) bool { return b.checkConsent(t) != nil }) {
			return ErrNoConsent
		}
		return nil
	}}
	var drafts []*gitstore.Draft
	for _, update := range updates {
		request.Commands = append(request.Commands, update.Command)
		for _, change := range update.changes {
			if change.draft != nil {
				drafts = append(drafts, change.draft)
			}
		}
	}
	// A push that is cut off may still land, so a cancelled batch waits a little for the reply.
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(replyGrace, cancel) })()
	defer b.turn.pushes.Add(1)
	return b.repo.Push(patient, request, drafts)
}

func (b *batch) checkConsent(t *task) error {
	var policies []types.NamespacedName
	for _, update := range b.updates {
		for _, change := range update.changes {
			if change.task == t {
				policies = append(policies, change.policies()...)
			}
		}
	}
	if t.ctx.Err() != nil || !t.Consent(policies) {
		return ErrNoConsent
	}
	return nil
}

func (p Push) policies() (policies []types.NamespacedName) {
	for _, commit := range p.Commits {
		for _, change := range commit.Changes {
			policies = append(policies, change.Policy)
		}
	}
	return policies
}

// record puts the server's answer to an update into the results of its tasks.
func (u *refUpdate) record(err error) {
	for _, change := range u.changes {
		t, deletes := change.task, len(change.Commits) == 0
		switch {
		case deletes && err == nil:
			delete(t.result.Branches, change.Branch)
		case deletes:
		case err != nil:
			t.result.Memory.addUnconfirmed(unconfirmedPush{Push: change.Push, command: u.Command, answered: isAnswer(err)})
		default:
			t.recordPush(change.Push)
			if change.groups != nil {
				t.result.Branches[change.Branch] = &Proposal{Tip: u.New, Groups: change.groups}
			}
		}
	}
}
