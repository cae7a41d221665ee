// Package preflight tells what would break if this controller took the place of Flux's.
package preflight

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/checklist"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cli/live"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

// Controller is how the controller will run.
type Controller struct {
	Account types.NamespacedName
	Config  inputs.Config
	// Namespace is where it runs. OwnNamespaceOnly stands for --watch-all-namespaces=false.
	Namespace        string
	OwnNamespaceOnly bool
}

// Report is the outcome.
type Report struct {
	ServiceAccount string           `json:"serviceAccount"`
	CRDs           []checklist.Item `json:"crds"`
	RBAC           []checklist.Item `json:"rbac"`
	Automations    []checklist.Item `json:"automations"`
	// Grants are the narrowest that keep the denied sourceRefs working.
	Grants []*v1alpha2.ImageAutomationGrant `json:"grants"`
}

// Clean reports whether everything was seen, and nothing fails.
func (r Report) Clean() bool {
	return checklist.First(slices.Concat(r.CRDs, r.RBAC, r.Automations), checklist.Fail, checklist.Unknown) == nil
}

// Check only reads, and asks by SubjectAccessReview.
func Check(cluster *live.Cluster, controller Controller) (Report, error) {
	report := Report{ServiceAccount: controller.Account.String(), CRDs: checkCRDs(cluster), Grants: []*v1alpha2.ImageAutomationGrant{}}
	scope := metav1.NamespaceAll
	if controller.OwnNamespaceOnly {
		scope = controller.Namespace
	}
	automations, outage := cluster.Automations(scope)
	for _, automation := range automations {
		item, grant := checkAutomation(cluster, controller.Config, automation)
		if item != nil {
			report.Automations = append(report.Automations, *item)
		}
		if grant != nil {
			report.Grants = append(report.Grants, grant)
		}
	}
	if outage.Exists() && outage.Cause != inputs.NotServed {
		report.Automations = []checklist.Item{checklist.Unseen(outage).Named("all")}
	} else if len(report.Automations) == 0 {
		report.Automations = []checklist.Item{checklist.Pass.Item("%d found, and none has a sourceRef into another namespace", len(automations)).Named("all")}
	}
	report.RBAC = checkRBAC(cluster, controller, needsOf(cluster, controller, automations))
	return report, cluster.Err()
}
