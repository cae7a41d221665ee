package inputs

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

// View is what one automation may see of the cluster. Each object is read once, so that a whole plan sees the
// same value, and so that a later view can tell whether another run is needed. It is for one goroutine.
type View struct {
	Automation *v1alpha2.ImageUpdateAutomation
	// Err is set if a selector of the automation does not parse. The view then allows nothing.
	Err    error
	Source Source

	reader *Reader
	// earlier has the answers of the view before this one. They only save work.
	policies, earlier map[types.NamespacedName]Policy
}

// Gather reads the source, and the policies that an earlier view was asked for. That view may be nil.
func Gather(automation *v1alpha2.ImageUpdateAutomation, cluster Cluster, config Config, earlier *View) *View {
	reader, err := NewReader(automation, cluster, config)
	if err != nil {
		return &View{Automation: automation, Err: err}
	}
	view := &View{Automation: automation, Source: reader.Source(), reader: reader}
	if earlier != nil {
		view.earlier = earlier.policies
	}
	view.policies = make(map[types.NamespacedName]Policy, len(view.earlier))
	for key := range view.earlier {
		view.Policy(key)
	}
	return view
}

// Next returns a view of the same source that reads each policy afresh.
func (v *View) Next() *View {
	next := *v
	next.earlier, next.policies = v.policies, make(map[types.NamespacedName]Policy, len(v.policies))
	return &next
}

// Policy reads a policy the first time that it is asked for.
func (v *View) Policy(key types.NamespacedName) Policy {
	policy, asked := v.policies[key]
	if !asked && v.Err == nil {
		policy = v.reader.policy(key, v.earlier[key])
		v.policies[key] = policy
	}
	return policy
}

// Unnamed reads a policy that the view was not asked for, and does not keep the answer.
// For any other it returns the zero Policy.
func (v *View) Unnamed(key types.NamespacedName) Policy {
	if _, asked := v.policies[key]; asked || v.Err != nil {
		return Policy{}
	}
	return v.reader.Policy(key)
}

// Outdates reports whether the view knows something that an earlier one did not.
// An object that stays hidden can change as it likes without causing a run.
func (v *View) Outdates(earlier *View) bool {
	if !v.Source.Syncing() && (!v.Source.equal(earlier.Source.Verdict) || !v.Source.SameObject(earlier.Source)) {
		return true
	}
	for key, policy := range v.policies {
		if before := earlier.policies[key]; !policy.Syncing() && (!policy.equal(before.Verdict) || policy.Image != before.Image) {
			return true
		}
	}
	return false
}

// SourceChanged reads the source again, and reports whether it is known to be another, or to be no longer allowed.
// It is safe for concurrent use.
func (v *View) SourceChanged() bool {
	if v.Err != nil {
		return false
	}
	now := v.reader.Source()
	return !now.Syncing() && !now.SameObject(v.Source)
}

// StillAllows reads the source and the policies again, and reports whether they may be used now.
// A newer image does not count against a policy. It is safe for concurrent use.
func (v *View) StillAllows(policies []types.NamespacedName) bool {
	unusable := func(key types.NamespacedName) bool { return !v.reader.Policy(key).Usable() }
	return v.reader.Source().SameObject(v.Source) && !slices.ContainsFunc(policies, unusable)
}

// verdicts yields the source's, and then the policies' in no order.
func (v *View) verdicts(yield func(Verdict) bool) {
	if !yield(v.Source.Verdict) {
		return
	}
	for _, policy := range v.policies {
		if !yield(policy.Verdict) {
			return
		}
	}
}

func (v *View) has(holds func(Verdict) bool) bool {
	for verdict := range v.verdicts {
		if holds(verdict) {
			return true
		}
	}
	return false
}

// Syncing reports whether an answer is still on its way.
func (v *View) Syncing() bool {
	return v.has(Verdict.Syncing)
}

// RefusedByRBAC reports whether the reader account lacks a right, which no watch would tell of gaining.
func (v *View) RefusedByRBAC() bool {
	return v.has(func(verdict Verdict) bool { return verdict.refusedByRBAC })
}

// Outages lists what could not be read, sorted.
func (v *View) Outages() []Outage {
	outages := map[Outage]bool{}
	for verdict := range v.verdicts {
		if verdict.Outage.Exists() {
			outages[verdict.Outage] = true
		}
	}
	return slices.SortedFunc(maps.Keys(outages), func(a, b Outage) int { return strings.Compare(a.String(), b.String()) })
}

// Grants returns the grants that are in use.
func (v *View) Grants() map[types.NamespacedName]bool {
	grants := map[types.NamespacedName]bool{}
	for verdict := range v.verdicts {
		for _, grant := range verdict.Grants {
			grants[types.NamespacedName{Namespace: grant.Namespace, Name: grant.Name}] = true
		}
	}
	return grants
}
