package explain

import (
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/checklist"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/statuslist"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

// maxListed bounds the grants or places that one message names.
const maxListed = 5

// policyState checks what is the same for every automation.
func policyState(cluster inputs.Cluster, key types.NamespacedName) checklist.Item {
	policy := inputs.AtHome(cluster, key)
	switch {
	case policy.Usable():
		return checklist.Pass.Item("the policy selects %s", policy.Image)
	case policy.Outage.Exists():
		return checklist.Unseen(policy.Outage)
	case policy.Object == nil:
		return checklist.Fail.Item("ImagePolicy %s does not exist, or is being deleted", key).WithFix("kubectl get imagepolicies -n %s", key.Namespace)
	case policy.Reason == v1alpha2.PolicySuspendedReason:
		return checklist.Fail.Item("%s: %s", policy.Reason, policy.Message).WithFix("flux resume image policy %s -n %s", key.Name, key.Namespace)
	}
	item := checklist.Fail.Item("%s: %s", policy.Reason, policy.Message)
	if ready := apimeta.FindStatusCondition(policy.Object.Status.Conditions, meta.ReadyCondition); ready != nil && ready.Status != metav1.ConditionTrue {
		item.Message += " (" + ready.Message + ")"
	}
	return item.WithFix("kubectl describe imagepolicy %s -n %s", key.Name, key.Namespace)
}

// readiness checks the policy, and then the automation.
func (q inquiry) readiness() checklist.Item {
	policy, automation := policyState(q.cluster, q.key), q.Automation
	switch ready := q.condition(meta.ReadyCondition); {
	case policy.Status == checklist.Fail:
		return policy
	case automation.Spec.Suspend:
		return checklist.Fail.Item("the automation is suspended").WithFix("flux resume image update %s -n %s", automation.Name, automation.Namespace)
	case ready != nil && ready.Status == metav1.ConditionFalse:
		cause, rest, _ := strings.Cut(ready.Message, "\n")
		item := checklist.Fail.Item("the automation is not ready: %s: %s", ready.Reason, cause)
		if rest != "" {
			return item.WithFix("%s", strings.TrimSpace(rest))
		}
		return item.WithFix("mend that, then: flux reconcile image update %s -n %s", automation.Name, automation.Namespace)
	}
	if item := q.source(); item.Status == checklist.Fail {
		return item
	}
	if ready := q.condition(meta.ReadyCondition); policy.Status == checklist.Pass && (ready == nil || ready.Status != metav1.ConditionTrue) {
		return checklist.Unknown.Item("%s, but no controller has finished a run of the automation's current spec", policy.Message)
	}
	return policy
}

// source finds what the status will say, or would if a controller ran.
func (q inquiry) source() checklist.Item {
	switch source := q.Source(); {
	case source.Outage.Exists():
		return checklist.Unseen(source.Outage)
	case !source.Allowed:
		cause, grant, _ := strings.Cut(source.Message, "\n")
		return checklist.Fail.Item("%s: %s", source.Reason, cause).WithFix("%s", strings.TrimSpace(grant))
	case source.Object == nil:
		return checklist.Fail.Item("GitRepository %s does not exist", policyselect.SourceKey(q.Automation)).WithFix("correct spec.sourceRef")
	}
	return checklist.Pass.Item("")
}

// condition returns nil unless the condition is about the current spec.
func (q inquiry) condition(kind string) *metav1.Condition {
	condition := apimeta.FindStatusCondition(q.Automation.Status.Conditions, kind)
	if condition == nil || condition.ObservedGeneration != q.Automation.Generation {
		return nil
	}
	return condition
}

// problems returns those of the last run about the policy's markers.
func (q inquiry) problems() (found []v1alpha2.Problem) {
	for _, problem := range q.Automation.Status.Problems {
		if strings.HasPrefix(problem.Marker+":", q.key.Namespace+":"+q.key.Name+":") {
			found = append(found, problem)
		}
	}
	return found
}

// markers goes by the status, since only the controller can read the repository.
// Flux's controller sets no MarkersResolved, and observes policies that have no marker.
func (q inquiry) markers(access []checklist.Item) checklist.Item {
	status, resolved := q.Automation.Status, q.condition(v1alpha2.MarkersResolvedCondition)
	if problems := q.problems(); len(problems) > 0 {
		return q.unwritten(problems, access)
	}
	if seen, used := status.ObservedPolicies[statuslist.PolicyName(q.Automation.Namespace, q.key)]; used && resolved != nil {
		image := inputs.AtHome(q.cluster, q.key)
		if image.Usable() && seen != (v1alpha2.ImageRef{Name: image.Image.Name(), Tag: image.Image.Tag(), Digest: image.Image.Digest()}) {
			return checklist.Warning.Item("the last run saw %s:%s, and none has ended since the policy changed", seen.Name, seen.Tag)
		}
		return checklist.Pass.Item("the last run left them at %s:%s%s", seen.Name, seen.Tag, q.destination())
	}
	root, _ := policyselect.UpdatePath(q.Automation)
	switch {
	case resolved == nil:
		return checklist.Unknown.Item("no run has read the repository for the automation's current spec")
	case len(status.Problems) >= statuslist.MaxProblems || len(status.ObservedPolicies) >= statuslist.MaxPolicies:
		return checklist.Unknown.Item("the status is too short to list every marker; run `flux-imageauto preview` in a checkout")
	case checklist.First(access, checklist.Fail) != nil && q.Automation.Spec.PolicySelector != nil:
		return checklist.Unknown.Item("the status does not list markers that spec.policySelector leaves out")
	}
	item := checklist.Fail.Item("the last run found no marker for the policy under /%s", root)
	if len(status.Problems) > 0 {
		item.Message += fmt.Sprintf(", but it has other problems, the first %s at %s", status.Problems[0].Reason, place(status.Problems[0]))
	}
	return item.WithFix(`put # {"$imagepolicy": "%s:%s"} after the image, on the same line`, q.key.Namespace, q.key.Name)
}

func (q inquiry) unwritten(problems []v1alpha2.Problem, access []checklist.Item) checklist.Item {
	var places []string
	for _, problem := range problems[:min(len(problems), maxListed)] {
		places = append(places, place(problem)+" ("+problem.Reason+")")
	}
	if more := len(problems) - len(places); more > 0 {
		places = append(places, fmt.Sprintf("%d more", more))
	}
	item := checklist.Fail.Item("the last run did not write %s", strings.Join(places, ", "))
	if problems[0].Reason == v1alpha2.PolicyUnavailableReason && checklist.First(access, checklist.Fail, checklist.Unknown) == nil {
		return item.WithFix("wait for the next run; if this stays, pass the controller's own --consent and --default-reader-account to this command")
	}
	return item.WithFix("%s", problems[0].Message)
}

func place(problem v1alpha2.Problem) string {
	return fmt.Sprintf("%s:%d", problem.File, problem.Line)
}

// destination points to a push branch, where a change may wait for a merge.
func (q inquiry) destination() string {
	if git := q.Automation.Spec.Git; git != nil && git.Push != nil && git.Push.Branch != "" {
		return " on branch " + git.Push.Branch
	}
	return ""
}
