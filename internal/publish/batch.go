package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/recovery"
)

const (
	heads = "refs/heads/"
	tags  = "refs/tags/"
)

// batch is one attempt by tasks that share their Git requests. It retries nothing.
type batch struct {
	publisher *Publisher
	client    *client
	// tasks has those whose attempt has not ended yet.
	tasks []*task
	// spec is the first task's, for what canSharePush says that all have in common.
	spec *plan.Spec
	turn *turn

	repo *gitstore.Repo
	base checkout
	// branches has the push branches that the server lists, by name.
	branches []string
	// updates is the push to make. byBranch finds a branch's part of it.
	updates  []*refUpdate
	byBranch map[string]*refUpdate
	// renderTime is how long the batch has waited for templates.
	renderTime time.Duration
}

// runBatch sets each task's err.
func (p *Publisher) runBatch(ctx context.Context, key batchKey, tasks []*task) {
	b := &batch{publisher: p, client: key.client, tasks: tasks, spec: tasks[0].Spec, turn: &turn{held: make(chan struct{}, 1)}, byBranch: map[string]*refUpdate{}}
	if b.spec.Strategy == plan.Append {
		b.turn = p.remotes.turnFor(key.client.remote, key.branch)
	}
	release := p.hosts.lease(key.client.remote.key)
	err := recovery.Do(ctx, func() error { return b.run(ctx) })
	release()
	for _, t := range b.tasks {
		t.end(err)
	}
	p.remotes.tidy(key.client.remote)
}

// run returns the error of all tasks that are still in the batch.
func (b *batch) run(ctx context.Context) error {
	closeRepo, err := b.open(ctx)
	if err != nil {
		b.each(func(t *task) error { return t.failure.errorOr(err) })
		return nil
	}
	defer closeRepo()
	if b.each(func(t *task) error { return b.review(ctx, t) }); len(b.tasks) == 0 {
		return nil
	}
	if err := b.fetch(ctx); err != nil {
		return b.fetchFailed(ctx, err)
	}
	if b.each(func(t *task) error { return b.build(ctx, t) }); len(b.tasks) == 0 {
		return nil
	}
	if err := b.push(ctx, b.updates); err != nil {
		return err
	}
	for _, t := range b.tasks {
		t.result.Revision = b.revision()
	}
	return b.pushRefspec(ctx)
}

// each takes one step for every task, and ends the attempt of those for which it fails.
func (b *batch) each(step func(*task) error) {
	var rest []*task
	for _, t := range b.tasks {
		if err := step(t); err != nil {
			t.end(err)
		} else {
			rest = append(rest, t)
		}
	}
	b.tasks = rest
}

// end gives a failed cache one more attempt, since the store has dropped it and will fetch afresh.
func (t *task) end(err error) {
	if t.err = err; errors.Is(err, gitstore.ErrCache) && !t.cacheFailed {
		t.err, t.cacheFailed = errAgain, true
	}
}

// open lists the refs, which proves the credentials, and only then takes the branch's turn.
func (b *batch) open(ctx context.Context) (closeRepo func(), err error) {
	key, prefixes, pushes := listingKey{b.client, b.spec.Timeout}, b.prefixes(), b.turn.pushes.Load()
	session, err := b.publisher.openSession(ctx, key, prefixes)
	if err != nil {
		return nil, err
	}
	b.client.remote.awaitingTurn.Add(int32(len(b.tasks)))
	release, err := b.turn.take(ctx)
	b.client.remote.awaitingTurn.Add(-int32(len(b.tasks)))
	if err != nil {
		session.Close()
		return nil, err
	}
	if b.turn.pushes.Load() != pushes {
		session.Close()
		session, err = b.publisher.openSession(ctx, key, prefixes)
	}
	if err == nil {
		b.repo, err = b.client.remote.store.Open(session)
	}
	if err != nil {
		release()
		return nil, err
	}
	return func() {
		b.repo.Close()
		release()
	}, nil
}

// prefixes covers every ref that the batch reads.
func (b *batch) prefixes() []string {
	prefixes := append(checkoutPrefixes(b.spec.Target.Checkout), heads+b.spec.BranchPrefix())
	for _, mapping := range b.spec.Refspec {
		prefixes = append(prefixes, mapping.To)
	}
	for _, t := range b.tasks {
		for _, push := range t.result.Memory.unconfirmedPushes {
			if !strings.HasPrefix(push.Branch, b.spec.BranchPrefix()) {
				prefixes = append(prefixes, heads+push.Branch)
			}
		}
	}
	return prefixes
}

// fetch brings the base and the push branches.
func (b *batch) fetch(ctx context.Context) (err error) {
	if b.repo.Refs() == nil {
		return fmt.Errorf("the repository '%s' is empty; push a first commit", b.repo.Remote())
	}
	b.branches = b.listBranches()
	refs := make([]string, len(b.branches))
	for i, branch := range b.branches {
		refs[i] = heads + branch
	}
	b.base, err = fetchCheckout(ctx, b.repo, b.spec.Target.Checkout, refs)
	return err
}

func (b *batch) listBranches() (branches []string) {
	if !b.spec.HasPlaceholder() {
		if b.listed(b.spec.Target.Push.Branch).IsZero() {
			return nil
		}
		return []string{b.spec.Target.Push.Branch}
	}
	matches := b.spec.BranchMatcher()
	for ref := range b.repo.Refs() {
		if branch, isBranch := strings.CutPrefix(ref, heads); isBranch && matches(branch) {
			branches = append(branches, branch)
		}
	}
	slices.Sort(branches)
	return branches
}

// build makes one task's commits, and adds them to the batch's push. If it fails, it adds none.
func (b *batch) build(ctx context.Context, t *task) (err error) {
	t.faults, t.templateFailed, t.result.Base = nil, false, b.base.commit
	var changes []branchChange
	if t.Spec.Strategy == plan.Append {
		changes, err = b.buildAppended(ctx, t)
	} else {
		changes, err = b.buildRebuilt(ctx, t)
	}
	if err != nil {
		return err
	}
	for _, change := range changes {
		b.stage(change)
	}
	return nil
}

// listed is where the server has a branch. It is zero if it has none.
func (b *batch) listed(branch string) plumbing.Hash {
	return b.repo.Refs()[heads+branch].Hash
}

// tip is where a branch will be after the batch's push.
func (b *batch) tip(branch string) plumbing.Hash {
	if update := b.byBranch[branch]; update != nil {
		return update.New
	}
	return b.listed(branch)
}

func (b *batch) files(ctx context.Context, t *task, commit plumbing.Hash) ([]plan.File, error) {
	return b.client.remote.index.Files(ctx, b.repo, t.Spec.Automation.Namespace, commit, t.Spec.Root)
}

// revision names the checkout ref and its commit, as Flux writes it.
func (b *batch) revision() string {
	commit := b.base.commit
	if ref := b.spec.Target.Checkout; ref.Commit == "" && ref.Branch != "" {
		commit = b.tip(ref.Branch)
	}
	return strings.TrimPrefix(b.base.name+"@sha1:"+commit.String(), "@")
}
