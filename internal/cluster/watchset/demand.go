package watchset

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

func (k *Kind[T, P]) register(subscriber *Subscriber, key types.NamespacedName) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.readers[key] == nil {
		k.readers[key] = map[*Subscriber]struct{}{}
		k.demand[key.Namespace]++
	}
	k.readers[key][subscriber] = struct{}{}
	k.startWide()
	k.startNarrow(key.Namespace)
}

func (k *Kind[T, P]) unregister(subscriber *Subscriber, key types.NamespacedName) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if delete(k.readers[key], subscriber); len(k.readers[key]) > 0 {
		return
	}
	delete(k.readers, key)
	if k.demand[key.Namespace]--; k.demand[key.Namespace] > 0 {
		return
	}
	delete(k.demand, key.Namespace)
	k.stopNarrow(key.Namespace)
	if len(k.demand) == 0 && len(k.followers) == 0 && k.wide != nil {
		k.wide.stop()
		k.wide, k.wideDenied = nil, false
	}
}

func (k *Kind[T, P]) startWide() {
	if k.wide == nil && k.config.Scope != ByNamespace {
		k.wide = k.startInformer(k.config.Namespace)
	}
}

func (k *Kind[T, P]) startNarrow(namespace string) {
	if k.byNamespace() && k.narrow[namespace] == nil {
		k.narrow[namespace] = k.startInformer(namespace)
	}
}

func (k *Kind[T, P]) stopNarrow(namespace string) {
	if narrow := k.narrow[namespace]; narrow != nil {
		narrow.stop()
		delete(k.narrow, namespace)
	}
}

// rescope moves between one watch and many after the cluster-wide watch changed state.
func (k *Kind[T, P]) rescope() {
	switch {
	case !k.wide.outage.Exists():
		k.wideDenied = false
		for namespace := range k.narrow {
			k.stopNarrow(namespace)
		}
	case k.wide.outage.Cause == inputs.Forbidden:
		k.wideDenied = true
		for namespace := range k.demand {
			k.startNarrow(namespace)
		}
	}
}
