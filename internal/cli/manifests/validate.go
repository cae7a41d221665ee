package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

// validate refuses what an API server would, where it would otherwise change the result without a word.
func validate(object metav1.Object) error {
	if object.GetName() == "" {
		return errors.New("metadata.name is missing")
	}
	err := cmp.Or(
		validateName("metadata.name", object.GetName(), validation.IsDNS1123Subdomain),
		validateName("metadata.namespace", object.GetNamespace(), validation.IsDNS1123Label))
	automation, isAutomation := object.(*v1alpha2.ImageUpdateAutomation)
	if err != nil || !isAutomation || automation.Spec.Git == nil {
		return err
	}
	commit, push := automation.Spec.Git.Commit, cmp.Or(automation.Spec.Git.Push, &v1alpha2.PushSpec{})
	return cmp.Or(
		oneOf("spec.git.commit.groupBy", commit.GroupBy, v1alpha2.GroupByAutomation, v1alpha2.GroupByNamespace, v1alpha2.GroupByPolicy),
		oneOf("spec.git.commit.authorFrom", commit.AuthorFrom, v1alpha2.AuthorFromAutomation, v1alpha2.AuthorFromGrant),
		oneOf("spec.git.push.strategy", push.Strategy, v1alpha2.PushStrategyAppend, v1alpha2.PushStrategyRebuild))
}

// validateName lets a variable pass, which Flux fills in before it applies the object.
func validateName(field, name string, faults func(string) []string) error {
	if name == "" || strings.Contains(name, "${") || len(faults(name)) == 0 {
		return nil
	}
	return fmt.Errorf("%s %q is not a valid name", field, name)
}

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not one of %q", field, value, allowed)
}
