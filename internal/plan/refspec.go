package plan

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

// Mapping sends a branch to a ref. With no branch it deletes the ref.
type Mapping struct {
	Branch, To string
	// Force allows a push that is no fast-forward.
	Force bool
}

// mapRefspec applies the refspec to the branches that a clone would have: the push branch, which is HEAD, and the checkout's.
func mapRefspec(target policyselect.Target, gates Gates) (mappings []Mapping, err error) {
	spec := config.RefSpec(target.Push.Refspec)
	if push := target.Push; push.RefspecOnly && (spec == "" || push.Strategy != "" || push.PullRequest != nil) {
		return nil, misconfigured("spec.git.push.refspecOnly needs a refspec, and cannot go with strategy or pullRequest")
	}
	if spec == "" {
		return nil, nil
	}
	if spec.Validate() != nil {
		return nil, misconfigured("spec.git.push.refspec %q is not of the form SOURCE:DESTINATION", spec)
	}
	force := spec.IsForceUpdate() || (gates.ForcePushBranch && target.Push.Branch != target.Checkout.Branch)
	add := func(branch string, name plumbing.ReferenceName) {
		if spec.Match(name) {
			mappings = append(mappings, Mapping{Branch: branch, To: spec.Dst(name).String(), Force: force})
		}
	}
	for _, branch := range slices.Compact([]string{target.Push.Branch, target.Checkout.Branch}) {
		if branch != "" {
			add(branch, plumbing.NewBranchReferenceName(branch))
		}
	}
	if !spec.IsWildcard() {
		add(target.Push.Branch, plumbing.HEAD)
		add("", "")
	}
	if len(mappings) == 0 && hasCheckout(target) {
		return nil, misconfigured("spec.git.push.refspec %q must start from HEAD or %s", spec, plumbing.NewBranchReferenceName(target.Push.Branch))
	}
	if target.Push.RefspecOnly && hasCheckout(target) && (len(mappings) > 1 || mappings[0].Branch != target.Push.Branch) {
		return nil, misconfigured("with refspecOnly, spec.git.push.refspec %q must send HEAD to one ref, such as HEAD:refs/for/main", spec)
	}
	for _, mapping := range mappings {
		if !strings.HasPrefix(mapping.To, "refs/") || plumbing.ReferenceName(mapping.To).Validate() != nil {
			return nil, misconfigured("spec.git.push.refspec %q must end in a full ref name, such as refs/heads/main", spec)
		}
	}
	return mappings, nil
}
