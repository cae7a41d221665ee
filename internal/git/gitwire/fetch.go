package gitwire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// Filter names the objects that a fetch leaves out. The zero value leaves out none.
type Filter string

const (
	// SmallBlobs leaves out files of 64 KiB and more. Few manifests are that large.
	SmallBlobs Filter = "blob:limit=65536"
	// CommitsOnly leaves out all trees and files.
	CommitsOnly Filter = "tree:0"
)

// FetchRequest asks for a pack.
type FetchRequest struct {
	Wants []plumbing.Hash
	// Haves are commits whose trees the caller holds whole, without their history.
	Haves []plumbing.Hash
	// Exclude are commits of which the caller needs nothing, and nothing of their history.
	Exclude []plumbing.Hash
	// Filter is ignored where the server cannot filter.
	Filter Filter
	// Depth is how many commits of history to send. Zero is all.
	Depth int
	// MaxBytes bounds the reply.
	MaxBytes int64
}

func (s *session) Fetch(ctx context.Context, request FetchRequest, read func(context.Context, io.Reader) error) (received int64, err error) {
	err = s.client.step(ctx, "fetch from", s.timeout, func(ctx context.Context) (err error) {
		if s.uploader == nil {
			if s.uploader, _, err = s.client.open(ctx, uploadPack, nil); err != nil {
				return err
			}
		}
		defer s.Close()
		body, err := s.uploader.encodeFetch(request)
		if err != nil {
			return err
		}
		return s.uploader.exchange(ctx, body, func(r io.Reader) error {
			metered := newMeter(r, request.MaxBytes, "the packed fetch (--git-max-fetch-size)")
			err := readPack(metered, func(pack io.Reader) error { return read(ctx, pack) })
			received = metered.read
			return cmp.Or(metered.err(), err)
		})
	})
	return received, err
}

// canFilter takes it that a v2 server sends any object by hash, as Git does: v2 has no capability that says so.
func (s *service) canFilter() bool {
	return s.capabilities.has(capability.Filter) && (s.v2 || s.capabilities.has(capability.AllowReachableSHA1InWant))
}

func (s *service) encodeFetch(request FetchRequest) (payload, error) {
	if !s.capabilities.has(capability.Shallow) {
		// Without shallow, a have would claim all its history.
		request.Depth, request.Haves = 0, nil
	}
	if !s.canFilter() {
		request.Filter = ""
	}
	if s.v2 {
		return encodeCommand(fetchCommand, s.capabilities, fetchArguments(request))
	}
	lines, err := encodeV0Fetch(request, s.capabilities)
	return payload{lines: lines}, err
}

func fetchArguments(request FetchRequest) []string {
	arguments := []string{"ofs-delta", "no-progress"}
	if len(request.Haves) > 0 {
		arguments = append(arguments, "thin-pack")
	}
	add := func(name string, hashes []plumbing.Hash) {
		for _, hash := range hashes {
			arguments = append(arguments, name+" "+hash.String())
		}
	}
	add("shallow", request.Haves)
	if request.Depth > 0 {
		arguments = append(arguments, "deepen "+strconv.Itoa(request.Depth))
	}
	if request.Filter != "" {
		arguments = append(arguments, "filter "+string(request.Filter))
	}
	add("want", request.Wants)
	add("have", slices.Concat(request.Haves, request.Exclude))
	return append(arguments, "done")
}

func encodeV0Fetch(request FetchRequest, offered capabilities) ([]byte, error) {
	// One round needs no multi_ack, but Azure DevOps refuses clients that lack it.
	wanted := []capability.Capability{capability.MultiACK, capability.Sideband64k, capability.OFSDelta, capability.NoProgress, capability.Shallow}
	if offered.has(capability.MultiACKDetailed) {
		wanted[0] = capability.MultiACKDetailed
	}
	// dulwich refuses clients that lack thin-pack, so it is left out only where deltas could build on what the caller lacks.
	if len(request.Exclude) == 0 {
		wanted = append(wanted, capability.ThinPack)
	}
	if request.Filter != "" {
		wanted = append(wanted, capability.Filter)
	}
	chosen, err := offered.choose(wanted...)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	upload := packp.UploadRequest{
		// The encoder sorts these in place.
		Wants: slices.Clone(request.Wants), Shallows: slices.Clone(request.Haves),
		Capabilities: chosen, Depth: packp.DepthCommits(request.Depth), Filter: packp.Filter(request.Filter),
	}
	if err := upload.Encode(&body); err != nil {
		return nil, err
	}
	lines := pktline.NewEncoder(&body)
	for _, have := range slices.Concat(request.Haves, request.Exclude) {
		if err := lines.Encodef("have %s\n", have); err != nil {
			return nil, err
		}
	}
	err = lines.EncodeString("done\n")
	return body.Bytes(), err
}

// readPack passes over section headers and the shallow and acknowledgement lines, whose order differs between
// servers and which a single round has no use for, and hands the pack to read.
func readPack(r io.Reader, read func(io.Reader) error) error {
	const lengthSize = 4
	reply := bufio.NewReaderSize(r, 64<<10)
	lines := pktline.NewScanner(reply)
	for {
		next, err := reply.Peek(lengthSize + 1)
		if err != nil {
			return fmt.Errorf("the reply has no pack: %w", err)
		}
		if bytes.HasPrefix(next, []byte("PACK")) {
			return read(reply)
		}
		if bytes.HasPrefix(next, []byte(delimiter)) {
			_, _ = reply.Discard(lengthSize)
			continue
		}
		if channel := sideband.Channel(next[lengthSize]); channel >= sideband.PackData && channel <= sideband.ErrorMessage {
			return demultiplex(reply, &serverText{}, read)
		}
		if !lines.Scan() {
			return fmt.Errorf("the reply has no pack: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
		}
	}
}

func demultiplex(r io.Reader, said *serverText, read func(io.Reader) error) error {
	data := sideband.NewDemuxer(sideband.Sideband64k, r)
	data.Progress = said
	return said.add(read(data))
}
