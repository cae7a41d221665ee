package message

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestMain(m *testing.M) {
	RunIfChild()
	m.Run()
}

var (
	fleetAutomation = types.NamespacedName{Namespace: "flux-system", Name: "fleet"}
	pinnedDigest    = "sha256:" + strings.Repeat("ab", 32)
)

// releaseOf moves a Deployment's image from 1.0.0 to 2.0.0.
func releaseOf(namespace, name string) Change {
	image := Image{Name: "registry.example.com/" + name, Tag: "2.0.0"}
	return Change{
		File: namespace + "/" + name + ".yaml",
		Object: yaml.ResourceIdentifier{
			TypeMeta: yaml.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
			NameMeta: yaml.NameMeta{Namespace: namespace, Name: name},
		},
		Setter: namespace + ":" + name, OldValue: image.Name + ":1.0.0", NewValue: image.String(),
		Policy: types.NamespacedName{Namespace: namespace, Name: name}, Image: image,
	}
}

func fleetCommit(changes ...Change) Commit {
	return Commit{Automation: fleetAutomation, Values: map[string]string{"cluster": "prod"}, Changes: changes}
}

// mixedCommit has a grant, an object in two files, and a tag in a file with no object.
func mixedCommit() Commit {
	web, cache := releaseOf("apps", "web"), releaseOf("data", "cache")
	cache.Grant = "fleet-reads"
	cache.Image = Image{Name: "redis", Tag: "7.2"}
	cache.File, cache.Object = "data/values.yaml", yaml.ResourceIdentifier{}
	cache.Setter, cache.OldValue, cache.NewValue = "data:cache:tag", "7.0", "7.2"
	patch := web
	patch.File = "apps/patch.yaml"
	return fleetCommit(cache, web, patch)
}

func burstCommit(changes int) Commit {
	c := fleetCommit()
	for i := range changes {
		c.Changes = append(c.Changes, releaseOf(fmt.Sprint("team-", i%50), fmt.Sprint("app-", i)))
	}
	return c
}

func parseAndRender(source string, c Commit) (string, error) {
	template, err := Parse(source)
	if err != nil {
		return "", err
	}
	return template.Render(c)
}

func renderedMessage(t *testing.T, source string, c Commit) string {
	t.Helper()
	text, err := parseAndRender(source, c)
	if err != nil {
		t.Fatalf("rendering %q: %v", source, err)
	}
	return text
}
