package gitstore

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// HasBlob reports whether a blob is here. One of a fetched commit may not be, until FetchBlobs brings it.
func (r *Repo) HasBlob(hash plumbing.Hash) bool {
	_, found := r.objects.locate(hash)
	return found
}

// FetchBlobs brings those blobs of the fetched commits that are absent, in one request. If the server does not
// send them by hash, it fetches the commits again with all their files.
func (r *Repo) FetchBlobs(ctx context.Context, hashes []plumbing.Hash) error {
	lacking := func() []plumbing.Hash { return slices.DeleteFunc(slices.Clone(hashes), r.HasBlob) }
	fetch := func(request gitwire.FetchRequest) error {
		if err := r.fetch(ctx, request, nil); err != nil {
			return err
		}
		if absent := lacking(); len(absent) > 0 {
			return fmt.Errorf("failed to fetch from '%s': the server did not send the file %s", r.Remote(), absent[0])
		}
		return nil
	}
	return r.share(ctx, forBlobs, lacking, func(wants []plumbing.Hash) error {
		err := fetch(gitwire.FetchRequest{Wants: wants})
		if err == nil || !WorthAnotherTry(ctx, err) {
			return err
		}
		if err = fetch(gitwire.FetchRequest{Wants: wantsOf(r.inUse), Depth: 1}); err == nil {
			r.store.filters.add(gitwire.SmallBlobs)
		}
		return err
	})
}

// Blob returns the content of a blob of up to limit bytes, and for a larger one a stream instead.
func (r *Repo) Blob(hash plumbing.Hash, limit int64) (content []byte, stream *io.SectionReader, err error) {
	at, err := r.objects.find(hash, plumbing.BlobObject)
	if err != nil {
		return nil, nil, err
	}
	if at.size > limit {
		return nil, r.objects.section(at), nil
	}
	content, err = r.objects.readAt(at)
	return content, nil, err
}
