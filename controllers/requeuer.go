package controllers

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// requeuer puts objects in a controller's queue. Until that controller starts, it drops them.
type requeuer struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
}

// source calls follow once the controller has started, and so only on the leader.
func (r *requeuer) source(follow func()) source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.queue.Store(&queue)
		follow()
		return nil
	})
}

func (r *requeuer) now(key types.NamespacedName) {
	r.add(key, 0, 0)
}

// whenIdle is for a reconcile that only reports, so that in a burst all runs start before any status is written.
func (r *requeuer) whenIdle(key types.NamespacedName) {
	r.add(key, 0, handler.LowPriority)
}

// at does nothing for the zero time.
func (r *requeuer) at(key types.NamespacedName, when time.Time) {
	if !when.IsZero() {
		r.add(key, time.Until(when), handler.LowPriority)
	}
}

func (r *requeuer) add(key types.NamespacedName, after time.Duration, priority int) {
	queue, request := r.queue.Load(), reconcile.Request{NamespacedName: key}
	if queue == nil {
		return
	}
	if prioritized, ok := (*queue).(priorityqueue.PriorityQueue[reconcile.Request]); ok {
		prioritized.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: &priority}, request)
	} else {
		(*queue).AddAfter(request, after)
	}
}
