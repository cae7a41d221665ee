package watchset

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

// objects holds a kind by namespace and name.
type objects[T any] map[string]map[string]*T

// put stores an object, or removes it if it is nil, and returns what was there.
func (o objects[T]) put(key types.NamespacedName, object *T) *T {
	before := o[key.Namespace][key.Name]
	switch {
	case object == nil:
		if delete(o[key.Namespace], key.Name); len(o[key.Namespace]) == 0 {
			delete(o, key.Namespace)
		}
	case o[key.Namespace] == nil:
		o[key.Namespace] = map[string]*T{key.Name: object}
	default:
		o[key.Namespace][key.Name] = object
	}
	return before
}

type change[T any] struct{ before, after *T }

// changesTo lists every object of either side.
func (o objects[T]) changesTo(next objects[T]) []change[T] {
	var changes []change[T]
	for namespace, named := range o {
		for name, before := range named {
			changes = append(changes, change[T]{before, next[namespace][name]})
		}
	}
	for namespace, named := range next {
		for name, after := range named {
			if o[namespace][name] == nil {
				changes = append(changes, change[T]{nil, after})
			}
		}
	}
	return changes
}

// replace sets all that an informer knows: a fresh list, or an outage and no objects.
func (i *informer[T, P]) replace(next objects[T], outage inputs.Outage) {
	k := i.kind
	k.mu.Lock()
	if i.stopped || (outage.Exists() && outage == i.outage) {
		k.mu.Unlock()
		return
	}
	changes := i.objects.changesTo(next)
	i.objects, i.outage = next, outage
	if i == k.wide {
		k.rescope()
	}
	woken := map[*Subscriber]struct{}{}
	for key, subscribers := range k.readers {
		if i == k.wide || key.Namespace == i.namespace {
			maps.Copy(woken, subscribers)
		}
	}
	followers := k.followers
	k.mu.Unlock()
	notify(slices.Collect(maps.Keys(woken)), followers, changes)
}

// update applies one watch event.
func (i *informer[T, P]) update(key types.NamespacedName, object *T) {
	k := i.kind
	k.mu.Lock()
	if i.stopped {
		k.mu.Unlock()
		return
	}
	before := i.objects.put(key, object)
	woken := slices.Collect(maps.Keys(k.readers[key]))
	woken = slices.AppendSeq(woken, maps.Keys(k.readers[types.NamespacedName{Namespace: key.Namespace}]))
	followers := k.followers
	k.mu.Unlock()
	if before != nil || object != nil {
		notify(woken, followers, []change[T]{{before, object}})
	}
}

func notify[T any](woken []*Subscriber, followers []func(before, after *T), changes []change[T]) {
	for _, subscriber := range woken {
		subscriber.wake()
	}
	for _, follower := range followers {
		for _, change := range changes {
			follower(change.before, change.after)
		}
	}
}
