package gitstore

import (
	"bufio"
	"compress/zlib"
	"context"
	"crypto"
	"encoding/binary"
	"io"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	githash "github.com/go-git/go-git/v5/plumbing/hash"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// Push sends the commands with the objects of the drafts, and nothing else. It sets the request's pack.
// After an error any command may have been carried out.
func (r *Repo) Push(ctx context.Context, request gitwire.PushRequest, drafts []*Draft) error {
	var hashes []plumbing.Hash
	seen := map[plumbing.Hash]bool{}
	for _, draft := range drafts {
		for _, hash := range draft.created {
			if !seen[hash] {
				seen[hash], hashes = true, append(hashes, hash)
			}
		}
	}
	spool, err := newObjectFile()
	if err != nil {
		return err
	}
	defer spool.file.Close()
	if request.Pack, err = r.objects.pack(hashes, spool); err != nil {
		return err
	}
	if err := r.session.Push(ctx, request); err != nil {
		return err
	}
	for _, command := range request.Commands {
		if at, _ := r.objects.locate(command.New); at.whole || command.New.IsZero() {
			r.tips.set(command.Ref, tip{commit: command.New})
		}
	}
	return nil
}

// compressors are pooled because making one costs more than all the rest of a small push.
var compressors = sync.Pool{New: func() any {
	compressor, _ := zlib.NewWriterLevel(io.Discard, zlib.BestSpeed)
	return compressor
}}

// pack writes to a file, since each of many commits can have its own copy of a large tree or blob.
func (f *objectFile) pack(hashes []plumbing.Hash, spool *objectFile) (*io.SectionReader, error) {
	const version = 2
	file, checksum := io.NewOffsetWriter(spool, 0), githash.New(crypto.SHA1)
	// A buffered writer keeps its first error for Flush.
	pack := bufio.NewWriter(io.MultiWriter(file, checksum))
	_, _ = pack.Write(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("PACK"), version), uint32(len(hashes))))
	compressor := compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressor)
	defer compressor.Reset(io.Discard)
	for _, hash := range hashes {
		at, _ := f.locate(hash)
		content, err := f.read(hash, at.kind)
		if err != nil {
			return nil, err
		}
		_, _ = pack.Write(objectHeader(at))
		compressor.Reset(pack)
		_, _ = compressor.Write(content)
		if err := compressor.Close(); err != nil {
			return nil, err
		}
	}
	if err := pack.Flush(); err != nil {
		return nil, err
	}
	_, err := file.Write(checksum.Sum(nil))
	size, _ := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(spool, 0, size), err
}

// objectHeader has the type and the lowest four bits of the size in its first byte, then the rest as a varint.
func objectHeader(at location) []byte {
	const more = 0x80
	first, rest := byte(at.kind)<<4|byte(at.size&0xf), uint64(at.size>>4)
	if rest == 0 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | more}, rest)
}
