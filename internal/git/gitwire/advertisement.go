package gitwire

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

const (
	maxAdvertisement = 256 << 20
	// maxKeptRefBytes bounds the names that match a caller's prefixes, with some overhead for each.
	maxKeptRefBytes = 32 << 20
	refOverhead     = 100
	hexSize         = 2 * len(plumbing.ZeroHash)
)

var errSHA256 = errors.New("the repository uses SHA-256 object names, and only SHA-1 is supported")

// Ref is what a name points to. Commit differs from Hash for an annotated tag.
type Ref struct {
	Hash, Commit plumbing.Hash
}

// Refs holds refs by their full names.
type Refs map[string]Ref

type capabilities []string

func (c capabilities) has(name capability.Capability) bool {
	return slices.ContainsFunc(c, func(offered string) bool {
		offered, _, _ = strings.Cut(offered, "=")
		return offered == string(name)
	})
}

// choose returns a list with the agent and those of the wanted capabilities that the server has.
func (c capabilities) choose(wanted ...capability.Capability) (*capability.List, error) {
	list := capability.NewList()
	var err error
	for _, name := range wanted {
		if c.has(name) {
			err = errors.Join(err, list.Set(name))
		}
	}
	if c.has(capability.Agent) {
		err = errors.Join(err, list.Set(capability.Agent, agent))
	}
	return list, err
}

type advertisement struct {
	capabilities capabilities
	// refs is nil for a repository with none at all.
	refs Refs
}

// readAdvertisement keeps only the refs that start with one of the prefixes, since servers list tens of thousands.
func readAdvertisement(r io.Reader, prefixes []string) (advertisement, error) {
	lines := pktline.NewScanner(bufio.NewReaderSize(newMeter(r, maxAdvertisement, "the list of refs"), 16<<10))
	var result advertisement
	kept, inPreamble := 0, false
	for lines.Scan() {
		line := bytes.TrimSuffix(lines.Bytes(), []byte("\n"))
		switch {
		case len(lines.Bytes()) == 0 && inPreamble:
			inPreamble = false
		case len(lines.Bytes()) == 0:
			return result, nil
		case bytes.HasPrefix(line, []byte("# service=")):
			inPreamble = true
		case bytes.HasPrefix(line, []byte("shallow ")) || string(line) == "version 1":
		default:
			inPreamble = false
			size, err := result.add(line, prefixes)
			if err != nil {
				return result, err
			}
			if kept += size; kept > maxKeptRefBytes {
				return result, fmt.Errorf("%w: the names of the refs in use pass %d MiB", ErrLimit, maxKeptRefBytes>>20)
			}
		}
	}
	return result, fmt.Errorf("the reply is not a whole list of Git refs: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}

// add takes one "HASH NAME" line, and returns how many bytes it kept.
func (a *advertisement) add(line []byte, prefixes []string) (int, error) {
	line, offered, isFirst := bytes.Cut(line, []byte{0})
	if isFirst {
		a.capabilities = strings.Fields(string(offered))
		if slices.Contains(a.capabilities, "object-format=sha256") {
			return 0, errSHA256
		}
	}
	id, name, _ := bytes.Cut(line, []byte(" "))
	if len(id) != hexSize || len(name) == 0 {
		return 0, errors.New("the list of refs has a malformed line")
	}
	if string(name) == "capabilities^{}" {
		return 0, nil
	}
	if a.refs == nil {
		a.refs = Refs{}
	}
	if !slices.ContainsFunc(prefixes, func(p string) bool { return len(name) >= len(p) && string(name[:len(p)]) == p }) {
		return 0, nil
	}
	var hash plumbing.Hash
	if _, err := hex.Decode(hash[:], id); err != nil {
		return 0, errors.New("the list of refs has a malformed hash")
	}
	if tag, peeled := strings.CutSuffix(string(name), "^{}"); !peeled {
		a.refs[tag] = Ref{Hash: hash, Commit: hash}
	} else if ref, listed := a.refs[tag]; listed {
		a.refs[tag] = Ref{Hash: ref.Hash, Commit: hash}
	}
	return len(name) + refOverhead, nil
}
