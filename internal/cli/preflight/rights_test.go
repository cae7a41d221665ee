package preflight

import (
	"os"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

func TestRightsAreThoseOfTheInstall(t *testing.T) {
	roles, err := os.ReadFile("../../../config/rbac/role.yaml")
	if err != nil {
		t.Fatal(err)
	}
	installed, checked := sets.New[string](), sets.New[string]()
	add := func(set sets.Set[string], group, resource string, verbs []string) {
		for _, verb := range verbs {
			set.Insert(verb + " " + resource + "." + group)
		}
	}
	for document := range strings.SplitSeq(string(roles), "---\n") {
		var role rbacv1.Role
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			t.Fatal(err)
		}
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				add(installed, rule.APIGroups[0], resource, rule.Verbs)
			}
		}
	}
	for _, r := range rights {
		add(checked, r.group, r.resource, r.verbs)
	}
	if !checked.Equal(installed) {
		t.Errorf("only one of role.yaml and the check has %v", sets.List(checked.SymmetricDifference(installed)))
	}
}
