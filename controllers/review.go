package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/message"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
	"github.com/imageautomationcontroller/image-automation-controller/internal/pullrequest/forge"
)

const (
	titleField = "spec.git.push.pullRequest.titleTemplate"
	// maxForgeFailures ends a run's calls to a forge that is down, each of which may take the whole timeout.
	maxForgeFailures = 3
	// deletionLag allows for a forge that closes a deleted branch's requests in the background. It would
	// close a new request for that name too, and that would look like a person's refusal.
	deletionLag = 5 * time.Second
)

// reviewMemory is what one run leaves to the next about pull requests.
type reviewMemory struct {
	// requests is by branch. Runs replace the slice and never change it.
	requests []v1alpha2.PullRequest
	// resumeAfter is the last branch that failed, so that a few bad ones do not always use up the tries.
	resumeAfter string
	// limit is the forge's last request to be left alone, which holds until limitedUntil.
	limit        error
	limitedUntil time.Time
	// deletedAt has the branches that went within deletionLag.
	deletedAt map[string]time.Time
}

// review keeps one pull request for each rebuilt branch, for one run.
type review struct {
	*forgeAccess
	spec    *v1alpha2.PullRequestSpec
	planner *plan.Planner
	title   *message.Template
	memory  *reviewMemory
	// requests is by branch.
	requests map[string]v1alpha2.PullRequest
	// withdrawn has the branches whose requests this run closed.
	withdrawn []string
	failures  int
}

// newReview returns nil for an automation that wants no pull requests.
func (r *run) newReview(job publish.Job, source *sourcev1.GitRepository, memory *reviewMemory) (*review, error) {
	target := job.Planner.Target
	spec := target.Push.PullRequest
	if spec == nil {
		*memory = reviewMemory{}
		return nil, nil
	}
	if target.Checkout.Branch == "" {
		return nil, plan.Misconfigured("spec.git.push.pullRequest needs a checkout ref that is a branch, to merge into")
	}
	title, err := message.Parse(spec.TitleTemplate)
	if err != nil {
		return nil, plan.BadTemplate(titleField, err)
	}
	access, err := r.newForgeAccess(job, source)
	if err != nil {
		return nil, err
	}
	requests := map[string]v1alpha2.PullRequest{}
	for _, request := range memory.requests {
		requests[request.Branch] = request
	}
	return &review{forgeAccess: access, spec: spec, planner: job.Planner, title: title, memory: memory, requests: requests}, nil
}

// close ends the connections, and leaves what was learned to the next run.
func (v *review) close() {
	v.disconnect()
	v.memory.requests = slices.SortedFunc(maps.Values(v.requests), func(a, b v1alpha2.PullRequest) int { return strings.Compare(a.Branch, b.Branch) })
	deletedAt := map[string]time.Time{}
	maps.Copy(deletedAt, v.memory.deletedAt)
	maps.DeleteFunc(deletedAt, func(_ string, at time.Time) bool { return time.Since(at) > deletionLag })
	for _, branch := range v.withdrawn {
		deletedAt[branch] = time.Now()
	}
	v.memory.deletedAt = deletedAt
}

// sync makes the requests match the branches. It calls the forge only about those that have changed.
func (v *review) sync(ctx context.Context, branches map[string]*publish.Proposal) error {
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(branches)), maps.Keys(v.requests)))))
	start, found := slices.BinarySearch(names, v.memory.resumeAfter)
	if found {
		start++
	}
	var first error
	for _, name := range slices.Concat(names[start:], names[:start]) {
		var err error
		if proposal, exists := branches[name]; !exists {
			err = v.withdraw(ctx, name)
		} else if proposal != nil {
			err = v.propose(ctx, name, proposal)
		}
		first = cmp.Or(first, err)
	}
	if first == nil {
		v.memory.resumeAfter = ""
	}
	return first
}

func (v *review) propose(ctx context.Context, branch string, proposal *publish.Proposal) error {
	commit := v.planner.Describe(proposal.Groups...)
	title := message.Subject(commit)
	if v.spec.TitleTemplate != "" {
		var err error
		if title, err = v.title.Render(commit); err != nil {
			return plan.BadTemplate(titleField, err)
		}
	}
	wanted := forge.Proposal{
		Head: branch, Base: v.planner.Target.Checkout.Branch, Labels: v.spec.Labels, Change: plan.ChangeID(proposal.Groups),
		Title: message.PullRequestTitle(title), Body: message.PullRequestBody(commit),
	}
	digest := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %s %s %s", wanted, proposal.Tip, v.config.RepositoryURL, v.config.APIURL)))
	if v.requests[branch].Digest == digest {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(deletionLag - time.Since(v.memory.deletedAt[branch])):
	}
	return v.call(ctx, branch, func(client *forge.Client) error {
		request, err := client.Ensure(ctx, wanted)
		listed := v1alpha2.PullRequest{Branch: branch, Number: request.Number, URL: request.URL, State: v1alpha2.PullRequestClosed}
		if request.Open {
			listed.State = v1alpha2.PullRequestOpen
		}
		if err == nil {
			listed.Digest = digest
		}
		if request.Number != 0 {
			v.requests[branch] = listed
		}
		return err
	})
}

// withdraw closes the request of a branch that is gone, or about to go.
func (v *review) withdraw(ctx context.Context, branch string) error {
	return v.call(ctx, branch, func(client *forge.Client) error {
		err := client.Close(ctx, branch)
		if err == nil {
			delete(v.requests, branch)
			v.withdrawn = append(v.withdrawn, branch)
		}
		return err
	})
}

// call asks the forge, unless it has asked to be left alone or keeps failing.
func (v *review) call(ctx context.Context, branch string, ask func(*forge.Client) error) error {
	if wait := time.Until(v.memory.limitedUntil); wait > 0 {
		return &forge.Error{RetryAfter: wait, Err: v.memory.limit}
	}
	if v.failures >= maxForgeFailures {
		return &forge.Error{Err: errors.New("the forge keeps failing")}
	}
	client, err := v.connect(ctx)
	if err == nil {
		err = ask(client)
	}
	if err == nil {
		return nil
	}
	v.failures++
	v.memory.resumeAfter = branch
	if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.RetryAfter > 0 {
		v.memory.limit, v.memory.limitedUntil = refusal.Err, time.Now().Add(refusal.RetryAfter)
	}
	return err
}
