package gitstore

import (
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// Git sends a commit from history by its hash over HTTP, but not over SSH.
func TestFetchCommitFindsOneThatNoRefNames(t *testing.T) {
	eachTransport(t, func(b *bed) {
		pinned := b.edit("pinned")
		b.edit("later")
		repo := b.open()
		b.must(repo.FetchCommit(b.Context(), pinned, []string{mainRef}))
		b.expectWeb(repo, pinned)

		before := b.fetched.Load()
		b.must(b.open().FetchCommit(b.Context(), pinned, []string{mainRef}))
		if b.fetched.Load() != before {
			b.Error("the same client had to fetch again")
		}
		absent := plumbing.ComputeHash(plumbing.CommitObject, nil)
		if err := repo.FetchCommit(b.Context(), absent, []string{mainRef}); !says(err, "commit "+absent.String()+" is not in") {
			b.Errorf("error = %v", err)
		}
	})
}

func TestFetchCommitDoesNotLendWhatOtherCredentialsFetched(t *testing.T) {
	b := newBed(t, fleet())
	// In v2, Git sends the commits of hidden refs to anyone who names them.
	b.remote.ForceV0()
	private := plumbing.NewHash(b.remote.Commit("private", gitserver.Files{web: "private"}))
	b.must(b.open().FetchCommit(t.Context(), private, nil))

	b.remote.Git("config", "transfer.hideRefs", "refs/heads/private")
	reader := b.endpoint
	reader.Password = gitserver.ReadOnlyPassword
	b.connect(reader)
	if err := b.open().FetchCommit(t.Context(), private, []string{mainRef}); !says(err, "is not in") {
		t.Errorf("error = %v", err)
	}
}

func TestDescends(t *testing.T) {
	eachTransport(t, func(b *bed) {
		root := b.head()
		side := plumbing.NewHash(b.remote.Commit("side", gitserver.Files{web: "side"}))
		b.edit("two")
		parent, tip := b.edit("three"), b.edit("four")
		repo := b.fetch()
		if !repo.KnownToDescend(tip, parent) || repo.KnownToDescend(tip, root) {
			b.Error("a shallow tip shows its parent and no more")
		}
		for _, step := range []struct {
			ancestor plumbing.Hash
			want     bool
		}{{root, true}, {side, false}, {tip, true}} {
			if got, err := repo.Descends(b.Context(), tip, step.ancestor); got != step.want || err != nil {
				b.Errorf("Descends from %s = %t, %v", step.ancestor, got, err)
			}
		}
		b.edit("five")
		if got := b.sync(); got.objects != perEdit || got.bytes > thinBytes {
			b.Errorf("fetch after deepening: %+v", got)
		}
	})
}
