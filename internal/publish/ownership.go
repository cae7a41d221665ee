package publish

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/imageautomationcontroller/image-automation-controller/internal/message"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// ownership reports whether a branch holds nothing but the base's history and the task's own commits.
func (b *batch) ownership(ctx context.Context, t *task, branch string) (found stamp, owned bool, err error) {
	tip, err := b.repo.Commit(b.listed(branch))
	if err != nil || !t.madeCommit(tip) {
		return found, false, err
	}
	if found = stampOf(tip); found.exists() {
		return found, found.branch == branch, nil
	}
	// The tip was appended, so someone else's commit may lie beneath it. And a branch that no marker
	// asks for was not made by rebuilding, so it is not ours to delete.
	if t.Spec.HasPlaceholder() && t.result.Plan.Branches[branch] == nil {
		return found, false, nil
	}
	owned, err = b.forksFromBase(ctx, t, tip)
	return found, owned, err
}

// forksFromBase follows the task's own commits down from a tip, and reports whether they end in the base's history.
func (b *batch) forksFromBase(ctx context.Context, t *task, tip *object.Commit) (bool, error) {
	if len(tip.ParentHashes) == 1 && tip.ParentHashes[0] == b.base.commit {
		return true, nil
	}
	// Whatever the answer, this brings the branch's recent history.
	if _, err := b.repo.Descends(ctx, tip.Hash, b.base.commit); err != nil {
		return false, err
	}
	fork := tip.Hash
	for commit := tip; commit != nil && t.madeCommit(commit) && len(commit.ParentHashes) == 1 && fork != b.base.commit; {
		fork = commit.ParentHashes[0]
		// The history may end here, and then so does the search.
		commit, _ = b.repo.Commit(fork)
	}
	return b.repo.Descends(ctx, b.base.commit, fork)
}

func (t *task) madeCommit(commit *object.Commit) bool {
	return t.isCommitter(commit) && (t.Spec.Strategy == plan.RebuildAsFlux || message.HasAutomationTrailer(commit.Message, t.Spec.Automation))
}
