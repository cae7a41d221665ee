package publish

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// task is a job in a queue. A worker has it from submit until finish, and its lane otherwise.
type task struct {
	Job
	ctx    context.Context
	lane   *Lane
	client *client

	// writes has the policies in the commits of this try.
	writes []types.NamespacedName
	// faults are those of single branches or groups in this try, which did not stop the others.
	faults         []error
	templateFailed bool
	// rendered is set if the task left the queue to wait for its template.
	rendered chan struct{}

	result Result
	err    error
	done   chan struct{}
}

func (t *task) finish(err error) {
	t.err = errors.Join(append([]error{err}, t.faults...)...)
	close(t.done)
}

// outdated is the reason, if any, not to go on.
func (t *task) outdated() error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	return t.Current()
}

// stillAllowed is the last check before a push.
func (t *task) stillAllowed() bool {
	for _, policy := range t.writes {
		if !t.View.StillUsable(policy) {
			return false
		}
	}
	return t.outdated() == nil
}

// plan reads the inputs afresh, and judges the files.
func (t *task) plan(files []markerindex.File) (*plan.Plan, error) {
	t.View = t.View.Next()
	planned := t.Planner.Plan(files, t.View.Policy)
	t.result.View = t.View
	if err := t.awaitsInputs(); err != nil {
		return nil, err
	}
	t.result.Plan = planned
	return planned, nil
}

func (t *task) awaitsInputs() error {
	if !t.Impatient && t.View.Syncing() {
		return ErrSyncing
	}
	return nil
}

// renderPatience is how long a template may keep other automations from their branch.
const renderPatience = 200 * time.Millisecond

var errRendering = errors.New("the commit message is still being rendered")

// render has the planner make and remember the messages. If that is slow, it goes on outside the queue.
func (t *task) render(branches []*plan.Branch) error {
	var groups []*plan.Group
	for _, branch := range branches {
		groups = append(groups, branch.Groups()...)
	}
	if len(groups) == 0 || t.Planner.Commit.MessageTemplate == "" || t.Planner.Rendered(groups) {
		return nil
	}
	rendered := make(chan struct{})
	go func() {
		defer close(rendered)
		for _, group := range groups {
			if t.ctx.Err() == nil {
				_, _ = t.Planner.Message(group) // It remembers the error too.
			}
		}
	}()
	select {
	case <-rendered:
		return nil
	case <-time.After(renderPatience):
		t.rendered = rendered
		return errRendering
	}
}
