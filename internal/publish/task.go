package publish

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

// raceBackoff is the step by which writers that keep colliding spread out.
const raceBackoff = 20 * time.Millisecond

// task is a job and what its attempts have found. A batch owns it during an attempt, and Publish between attempts.
type task struct {
	Job
	ctx    context.Context
	result Result

	// err is how the last attempt ended.
	err error
	// faults are that attempt's errors for single branches or groups, which did not stop the others.
	faults         []error
	templateFailed bool

	// failure is a fetch or push that the next attempt must explain.
	failure *failure
	// group is 0, or else the task shares a push only with others of that number.
	group int64
	// refByRef sends each ref in a push of its own, so that one which the server refuses stops no other.
	refByRef  bool
	lostRaces int
	// A failure of the cache, or of a fetch, is retried only once.
	cacheFailed, fetchFailed bool

	// messages has the output of the template, by the digest of the changes.
	messages map[digest]rendered
	// rendering is set while a slow template runs outside the batch.
	rendering <-chan map[digest]rendered
}

func newTask(ctx context.Context, job Job) *task {
	memory := job.Memory
	memory.unconfirmedPushes = slices.Clone(memory.unconfirmedPushes)
	return &task{Job: job, ctx: ctx, result: Result{Inputs: job.Inputs, Memory: memory}, messages: map[digest]rendered{}}
}

// awaitNextAttempt waits outside all queues, where it holds up no one.
func (t *task) awaitNextAttempt() {
	var delay <-chan time.Time
	switch {
	case t.rendering != nil:
	case t.failure != nil && t.failure.waitedForLock:
		delay = time.After(lockWait)
	case t.lostRaces > 1:
		delay = time.After(rand.N(time.Duration(t.lostRaces) * raceBackoff))
	default:
		return
	}
	select {
	case messages := <-t.rendering:
		maps.Copy(t.messages, messages)
		t.rendering = nil
	case <-delay:
	case <-t.ctx.Done():
	}
}

// plan reads the policies afresh, and judges the files.
func (t *task) plan(files []plan.File) (*plan.Plan, error) {
	t.result.Inputs, t.result.Plan = t.result.Inputs.Next(), nil
	planned := t.Spec.Plan(files, t.result.Inputs.Policy)
	if err := t.checkSynced(); err != nil {
		return nil, err
	}
	t.result.Plan = planned
	return planned, nil
}

func (t *task) checkSynced() error {
	if !t.SkipSyncing && t.result.Inputs.Syncing() {
		return ErrSyncing
	}
	return nil
}

// recordPush is for a push that is known to have landed. No other to its branch can land after it.
func (t *task) recordPush(push Push) {
	push.Time = time.Now()
	t.result.Pushes = append(t.result.Pushes, push)
	memory := &t.result.Memory
	if len(t.Spec.Refspec) > 0 {
		memory.refspec = refspecPending
	}
	memory.unconfirmedPushes = slices.DeleteFunc(memory.unconfirmedPushes, func(other unconfirmedPush) bool { return other.Branch == push.Branch })
}
