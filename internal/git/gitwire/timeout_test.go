package gitwire

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func expectTimeout(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrTimeout) || !strings.Contains(err.Error(), impatience.String()) {
		t.Errorf("error = %v, want a timeout of %s", err, impatience)
	}
}

func TestSilentServerEndsAtTheTimeout(t *testing.T) {
	// The kernel accepts connections, and nothing ever answers them.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	expect(t, err, "")
	t.Cleanup(func() { _ = silent.Close() })
	address, key := silent.Addr().String(), gitserver.NewSSHKey(t, gitserver.Ed25519, "").Private
	for name, endpoint := range map[string]Endpoint{
		"HTTP":                 {URL: "http://" + address},
		"TLS handshake":        {URL: "https://" + address},
		"SSH handshake":        {URL: "ssh://" + address, Identity: key},
		"SSH and HTTP proxy":   {URL: "ssh://" + address, Identity: key, Proxy: "http://" + address},
		"SSH and SOCKS5 proxy": {URL: "ssh://" + address, Identity: key, Proxy: "socks5://" + address},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := newClient(t, endpoint).Open(t.Context(), impatience, nil)
			expectTimeout(t, err)
		})
	}
}

func TestHangingFetchAndPushEndAtTheTimeout(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	opened := open(t, newClient(t, overHTTP(repo.URL)))
	opened.(*session).timeout = impatience
	repo.OnStep(func(gitserver.Step) gitserver.Fault { return gitserver.Hang })
	_, err := fetchMain(t.Context(), opened)
	expectTimeout(t, err)
	expectTimeout(t, opened.Push(t.Context(), copyOfMain(opened)))
}

func TestHangingHookOverSSHEndsAtTheTimeout(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	opened := open(t, newClient(t, overSSH(gitserver.NewSSH(t), repo)))
	opened.(*session).timeout = impatience
	repo.InstallHook("pre-receive", "while [ -e '"+filepath.Join(repo.Dir, "hooks", "pre-receive")+"' ]; do sleep 0.05; done; exit 1")
	expectTimeout(t, opened.Push(t.Context(), copyOfMain(opened)))
	repo.RemoveHook("pre-receive")
}

func TestCancellingIsNoTimeout(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	repo.OnStep(func(gitserver.Step) gitserver.Fault {
		cancel()
		return gitserver.Hang
	})
	if _, err := newClient(t, overHTTP(repo.URL)).Open(ctx, patience, nil); !errors.Is(err, context.Canceled) || errors.Is(err, ErrTimeout) {
		t.Errorf("error = %v", err)
	}
}
