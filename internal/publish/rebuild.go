package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// rebuild is a branch that must change.
type rebuild struct {
	*plan.Branch
	stamps []stamp
	// found is the stamp at the tip, if there is one.
	found stamp
}

// buildRebuilt makes each push branch the task's commits on the base, and deletes those that would have none.
// A task that rebuilds is alone in its batch, so a failure need not undo what is staged.
func (r *round) buildRebuilt(ctx context.Context, t *task) error {
	files, err := r.files(t, r.base.commit)
	if err != nil {
		return err
	}
	planned, err := t.plan(files)
	if err != nil {
		return err
	}
	t.result.Branches = map[string]*Proposal{}
	for _, name := range r.branches {
		t.result.Branches[name] = nil
	}
	var stale []rebuild
	var toRender []*plan.Branch
	for _, branch := range r.branchesToKeep(t, planned) {
		next, err := r.judge(ctx, t, branch, files)
		if err != nil {
			return err
		}
		if next != nil {
			stale, toRender = append(stale, *next), append(toRender, branch)
		}
	}
	if err := t.render(toRender); err != nil {
		return err
	}
	for _, next := range stale {
		if err := r.replace(ctx, t, next); err != nil {
			return err
		}
	}
	return nil
}

// branchesToKeep adds to the planned branches those on the server that no marker asks for any more.
func (r *round) branchesToKeep(t *task, planned *plan.Plan) []*plan.Branch {
	branches := planned.SortedBranches()
	for _, name := range r.branches {
		if planned.Branches[name] == nil && !t.Planner.IsSourceBranch(name) {
			branches = append(branches, &plan.Branch{Name: name})
		}
	}
	return branches
}

// judge returns nil for a branch that is to be left as it is.
func (r *round) judge(ctx context.Context, t *task, branch *plan.Branch, base []markerindex.File) (*rebuild, error) {
	groups, tip := branch.Groups(), r.listed(branch.Name)
	if len(groups) == 0 && (tip.IsZero() || t.Strategy == RebuildAsFlux) {
		return nil, nil
	}
	stamps, err := r.stampsFor(branch)
	if err != nil || tip.IsZero() {
		return &rebuild{Branch: branch, stamps: stamps}, err
	}
	found, owned, err := r.ownership(ctx, t, branch.Name)
	if err != nil {
		return nil, err
	}
	if !owned {
		// A name that merely fits the pattern may be anyone's.
		if !t.Planner.HasPlaceholder() || t.result.Plan.Branches[branch.Name] != nil {
			t.faults = append(t.faults, fmt.Errorf("branch '%s' %w, since it has a commit by someone else; "+
				"merge what you want to keep and delete the branch, to let the automation go on", branch.Name, ErrBranchModified))
		}
		return nil, nil
	}
	if held, err := r.isHeld(t, branch, found, base); held || err != nil {
		return nil, err
	}
	if len(stamps) > 0 && found.digest == stamps[len(stamps)-1].digest {
		t.result.Branches[branch.Name] = &Proposal{Tip: tip, Groups: groups}
		return nil, nil
	}
	return &rebuild{Branch: branch, stamps: stamps, found: found}, nil
}

// isHeld reports whether a policy that the branch was built from is unknown just now. One that was not usable
// then holds nothing, and nor is a merged branch held, or one tenant's broken policy would stop the rest for good.
func (r *round) isHeld(t *task, branch *plan.Branch, found stamp, base []markerindex.File) (bool, error) {
	undecided, counts := branch.Undecided(), found.builtFrom
	if len(found.policies) == 0 {
		// The tip does not say, so only a change of their own lets these policies hold it.
		counts = func(policy types.NamespacedName) bool { return slices.Contains(undecided, policy) }
	}
	awaited := slices.DeleteFunc(slices.Clone(undecided), func(policy types.NamespacedName) bool { return !counts(policy) })
	if len(awaited) == 0 {
		return false, nil
	}
	files, err := r.files(t, r.listed(branch.Name))
	if err != nil && !errors.Is(err, markerindex.ErrPath) {
		return false, err
	}
	held := plan.Proposes(base, files, counts)
	if held {
		t.result.Plan.NoteHeld(branch.Name, awaited)
	}
	return held, nil
}

func (r *round) replace(ctx context.Context, t *task, next rebuild) error {
	// A stamp stands for all the groups, so the branch stays as it is unless each has a message.
	if slices.ContainsFunc(next.Groups(), func(group *plan.Group) bool { return !t.hasMessage(group) }) {
		return nil
	}
	made, err := r.commit(t, next.Branch, r.base.commit, next.stamps...)
	tip := r.listed(next.Name)
	propose := func(tip plumbing.Hash) { t.result.Branches[next.Name] = &Proposal{Tip: tip, Groups: next.Groups()} }
	switch {
	case err != nil:
		return err
	case next.found.exists() && made.stamp.digest == next.found.digest:
		// The last groups cannot be written, and the branch has all the others.
		propose(tip)
	case len(made.Commits) > 0:
		m := r.stage(t, made)
		m.landed = append(m.landed, func() { propose(m.New) })
	case !tip.IsZero() && t.Strategy == Rebuild:
		r.remove(ctx, t, next.Name)
	}
	return nil
}

func (r *round) remove(ctx context.Context, t *task, branch string) {
	if t.BeforeDelete != nil {
		if err := t.BeforeDelete(ctx, branch); err != nil {
			t.faults = append(t.faults, err)
			return
		}
	}
	m := r.moveTo(branch, plumbing.ZeroHash)
	m.landed = append(m.landed, func() { delete(t.result.Branches, branch) })
}
