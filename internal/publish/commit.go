package publish

import (
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/message"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// series is one task's commits for one branch.
type series struct {
	draft *gitstore.Draft
	// stamp is that of the last commit, if the branch is rebuilt.
	stamp stamp
	Push
}

// commit makes a commit on parent for each group of the branch that can be written.
// A rebuilt branch has a stamp for each group.
func (r *round) commit(t *task, branch *plan.Branch, parent plumbing.Hash, stamps ...stamp) (series, error) {
	made := series{Push: Push{Branch: branch.Name}}
	groups := branch.Groups()
	if len(groups) == 0 {
		return made, nil
	}
	var err error
	if made.draft, err = r.repo.NewDraft(parent); err != nil {
		return made, err
	}
	for i, planned := range groups {
		if !t.hasMessage(planned) {
			continue
		}
		group, err := t.result.Plan.Apply(planned, made.draft)
		if err != nil {
			return made, err
		}
		if group.Empty() {
			continue
		}
		commit, err := t.describe(group)
		if err != nil {
			return made, err
		}
		if len(stamps) > 0 {
			made.stamp, commit.ExtraHeaders = stamps[i], append(commit.ExtraHeaders, stamps[i].header())
		}
		if err := made.draft.Commit(commit, t.Signer); err != nil {
			return made, err
		}
		made.Commits = append(made.Commits, Commit{Hash: made.draft.Head(), Message: commit.Message, Changes: t.Planner.Describe(group).Changes})
	}
	return made, nil
}

func (t *task) describe(group *plan.Group) (object.Commit, error) {
	text, err := t.Planner.Message(group)
	if t.Strategy != Append {
		text = message.WithAutomationTrailer(text, t.Planner.Automation)
	}
	now := time.Now()
	commit := object.Commit{Author: signature(t.Planner.Author(group), now), Committer: signature(t.Planner.Commit.Author, now), Message: text}
	if t.Planner.Target.Push.Refspec != "" {
		commit.ExtraHeaders = []object.ExtraHeader{t.refspecHeader()}
	}
	return commit, err
}

// hasMessage keeps a template that fails on one team's tag from stopping the others. It notes the first such fault.
func (t *task) hasMessage(group *plan.Group) bool {
	_, err := t.Planner.Message(group)
	if err != nil && !t.templateFailed {
		t.faults, t.templateFailed = append(t.faults, fmt.Errorf("%w; the commit was for %q", err, group.Files()[0])), true
	}
	return err == nil
}

func signature(user v1alpha2.CommitUser, when time.Time) object.Signature {
	identity := gitstore.Identity(user.Name, user.Email)
	identity.When = when
	return identity
}

// isCommitter reports whether the task's automation has the identity that made a commit.
func (t *task) isCommitter(commit *object.Commit) bool {
	own := signature(t.Planner.Commit.Author, time.Time{})
	return commit.Committer.Name == own.Name && commit.Committer.Email == own.Email
}

// stage puts a series that has commits into the round's push.
func (r *round) stage(t *task, made series) *move {
	for _, commit := range made.Commits {
		for _, change := range commit.Changes {
			t.writes = append(t.writes, change.Policy)
		}
	}
	m := r.moveTo(made.Branch, made.draft.Head())
	m.drafts = append(m.drafts, made.draft)
	m.landed = append(m.landed, func() { t.credit(made.Push) })
	m.failed = append(m.failed, func(err error) {
		if !isAnswer(err) {
			t.lane.remember(unanswered{made.Push, m.Old})
		}
	})
	return m
}
