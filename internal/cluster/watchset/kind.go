package watchset

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

// Kind holds the objects of one kind. They are shared: do not change them.
type Kind[T any, P Object[T]] struct {
	set      *Set
	config   Config[T]
	resource string

	mu   sync.RWMutex
	wide *informer[T, P]
	// wideDenied holds from a refusal of the cluster-wide watch until that watch next opens.
	wideDenied bool
	narrow     map[string]*informer[T, P]
	readers    map[types.NamespacedName]map[*Subscriber]struct{}
	// demand counts the keys of readers in each namespace.
	demand    map[string]int
	followers []func(before, after *T)
}

// NewKind adds a kind to the set. Nothing is watched until it is read or followed.
func NewKind[T any, P Object[T]](set *Set, config Config[T]) *Kind[T, P] {
	return &Kind[T, P]{
		set:      set,
		config:   config,
		resource: config.Resource.GroupResource().String(),
		narrow:   map[string]*informer[T, P]{},
		readers:  map[types.NamespacedName]map[*Subscriber]struct{}{},
		demand:   map[string]int{},
	}
}

// Follow keeps the cluster-wide watch open for good, and calls changed for every object that is in view,
// comes into it, changes or leaves it. Changed must not block, or use the kind.
func (k *Kind[T, P]) Follow(changed func(before, after *T)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.followers = append(k.followers, changed)
	k.startWide()
	for _, informer := range append(slices.Collect(maps.Values(k.narrow)), k.wide) {
		if informer != nil {
			notify(nil, k.followers[len(k.followers)-1:], objects[T]{}.changesTo(informer.objects))
		}
	}
}

// Get returns an object, or nil if there is none. With a nil subscriber it starts no watch.
func (k *Kind[T, P]) Get(subscriber *Subscriber, key types.NamespacedName) (*T, inputs.Outage) {
	subscriber.note(interest{k, key})
	k.mu.RLock()
	defer k.mu.RUnlock()
	objects, outage := k.objectsIn(key.Namespace)
	return objects[key.Name], outage
}

// List returns the objects of a namespace, in no order.
func (k *Kind[T, P]) List(subscriber *Subscriber, namespace string) ([]*T, inputs.Outage) {
	subscriber.note(interest{k, types.NamespacedName{Namespace: namespace}})
	k.mu.RLock()
	defer k.mu.RUnlock()
	objects, outage := k.objectsIn(namespace)
	return slices.Collect(maps.Values(objects)), outage
}

// Stats counts a kind's watches.
type Stats struct {
	Resource string
	// Watches is how many are open or being tried, and Forbidden how many of those hold up a reader for lack of rights.
	Watches, Forbidden int
}

// Stats counts the watches now.
func (k *Kind[T, P]) Stats() Stats {
	k.mu.RLock()
	defer k.mu.RUnlock()
	stats := Stats{Resource: k.resource, Watches: len(k.narrow)}
	for _, narrow := range k.narrow {
		if narrow.outage.Cause == inputs.Forbidden {
			stats.Forbidden++
		}
	}
	if k.wide != nil {
		stats.Watches++
		if k.wide.outage.Cause == inputs.Forbidden && !k.byNamespace() {
			stats.Forbidden++
		}
	}
	return stats
}

func (k *Kind[T, P]) objectsIn(namespace string) (map[string]*T, inputs.Outage) {
	source := k.wide
	if k.byNamespace() {
		source = k.narrow[namespace]
	}
	if source == nil {
		return nil, inputs.Outage{Cause: inputs.Syncing, Resource: k.resource}
	}
	return source.objects[namespace], source.outage
}

func (k *Kind[T, P]) byNamespace() bool {
	return k.config.Scope == ByNamespace || (k.config.Scope == Auto && k.wideDenied)
}
