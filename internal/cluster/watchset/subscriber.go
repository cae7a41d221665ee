package watchset

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Subscriber remembers what one reader has read. Those watches stay open, and the reader is woken
// when what it read may have changed.
type Subscriber struct {
	wake func(Change)

	mu sync.Mutex
	// generation counts the calls of Renew.
	generation uint64
	// subscriptions has the generation in which each was last read.
	subscriptions map[subscription]uint64
	closed        bool
}

// subscription is to one object or, if the key has no name, to all of a namespace.
type subscription struct {
	kind registry
	key  types.NamespacedName
}

// registry is a Kind of any type.
type registry interface {
	register(*Subscriber, types.NamespacedName)
	unregister(*Subscriber, types.NamespacedName)
}

// Change says which object has changed. The zero Change means that any may have.
type Change struct {
	Resource schema.GroupVersionResource
	Key      types.NamespacedName
}

// NewSubscriber returns a subscriber. Wake must not block.
func NewSubscriber(wake func(Change)) *Subscriber {
	return &Subscriber{wake: wake, subscriptions: map[subscription]uint64{}}
}

// Renew calls read. If that read all that is still needed, it then unsubscribes from every other object.
func (s *Subscriber) Renew(read func() (complete bool)) {
	s.mu.Lock()
	s.generation++
	s.mu.Unlock()
	if !read() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsubscribeBefore(s.generation)
}

// Close unsubscribes from everything. Later reads subscribe to nothing.
func (s *Subscriber) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.unsubscribeBefore(s.generation + 1)
}

func (s *Subscriber) unsubscribeBefore(generation uint64) {
	for sub, lastRead := range s.subscriptions {
		if lastRead < generation {
			delete(s.subscriptions, sub)
			sub.kind.unregister(s, sub.key)
		}
	}
}

// subscribe must come before the read, so that a concurrent change is either read or wakes the subscriber.
func (s *Subscriber) subscribe(sub subscription) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if _, known := s.subscriptions[sub]; !known {
		sub.kind.register(s, sub.key)
	}
	s.subscriptions[sub] = s.generation
}
