package forge

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/imageautomationcontroller/image-automation-controller/internal/plan/forgeurl"
)

type gitLabAPI struct {
	client  *gitlab.Client
	project string
}

// noLimiter replaces the client's own, which sleeps to spread calls out.
type noLimiter struct{}

func (noLimiter) Wait(context.Context) error { return nil }

func connectGitLab(at forgeurl.Location, httpClient *http.Client) (api, error) {
	client, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{},
		gitlab.WithURLWarningLogger(slog.New(slog.DiscardHandler)),
		gitlab.WithBaseURL(at.API.String()),
		gitlab.WithHTTPClient(httpClient),
		gitlab.WithoutRetries(),
		gitlab.WithCustomLimiter(noLimiter{}),
	)
	return &gitLabAPI{client: client, project: at.Project}, err
}

func (g *gitLabAPI) list(ctx context.Context, q query, page int) ([]pull, bool, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{
		OrderBy: new("created_at"), Sort: new("desc"),
		ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: pageSize},
	}
	if q.head != "" {
		options.SourceBranch = &q.head
	}
	if q.base != "" {
		options.TargetBranch = &q.base
	}
	if q.onlyOpen {
		options.State = new("opened")
	}
	requests, response, err := g.client.MergeRequests.ListProjectMergeRequests(g.project, options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, false, err
	}
	return convert(requests, fromGitLab), response.NextPage != 0, nil
}

func (g *gitLabAPI) create(ctx context.Context, b branches, t text) (pull, error) {
	return fromGitLabReply(g.client.MergeRequests.CreateMergeRequest(g.project, &gitlab.CreateMergeRequestOptions{
		SourceBranch: &b.head, TargetBranch: &b.base, Title: &t.title, Description: &t.body,
	}, gitlab.WithContext(ctx)))
}

func (g *gitLabAPI) edit(ctx context.Context, number int64, t text) (pull, error) {
	return g.update(ctx, number, &gitlab.UpdateMergeRequestOptions{Title: &t.title, Description: &t.body})
}

func (g *gitLabAPI) close(ctx context.Context, number int64, body string) error {
	_, err := g.update(ctx, number, &gitlab.UpdateMergeRequestOptions{Description: &body, StateEvent: new("close")})
	return err
}

func (g *gitLabAPI) addLabels(ctx context.Context, number int64, labels []string) error {
	for _, label := range labels {
		if strings.Contains(label, ",") {
			return fmt.Errorf("the label %q has a comma, which GitLab does not allow", label)
		}
	}
	_, err := g.update(ctx, number, &gitlab.UpdateMergeRequestOptions{AddLabels: new(gitlab.LabelOptions(labels))})
	return err
}

func (g *gitLabAPI) update(ctx context.Context, number int64, options *gitlab.UpdateMergeRequestOptions) (pull, error) {
	return fromGitLabReply(g.client.MergeRequests.UpdateMergeRequest(g.project, number, options, gitlab.WithContext(ctx)))
}

func fromGitLabReply(request *gitlab.MergeRequest, _ *gitlab.Response, err error) (pull, error) {
	if err != nil || request == nil {
		return pull{}, err
	}
	return fromGitLab(&request.BasicMergeRequest), nil
}

func fromGitLab(request *gitlab.BasicMergeRequest) pull {
	converted := pull{
		branches: branches{request.SourceBranch, request.TargetBranch},
		text:     text{request.Title, request.Description},
		number:   request.IID,
		url:      request.WebURL,
		fromFork: request.SourceProjectID != request.TargetProjectID,
		labels:   request.Labels,
	}
	switch request.State {
	case "opened", "locked": // A request is locked during a merge, and opens again if that fails.
		converted.state = stateOpen
	case "merged":
		converted.state = stateMerged
	}
	return converted
}
