package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// buildAppended puts a task's commits on the tips of its branches, after those of the batch's earlier tasks.
func (b *batch) buildAppended(ctx context.Context, t *task) (changes []branchChange, err error) {
	branches, err := b.planAppended(ctx, t)
	if err != nil {
		// A plan that is not finished would pass for what the checkout branch has, and for one with no holds.
		t.result.Plan = nil
		return nil, err
	}
	var groups []*plan.Group
	for _, branch := range branches {
		groups = append(groups, branch.Groups()...)
	}
	messages, err := b.messages(t, groups)
	if err != nil {
		return nil, err
	}
	for _, branch := range branches {
		change, err := b.commit(t, branchPlan{Branch: branch, parent: cmp.Or(b.tip(branch.Name), b.base.commit), messages: messages})
		if err != nil {
			return nil, err
		}
		if len(change.Commits) > 0 {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// planAppended plans each branch on its own tip. With a placeholder, the base says which branches there are.
func (b *batch) planAppended(ctx context.Context, t *task) ([]*plan.Branch, error) {
	start := b.base.commit
	if !t.Spec.HasPlaceholder() {
		start = cmp.Or(b.tip(b.spec.Target.Push.Branch), start)
	}
	files, err := b.files(ctx, t, start)
	if err != nil {
		return nil, err
	}
	planned, err := t.plan(files)
	if err != nil {
		return nil, err
	}
	if err := b.findBehind(ctx, t, planned, start, files); err != nil {
		return nil, err
	}
	var branches []*plan.Branch
	plannedOn := map[plumbing.Hash][]*plan.Branch{}
	for _, branch := range planned.SortedBranches() {
		tip := b.tip(branch.Name)
		if tip.IsZero() && len(branch.Groups()) > 0 && !b.hasRoomFor(t, branch) {
			continue
		}
		if !tip.IsZero() && tip != start {
			files, err := b.files(ctx, t, tip)
			if errors.Is(err, markerindex.ErrPath) {
				t.faults = append(t.faults, fmt.Errorf("branch '%s': %w", branch.Name, err))
				t.setUnwritten(branch.Changed(), err)
				continue
			}
			if err != nil {
				return nil, err
			}
			planned.ReportMissing(branch, files)
			replanned, marked := t.Spec.Replan(branch, files, t.result.Inputs.Policy)
			t.setUnwritten(branch.Changed(), ErrNoMarkerOnBranch)
			t.setWritten(marked)
			t.setUnwritten(replanned.Changed(), nil)
			branch = replanned
		}
		tip = cmp.Or(tip, start)
		branches, plannedOn[tip] = append(branches, branch), append(plannedOn[tip], branch)
	}
	if err := t.checkSynced(); err != nil {
		return nil, err
	}
	return branches, b.applyRules(ctx, t, plannedOn)
}

// findBehind compares with the base too, where the plan was made on a push branch.
func (b *batch) findBehind(ctx context.Context, t *task, planned *plan.Plan, plannedOn plumbing.Hash, tip []plan.File) error {
	branch := b.spec.Target.Push.Branch
	if plannedOn == b.base.commit || branch == b.spec.Target.Checkout.Branch {
		t.setBehind(planned)
		return nil
	}
	files, err := b.files(ctx, t, b.base.commit)
	if err != nil && !errors.Is(err, markerindex.ErrPath) {
		return err
	}
	onBase := t.Spec.Plan(files, t.result.Inputs.Policy)
	if wanted := onBase.Branches[branch]; wanted != nil {
		planned.ReportMissing(wanted, tip)
	}
	t.setBehind(onBase)
	for key := range planned.Used {
		if _, marked := onBase.Used[key]; !marked {
			t.result.Behind[key] = branch
		}
	}
	return nil
}
