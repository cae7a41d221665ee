package explain

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/live"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

// find returns the automations that the caller may see, and the outage that may hide others.
func find(cluster *live.Cluster, question Question) ([]*v1alpha2.ImageUpdateAutomation, inputs.Outage, error) {
	if _, outage := cluster.Policy(question.Policy); outage.Cause == inputs.NotServed {
		return nil, outage, errors.New(outage.String())
	}
	if question.Automation.Name != "" {
		automation, err := cluster.Automation(question.Automation)
		return []*v1alpha2.ImageUpdateAutomation{automation}, inputs.Outage{}, err
	}
	automations, outage := cluster.Automations(metav1.NamespaceAll)
	if outage.Exists() && outage.Cause != inputs.Forbidden {
		return nil, outage, errors.New(outage.String())
	}
	if outage.Exists() {
		automations = search(cluster, question)
	}
	return automations, outage, nil
}

// search is for a caller with rights in some namespaces only.
func search(cluster *live.Cluster, question Question) (automations []*v1alpha2.ImageUpdateAutomation) {
	for namespace, names := range leads(cluster, question) {
		listed, outage := cluster.Automations(namespace)
		automations = append(automations, listed...)
		if !outage.Exists() {
			continue
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if automation, err := cluster.Automation(types.NamespacedName{Namespace: namespace, Name: name}); err == nil {
				automations = append(automations, automation)
			}
		}
	}
	return automations
}

// leads returns the namespaces that may have automations, each with the names that grants mention.
func leads(cluster *live.Cluster, question Question) map[string][]string {
	places := map[string][]string{question.Policy.Namespace: nil, question.Namespace: nil, live.FluxNamespace: nil}
	var namespaces corev1.NamespaceList
	cluster.List(inputs.Namespaces, "", &namespaces)
	for _, namespace := range namespaces.Items {
		places[namespace.Name] = nil
	}
	grants, _ := cluster.Grants(question.Policy.Namespace)
	for _, grant := range grants {
		for _, from := range grant.Spec.From {
			if names := places[from.Namespace]; from.Name == "" {
				places[from.Namespace] = names
			} else {
				places[from.Namespace] = append(names, from.Name)
			}
		}
		for _, consumer := range grant.Status.Consumers {
			places[consumer.Namespace] = append(places[consumer.Namespace], consumer.Name)
		}
	}
	delete(places, metav1.NamespaceAll)
	return places
}
