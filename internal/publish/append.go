package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// buildAppended puts a task's commits on the tips of its branches, after those of the batch's earlier tasks.
func (b *batch) buildAppended(ctx context.Context, t *task) (changes []branchChange, err error) {
	branches, err := b.planAppended(ctx, t)
	if err != nil {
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
	var branches []*plan.Branch
	for _, branch := range planned.SortedBranches() {
		if tip := b.tip(branch.Name); !tip.IsZero() && tip != start {
			files, err := b.files(ctx, t, tip)
			if errors.Is(err, markerindex.ErrPath) {
				t.faults = append(t.faults, fmt.Errorf("branch '%s': %w", branch.Name, err))
			} else if err != nil {
				return nil, err
			}
			branch = t.Spec.Replan(branch, files, t.result.Inputs.Policy)
		}
		branches = append(branches, branch)
	}
	return branches, t.checkSynced()
}
