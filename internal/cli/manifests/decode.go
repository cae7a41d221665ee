package manifests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "sigs.k8s.io/json"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

const namespaceKind = "Namespace"

// AutomationVersions are those that this project's CRD serves.
var AutomationVersions = []string{"v1", "v1beta2", "v1beta1", "v1alpha2"}

type kind struct {
	group    string
	versions []string
	decode   func(json.RawMessage) (metav1.Object, error)
}

// Only this project's kinds are read strictly. The others have more fields at other versions, which do not matter here.
var kinds = map[string]kind{
	v1alpha2.ImageUpdateAutomationKind: {inputs.Automations.Group, AutomationVersions, strictly[v1alpha2.ImageUpdateAutomation]},
	v1alpha2.ImageAutomationGrantKind:  {inputs.Grants.Group, []string{inputs.Grants.Version}, strictly[v1alpha2.ImageAutomationGrant]},
	reflectorv1.ImagePolicyKind:        {inputs.Policies.Group, []string{"v1", "v1beta2", "v1beta1", "v1alpha2"}, decodePolicy},
	sourcev1.GitRepositoryKind:         {inputs.Sources.Group, []string{"v1", "v1beta2", "v1beta1"}, leniently[sourcev1.GitRepository]},
	namespaceKind:                      {corev1.GroupName, []string{"v1"}, leniently[corev1.Namespace]},
}

func kindNames() []string {
	return slices.Sorted(maps.Keys(kinds))
}

type header struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Items      json.RawMessage `json:"items"`
}

// add takes in an object or a list. The items of a typed list, such as a NamespaceList, inherit what they leave out.
func (s *Set) add(origin string, value json.RawMessage, inherited header) error {
	if bytes.HasPrefix(value, []byte("[")) {
		return s.addItems(origin, value, inherited)
	}
	var head header
	if kubejson.UnmarshalCaseSensitivePreserveInts(value, &head) != nil {
		// Helm values and JSON patches lie among manifests, and have any shape.
		head = header{}
	}
	head.APIVersion, head.Kind = cmp.Or(head.APIVersion, inherited.APIVersion), cmp.Or(head.Kind, inherited.Kind)
	if item, isList := strings.CutSuffix(head.Kind, "List"); isList && bytes.HasPrefix(head.Items, []byte("[")) {
		return s.addItems(origin, head.Items, header{APIVersion: head.APIVersion, Kind: item})
	} else if isList {
		return nil
	}
	wanted, err := recognize(head)
	if wanted == nil {
		return err
	}
	object, err := wanted.decode(value)
	if err == nil {
		err = validate(object)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", head.Kind, err)
	}
	return s.keep(origin, head.Kind, object)
}

func (s *Set) addItems(origin string, list json.RawMessage, inherited header) error {
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return err
	}
	for i, item := range items {
		if err := s.add(origin, item, inherited); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

// recognize returns nil for an unrelated object, and fails for one that was meant to be related.
func recognize(head header) (*kind, error) {
	version, _ := schema.ParseGroupVersion(head.APIVersion)
	wanted, known := kinds[head.Kind]
	switch {
	case !known && version.Group == inputs.Policies.Group && head.Kind != reflectorv1.ImageRepositoryKind:
		return nil, fmt.Errorf("%s has no kind %q", version.Group, head.Kind)
	// Other projects have kinds of the same names.
	case !known || (version.Group != wanted.group && version.Group != "" && !strings.Contains(version.Group, "fluxcd")):
		return nil, nil
	case version.Group != wanted.group || !slices.Contains(wanted.versions, version.Version):
		return nil, fmt.Errorf("%s has no apiVersion %q; use %s", head.Kind, head.APIVersion,
			schema.GroupVersion{Group: wanted.group, Version: wanted.versions[0]})
	}
	return &wanted, nil
}

type pointer[T any] interface {
	*T
	metav1.Object
}

func leniently[T any, P pointer[T]](value json.RawMessage) (metav1.Object, error) {
	object := P(new(T))
	return object, kubejson.UnmarshalCaseSensitivePreserveInts(value, object)
}

func strictly[T any, P pointer[T]](value json.RawMessage) (metav1.Object, error) {
	object := P(new(T))
	faults, err := kubejson.UnmarshalStrict(value, object)
	for _, fault := range faults {
		// A status is not the user's to mend, and may come from another controller.
		if field, ok := errors.AsType[kubejson.FieldError](fault); !ok || !strings.HasPrefix(field.FieldPath(), "status.") {
			return nil, fault
		}
	}
	return object, err
}

// decodePolicy also reads status.latestImage, which is all that older versions have.
func decodePolicy(value json.RawMessage) (metav1.Object, error) {
	var (
		policy reflectorv1.ImagePolicy
		older  struct{ Status struct{ LatestImage string } }
	)
	if err := cmp.Or(kubejson.UnmarshalCaseSensitivePreserveInts(value, &policy), json.Unmarshal(value, &older)); err != nil {
		return nil, err
	}
	if policy.Status.LatestRef == nil && older.Status.LatestImage != "" {
		policy.Status.LatestRef = new(SplitImage(older.Status.LatestImage))
	}
	return &policy, nil
}

// SplitImage divides NAME:TAG@DIGEST into its parts, and checks none of them.
func SplitImage(image string) reflectorv1.ImageRef {
	var ref reflectorv1.ImageRef
	ref.Name, ref.Digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(ref.Name, ":"); colon > strings.LastIndex(ref.Name, "/") {
		ref.Name, ref.Tag = ref.Name[:colon], ref.Name[colon+1:]
	}
	return ref
}
