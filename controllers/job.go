package controllers

import (
	"context"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

const defaultTimeout = time.Minute

// newJob checks the spec, and reads the Secrets.
func (r *run) newJob(ctx context.Context, reader *inputs.Reader, source *sourcev1.GitRepository) (publish.Job, error) {
	target := policyselect.TargetOf(r.automation, source)
	planner, err := plan.New(r.automation, reader.Rules, target)
	if err != nil {
		return publish.Job{}, err
	}
	job := publish.Job{
		Timeout: defaultTimeout, Strategy: r.strategy(planner, source), Planner: planner, Settled: r.settled, Current: r.current,
		ForceRefspec: r.options.ForcePushBranch && target.Push.Branch != target.Checkout.Branch,
	}
	if timeout := source.Spec.Timeout; timeout != nil && timeout.Duration > 0 {
		job.Timeout = timeout.Duration
	}
	if err := job.Check(); err != nil {
		return job, err
	}
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	if job.Endpoint, err = r.credentials.Endpoint(ctx, source); err != nil {
		return job, secretFailure(err, source.Namespace)
	}
	if job.Signer, err = r.credentials.Signer(ctx, r.automation.Namespace, planner.Commit.SigningKey); err != nil {
		return job, secretFailure(err, r.automation.Namespace)
	}
	return job, nil
}

func (r *run) strategy(planner *plan.Planner, source *sourcev1.GitRepository) publish.Strategy {
	push := planner.Target.Push
	switch {
	case planner.Rebuilds():
		return publish.Rebuild
	case push.Strategy == "" && !r.options.AllBranchReferences && r.options.ForcePushBranch &&
		!planner.IsSourceBranch(push.Branch) && !r.borrows(source):
		return publish.RebuildAsFlux
	}
	return publish.Append
}

func (r *run) borrows(source *sourcev1.GitRepository) bool {
	return source.Namespace != r.automation.Namespace
}
