package inputs

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// View holds one answer for each object that a run asked about, so that the run is of one mind, and so
// that a later view can tell whether another run is needed. It is for one goroutine.
type View struct {
	Source Source

	reader            *Reader
	policies, earlier map[types.NamespacedName]Policy
}

// View reads the source. The earlier view, which may be nil, only saves work.
func (r *Reader) View(earlier *View) *View {
	view := &View{Source: r.Source(), reader: r}
	if earlier != nil {
		view.earlier = earlier.policies
	}
	view.policies = make(map[types.NamespacedName]Policy, len(view.earlier))
	return view
}

// Policy reads a policy the first time that it is asked for.
func (v *View) Policy(key types.NamespacedName) Policy {
	policy, asked := v.policies[key]
	if !asked {
		policy = v.reader.policy(key, v.earlier[key])
		v.policies[key] = policy
	}
	return policy
}

// Keys yields the policies that were asked for.
func (v *View) Keys() iter.Seq[types.NamespacedName] {
	return maps.Keys(v.policies)
}

// Next returns a view that has read only the source.
func (v *View) Next() *View {
	return v.reader.View(v)
}

// Refresh asks the same questions again.
func (v *View) Refresh() *View {
	fresh := v.Next()
	for key := range v.policies {
		fresh.Policy(key)
	}
	return fresh
}

// Outdates reports whether a refreshed view knows something that the earlier one did not.
// An object that stays hidden can change as it likes without causing a run.
func (v *View) Outdates(earlier *View) bool {
	if !syncing(v.Source.Verdict) && (!v.Source.equal(earlier.Source.Verdict) || !v.Source.SameObject(earlier.Source)) {
		return true
	}
	for key, policy := range v.policies {
		if before := earlier.policies[key]; !syncing(policy.Verdict) && (!policy.equal(before.Verdict) || policy.Image != before.Image) {
			return true
		}
	}
	return false
}

// StillUsable reports whether a policy that was usable may be written now. A newer image does not count against it.
func (v *View) StillUsable(key types.NamespacedName) bool {
	return v.reader.policy(key, v.policies[key]).Usable()
}

func syncing(verdict Verdict) bool {
	return verdict.Outage.Cause == Syncing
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
	return v.has(syncing)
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
