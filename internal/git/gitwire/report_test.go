package gitwire

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func packOf(content string) func(bool) (*io.SectionReader, error) {
	return func(bool) (*io.SectionReader, error) {
		return io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), nil
	}
}

func expectRefusal(t *testing.T, err, kind error) {
	t.Helper()
	for _, known := range []error{ErrRefused, ErrTooLarge, ErrInMergeQueue} {
		if want := errors.Is(kind, known); errors.Is(err, known) != want {
			t.Fatalf("error = %v; want that it is %q to be %t", err, known, want)
		}
	}
}

func TestRefusalsAsHostsWordThem(t *testing.T) {
	const protected = "error: GH006: Protected branch update failed for refs/heads/main.\n"
	declined := []string{"unpack ok", "ng refs/heads/main protected branch hook declined"}
	for name, test := range map[string]struct {
		said   string
		report []string
		kind   error
		want   string
	}{
		"merge queue": {
			protected + "error: A pull request for this branch has been added to a   \nmerge queue. Branches that\nare queued for merging cannot be updated.\n",
			declined, ErrInMergeQueue, "GH006",
		},
		"protected branch": {protected + "error: Changes must be made through the merge queue\n", declined, ErrRefused, "GH006"},
		"GitHub's size limit": {
			"fatal: pack exceeds maximum allowed size (2.00 GiB)\n", []string{"unpack index-pack failed", "ng refs/heads/main failed"}, ErrTooLarge, "2.00 GiB",
		},
		"size limit, then a hang-up": {"fatal: pack exceeds maximum allowed size\n", nil, ErrTooLarge, "no whole reply"},
		"Azure DevOps's size limit": {
			"", []string{"unpack error", "ng refs/heads/main TF402462: This push was rejected because its size is greater than the 5120 MB limit"},
			ErrTooLarge, "refused: error; refs/heads/main: TF402462",
		},
		"JGit's size limit": {"", []string{"unpack error Pack exceeds the limit of 100 bytes, rejecting the pack"}, ErrTooLarge, "100 bytes"},
		"one large file":    {"error: GH001: Large files detected.\n", declined, ErrRefused, "GH001"},
		"cause in a later ng line": {
			"", []string{"unpack failed", "ng refs/heads/a failed", "ng refs/heads/b failed", "ng refs/heads/main bad author"},
			ErrRefused, "refused: failed; refs/heads/a: failed; refs/heads/main: bad author",
		},
	} {
		t.Run(name, func(t *testing.T) {
			reply := packets("\x02" + test.said + "\n")
			if test.report != nil {
				reply += packets("\x01"+packets(append(test.report, "")...), "")
			}
			err := withRefusalKind(readReport(strings.NewReader(reply), capabilities{"side-band-64k"}, []Command{{Ref: mainRef}}))
			expect(t, err, test.want)
			expectRefusal(t, err, test.kind)
		})
	}
}

func TestGitRefusesALargePack(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) {
		// The pack is larger than SSH's window, so the server answers while it is still being sent.
		noise := make([]byte, 4<<20)
		_, _ = rand.Read(noise)
		commit := repo.Commit("side", gitserver.Files{"large": string(noise)})
		pack, err := repo.Run(commit+"\n", "pack-objects", "--revs", "--stdout")
		expect(t, err, "")
		repo.Git("config", "receive.maxInputSize", "1k")
		expectRefusal(t, open(t, newClient(t, endpoint)).Push(t.Context(), PushRequest{
			Commands: []Command{{Ref: "refs/heads/copy", New: plumbing.NewHash(commit)}},
			Pack:     packOf(pack),
		}), ErrTooLarge)
	})
}

func Test413BeforeTheBodyIsRead(t *testing.T) {
	server, repo := newRepo(t, gitserver.Options{})
	front := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, receivePack) {
			server.ServeHTTP(w, r)
		} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
			_ = conn.Close()
		}
	})
	session := open(t, newClient(t, overHTTP(front+"/"+repo.Name)))
	push := copyOfMain(session)
	push.Pack = packOf(strings.Repeat("x", 16<<20))
	// The reply races with the broken pipe.
	for range 100 {
		expectRefusal(t, session.Push(t.Context(), push), ErrTooLarge)
	}
}

func Test413ElsewhereIsNoRefusal(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) })
	_, err := newClient(t, overHTTP(address)).Open(t.Context(), patience, nil)
	expect(t, err, "HTTP 413")
	expectRefusal(t, err, nil)
}
