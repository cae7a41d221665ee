package controllers

import (
	"context"
	"maps"
	"strings"

	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	eventv1 "github.com/fluxcd/pkg/apis/event/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/accessreview"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/watchset"
	"github.com/imageautomationcontroller/image-automation-controller/internal/settings"
)

// cluster is the controller's copy of all that it reads, apart from Secrets.
type cluster struct {
	automations *watchset.Kind[v1alpha2.ImageUpdateAutomation, *v1alpha2.ImageUpdateAutomation]
	grants      *watchset.Kind[v1alpha2.ImageAutomationGrant, *v1alpha2.ImageAutomationGrant]
	policies    *watchset.Kind[reflectorv1.ImagePolicy, *reflectorv1.ImagePolicy]
	sources     *watchset.Kind[sourcev1.GitRepository, *sourcev1.GitRepository]
	namespaces  *watchset.Kind[corev1.Namespace, *corev1.Namespace]
	reviews     *accessreview.Cache
}

func newCluster(ctx context.Context, config *rest.Config, live client.Writer, options settings.Controller) (*cluster, error) {
	set, err := watchset.New(ctx, config, options.Recheck, logr.FromContextOrDiscard(ctx))
	if err != nil {
		return nil, err
	}
	return &cluster{
		automations: watchset.NewKind(set, watchset.Config[v1alpha2.ImageUpdateAutomation]{
			Resource: inputs.Automations, Scope: watchset.Whole, Namespace: options.Namespace, LabelSelector: options.LabelSelector,
		}),
		grants: watchset.NewKind(set, watchset.Config[v1alpha2.ImageAutomationGrant]{
			Resource: inputs.Grants, Scope: options.Scope,
			Trim: func(grant *v1alpha2.ImageAutomationGrant) { trimMeta(&grant.ObjectMeta) },
		}),
		policies: watchset.NewKind(set, watchset.Config[reflectorv1.ImagePolicy]{Resource: inputs.Policies, Scope: options.Scope, Trim: trimPolicy}),
		sources:  watchset.NewKind(set, watchset.Config[sourcev1.GitRepository]{Resource: inputs.Sources, Scope: options.Scope, Trim: trimSource}),
		namespaces: watchset.NewKind(set, watchset.Config[corev1.Namespace]{
			Resource: inputs.Namespaces, Scope: watchset.Whole,
			Trim: func(namespace *corev1.Namespace) { trimMeta(&namespace.ObjectMeta) },
		}),
		reviews: accessreview.NewCache(ctx, live, options.Recheck),
	}, nil
}

func trimPolicy(policy *reflectorv1.ImagePolicy) {
	trimMeta(&policy.ObjectMeta)
	policy.Spec = reflectorv1.ImagePolicySpec{Suspend: policy.Spec.Suspend}
	policy.Status = reflectorv1.ImagePolicyStatus{LatestRef: policy.Status.LatestRef}
}

func trimSource(source *sourcev1.GitRepository) {
	trimMeta(&source.ObjectMeta)
	source.Status = sourcev1.GitRepositoryStatus{}
}

// trimMeta keeps the annotations that give consent, and those that go into events.
func trimMeta(meta *metav1.ObjectMeta) {
	maps.DeleteFunc(meta.Annotations, func(key, _ string) bool {
		return key != v1alpha2.GlobalAnnotation && !strings.HasPrefix(key, eventv1.Group+"/")
	})
}

func (c *cluster) stats() []watchset.Stats {
	return []watchset.Stats{c.automations.Stats(), c.grants.Stats(), c.policies.Stats(), c.sources.Stats(), c.namespaces.Stats()}
}

// subscription reads the cluster for one automation, which is woken when what it read may have changed.
type subscription struct {
	*watchset.Subscriber
	cluster *cluster
	waiter  accessreview.Waiter
}

func (c *cluster) subscribe(waiter accessreview.Waiter) subscription {
	return subscription{Subscriber: watchset.NewSubscriber(waiter.Wake), cluster: c, waiter: waiter}
}

func (s subscription) Namespace(name string) (*corev1.Namespace, inputs.Outage) {
	return s.cluster.namespaces.Get(s.Subscriber, types.NamespacedName{Name: name})
}

func (s subscription) Policy(key types.NamespacedName) (*reflectorv1.ImagePolicy, inputs.Outage) {
	return s.cluster.policies.Get(s.Subscriber, key)
}

func (s subscription) Source(key types.NamespacedName) (*sourcev1.GitRepository, inputs.Outage) {
	return s.cluster.sources.Get(s.Subscriber, key)
}

func (s subscription) Grants(namespace string) ([]*v1alpha2.ImageAutomationGrant, inputs.Outage) {
	return s.cluster.grants.List(s.Subscriber, namespace)
}

func (s subscription) CanGet(access inputs.Access) (bool, inputs.Outage) {
	return s.cluster.reviews.CanGet(access, s.waiter)
}
