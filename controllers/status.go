package controllers

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/internal/statuslist"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/update"
)

const maxProblemText = 1024

// setStatus derives the status from a run's facts.
func setStatus(status *v1alpha2.ImageUpdateAutomationStatus, ended *outcome, failed *failure) {
	home := ended.automation.Namespace
	status.LastAutomationRunTime = &metav1.Time{Time: ended.began}
	if request := requestOf(ended.automation); request != "" {
		status.LastHandledReconcileAt = request
	}
	if ended.Revision != "" {
		status.ObservedSourceRevision = ended.Revision
	}
	setPushed(status, ended)

	status.Problems = nil
	switch {
	case ended.Plan != nil:
		status.Problems = listProblems(ended.Plan.Problems())
		status.ObservedPolicies = listObserved(ended.Plan.Used, home)
	case ended.view == nil || (ended.view.Source.Object == nil && !ended.view.Source.Outage.Exists()):
		status.ObservedPolicies = nil
	default:
		purgeObserved(status, home, ended.view.Policy)
	}
	setConditions(status, ended, failed)
}

// setPushed records what a run did outside the cluster, which stays true whatever became of the run.
func setPushed(status *v1alpha2.ImageUpdateAutomationStatus, ended *outcome) {
	requests := ended.reviews.requests
	status.PullRequests = requests[:min(len(requests), statuslist.MaxPullRequests)]
	if len(ended.Pushes) == 0 {
		return
	}
	last := ended.Pushes[len(ended.Pushes)-1].Last()
	status.LastPushCommit, status.LastPushTime = last.Hash.String(), &metav1.Time{Time: ended.pushedAt}
}

func listProblems(problems []plan.Problem) (listed []v1alpha2.Problem) {
	for _, problem := range problems[:min(len(problems), statuslist.MaxProblems)] {
		listed = append(listed, v1alpha2.Problem{
			File: clip(problem.File, maxProblemText), Line: problem.Line, Marker: problem.Marker,
			Reason: problem.Reason, Message: clip(problem.Message, maxProblemText),
		})
	}
	return listed
}

func listObserved(used map[types.NamespacedName]update.Image, home string) map[string]v1alpha2.ImageRef {
	observed := make(map[string]v1alpha2.ImageRef, len(used))
	for key, image := range used {
		observed[statuslist.PolicyName(home, key)] = v1alpha2.ImageRef{Name: image.Name(), Tag: image.Tag(), Digest: image.Digest()}
	}
	if len(observed) > statuslist.MaxPolicies {
		for _, name := range slices.Sorted(maps.Keys(observed))[statuslist.MaxPolicies:] {
			delete(observed, name)
		}
	}
	return observed
}

// purgeObserved drops the policies that the automation may no longer use. It makes a new map, since a run may hold the old.
func purgeObserved(status *v1alpha2.ImageUpdateAutomationStatus, home string, policies func(types.NamespacedName) inputs.Policy) {
	status.ObservedPolicies = maps.Clone(status.ObservedPolicies)
	maps.DeleteFunc(status.ObservedPolicies, func(name string, _ v1alpha2.ImageRef) bool {
		policy := policies(statuslist.Policy(home, name))
		return !policy.Allowed && policy.Outage.Cause != inputs.Syncing
	})
}

// clip returns valid UTF-8 of about limit bytes at most.
func clip(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
