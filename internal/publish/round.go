package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

const (
	heads = "refs/heads/"
	tags  = "refs/tags/"
)

// round is one look at the remote, and the commits built on it.
type round struct {
	repo  *gitstore.Repo
	index *markerindex.Index
	// planner is the first task's, for what all tasks of a batch have in common.
	planner *plan.Planner
	target  policyselect.Target

	base checkout
	// branches has the push branches that the server lists, by name.
	branches []string
	moves    []*move
	byBranch map[string]*move
}

func openRound(ctx context.Context, job Job, client *client) (*round, error) {
	target := job.Planner.Target
	prefixes := append(checkoutPrefixes(target.Checkout), heads+job.Planner.BranchPrefix())
	mappings, err := mapRefspec(target)
	if err != nil {
		return nil, err
	}
	for _, mapping := range mappings {
		prefixes = append(prefixes, mapping.to)
	}
	session, err := client.Open(ctx, job.Timeout, prefixes)
	if err != nil {
		return nil, err
	}
	repo, err := client.remote.store.Open(session)
	if err != nil {
		return nil, err
	}
	return &round{repo: repo, index: client.remote.index, planner: job.Planner, target: target, byBranch: map[string]*move{}}, nil
}

// fetch brings the base and the push branches.
func (r *round) fetch(ctx context.Context) (err error) {
	if r.repo.Refs() == nil {
		return fmt.Errorf("the repository '%s' is empty; push a first commit", r.repo.Remote())
	}
	r.branches = r.listBranches()
	refs := make([]string, len(r.branches))
	for i, branch := range r.branches {
		refs[i] = heads + branch
	}
	r.base, err = fetchCheckout(ctx, r.repo, r.target.Checkout, refs)
	return err
}

func (r *round) listBranches() (branches []string) {
	if !r.planner.HasPlaceholder() {
		if r.listed(r.target.Push.Branch).IsZero() {
			return nil
		}
		return []string{r.target.Push.Branch}
	}
	matches := r.planner.BranchMatcher()
	for ref := range r.repo.Refs() {
		if branch, isBranch := strings.CutPrefix(ref, heads); isBranch && matches(branch) {
			branches = append(branches, branch)
		}
	}
	slices.Sort(branches)
	return branches
}

// listed is where the server has a branch. It is zero if it has none.
func (r *round) listed(branch string) plumbing.Hash {
	return r.repo.Refs()[heads+branch].Hash
}

// tip is where a branch will be after this round's push.
func (r *round) tip(branch string) plumbing.Hash {
	if m := r.byBranch[branch]; m != nil {
		return m.New
	}
	return r.listed(branch)
}

// moveTo points a branch at a commit, or with a zero hash deletes it.
func (r *round) moveTo(branch string, commit plumbing.Hash) *move {
	m := r.byBranch[branch]
	if m == nil {
		m = &move{Command: gitwire.Command{Ref: heads + branch, Old: r.listed(branch)}}
		r.byBranch[branch], r.moves = m, append(r.moves, m)
	}
	m.New = commit
	return m
}

// build adds one task's commits. If it fails, it adds none.
func (r *round) build(ctx context.Context, t *task) error {
	t.writes, t.faults, t.templateFailed = nil, nil, false
	r.creditUnanswered(ctx, t)
	if t.Strategy == Append {
		return r.buildAppended(t)
	}
	return r.buildRebuilt(ctx, t)
}

func (r *round) files(t *task, commit plumbing.Hash) ([]markerindex.File, error) {
	return r.index.Files(r.repo, commit, t.Planner.Root)
}

// revision names the checkout ref and its commit, as Flux writes it.
func (r *round) revision() string {
	commit := r.base.commit
	if ref := r.target.Checkout; ref.Commit == "" && ref.Branch != "" {
		commit = r.tip(ref.Branch)
	}
	return strings.TrimPrefix(r.base.name+"@sha1:"+commit.String(), "@")
}
