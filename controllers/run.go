package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/acl"
	"github.com/go-git/go-git/v5/plumbing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitauth"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
	"github.com/imageautomationcontroller/image-automation-controller/internal/settings"
	"github.com/imageautomationcontroller/image-automation-controller/internal/statuslist"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

// syncPatience is how long a run waits for inputs that are syncing, before it goes on without them.
const syncPatience = 30 * time.Second

// errOutdated ends a run whose automation or source has changed. Another follows, so it is not reported.
var errOutdated = errors.New("the automation or its source has changed")

// runner is what all runs share.
type runner struct {
	credentials *gitauth.Resolver
	options     settings.Controller
}

// run brings one version of an automation up to date, once. It writes nothing to the cluster.
type run struct {
	runner
	automation   *v1alpha2.ImageUpdateAutomation
	subscription subscription
	lane         *publish.Lane
	woken        <-chan struct{}
	// earlier, or after a restart observed, says which policies the run is likely to need.
	earlier  *inputs.View
	observed map[string]v1alpha2.ImageRef
	settled  plumbing.Hash
	reviews  reviewMemory
	// waited is how much of syncPatience is spent.
	waited time.Duration

	// sourceChanged is set once the run has its source. Visits call it too.
	sourceChanged atomic.Pointer[func() bool]
}

// outcome is the facts of a run, from which its status and events follow.
type outcome struct {
	automation *v1alpha2.ImageUpdateAutomation
	began      time.Time
	// view is nil if a selector does not parse.
	view *inputs.View
	publish.Result
	pushedAt time.Time
	reviews  reviewMemory
	err      error
}

func (r *run) do(ctx context.Context, out *outcome) error {
	reader, err := inputs.NewReader(r.automation, r.subscription, r.options.Access)
	if err != nil {
		return &plan.SpecError{Reason: v1alpha2.InvalidPolicySelectorReason, Err: err}
	}
	out.view = r.awaitSync(ctx, r.expectedInputs(reader))
	source := out.view.Source
	if err := r.admit(reader, source); err != nil {
		if !source.Outage.Exists() && !errors.Is(err, errOutdated) {
			// With no source, no policy is in use.
			out.view = out.view.Next()
			out.view.Source = source
		}
		return err
	}
	job, err := r.newJob(ctx, reader, source.Object)
	if err != nil {
		return err
	}
	review, err := r.newReview(job, source.Object, &out.reviews)
	if err != nil {
		return err
	}
	if review != nil {
		defer review.close()
		job.BeforeDelete = review.withdraw
	}
	err = r.publish(ctx, job, out)
	if review != nil && out.Branches != nil && !errors.Is(err, errOutdated) {
		err = errors.Join(err, review.sync(ctx, out.Branches))
	}
	return err
}

// expectedInputs asks for the last run's policies, so that any wait for them comes before the Git queue.
func (r *run) expectedInputs(reader *inputs.Reader) *inputs.View {
	view := reader.View(r.earlier)
	if r.earlier != nil {
		for key := range r.earlier.Keys() {
			view.Policy(key)
		}
	}
	for name := range r.observed {
		view.Policy(statuslist.Policy(r.automation.Namespace, name))
	}
	return view
}

func (r *run) awaitSync(ctx context.Context, view *inputs.View) *inputs.View {
	began := time.Now()
	defer func() { r.waited += time.Since(began) }()
	patience, stop := context.WithTimeout(ctx, syncPatience-r.waited)
	defer stop()
	for view.Syncing() && patience.Err() == nil && r.current() == nil {
		select {
		case <-r.woken:
		case <-patience.Done():
		}
		view = view.Refresh()
	}
	return view
}

// admit fails unless the source may be used.
func (r *run) admit(reader *inputs.Reader, source inputs.Source) error {
	key := policyselect.SourceKey(r.automation)
	switch {
	case r.current() != nil:
		return errOutdated
	case source.Outage.Exists():
		return &failure{reason: outageReason(source.Outage), err: fmt.Errorf("cannot read GitRepository '%s': %s", key, source.Outage)}
	case !source.Allowed:
		return &failure{reason: acl.AccessDeniedReason, stalled: true, err: errors.New(source.Message)}
	case source.Object == nil:
		return &failure{reason: v1alpha2.SourceManagerFailedReason, err: fmt.Errorf("referenced git repository does not exist: '%s'", key)}
	}
	r.sourceChanged.Store(new(func() bool { return !reader.Source().SameObject(source) }))
	return nil
}

// current fails once the run may no longer push.
func (r *run) current() error {
	now, outage := r.subscription.cluster.automations.Get(nil, client.ObjectKeyFromObject(r.automation))
	if outage.Exists() || now == nil || now.UID != r.automation.UID || now.Generation != r.automation.Generation {
		return errOutdated
	}
	if changed := r.sourceChanged.Load(); changed != nil && (*changed)() {
		return errOutdated
	}
	return nil
}

// publish waits for unexpected policies outside the queue, where it holds up no one.
func (r *run) publish(ctx context.Context, job publish.Job, out *outcome) error {
	for {
		job.View, job.Impatient = out.view, r.waited >= syncPatience
		result, err := r.lane.Publish(ctx, job)
		result.Pushes = append(out.Pushes, result.Pushes...)
		out.Result, out.pushedAt = result, time.Now()
		if result.View != nil {
			out.view = result.View
		}
		if !errors.Is(err, publish.ErrSyncing) {
			return err
		}
		out.view = r.awaitSync(ctx, out.view.Refresh())
	}
}
