package gitstore

import (
	"crypto/sha256"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func TestLimitsNameTheirFlags(t *testing.T) {
	for flag, limits := range map[string]Limits{
		"--git-max-fetch-size":    {Packed: 10 << 10, Unpacked: 1 << 30},
		"--git-max-unpacked-size": {Packed: 1 << 30, Unpacked: 10 << 10},
	} {
		t.Run(flag, func(t *testing.T) {
			eachTransport(t, func(b *bed) {
				b.store.limits = limits
				if err := b.open().Fetch(b.Context(), mainRef); !errors.Is(err, gitwire.ErrLimit) || !says(err, flag) {
					b.Errorf("error = %v", err)
				}
			})
		})
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func (b *bed) expectStream(repo *Repo, path, want string) {
	b.Helper()
	entry, _, _, err := repo.Lookup(b.draft(repo, b.head()).tree, path)
	b.Must(err)
	content, stream, err := repo.Blob(entry.Hash, maxBuffered)
	if err != nil || content != nil {
		b.Fatalf("got %d bytes whole, and the error %v", len(content), err)
	}
	got, wanted := sha256.New(), sha256.New()
	_, err = io.Copy(got, stream)
	b.Must(err)
	_, _ = io.Copy(wanted, strings.NewReader(want))
	if string(got.Sum(nil)) != string(wanted.Sum(nil)) {
		b.Errorf("%s is not the server's", path)
	}
}

func TestHugeBlobIsStreamed(t *testing.T) {
	huge := strings.Repeat(gitserver.Noise("huge", 1<<10), 150<<10)
	b := newBed(t, gitserver.Files{web: "one", "huge.bin": huge})
	var repo *Repo
	if allocated := allocatedBy(func() { repo = b.fetch() }); allocated > 32<<20 {
		t.Errorf("fetching 150 MiB allocated %d MiB", allocated>>20)
	}
	b.expectStream(repo, "huge.bin", huge)
}

func TestLargeBlobArrivesAsADelta(t *testing.T) {
	front, back := gitserver.Noise("front", 2*maxBuffered), gitserver.Noise("back", maxBuffered)
	b := newBed(t, gitserver.Files{web: "one", "large.bin": front + back})
	b.sync()
	b.remote.Commit("main", gitserver.Files{"large.bin": back + "swapped" + front})
	if got := b.sync(); got.bytes > thinBytes {
		t.Errorf("cost = %+v", got)
	}
	b.expectStream(b.open(), "large.bin", back+"swapped"+front)
}

func TestDeepTree(t *testing.T) {
	// Git itself stops at 2,048 levels in its latest releases.
	path := strings.Repeat("d/", 1000) + "app.yaml"
	b := newBed(t, gitserver.Files{path: "one"})
	b.remote.Git("config", "receive.unpackLimit", "1")
	b.Must(b.push(b.fetch(), gitserver.Files{path: "two"}))
	if got := b.remote.Read("main", path); got != "two" {
		t.Errorf("the server has %q", got)
	}
}
