package gitstore

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

type packedObject struct {
	packHeader
	content string
}

// splitPack stops at the first object above fuzzLimit.
func splitPack(r io.Reader) (objects []packedObject, err error) {
	pack, count, err := openPack(r)
	if err != nil {
		return nil, err
	}
	for range count {
		header, err := pack.next()
		if err != nil || header.size > fuzzLimit {
			return nil, errors.Join(err, errors.New("no further object"))
		}
		var content bytes.Buffer
		if err := pack.inflate(&content, header.size); err != nil {
			return nil, err
		}
		objects = append(objects, packedObject{header, content.String()})
	}
	return objects, pack.verify()
}

func splitWithGoGit(pack []byte) (objects []packedObject, err error) {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		var content bytes.Buffer
		if _, _, err := scanner.NextObject(&content); err != nil {
			return nil, err
		}
		base := baseName{header.OffsetReference, header.Reference}
		objects = append(objects, packedObject{packHeader{header.Type, header.Offset, header.Length, base}, content.String()})
	}
	_, err = scanner.Checksum()
	return objects, err
}

// compressed is a blob with Huffman codes, which packed has none of.
func compressed(content string) []byte {
	encoded := bytes.NewBuffer(objectHeader(plumbing.BlobObject, len(content)))
	compressor := zlib.NewWriter(encoded)
	_, _ = compressor.Write([]byte(content))
	_ = compressor.Close()
	return encoded.Bytes()
}

func TestPackIsReadInPiecesOfAnySize(t *testing.T) {
	pack := packOf(5, compressed(gitserver.Noise("one", 20<<10)), backwards(), compressed(""))
	want, err := splitWithGoGit(pack)
	if err != nil {
		t.Fatal(err)
	}
	for name, r := range map[string]io.Reader{
		"whole":                         bytes.NewReader(pack),
		"byte by byte":                  iotest.OneByteReader(bytes.NewReader(pack)),
		"with the end in the last read": iotest.DataErrReader(bytes.NewReader(pack)),
		"with more after the checksum":  bytes.NewReader(append(slices.Clone(pack), "0000"...)),
	} {
		if got, err := splitPack(r); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d objects, error %v", name, len(got), err)
		}
	}
}

func TestPackThatIsCutAnywhereIsRefused(t *testing.T) {
	pack := packOf(4, compressed(gitserver.Noise("one", 200)), backwards())
	for size := range len(pack) {
		if _, err := splitPack(bytes.NewReader(pack[:size])); err == nil {
			t.Errorf("%d of %d bytes pass", size, len(pack))
		}
	}
}

// go-git is the second opinion on every pack that passes.
func FuzzPack(f *testing.F) {
	f.Add(uint8(3), uint8(0), backwards())
	f.Add(uint8(2), uint8(7), slices.Concat(compressed(gitserver.Noise("one", 400)), compressed("abababab")))
	f.Fuzz(func(t *testing.T, count, firstRead uint8, body []byte) {
		pack := packOf(uint32(count), body)
		split := min(int(firstRead), len(pack))
		got, err := splitPack(io.MultiReader(bytes.NewReader(pack[:split]), bytes.NewReader(pack[split:])))
		if err != nil {
			return
		}
		// go-git refuses the longest spelling of a size.
		if want, err := splitWithGoGit(pack); !errors.Is(err, packfile.ErrLengthOverflow) && (err != nil || !slices.Equal(got, want)) {
			t.Errorf("got %v, want %v, error %v", got, want, err)
		}
	})
}
