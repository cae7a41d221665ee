package policyselect

import (
	"cmp"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

// defaultBranch is what source-controller deploys where a GitRepository has no ref.
const defaultBranch = "master"

// Target is where an automation reads and writes. A run acts on the same value that Source judges.
type Target struct {
	// Checkout has only the field with the highest precedence, and also Branch with Commit. A name under refs/heads
	// or refs/tags is given as a branch or a tag.
	Checkout v1alpha2.GitRef
	// Push has its branch filled in from the checkout ref, where that has one.
	Push v1alpha2.PushSpec
	// SourceBranch is the branch in the source's own ref, if it has one.
	SourceBranch string
}

// SourceKey names the GitRepository of an automation.
func SourceKey(automation *v1alpha2.ImageUpdateAutomation) types.NamespacedName {
	ref := automation.Spec.SourceRef
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, automation.Namespace), Name: ref.Name}
}

// TargetOf applies the defaults to an automation's checkout and push. The source may be nil.
func TargetOf(automation *v1alpha2.ImageUpdateAutomation, source *sourcev1.GitRepository) Target {
	target := Target{Checkout: refOf(source)}
	target.SourceBranch = target.Checkout.Branch
	if git := automation.Spec.Git; git != nil {
		if git.Checkout != nil {
			target.Checkout = effective(git.Checkout.Ref)
		}
		if git.Push != nil {
			target.Push = *git.Push
		}
	}
	target.Push.Branch = cmp.Or(target.Push.Branch, target.Checkout.Branch)
	return target
}

func refOf(source *sourcev1.GitRepository) v1alpha2.GitRef {
	if source == nil {
		return v1alpha2.GitRef{}
	}
	if source.Spec.Reference == nil {
		return v1alpha2.GitRef{Branch: defaultBranch}
	}
	return effective(v1alpha2.GitRef(*source.Spec.Reference))
}

func effective(ref v1alpha2.GitRef) v1alpha2.GitRef {
	branch, isBranch := strings.CutPrefix(ref.Name, "refs/heads/")
	tag, isTag := strings.CutPrefix(strings.TrimSuffix(ref.Name, "^{}"), "refs/tags/")
	switch {
	case ref.Commit != "":
		return v1alpha2.GitRef{Commit: ref.Commit, Branch: ref.Branch}
	case isBranch:
		return v1alpha2.GitRef{Branch: branch}
	case isTag:
		return v1alpha2.GitRef{Tag: tag}
	case ref.Name != "":
		return v1alpha2.GitRef{Name: ref.Name}
	case ref.Tag != "":
		// Flux's reference puts semver first, and its code the tag.
		return v1alpha2.GitRef{Tag: ref.Tag}
	case ref.SemVer != "":
		return v1alpha2.GitRef{SemVer: ref.SemVer}
	}
	return v1alpha2.GitRef{Branch: cmp.Or(ref.Branch, defaultBranch)}
}
