package forge_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/pullrequest/forge"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/forgemock"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitea"
)

const (
	head = "auto/team-one"
	base = gitea.DefaultBranch
)

// person is someone at a forge's web pages.
type person interface {
	requests() []forgemock.Request
	open(head, title, body string) int64
	// openFromFork opens a request from a fork's branch of the usual name.
	openFromFork(body string) int64
	setText(number int64, title, body string)
	setState(number int64, state forgemock.State)
	label(number int64, name string)
	deleteBranch()
}

// site is a repository on one of the forges.
type site struct {
	person
	*forgemock.Front
	t             *testing.T
	config        forge.Config
	readOnlyToken string
}

// onEachForge runs a test on a new repository of each forge, which has head and the other branches.
func onEachForge(t *testing.T, test func(*testing.T, *site), branches ...string) {
	t.Parallel()
	for name, newSite := range map[string]func(*testing.T) *site{
		"github": newGitHubSite,
		"gitlab": newGitLabSite,
		"gitea":  func(t *testing.T) *site { s, _ := newGiteaSite(t, branches...); return s },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t))
		})
	}
}

func newGitHubSite(t *testing.T) *site {
	return newMockSite(t, v1alpha2.ForgeGitHub, forgemock.NewGitHub(t, "platform/fleet"))
}

func newGitLabSite(t *testing.T) *site {
	return newMockSite(t, v1alpha2.ForgeGitLab, forgemock.NewGitLab(t, "platform/clusters.eu/fleet"))
}

func newMockSite(t *testing.T, provider v1alpha2.ForgeProvider, mock *forgemock.Forge) *site {
	return &site{
		person: mockPerson{mock}, Front: mock.Front, t: t, readOnlyToken: forgemock.ReadOnlyToken,
		config: newConfig(t, provider, mock.RepositoryURL, forgemock.Token),
	}
}

func newGiteaSite(t *testing.T, branches ...string) (*site, *gitea.Repository) {
	server := gitea.Shared(t)
	repo := server.NewRepository(t, gitea.Files{"web.yaml": "image: web:1"}, append([]string{head}, branches...)...)
	front := forgemock.NewProxy(t, server.URL)
	return &site{
		person: giteaPerson{t, repo}, Front: front, t: t, readOnlyToken: repo.Bot.NewToken(t, gitea.ReadRepository),
		config: newConfig(t, v1alpha2.ForgeGitea, strings.Replace(repo.URL, server.URL, front.URL, 1), repo.Token),
	}, repo
}

func newConfig(t *testing.T, provider v1alpha2.ForgeProvider, repositoryURL, token string) forge.Config {
	// A closing test server drops the default transport's connections, also those of other tests.
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return forge.Config{Provider: provider, RepositoryURL: repositoryURL, Token: token, Transport: transport, Timeout: 5 * time.Minute}
}

// proposal proposes a version, which is made of hex digits.
func proposal(version string, labels ...string) forge.Proposal {
	return forge.Proposal{
		Head: head, Base: base, Title: "Update web to " + version, Body: "web:1 -> web:" + version + "\n", Change: "c0ffee" + version, Labels: labels,
	}
}

// client is new each time, as after a restart.
func (s *site) client() *forge.Client {
	s.t.Helper()
	client, err := forge.New(s.config)
	must(s.t, err)
	return client
}

func (s *site) try(p forge.Proposal) error {
	s.t.Helper()
	_, err := s.client().Ensure(s.t.Context(), p)
	return err
}

// ensure expects the request with this number, open or not.
func (s *site) ensure(p forge.Proposal, number int64, open bool) forge.Request {
	s.t.Helper()
	request, err := s.client().Ensure(s.t.Context(), p)
	must(s.t, err)
	if request.Number != number || request.Open != open {
		s.t.Fatalf("Ensure gave %+v, want number %d with Open %t", request, number, open)
	}
	return request
}

func (s *site) tryClose() error {
	s.t.Helper()
	return s.client().Close(s.t.Context(), head)
}

func (s *site) withoutWrites(steps func()) {
	s.t.Helper()
	before := len(s.Writes())
	steps()
	if writes := s.Writes()[before:]; len(writes) > 0 {
		s.t.Errorf("unexpected writes: %v", writes)
	}
}

func (s *site) wantStates(want ...forgemock.State) {
	s.t.Helper()
	var states []forgemock.State
	for _, request := range s.requests() {
		states = append(states, request.State)
	}
	if !slices.Equal(states, want) {
		s.t.Errorf("the requests are %v, want %v", states, want)
	}
}

func (s *site) wantLabels(want ...string) {
	s.t.Helper()
	if got := slices.Sorted(slices.Values(s.requests()[0].Labels)); !slices.Equal(got, want) {
		s.t.Errorf("the labels are %q, want %q", got, want)
	}
}

// wantFailure expects one short line with the words and without the token. It returns the wait that was asked for.
func (s *site) wantFailure(err error, words ...string) time.Duration {
	s.t.Helper()
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok {
		s.t.Fatalf("got %v, want a forge.Error", err)
	}
	text := failure.Error()
	s.t.Log(text)
	if strings.Contains(text, s.config.Token) || strings.ContainsAny(text, "\n\r\x1b") || len(text) > 800 {
		s.t.Errorf("the error is not one short line without the token: %q", text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.t.Errorf("the error does not say %q: %s", word, text)
		}
	}
	return failure.RetryAfter
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type mockPerson struct{ *forgemock.Forge }

func (m mockPerson) requests() []forgemock.Request { return m.Requests() }
func (m mockPerson) deleteBranch()                 { m.DeleteBranch(head) }

func (m mockPerson) open(head, title, body string) int64 {
	return m.Add(forgemock.Request{Head: head, Base: base, Title: title, Body: body})
}

func (m mockPerson) openFromFork(body string) int64 {
	return m.Add(forgemock.Request{Head: head, Base: base, Title: "From a fork", Body: body, FromFork: true})
}

func (m mockPerson) setText(number int64, title, body string) {
	m.Edit(number, func(r *forgemock.Request) { r.Title, r.Body = title, body })
}

func (m mockPerson) setState(number int64, state forgemock.State) {
	m.Edit(number, func(r *forgemock.Request) { r.State = state })
}

func (m mockPerson) label(number int64, name string) {
	m.Edit(number, func(r *forgemock.Request) { r.Labels = append(r.Labels, name) })
}

type giteaPerson struct {
	t *testing.T
	*gitea.Repository
}

func (g giteaPerson) open(head, title, body string) int64 { return g.OpenPull(g.t, head, title, body) }
func (g giteaPerson) deleteBranch()                       { g.DeleteBranch(g.t, head) }

func (g giteaPerson) requests() []forgemock.Request {
	var requests []forgemock.Request
	for _, pull := range g.Pulls(g.t) {
		request := forgemock.Request{
			Number: pull.Index, Head: pull.Head.Name, Base: pull.Base.Name, Title: pull.Title, Body: pull.Body, State: forgemock.State(pull.State),
		}
		if pull.HasMerged {
			request.State = forgemock.Merged
		}
		for _, label := range pull.Labels {
			request.Labels = append(request.Labels, label.Name)
		}
		requests = append(requests, request)
	}
	return requests
}

func (g giteaPerson) openFromFork(body string) int64 {
	if _, _, err := g.Person.API.GetRepo(g.Person.Name, g.Name); err != nil {
		_, _, err = g.Person.API.CreateFork(g.Owner, g.Name, sdk.CreateForkOption{})
		must(g.t, err)
	}
	return g.open(g.Person.Name+":"+head, "From a fork", body)
}

func (g giteaPerson) setText(number int64, title, body string) {
	g.EditPull(g.t, number, sdk.EditPullRequestOption{Title: title, Body: &body})
}

func (g giteaPerson) setState(number int64, state forgemock.State) {
	switch state {
	case forgemock.Merged:
		g.Merge(g.t, number)
		// A merged branch has nothing left to propose.
		g.Commit(g.t, head, gitea.Files{"web.yaml": "image: web:2"})
	case forgemock.Closed:
		g.ClosePull(g.t, number)
	case forgemock.Open:
		g.EditPull(g.t, number, sdk.EditPullRequestOption{State: new(sdk.StateOpen)})
	}
}

func (g giteaPerson) label(number int64, name string) {
	_, _, err := g.Person.API.AddIssueLabels(g.Owner, g.Name, number, sdk.IssueLabelsOption{Labels: []int64{g.newLabel(name)}})
	must(g.t, err)
}

func (g giteaPerson) newLabel(name string) int64 {
	label, _, err := g.Person.API.CreateLabel(g.Owner, g.Name, sdk.CreateLabelOption{Name: name, Color: "#112233"})
	must(g.t, err)
	return label.ID
}
