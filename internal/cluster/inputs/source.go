package inputs

import (
	"cmp"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

// Source is an automation's GitRepository, as far as the automation may know it.
type Source struct {
	Verdict
	// Object is nil unless it is allowed and exists.
	Object *sourcev1.GitRepository
}

// Source reads and judges the automation's GitRepository.
func (r *Reader) Source() Source {
	key := policyselect.SourceKey(r.Automation)
	if key.Namespace != r.Automation.Namespace && len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		// No such namespace can exist, and a watch on it would fail as if the API server did.
		return Source{Verdict: Verdict{Decision: r.Rules.Source(policyselect.SourceFacts{Readable: true})}}
	}
	object, outage := r.cluster.Source(key)
	if outage.Exists() {
		return Source{Verdict: Verdict{Outage: outage}}
	}
	facts := policyselect.SourceFacts{Source: object}
	var unread Outage
	if key.Namespace != r.Automation.Namespace && !r.config.UnconsentedSources {
		var lender, home Outage
		facts.Namespace, lender = r.optionalNamespace(key.Namespace)
		facts.Home, home = r.optionalNamespace(r.Automation.Namespace)
		facts.Grants, unread = r.grantsIn(key.Namespace)
		if outage := cmp.Or(lender, home); outage.Exists() {
			return Source{Verdict: Verdict{Outage: outage}}
		}
	}
	source := Source{Verdict: r.judge(Sources, key, unread, func(readable bool) policyselect.Decision {
		facts.Readable = readable
		return r.Rules.Source(facts)
	})}
	if source.Allowed {
		source.Object = object
	}
	return source
}

// optionalNamespace takes a refusal for "no labels", since borrowing by name needs no right on Namespaces.
func (r *Reader) optionalNamespace(name string) (*corev1.Namespace, Outage) {
	namespace, outage := r.cluster.Namespace(name)
	if outage.Cause == Forbidden {
		return nil, Outage{}
	}
	return namespace, outage
}

// SameObject reports whether both are allowed to use the same spec of the same object, or neither has one.
func (s Source) SameObject(other Source) bool {
	if s.Object == nil || other.Object == nil {
		return s.Object == other.Object
	}
	return s.Object.UID == other.Object.UID && s.Object.Generation == other.Object.Generation
}

// Revision is the source's status.artifact.revision, such as "main@sha1:…". It may be empty.
func (s Source) Revision() string {
	if s.Object == nil || s.Object.Status.Artifact == nil {
		return ""
	}
	return s.Object.Status.Artifact.Revision
}
