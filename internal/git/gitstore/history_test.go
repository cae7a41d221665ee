package gitstore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// Git sends a commit from history by its hash in v2 and over HTTP, but not in v0 over SSH.
func TestFetchCommitFindsOneThatNoRefNames(t *testing.T) {
	eachTransport(t, func(b *bed) {
		pinned := b.edit("pinned")
		b.edit("later")
		repo := b.open()
		b.Must(repo.FetchCommit(b.Context(), pinned, []string{mainRef}))
		b.expectWeb(repo, pinned)

		before := b.fetched.Load()
		b.Must(b.open().FetchCommit(b.Context(), pinned, []string{mainRef}))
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
	b.Must(b.open().FetchCommit(t.Context(), private, nil))

	b.remote.Git("config", "transfer.hideRefs", "refs/heads/private")
	b.becomeReader()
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

// grow adds empty commits to main.
func (b *bed) grow(commits int) {
	b.Helper()
	const commit = "commit " + mainRef + "\ncommitter A <a@example.com> now\ndata 0\n"
	_, err := b.remote.Run(commit+"from "+b.head().String()+"\n"+strings.Repeat(commit, commits-1), "fast-import", "--quiet", "--date-format=now")
	b.Must(err)
}

// ask fetches main, and returns the cost of asking about its history for 200 branches.
func (b *bed) ask(ancestor plumbing.Hash, want bool) cost {
	b.Helper()
	repo, tip := b.fetch(), b.head()
	defer repo.Close()
	return b.costOf(func() {
		for range 200 {
			if got, err := repo.Descends(b.Context(), tip, ancestor); got != want || err != nil {
				b.Fatalf("Descends from %s = %t, %v", ancestor, got, err)
			}
		}
	})
}

func TestDescendsCostsOnlyWhatMoved(t *testing.T) {
	for _, filters := range []bool{true, false} {
		t.Run(fmt.Sprint("filters ", filters), func(t *testing.T) {
			b := newBed(t, fleet())
			if filters {
				b.allowFilters()
			}
			base := b.head()
			b.grow(200)
			b.ask(base, true)
			for i := range 3 {
				b.edit(fmt.Sprint(i))
			}
			// The new tip is not linked to the older history yet.
			b.sync()
			b.compact()
			if got := b.ask(base, true); got.requests != 1 || got.bytes > 4<<10 {
				t.Errorf("after three commits: %+v", got)
			}
			b.compact()
			if got, purged := b.ask(base, true), b.ask(plumbing.Hash{1}, false); got.requests+purged.requests > 0 {
				t.Errorf("after a compaction: %+v and %+v", got, purged)
			}
			// A kept commit has no trees, so it is fetched when a ref goes back to it.
			b.remote.Git("update-ref", mainRef, "main~2")
			b.sync()
		})
	}
}

func TestDescendsLooksBackAThousandCommits(t *testing.T) {
	b := newBed(t, fleet())
	tooOld, oldest := b.head(), b.edit("oldest")
	b.grow(historyDepth)
	b.ask(oldest, true)
	b.compact()
	if got := b.ask(tooOld, false); got.requests > 0 {
		t.Errorf("cost = %+v", got)
	}
}

func TestMissingCommitIsSoughtOnlyInNewHistory(t *testing.T) {
	eachTransport(t, func(b *bed) {
		b.remote.Commit("main", gitserver.Files{"old.bin": gitserver.Noise("old", 1<<20)})
		b.remote.Commit("main", gitserver.Files{"old.bin": ""})
		// The server gets this commit only later.
		later := plumbing.NewHash(b.remote.Git("commit-tree", "-p", "main", "-m", "Later", "main~2^{tree}"))
		loose := filepath.Join(b.remote.Dir, "objects", later.String()[:2], later.String()[2:])
		b.Must(os.Rename(loose, loose+".away"))
		seek := func() cost {
			return b.costOf(func() {
				if err := b.open().FetchCommit(b.Context(), later, []string{mainRef}); !says(err, "is not in") {
					b.Fatalf("error = %v", err)
				}
			})
		}
		seek()
		b.compact()
		if got := seek(); got.requests > 0 {
			b.Errorf("with no ref moved: %+v", got)
		}
		before := b.head()
		b.edit("moved")
		if got := seek(); got.requests == 0 || got.bytes > wholeBytes/4 {
			b.Errorf("after one commit: %+v", got)
		}
		b.Must(os.Rename(loose+".away", loose))
		b.remote.Git("update-ref", mainRef, b.remote.Git("commit-tree", "-p", later.String(), "-m", "On top", before.String()+"^{tree}"))
		repo := b.open()
		b.Must(repo.FetchCommit(b.Context(), later, []string{mainRef}))
		b.expectWeb(repo, later)
	})
}
