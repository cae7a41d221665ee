package gitstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func TestCompactionKeepsTheSizeFlat(t *testing.T) {
	const fileSize = minGarbage / 3
	b := newBed(t, fleet())
	first, early := b.head(), b.fetch()
	live, _ := b.store.Size()
	for i := range 10 {
		b.remote.Commit("main", gitserver.Files{"churn": gitserver.Noise(fmt.Sprint("churn", i), fileSize)})
		if got := b.sync(); got.objects != 3 {
			t.Fatalf("fetch %d: %+v, want a commit, a tree and a blob", i, got)
		}
		b.store.Compact()
		if size, _ := b.store.Size(); size > live+2*fileSize+minGarbage {
			t.Fatalf("%d bytes after %d changes", size, i+1)
		}
	}
	if b.store.Has(b.draft(early, first).tree) || !b.store.Has(b.head()) {
		t.Error("the store should have the tip, and not the first tree")
	}
	// A run that was under way keeps what it had.
	b.expectWeb(early, first)
}

func TestDamagedCacheCostsOneFetch(t *testing.T) {
	for name, damage := range map[string]func(*os.File) error{
		"truncated": func(file *os.File) error { return file.Truncate(0) },
		"overwritten": func(file *os.File) error {
			_, err := file.WriteAt(make([]byte, 1<<20), 0)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, fleet())
			repo := b.fetch()
			b.Must(damage(repo.objects.file))
			if _, err := repo.Commit(b.head()); !errors.Is(err, ErrCache) {
				t.Errorf("error = %v", err)
			}
			if got := b.sync(); got.requests != 1 {
				t.Errorf("cost = %+v", got)
			}
		})
	}
}

func TestFailedWriteIsBlamedOnTheCache(t *testing.T) {
	b := newBed(t, gitserver.Files{web: gitserver.Noise("streamed", 2*maxBuffered)})
	repo := b.open()
	b.Must(repo.objects.file.Close())
	if err := repo.Fetch(t.Context(), mainRef); !errors.Is(err, ErrCache) || says(err, "pack") {
		t.Errorf("error = %v", err)
	}
	b.sync()
}

func TestTemporaryFolder(t *testing.T) {
	b := newBed(t, fleet())
	folder := filepath.Join(t.TempDir(), "tmp")
	t.Setenv("TMPDIR", folder)
	// A file in its place stops root too.
	b.Must(os.WriteFile(folder, nil, 0o600))
	if _, err := b.tryOpen(); !errors.Is(err, ErrCache) || !says(err, folder) {
		t.Errorf("error = %v", err)
	}
	b.Must(os.Remove(folder))
	b.sync()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the folder has %v, error %v", left, err)
	}
}

func TestDropFreesTheFileAfterItsLastUser(t *testing.T) {
	b := newBed(t, fleet())
	closed, repo := b.fetch(), b.fetch()
	closed.Close()
	closed.Close()
	b.store.Drop()
	b.expectWeb(repo, b.head())
	repo.Close()
	if _, err := repo.objects.file.Stat(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("the file is still open: %v", err)
	}
	if size, objects := b.store.Size(); size != 0 || objects != 0 {
		t.Errorf("%d bytes and %d objects are left", size, objects)
	}
}

func TestTipsAreBoundedAndWantedOnesComeFirst(t *testing.T) {
	tips := newTips()
	hash := func(i int) plumbing.Hash { return plumbing.Hash{1, byte(i >> 8), byte(i)} }
	for i := range maxTips + 1 {
		tips.set(fmt.Sprint(i), tip{commit: hash(i)})
	}
	haves := tips.haves([]string{"0", "2000"})
	if len(tips.byName) > maxTips || len(haves) != maxHaves || haves[0] != hash(2000) || haves[1] != hash(maxTips) {
		t.Errorf("%d tips, and haves %v", len(tips.byName), haves)
	}
}
