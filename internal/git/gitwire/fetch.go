package gitwire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// FetchRequest asks for a pack.
type FetchRequest struct {
	Wants []plumbing.Hash
	// Haves are commits whose trees the caller holds whole, without their history.
	Haves []plumbing.Hash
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
		body, err := encodeFetch(request, s.uploader.capabilities)
		if err != nil {
			return err
		}
		return s.uploader.exchange(ctx, payload{lines: body}, func(r io.Reader) error {
			metered := newMeter(r, request.MaxBytes, "the packed fetch (--git-max-fetch-size)")
			err := readPack(metered, func(pack io.Reader) error { return read(ctx, pack) })
			received = metered.read
			return cmp.Or(metered.err(), err)
		})
	})
	return received, err
}

func encodeFetch(request FetchRequest, offered capabilities) ([]byte, error) {
	if !offered.has(capability.Shallow) {
		// Without shallow, a have would claim all its history.
		request.Depth, request.Haves = 0, nil
	}
	// One round needs no multi_ack, but Azure DevOps refuses clients that lack it.
	wanted := []capability.Capability{capability.MultiACK, capability.Sideband64k, capability.OFSDelta, capability.NoProgress, capability.Shallow}
	if offered.has(capability.MultiACKDetailed) {
		wanted[0] = capability.MultiACKDetailed
	}
	// dulwich refuses clients that lack thin-pack. Without haves, the pack is whole all the same.
	wanted = append(wanted, capability.ThinPack)
	chosen, err := offered.choose(wanted...)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	upload := packp.UploadRequest{Capabilities: chosen, Wants: request.Wants, Shallows: request.Haves, Depth: packp.DepthCommits(request.Depth)}
	if err := upload.Encode(&body); err != nil {
		return nil, err
	}
	lines := pktline.NewEncoder(&body)
	for _, have := range request.Haves {
		if err := lines.Encodef("have %s\n", have); err != nil {
			return nil, err
		}
	}
	err = lines.EncodeString("done\n")
	return body.Bytes(), err
}

// readPack passes over the shallow and acknowledgement lines, whose order differs between servers and
// which a single round has no use for, and hands the pack to read.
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
		if channel := sideband.Channel(next[lengthSize]); channel >= sideband.PackData && channel <= sideband.ErrorMessage {
			return demultiplex(reply, &words{}, read)
		}
		if !lines.Scan() {
			return fmt.Errorf("the reply has no pack: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
		}
	}
}

func demultiplex(r io.Reader, said *words, read func(io.Reader) error) error {
	data := sideband.NewDemuxer(sideband.Sideband64k, r)
	data.Progress = said
	return said.add(read(data))
}
