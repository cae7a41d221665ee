package gitstore

import (
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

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
