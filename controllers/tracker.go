package controllers

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
)

// tracker is what the controller remembers of one automation. Losing it costs one run.
type tracker struct {
	key          types.NamespacedName
	uid          types.UID
	visits       *visits
	subscription subscription
	lane         *publish.Lane
	// woken lets a run wait for inputs that are syncing.
	woken chan struct{}
	// wokenAt is when an input first changed since they were last read.
	wokenAt atomic.Pointer[time.Time]
	// busy is set while there is a run.
	busy atomic.Bool

	// visiting guards all that follows.
	visiting sync.Mutex
	running  *running
	// generation and request are those of the last run that began.
	generation int64
	request    string
	// view has the inputs of the last run. It is nil where the spec did not let it read any.
	view  *inputs.View
	dueAt time.Time
	// changedAt is when the oldest input changed that no run has dealt with yet.
	changedAt time.Time
	reviews   reviewMemory

	// status is the latest, which the watch may not show yet.
	status  v1alpha2.ImageUpdateAutomationStatus
	unsaved bool
	// events are those that Kubernetes does not have yet. They and the status may wait until holdUntil.
	events    []event
	holdUntil time.Time
	// failure is the last one that was announced. It is empty while all is well.
	failure string
}

// Wake tells the automation that something it read may have changed.
func (t *tracker) Wake() {
	t.wokenAt.CompareAndSwap(nil, new(time.Now()))
	select {
	case t.woken <- struct{}{}:
	default:
	}
	t.visits.now(t.key)
}

// Busy reports whether a run is under way.
func (t *tracker) Busy() bool {
	return t.busy.Load()
}

func (r *automationReconciler) track(automation *v1alpha2.ImageUpdateAutomation) *tracker {
	key := client.ObjectKeyFromObject(automation)
	r.mu.Lock()
	t := r.trackers[key]
	r.mu.Unlock()
	if t != nil && t.uid == automation.UID {
		return t
	}
	if t != nil {
		r.forget(key)
	}
	t = &tracker{
		key: key, uid: automation.UID, visits: &r.visits, lane: r.publisher.NewLane(), woken: make(chan struct{}, 1),
		status: *automation.Status.DeepCopy(), reviews: reviewMemory{requests: automation.Status.PullRequests},
	}
	t.subscription = r.cluster.subscribe(t)
	if ready := apimeta.FindStatusCondition(t.status.Conditions, meta.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		t.failure = ready.Message
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trackers[key] = t
	return t
}

// forget lets go of all that is held for an automation that is gone, or is now another shard's.
func (r *automationReconciler) forget(key types.NamespacedName) {
	r.mu.Lock()
	t := r.trackers[key]
	delete(r.trackers, key)
	r.mu.Unlock()
	if t == nil {
		return
	}
	t.visiting.Lock()
	defer t.visiting.Unlock()
	if t.running != nil {
		t.running.cancel()
	}
	r.recordEvents(t)
	t.subscription.Close()
	t.lane.Release()
	r.consumers.forget(key)
	r.metrics.forget(key)
	r.backoff.Forget(reconcile.Request{NamespacedName: key})
}

// isDue reports whether to start a run. It also drops the watches that the last run no longer needed.
func (t *tracker) isDue(automation *v1alpha2.ImageUpdateAutomation) bool {
	wokenAt := t.wokenAt.Swap(nil)
	outdated := false
	t.subscription.Renew(func() { outdated = t.view != nil && t.view.Refresh().Outdates(t.view) })
	if outdated && wokenAt != nil {
		t.changedAt = earliest(t.changedAt, *wokenAt)
	}
	return outdated || automation.Generation != t.generation || requestOf(automation) != t.request ||
		(!t.dueAt.IsZero() && !time.Now().Before(t.dueAt))
}

// nextVisit is when to look again if nothing happens. It may be zero.
func (t *tracker) nextVisit(recheck time.Duration) time.Time {
	next := t.dueAt
	if t.running != nil {
		next = t.running.announceAt
	} else if t.view != nil && t.view.RefusedByRBAC() {
		next = earliest(next, time.Now().Add(recheck))
	}
	if t.unsaved {
		next = earliest(next, time.Now().Add(recheck))
	}
	return next
}
