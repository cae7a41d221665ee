package publish

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// buildAppended puts a task's commits on the tips of its branches, after those of the batch's earlier tasks.
func (r *round) buildAppended(t *task) error {
	branches, err := r.planAppended(t)
	if err != nil {
		return err
	}
	if err := t.render(branches); err != nil {
		return err
	}
	var all []series
	for _, branch := range branches {
		made, err := r.commit(t, branch, cmp.Or(r.tip(branch.Name), r.base.commit))
		if err != nil {
			return err
		}
		if len(made.Commits) > 0 {
			all = append(all, made)
		}
	}
	for _, made := range all {
		r.stage(t, made)
	}
	return nil
}

// planAppended plans each branch on its own tip. With a placeholder, the base says which branches there are.
func (r *round) planAppended(t *task) ([]*plan.Branch, error) {
	start := r.base.commit
	if !t.Planner.HasPlaceholder() {
		start = cmp.Or(r.tip(r.target.Push.Branch), start)
	}
	files, err := r.files(t, start)
	if err != nil {
		return nil, err
	}
	planned, err := t.plan(files)
	if err != nil {
		return nil, err
	}
	var branches []*plan.Branch
	for _, branch := range planned.SortedBranches() {
		if tip := r.tip(branch.Name); !tip.IsZero() && tip != start {
			files, err := r.files(t, tip)
			if errors.Is(err, markerindex.ErrPath) {
				t.faults = append(t.faults, fmt.Errorf("branch '%s': %w", branch.Name, err))
			} else if err != nil {
				return nil, err
			}
			branch = t.Planner.Replan(branch, files, t.View.Policy)
		}
		branches = append(branches, branch)
	}
	return branches, t.awaitsInputs()
}
