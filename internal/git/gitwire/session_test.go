package gitwire

import (
	"maps"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func TestOpenListsTheRefsAskedFor(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) {
		repo.Git("branch", "other")
		repo.Git("tag", "--message=Release", "v1")
		commit, tag := plumbing.NewHash(repo.Head("main")), plumbing.NewHash(repo.Git("rev-parse", "v1"))
		session, err := newClient(t, endpoint).Open(t.Context(), patience, []string{mainRef, "refs/tags/"})
		expect(t, err, "")
		defer session.Close()
		if want := (Refs{mainRef: {commit, commit}, "refs/tags/v1": {tag, commit}}); !maps.Equal(session.Refs(), want) {
			t.Errorf("refs = %v, want %v", session.Refs(), want)
		}
	})
}

func TestOnlyAnEmptyRepositoryHasNilRefs(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gitserver.Repo, endpoint Endpoint) {
		client := newClient(t, endpoint)
		session, err := client.Open(t.Context(), patience, []string{"refs/heads/absent"})
		expect(t, err, "")
		session.Close()
		repo.Git("update-ref", "-d", mainRef)
		if empty := open(t, client).Refs(); session.Refs() == nil || empty != nil {
			t.Errorf("with no match: %#v; empty: %#v", session.Refs(), empty)
		}
	})
}

func TestSHA256RepositoryIsRefused(t *testing.T) {
	repo := gitserver.New(t, gitserver.Options{}).NewEmptyRepo(t, "--object-format=sha256")
	repo.Commit("main", gitserver.Files{"app.yaml": "one"})
	expect(t, roundTrip(t, repo, overHTTP(repo.URL)), "uses SHA-256")
	expect(t, roundTrip(t, repo, overSSH(gitserver.NewSSH(t), repo)), "uses SHA-256")
}
