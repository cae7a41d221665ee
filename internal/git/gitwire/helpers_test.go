package gitwire

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const (
	mainRef = "refs/heads/main"
	// patience is a timeout that no test should reach, and impatience one that a test waits for.
	patience   = time.Minute
	impatience = 500 * time.Millisecond
)

func packOfNothing(bool) (*io.SectionReader, error) {
	return io.NewSectionReader(strings.NewReader(emptyPack), 0, int64(len(emptyPack))), nil
}

// emptyPack is enough to push a commit that the server has.
const emptyPack = "PACK\x00\x00\x00\x02\x00\x00\x00\x00" +
	"\x02\x9d\x08\x82\x3b\xd8\xa8\xea\xb5\x10\xad\x6a\xc7\x5c\x82\x3c\xfd\x3e\xd3\x1e"

func newRepo(t *testing.T, options gitserver.Options) (*gitserver.Server, *gitserver.Repo) {
	t.Helper()
	server := gitserver.New(t, options)
	return server, server.NewRepo(t, gitserver.Files{"app.yaml": "one"})
}

func overHTTP(url string) Endpoint {
	return Endpoint{URL: url, Username: gitserver.User, Password: gitserver.Password}
}

func overSSH(sshd *gitserver.SSHServer, repo *gitserver.Repo) Endpoint {
	return Endpoint{URL: sshd.URL(repo), Username: sshd.User, Identity: sshd.Identity, KnownHosts: sshd.KnownHosts()}
}

// eachTransport runs a test over HTTP and over SSH, in protocols v2 and v0, each with a repository of its own.
func eachTransport(t *testing.T, test func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint)) {
	t.Helper()
	t.Run("http", func(t *testing.T) {
		_, repo := newRepo(t, gitserver.Options{})
		test(t, repo, overHTTP(repo.URL))
	})
	t.Run("ssh", func(t *testing.T) {
		_, repo := newRepo(t, gitserver.Options{})
		test(t, repo, overSSH(gitserver.NewSSH(t), repo))
	})
	t.Run("http v0", func(t *testing.T) {
		_, repo := newRepo(t, gitserver.Options{})
		repo.ForceV0()
		test(t, repo, overHTTP(repo.URL))
	})
	t.Run("ssh v0", func(t *testing.T) {
		_, repo := newRepo(t, gitserver.Options{})
		sshd := gitserver.NewSSH(t)
		sshd.ForceV0()
		test(t, repo, overSSH(sshd, repo))
	})
}

func newClient(t *testing.T, endpoint Endpoint) *Client {
	t.Helper()
	client, err := NewClient(endpoint, SSHAlgorithms{})
	expect(t, err, "")
	t.Cleanup(client.Close)
	return client
}

func open(t *testing.T, client *Client) Session {
	t.Helper()
	session, err := client.Open(t.Context(), patience, []string{"refs/"})
	expect(t, err, "")
	t.Cleanup(session.Close)
	return session
}

func fetchMain(ctx context.Context, session Session) (pack []byte, err error) {
	request := FetchRequest{Wants: []plumbing.Hash{session.Refs()[mainRef].Hash}, Depth: 1, MaxBytes: 1 << 20}
	_, err = session.Fetch(ctx, request, func(_ context.Context, r io.Reader) (err error) {
		pack, err = io.ReadAll(r)
		return err
	})
	return pack, err
}

// copyOfMain is a push that makes a branch at main.
func copyOfMain(session Session) PushRequest {
	return PushRequest{Commands: []Command{{Ref: "refs/heads/copy", New: session.Refs()[mainRef].Hash}}, Pack: packOfNothing}
}

// roundTrip lists, fetches and pushes, and returns the first error.
func roundTrip(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) error {
	t.Helper()
	client, err := NewClient(endpoint, SSHAlgorithms{})
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := client.Open(t.Context(), patience, []string{mainRef})
	if err != nil {
		return err
	}
	defer session.Close()
	pack, err := fetchMain(t.Context(), session)
	if err != nil {
		return err
	}
	if err := session.Push(t.Context(), copyOfMain(session)); err != nil {
		return err
	}
	if !bytes.HasPrefix(pack, []byte("PACK")) || repo.Head("copy") != repo.Head("main") {
		t.Errorf("no error, but the pack is %.8q and the pushed branch is at %q", pack, repo.Head("copy"))
	}
	repo.Git("update-ref", "-d", "refs/heads/copy")
	return nil
}

// expect wants an error with these words and no password, or with no words no error.
func expect(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Fatalf("error = %v, want %q", err, words)
	}
	for _, secret := range []string{gitserver.Password, gitserver.ReadOnlyPassword, gitserver.ProxyPassword, "hush"} {
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Fatalf("the error shows %q: %v", secret, err)
		}
	}
}
