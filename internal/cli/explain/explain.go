// Package explain tells why a policy's image is, or is not, written by each automation.
package explain

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/checklist"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/live"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

// Question is what to explain.
type Question struct {
	Policy types.NamespacedName
	// Automation, if it is set, is the only one to look at.
	Automation types.NamespacedName
	// Namespace is one more place to look for automations, for a caller who may not list them all.
	Namespace string
	Config    inputs.Config
}

// Report is the answer.
type Report struct {
	Policy string `json:"policy"`
	// Checks are about the policy and its namespace, whatever the automation.
	Checks      []checklist.Item `json:"checks"`
	Automations []Automation     `json:"automations"`
	// Unseen says what the caller could not read.
	Unseen []string `json:"unseen"`
}

// Automation is the checklist of one automation.
type Automation struct {
	Name   string           `json:"name"`
	Checks []checklist.Item `json:"checks"`
	// Blocker is the first check that fails.
	Blocker *checklist.Item `json:"blocker,omitempty"`
	// HasProblems is set if the automation's status has a problem with a marker for the policy.
	HasProblems bool `json:"hasProblems"`
}

// Unrelated reports whether the automation neither asks for the policy nor has a marker for it.
func (a Automation) Unrelated() bool {
	return a.Blocker != nil && a.Blocker.Name == SelectorCheck && !a.HasProblems
}

// Clean reports whether some automation has no blocker, and none is kept from writing a marker that it has.
func (r Report) Clean() bool {
	return slices.ContainsFunc(r.Automations, func(a Automation) bool { return a.Blocker == nil }) &&
		!slices.ContainsFunc(r.Automations, func(a Automation) bool { return a.HasProblems })
}

// Explain answers with the caller's own rights.
func Explain(cluster *live.Cluster, question Question) (Report, error) {
	automations, hidden, err := find(cluster, question)
	if err != nil {
		return Report{}, cmp.Or(cluster.Err(), err)
	}
	report := Report{
		Policy:      question.Policy.String(),
		Checks:      []checklist.Item{policyState(cluster, question.Policy).Named("policy"), sharing(cluster, question.Policy).Named("grants")},
		Automations: make([]Automation, 0, len(automations)),
		Unseen:      []string{},
	}
	for _, automation := range automations {
		report.Automations = append(report.Automations, examine(cluster, question, automation))
	}
	slices.SortFunc(report.Automations, func(a, b Automation) int { return strings.Compare(a.Name, b.Name) })
	if hidden.Exists() {
		report.Unseen = append(report.Unseen, checklist.Describe(hidden)+" in all namespaces, so there may be other automations")
	}
	for _, outage := range cluster.Refusals() {
		report.Unseen = append(report.Unseen, checklist.Describe(outage))
	}
	return report, cluster.Err()
}

func examine(cluster inputs.Cluster, question Question, automation *v1alpha2.ImageUpdateAutomation) Automation {
	result := Automation{Name: client.ObjectKeyFromObject(automation).String()}
	if reader, err := inputs.NewReader(automation, cluster, question.Config); err != nil {
		result.Checks = []checklist.Item{checklist.Fail.Item("%s", err).WithFix("correct the selector").Named(SelectorCheck)}
	} else {
		q := inquiry{reader, cluster, question.Config, question.Policy}
		access := Access(reader, cluster, question.Config, question.Policy)
		result.Checks = slices.Concat(access, []checklist.Item{q.readiness().Named(readinessCheck), q.markers(access).Named(markersCheck)})
		result.HasProblems = len(q.problems()) > 0
	}
	result.Blocker = checklist.First(result.Checks, checklist.Fail)
	return result
}

// sharing is all that a team learns if it may see no automation.
func sharing(cluster inputs.Cluster, policy types.NamespacedName) checklist.Item {
	grants, outage := cluster.Grants(policy.Namespace)
	switch {
	case outage.Exists():
		return checklist.Unseen(outage)
	case len(grants) == 0:
		return checklist.Warning.Item("namespace %s has none; an automation of another namespace needs one, unless the policy is global", policy.Namespace).
			WithFix(grantCommand, policy.Namespace, "NAMESPACE/AUTOMATION", policy.Name)
	}
	var described []string
	for _, grant := range grants {
		described = append(described, grant.Name+" ("+use(grant)+")")
	}
	return checklist.Pass.Item("%s", strings.Join(described, ", "))
}

func use(grant *v1alpha2.ImageAutomationGrant) string {
	consumers := grant.Status.Consumers
	switch {
	case grant.Spec.Suspend:
		return "suspended"
	case len(consumers) == 0:
		return "not in use"
	}
	var names []string
	for _, consumer := range consumers[:min(len(consumers), maxListed)] {
		names = append(names, consumer.Namespace+"/"+consumer.Name)
	}
	if len(consumers) > maxListed {
		names = append(names, "others")
	}
	return "used by " + strings.Join(names, ", ")
}
