package forge

import (
	"context"
	"net/http"
	"net/url"

	"github.com/google/go-github/v87/github"

	"github.com/imageautomationcontroller/image-automation-controller/internal/plan/forgeurl"
)

type gitHubAPI struct {
	client *github.Client
	// owner and name are escaped, which the client leaves to its caller.
	owner, name string
}

func connectGitHub(at forgeurl.Location, httpClient *http.Client) (api, error) {
	client, err := github.NewClient(
		github.WithHTTPClient(httpClient),
		github.WithEnterpriseURLs(at.API.String(), at.API.String()),
		github.WithDisableRateLimitCheck(),
	)
	owner, name := at.OwnerAndName()
	return &gitHubAPI{client: client, owner: url.PathEscape(owner), name: url.PathEscape(name)}, err
}

func (g *gitHubAPI) list(ctx context.Context, q query, page int) ([]pull, bool, error) {
	options := &github.PullRequestListOptions{
		State: "all", Base: q.base, Sort: "created", Direction: "desc",
		ListOptions: github.ListOptions{Page: page, PerPage: pageSize},
	}
	if q.head != "" {
		// GitHub ignores a head that has no owner.
		options.Head = g.owner + ":" + q.head
	}
	if q.onlyOpen {
		options.State = "open"
	}
	pulls, response, err := g.client.PullRequests.List(ctx, g.owner, g.name, options)
	if err != nil {
		return nil, false, err
	}
	return convert(pulls, fromGitHub), response.NextPage != 0, nil
}

func (g *gitHubAPI) create(ctx context.Context, b branches, t text) (pull, error) {
	created, _, err := g.client.PullRequests.Create(ctx, g.owner, g.name,
		&github.NewPullRequest{Head: &b.head, Base: &b.base, Title: &t.title, Body: &t.body})
	return fromGitHub(created), err
}

func (g *gitHubAPI) edit(ctx context.Context, number int64, t text) (pull, error) {
	edited, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{Title: &t.title, Body: &t.body})
	return fromGitHub(edited), err
}

func (g *gitHubAPI) close(ctx context.Context, number int64, body string) error {
	_, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{Body: &body, State: new("closed")})
	return err
}

func (g *gitHubAPI) addLabels(ctx context.Context, number int64, labels []string) error {
	_, _, err := g.client.Issues.AddLabelsToIssue(ctx, g.owner, g.name, int(number), labels)
	return err
}

func fromGitHub(request *github.PullRequest) pull {
	head, base := request.GetHead(), request.GetBase()
	converted := pull{
		branches: branches{head.GetRef(), base.GetRef()},
		text:     text{request.GetTitle(), request.GetBody()},
		number:   int64(request.GetNumber()),
		url:      request.GetHTMLURL(),
		// The owner does not tell: an organisation can fork its own repository.
		fromFork: head.GetRepo().GetID() != base.GetRepo().GetID(),
		labels:   convert(request.GetLabels(), (*github.Label).GetName),
	}
	switch {
	case request.GetState() == "open":
		converted.state = stateOpen
	case !request.GetMergedAt().IsZero(): // A list has no "merged".
		converted.state = stateMerged
	}
	return converted
}
