package forge

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/imageautomationcontroller/image-automation-controller/internal/plan/forgeurl"
)

type giteaAPI struct {
	root        string
	httpClient  *http.Client
	owner, name string
}

func connectGitea(at forgeurl.Location, httpClient *http.Client) (api, error) {
	owner, name := at.OwnerAndName()
	return &giteaAPI{root: strings.TrimSuffix(at.API.String(), "/api/v1"), httpClient: httpClient, owner: owner, name: name}, nil
}

// client is made for each call, because the SDK keeps the context in it.
func (g *giteaAPI) client(ctx context.Context) *gitea.Client {
	// Only the version check can fail. It is off: it costs a call, and Forgejo numbers its own way.
	client, _ := gitea.NewClient(g.root, gitea.SetGiteaVersion(""), gitea.SetHTTPClient(g.httpClient), gitea.SetContext(ctx))
	return client
}

func (g *giteaAPI) list(ctx context.Context, q query, page int) ([]pull, bool, error) {
	options := gitea.ListPullRequestsOptions{State: gitea.StateAll, ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}}
	if q.onlyOpen {
		options.State = gitea.StateOpen
	} else if page == 1 {
		if unused, err := g.neverRequested(ctx, q.branches); unused || err != nil {
			return nil, false, err
		}
	}
	pulls, response, err := g.client(ctx).ListRepoPullRequests(g.owner, g.name, options)
	if err != nil {
		return nil, false, err
	}
	return convert(pulls, fromGitea), response.NextPage != 0, nil
}

// neverRequested spares a new branch the search through the whole history. The
// call is of no other use, since of several requests it does not give the latest.
func (g *giteaAPI) neverRequested(ctx context.Context, b branches) (bool, error) {
	// A proxy may unescape the slash, and the call would then be about other branches.
	if strings.Contains(b.base, "/") {
		return false, nil
	}
	_, _, err := g.client(ctx).GetPullRequestByBaseHead(g.owner, g.name, b.base, b.head)
	if isNotFound(err) {
		return true, nil
	}
	return false, err
}

func (g *giteaAPI) create(ctx context.Context, b branches, t text) (pull, error) {
	return fromGiteaReply(g.client(ctx).CreatePullRequest(g.owner, g.name,
		gitea.CreatePullRequestOption{Head: b.head, Base: b.base, Title: t.title, Body: t.body}))
}

func (g *giteaAPI) edit(ctx context.Context, number int64, t text) (pull, error) {
	return fromGiteaReply(g.client(ctx).EditPullRequest(g.owner, g.name, number, gitea.EditPullRequestOption{Title: t.title, Body: &t.body}))
}

func (g *giteaAPI) close(ctx context.Context, number int64, body string) error {
	_, _, err := g.client(ctx).EditPullRequest(g.owner, g.name, number, gitea.EditPullRequestOption{Body: &body, State: new(gitea.StateClosed)})
	return err
}

func isNotFound(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == http.StatusNotFound
}

func fromGiteaReply(request *gitea.PullRequest, _ *gitea.Response, err error) (pull, error) {
	if err != nil {
		return pull{}, err
	}
	return fromGitea(request), nil
}

func fromGitea(request *gitea.PullRequest) pull {
	if request.Head == nil || request.Base == nil {
		return pull{}
	}
	converted := pull{
		// Once a branch is gone, Ref is refs/pull/N/head and only Name has it.
		branches: branches{request.Head.Name, request.Base.Name},
		text:     text{request.Title, request.Body},
		number:   request.Index,
		url:      request.HTMLURL,
		fromFork: request.Head.RepoID != request.Base.RepoID,
		labels:   convert(request.Labels, func(label *gitea.Label) string { return label.Name }),
	}
	switch {
	case request.State == gitea.StateOpen:
		converted.state = stateOpen
	case request.HasMerged:
		converted.state = stateMerged
	}
	return converted
}
