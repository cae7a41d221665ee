package controllers

import (
	"fmt"
	"maps"
	"strings"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	eventv1 "github.com/fluxcd/pkg/apis/event/v1"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/publish"
)

// The actions of events.
const (
	actionPush      = "Push"
	actionReconcile = "Reconcile"
)

const maxEventMessage = 64 << 10

func failureEvent(automation *v1alpha2.ImageUpdateAutomation, reason, message string) event {
	return event{automationSubject(automation), corev1.EventTypeWarning, reason, actionReconcile, message}
}

func recoveryEvent(automation *v1alpha2.ImageUpdateAutomation) event {
	return event{automationSubject(automation), corev1.EventTypeNormal, meta.SucceededReason, actionReconcile, readyMessage}
}

// pushEvents has one event for the branch, since Kubernetes drops a burst of them for one object.
func pushEvents(automation *v1alpha2.ImageUpdateAutomation, push publish.Push, view *inputs.View) []event {
	lines := []string{pushSummary(push, push.Last())}
	for _, commit := range push.Commits {
		lines = append(lines, commit.Message)
	}
	events := []event{{automationSubject(automation), corev1.EventTypeNormal, meta.SucceededReason, actionPush, strings.Join(lines, "\n")}}
	for _, commit := range push.Commits {
		events = append(events, ownerEvents(client.ObjectKeyFromObject(automation), push.Branch, commit, view)...)
	}
	return events
}

// ownerEvents gives each policy that was used by grant an event with its own changes and no others.
func ownerEvents(automation types.NamespacedName, branch string, commit publish.Commit, view *inputs.View) (events []event) {
	changes := map[types.NamespacedName][]string{}
	for _, change := range commit.Changes {
		if change.Grant != "" {
			changes[change.Policy] = append(changes[change.Policy], fmt.Sprintf("%q: %q -> %q", change.File, change.OldValue, change.NewValue))
		}
	}
	summary := fmt.Sprintf("%s '%s' %s\n", v1alpha2.ImageUpdateAutomationKind, automation, pushSummary(publish.Push{Branch: branch}, commit))
	for key, lines := range changes {
		if policy := view.Policy(key).Object; policy != nil {
			subject := &reflectorv1.ImagePolicy{ObjectMeta: subjectMeta(policy)}
			events = append(events, event{subject, corev1.EventTypeNormal, meta.SucceededReason, actionPush, summary + strings.Join(lines, "\n")})
		}
	}
	return events
}

func pushSummary(push publish.Push, commit publish.Commit) string {
	summary := fmt.Sprintf("pushed commit '%.7s' to branch '%s'", commit.Hash.String(), push.Branch)
	if push.Refspec != "" {
		summary += fmt.Sprintf(" and refspecs '%s'", push.Refspec)
	}
	return summary
}

func automationSubject(automation *v1alpha2.ImageUpdateAutomation) client.Object {
	return &v1alpha2.ImageUpdateAutomation{ObjectMeta: subjectMeta(automation)}
}

// subjectMeta is all that an event needs of an object, so that a queue of events does not hold whole ones.
func subjectMeta(object client.Object) metav1.ObjectMeta {
	annotations := maps.Clone(object.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, eventv1.Group+"/") })
	return metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), Annotations: annotations,
	}
}
