package gitwire

import (
	"errors"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func TestHookRefusesInItsOwnWordsAndSeesOptions(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) {
		repo.InstallHook("pre-receive", `echo "frozen until Monday"; echo "$GIT_PUSH_OPTION_0,$GIT_PUSH_OPTION_1" >&2; exit 1`)
		session := open(t, newClient(t, endpoint))
		push := copyOfMain(session)
		push.Options = map[string]string{"topic": "100% new", "ci.skip": ""}
		err := session.Push(t.Context(), push)
		expect(t, err, "refs/heads/copy: pre-receive hook declined; the server said: frozen until Monday ci.skip=,topic=100% new")
		if !errors.Is(err, ErrRefused) {
			t.Errorf("%v is no ErrRefused", err)
		}
	})
}

func TestPushComparesAndSwaps(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) {
		first := plumbing.NewHash(repo.Head("main"))
		second := plumbing.NewHash(repo.Commit("side", gitserver.Files{"app.yaml": "two"}))
		session := open(t, newClient(t, endpoint))
		for _, step := range []struct {
			name           string
			old, new, want plumbing.Hash
		}{
			{"creating what exists", plumbing.ZeroHash, first, second},
			{"moving from a stale tip", first, first, second},
			{"deleting a stale tip", first, plumbing.ZeroHash, second},
			{"rewinding from the tip", second, first, first},
			{"deleting the tip", first, plumbing.ZeroHash, plumbing.ZeroHash},
		} {
			err := session.Push(t.Context(), PushRequest{Commands: []Command{{"refs/heads/side", step.old, step.new}}, Pack: packOfNothing})
			if got := plumbing.NewHash(repo.Head("side")); got != step.want || errors.Is(err, ErrRefused) != (step.new != step.want) {
				t.Fatalf("%s: the branch is at %s, and the error is %v", step.name, got, err)
			}
		}
	})
}

func TestConfirmStopsThePush(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) {
		session := open(t, newClient(t, endpoint))
		push, withdrawn := copyOfMain(session), errors.New("withdrawn")
		push.Confirm = func() error { return withdrawn }
		if err := session.Push(t.Context(), push); !errors.Is(err, withdrawn) || repo.Head("copy") != "" {
			t.Errorf("error = %v, and the branch is at %q", err, repo.Head("copy"))
		}
	})
}

func TestPushOptionsWorkOnceTheServerTakesThem(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	repo.HideCapabilities("push-options")
	session := open(t, newClient(t, overHTTP(repo.URL)))
	push := copyOfMain(session)
	push.Options = map[string]string{"ci.skip": ""}
	expect(t, session.Push(t.Context(), push), "the server takes no push options")
	repo.HideCapabilities()
	expect(t, session.Push(t.Context(), push), "")
}

func TestServerWithoutSideband(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	repo.HideCapabilities("side-band-64k", "side-band", "agent")
	expect(t, roundTrip(t, repo, overHTTP(repo.URL)), "")
}
