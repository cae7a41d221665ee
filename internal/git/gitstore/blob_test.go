package gitstore

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func largeFile(seed any) string { return gitserver.Noise(fmt.Sprint("large", seed), 100<<10) }

func TestLargeFilesAreLeftOutUntilTheyAreAskedFor(t *testing.T) {
	eachTransport(t, func(b *bed) {
		b.allowFilters()
		files := gitserver.Files{}
		for i := range 20 {
			files[fmt.Sprintf("assets/%d.bin", i)] = largeFile(i)
		}
		b.remote.Commit("main", files)
		if got := b.sync(); got.bytes > 2*wholeBytes {
			b.Errorf("first fetch: %+v", got)
		}
		b.compact()
		repo, wanted := b.fetch(), []plumbing.Hash{blobHash(largeFile(0)), blobHash(largeFile(1))}
		for _, requests := range []int{1, 0} {
			if got := b.costOf(func() { b.Must(repo.FetchBlobs(b.Context(), wanted)) }); got.requests != requests {
				b.Errorf("cost = %+v, want %d requests", got, requests)
			}
		}
		b.Must(b.push(repo, gitserver.Files{web: "two"}))
		b.remote.Fsck()
		b.compact()
		if !b.store.Has(wanted[0]) || b.store.Has(blobHash(largeFile(2))) {
			b.Error("the store should have only the large files that were asked for")
		}
	})
}

func TestDeltaOnAFileThatWasLeftOut(t *testing.T) {
	b := newBed(t, fleet())
	b.allowFilters()
	b.remote.Commit("main", gitserver.Files{"shrinks.yaml": largeFile(0)})
	b.sync()
	shrunk := largeFile(0)[:60<<10]
	b.remote.Commit("main", gitserver.Files{"shrinks.yaml": shrunk})
	if got := b.sync(); got.requests != 1 || got.bytes > thinBytes {
		t.Errorf("cost = %+v", got)
	}
	repo := b.fetch()
	b.Must(repo.FetchBlobs(t.Context(), []plumbing.Hash{blobHash(shrunk)}))
	if content, err := b.draft(repo, b.head()).Read("shrinks.yaml"); string(content) != shrunk {
		t.Errorf("%d bytes, error %v", len(content), err)
	}
}

func TestFilterThatDoesNotWorkIsGivenUp(t *testing.T) {
	for name, spoil := range map[string]func(*bed){
		"the filter is forbidden": func(b *bed) { b.remote.Git("config", "uploadpackfilter.allow", "false") },
		"the fetch by hash fails": func(b *bed) {
			var fetches atomic.Int32
			b.remote.OnStep(func(step gitserver.Step) gitserver.Fault {
				if step == gitserver.UploadPack && fetches.Add(1) == 2 {
					return gitserver.DropReply
				}
				return gitserver.Serve
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, gitserver.Files{web: "one", "large.yaml": largeFile(0)})
			b.allowFilters()
			spoil(b)
			repo := b.fetch()
			b.Must(repo.FetchBlobs(t.Context(), []plumbing.Hash{blobHash(largeFile(0))}))
			b.remote.Commit("main", gitserver.Files{"large.yaml": largeFile(1)})
			if got := b.sync(); got.requests != 1 || !b.store.Has(blobHash(largeFile(0))) || !b.store.Has(blobHash(largeFile(1))) {
				t.Errorf("a file is absent, or the next fetch cost %+v", got)
			}
		})
	}
}
