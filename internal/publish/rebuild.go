package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// staleBranch is a rebuilt branch that must change.
type staleBranch struct {
	branchPlan
	// found is the stamp at the tip, if there is one.
	found stamp
}

// buildRebuilt makes each push branch the task's commits on the base, and deletes those that would have none.
func (b *batch) buildRebuilt(ctx context.Context, t *task) (changes []branchChange, err error) {
	stale, err := b.findStale(ctx, t)
	if err != nil {
		return nil, err
	}
	var groups []*plan.Group
	for _, branch := range stale {
		groups = append(groups, branch.Groups()...)
	}
	messages, err := b.messages(t, groups)
	if err != nil {
		return nil, err
	}
	for _, branch := range stale {
		branch.parent, branch.messages = b.base.commit, messages
		change, err := b.rebuild(t, branch)
		if err != nil {
			return nil, err
		}
		if change != nil {
			changes = append(changes, *change)
		}
	}
	return changes, nil
}

// findStale plans on the base, and compares each push branch with its plan.
func (b *batch) findStale(ctx context.Context, t *task) (stale []*staleBranch, err error) {
	planned, files, err := b.planOnBase(ctx, t)
	if err != nil {
		return nil, err
	}
	t.result.Branches, t.result.Obsolete = map[string]*Proposal{}, nil
	for _, name := range b.branches {
		t.result.Branches[name] = nil
	}
	for _, branch := range b.branchesToCompare(t, planned) {
		next, err := b.compare(ctx, t, branch, files)
		if err != nil {
			return nil, err
		}
		if next != nil {
			stale = append(stale, next)
		}
	}
	return stale, nil
}

func (b *batch) planOnBase(ctx context.Context, t *task) (*plan.Plan, []plan.File, error) {
	files, err := b.files(ctx, t, b.base.commit)
	if err != nil {
		return nil, nil, err
	}
	planned, err := t.plan(files)
	if err == nil {
		t.setBehind(planned)
	}
	return planned, files, err
}

// branchesToCompare adds to the planned branches those on the server that no marker asks for any more.
func (b *batch) branchesToCompare(t *task, planned *plan.Plan) []*plan.Branch {
	branches := planned.SortedBranches()
	for _, name := range b.branches {
		if planned.Branches[name] == nil && !t.Spec.IsSourceBranch(name) {
			branches = append(branches, &plan.Branch{Name: name})
		}
	}
	return branches
}

// compare returns nil for a branch that is to be left as it is.
func (b *batch) compare(ctx context.Context, t *task, branch *plan.Branch, base []plan.File) (*staleBranch, error) {
	groups, tip := branch.Groups(), b.listed(branch.Name)
	if len(groups) == 0 && (tip.IsZero() || t.Spec.Strategy == plan.RebuildAsFlux) {
		return nil, nil
	}
	stamps, err := b.stampsFor(branch)
	if err != nil || tip.IsZero() {
		return &staleBranch{branchPlan: branchPlan{Branch: branch, stamps: stamps}}, err
	}
	found, owned, err := b.ownership(ctx, t, branch.Name)
	if err != nil {
		return nil, err
	}
	if !owned {
		// A name that merely fits the pattern may be anyone's.
		if !t.Spec.HasPlaceholder() || t.result.Plan.Branches[branch.Name] != nil {
			t.faults = append(t.faults, fmt.Errorf("branch '%s' %w, since it has a commit by someone else; "+
				"merge what you want to keep and delete the branch, to let the automation go on", branch.Name, ErrBranchModified))
			t.setUnwritten(branch.Changed(), ErrBranchModified)
		}
		return nil, nil
	}
	if held, err := b.awaitsPolicy(ctx, t, branch, found, base); held || err != nil {
		t.setUnwritten(branch.Changed(), cmp.Or(err, ErrBranchWaiting))
		return nil, err
	}
	if slices.ContainsFunc(stamps, func(s stamp) bool { return s.digest == found.digest }) {
		// After a forced push to the base, merging the branch would bring back what that removed.
		switch inHistory, err := b.baseIsInHistory(ctx, t, tip, found); {
		case err != nil:
			return nil, err
		case !inHistory:
			found = stamp{}
		}
	}
	if len(stamps) > 0 && found.digest == stamps[len(stamps)-1].digest {
		t.keepAsProposal(branch, tip)
		return nil, nil
	}
	return &staleBranch{branchPlan: branchPlan{Branch: branch, stamps: stamps}, found: found}, nil
}

// awaitsPolicy reports whether the branch has an unmerged change of a policy that cannot be read just now. Rebuilding
// would drop that change. Other unknown policies do not count, or one tenant's broken policy would stop the rest.
func (b *batch) awaitsPolicy(ctx context.Context, t *task, branch *plan.Branch, found stamp, base []plan.File) (bool, error) {
	// A tip that was appended has no list of its policies.
	awaited := slices.DeleteFunc(branch.Undecided(), func(policy types.NamespacedName) bool {
		return len(found.policies) > 0 && !found.builtFrom(policy)
	})
	if len(awaited) == 0 {
		return false, nil
	}
	files, err := b.files(ctx, t, b.listed(branch.Name))
	if err != nil && !errors.Is(err, markerindex.ErrPath) {
		return false, err
	}
	held := plan.Proposes(base, files, awaited)
	if held {
		t.result.Plan.NoteHeld(branch.Name, awaited)
	}
	return held, nil
}

// rebuild returns nil if the branch stays as it is after all.
func (b *batch) rebuild(t *task, branch *staleBranch) (*branchChange, error) {
	// A stamp stands for all the groups, so the branch stays as it is unless each has a message.
	groups := branch.Groups()
	for _, group := range groups {
		if message := branch.messages[group]; !t.usable(group, message) {
			t.setUnwritten(branch.Changed(), message.err)
			return nil, nil
		}
	}
	change, err := b.commit(t, branch.branchPlan)
	if err != nil {
		return nil, err
	}
	tip := b.listed(branch.Name)
	if len(change.Commits) == 0 {
		if tip.IsZero() || t.Spec.Strategy != plan.Rebuild {
			return nil, nil
		}
		if t.Spec.PullRequest != nil && !slices.Contains(t.Deletable, branch.Name) {
			t.result.Obsolete = append(t.result.Obsolete, branch.Name)
			return nil, nil
		}
		return &change, nil
	}
	last, err := b.repo.Commit(change.Last().Hash)
	if err != nil {
		return nil, err
	}
	if stampOf(last).digest == branch.found.digest {
		// The last groups cannot be written, and the branch has all the others.
		t.keepAsProposal(branch.Branch, tip)
		return nil, nil
	}
	change.groups = groups
	return &change, nil
}

// keepAsProposal is for a branch that has its changes already.
func (t *task) keepAsProposal(branch *plan.Branch, tip plumbing.Hash) {
	t.result.Branches[branch.Name] = &Proposal{Tip: tip, Groups: branch.Groups()}
	t.setWritten(branch.Changed())
}
