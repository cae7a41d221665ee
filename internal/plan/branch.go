package plan

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

// Branch is what one push branch should get.
type Branch struct {
	Name string

	// owner is the part of a policy's key that went into the name.
	owner  types.NamespacedName
	groups map[types.NamespacedName]*Group
	// withHeld has the groups as they were planned. It is nil unless a release rule has taken edits out of them.
	withHeld map[types.NamespacedName]*Group
	// undecided has the branch's policies whose image cannot be told now.
	undecided map[types.NamespacedName]bool
}

func (s *Spec) branchFor(plan *Plan, policy types.NamespacedName) (*Branch, error) {
	if branch := plan.Branches[s.Target.Push.Branch]; branch != nil {
		// push.branch has no placeholder.
		return branch, nil
	}
	owner := s.branchOwner(policy)
	name := expand(s.Target.Push.Branch, owner)
	if branch := plan.Branches[name]; branch != nil {
		if branch.owner != owner {
			return nil, fmt.Errorf("another policy has the branch %q too; put a slash between the placeholders of spec.git.push.branch", name)
		}
		return branch, nil
	}
	if owner.Name != "" && len(validation.IsDNS1123Subdomain(owner.Name)) > 0 {
		return nil, fmt.Errorf("the release group %.64q stands for {policy} in spec.git.push.branch, so it must be a valid Kubernetes name", owner.Name)
	}
	if s.HasPlaceholder() && (!IsBranchName(name) || s.IsSourceBranch(name)) {
		return nil, fmt.Errorf("spec.git.push.branch gives %q, which is not a branch name, or is the checkout's or the source's own", name)
	}
	plan.Branches[name] = newBranch(name, owner)
	return plan.Branches[name], nil
}

func newBranch(name string, owner types.NamespacedName) *Branch {
	return &Branch{Name: name, owner: owner, groups: map[types.NamespacedName]*Group{}, undecided: map[types.NamespacedName]bool{}}
}

func (b *Branch) add(key types.NamespacedName, e edit) {
	if b.groups[key] == nil {
		b.groups[key] = &Group{}
	}
	b.groups[key].edits = append(b.groups[key].edits, e)
}

// Groups returns the commits to make, in order.
func (b *Branch) Groups() []*Group {
	var groups []*Group
	for _, key := range slices.SortedFunc(maps.Keys(b.groups), compareKeys) {
		groups = append(groups, b.groups[key])
	}
	return groups
}

// edits yields the branch's edits, in no order.
func (b *Branch) edits() iter.Seq[edit] {
	return editsOf(slices.Collect(maps.Values(b.groups)))
}

// allEdits includes those that are held.
func (b *Branch) allEdits() iter.Seq[edit] {
	if b.HasHeld() {
		return editsOf(slices.Collect(maps.Values(b.withHeld)))
	}
	return b.edits()
}

// Changed yields the policy of each of the branch's edits, in no order.
func (b *Branch) Changed() iter.Seq[types.NamespacedName] {
	return PoliciesOf(slices.Collect(maps.Values(b.groups))...)
}

// Undecided lists the branch's policies that may have an image which cannot be told now, by name.
func (b *Branch) Undecided() []types.NamespacedName {
	return slices.SortedFunc(maps.Keys(b.undecided), compareKeys)
}

func compareKeys(a, b types.NamespacedName) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}

func (s *Spec) groupKey(policy types.NamespacedName) types.NamespacedName {
	switch s.Commit.GroupBy {
	case v1alpha2.GroupByPolicy:
		return policy
	case v1alpha2.GroupByNamespace:
		return types.NamespacedName{Namespace: policy.Namespace}
	default:
		return types.NamespacedName{}
	}
}
