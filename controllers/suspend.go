package controllers

import (
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

// rest keeps a suspended automation. It uses nothing, but its status still loses what it may no longer show.
func (r *automationReconciler) rest(t *tracker, automation *v1alpha2.ImageUpdateAutomation) {
	t.view, t.dueAt, t.changedAt = nil, time.Time{}, time.Time{}
	t.lane.Release()
	r.consumers.set(t.key, nil)
	r.metrics.forgetHealth(t.key)

	status := &t.status
	shown := len(status.ObservedPolicies)
	t.subscription.Renew(func() {
		reader, err := inputs.NewReader(automation, t.subscription, r.options.Access)
		if err != nil {
			status.ObservedPolicies = nil
			return
		}
		purgeObserved(status, automation.Namespace, reader.Policy)
	})
	t.unsaved = t.unsaved || len(status.ObservedPolicies) != shown

	// As in Flux, so that a Kustomization which waits for the automation is not held up by suspending it.
	settled := apimeta.IsStatusConditionTrue(status.Conditions, meta.ReadyCondition) || apimeta.IsStatusConditionTrue(status.Conditions, meta.StalledCondition)
	if settled && status.ObservedGeneration != automation.Generation {
		status.ObservedGeneration, t.unsaved = automation.Generation, true
		for i := range status.Conditions {
			status.Conditions[i].ObservedGeneration = automation.Generation
		}
	}
}
