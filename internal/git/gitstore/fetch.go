package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

const (
	// A server whose incremental fetches fail this often in a row gets plain ones,
	// but for every probeEvery-th, in case it has been mended.
	maxIncrementalFailures = 2
	probeEvery             = 50
	// historyDepth is how far back Descends looks.
	historyDepth = 1000
)

// Fetch brings the commits of the named refs, without their history. It asks the server nothing if they are here.
func (r *Repo) Fetch(ctx context.Context, names ...string) error {
	if len(r.lacking(names)) > 0 {
		unlock, err := r.store.lockFetching(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		if lacking := r.lacking(names); len(lacking) > 0 {
			if err := r.fetchShallow(ctx, lacking); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		r.tips.set(name, tip{commit: r.Refs()[name].Commit})
	}
	return nil
}

func (r *Repo) lacking(names []string) gitwire.Refs {
	lacking := gitwire.Refs{}
	for _, name := range names {
		if ref, listed := r.Refs()[name]; listed {
			if at, _ := r.objects.locate(ref.Commit); !at.whole || at.kind != plumbing.CommitObject {
				lacking[name] = ref
			}
		}
	}
	return lacking
}

// fetchShallow asks for the difference from what is here, and on any doubt for everything.
func (r *Repo) fetchShallow(ctx context.Context, refs gitwire.Refs) error {
	request := gitwire.FetchRequest{Depth: 1}
	var commits []plumbing.Hash
	for _, ref := range refs {
		request.Wants, commits = append(request.Wants, ref.Hash), append(commits, ref.Commit)
	}
	failures := &r.store.incrementalFailures
	haves := r.tips.haves(slices.Collect(maps.Keys(refs)))
	if n := failures.Load(); len(haves) > 0 && (n < maxIncrementalFailures || n%probeEvery == 0) {
		incremental := request
		incremental.Haves = haves
		if err := r.fetch(ctx, incremental, commits); err == nil {
			failures.Store(0)
			return nil
		} else if !WorthAnotherTry(ctx, err) {
			return err
		}
	}
	if err := r.fetch(ctx, request, commits); err != nil {
		return err
	}
	if len(haves) > 0 {
		failures.Add(1)
	}
	return nil
}

// WorthAnotherTry reports whether a fetch that failed may work if it asks for something else.
func WorthAnotherTry(ctx context.Context, err error) bool {
	final := []error{gitwire.ErrDenied, gitwire.ErrTimeout, gitwire.ErrLimit, gitwire.ErrThrottled, gitwire.ErrUnavailable, ErrCache}
	return ctx.Err() == nil && !slices.ContainsFunc(final, func(target error) bool { return errors.Is(err, target) })
}

// fetch stores one pack, and checks that the commits are whole.
func (r *Repo) fetch(ctx context.Context, request gitwire.FetchRequest, commits []plumbing.Hash) error {
	first := r.objects.size.Load() == 0
	request.MaxBytes = r.store.limits.Packed
	received, err := r.session.Fetch(ctx, request, func(ctx context.Context, pack io.Reader) error {
		if err := r.objects.unpack(ctx, pack, r.store.limits.Unpacked); err != nil {
			return err
		}
		return r.objects.checkWhole(commits)
	})
	r.store.onFetched(received)
	if err == nil && first {
		r.store.mu.Lock()
		defer r.store.mu.Unlock()
		r.liveSize = r.objects.size.Load()
	}
	return err
}

// FetchCommit brings a commit that no ref need name. Where the server does not send commits by hash,
// it brings the history of the refs in which to search.
func (r *Repo) FetchCommit(ctx context.Context, commit plumbing.Hash, search []string) error {
	// That the commit is here proves nothing: other credentials may have fetched it.
	name := commit.String()
	if proven := r.tips.get(name).provenBy; proven == nil || *proven != r.session.Endpoint() {
		unlock, err := r.store.lockFetching(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		err = r.fetchShallow(ctx, gitwire.Refs{name: {Hash: commit, Commit: commit}})
		if err != nil && WorthAnotherTry(ctx, err) {
			err = r.searchHistory(ctx, commit, search)
		}
		if err != nil {
			return err
		}
	}
	r.tips.set(name, tip{commit: commit, provenBy: new(r.session.Endpoint())})
	return nil
}

func (r *Repo) searchHistory(ctx context.Context, commit plumbing.Hash, names []string) error {
	var wants, tips []plumbing.Hash
	for _, name := range names {
		wants, tips = append(wants, r.Refs()[name].Hash), append(tips, r.Refs()[name].Commit)
	}
	if len(wants) > 0 {
		if err := r.fetch(ctx, gitwire.FetchRequest{Wants: wants}, nil); err != nil {
			return err
		}
	}
	if !r.objects.reaches(tips, commit) {
		return fmt.Errorf("commit %s is not in '%s'", commit, r.Remote())
	}
	return r.objects.checkWhole([]plumbing.Hash{commit})
}

// KnownToDescend reports whether the commits here show ancestor to be commit, or in its history.
func (r *Repo) KnownToDescend(commit, ancestor plumbing.Hash) bool {
	return r.objects.reaches([]plumbing.Hash{commit}, ancestor)
}

// Descends is KnownToDescend for a commit that the server lists, and fetches recent history if it must.
func (r *Repo) Descends(ctx context.Context, commit, ancestor plumbing.Hash) (bool, error) {
	if r.KnownToDescend(commit, ancestor) {
		return true, nil
	}
	unlock, err := r.store.lockFetching(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	request := gitwire.FetchRequest{Wants: []plumbing.Hash{commit}, Depth: historyDepth}
	if at, _ := r.objects.locate(commit); at.whole {
		request.Haves = []plumbing.Hash{commit}
	}
	if err := r.fetch(ctx, request, nil); err != nil {
		return false, err
	}
	return r.KnownToDescend(commit, ancestor), nil
}
