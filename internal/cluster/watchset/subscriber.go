package watchset

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Subscriber remembers what one reader has read. Those watches stay open, and the reader is woken
// when what it read may have changed.
type Subscriber struct {
	wake func()

	mu     sync.Mutex
	round  uint64
	reads  map[interest]uint64
	closed bool
}

// interest is one object, or with no name all of a namespace.
type interest struct {
	kind registry
	key  types.NamespacedName
}

type registry interface {
	register(*Subscriber, types.NamespacedName)
	unregister(*Subscriber, types.NamespacedName)
}

// NewSubscriber returns a subscriber. Wake must not block.
func NewSubscriber(wake func()) *Subscriber {
	return &Subscriber{wake: wake, reads: map[interest]uint64{}}
}

// Renew calls read, and then forgets all that read did not ask for.
func (s *Subscriber) Renew(read func()) {
	s.mu.Lock()
	s.round++
	s.mu.Unlock()
	read()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropBefore(s.round)
}

// Close forgets everything, for good.
func (s *Subscriber) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.dropBefore(s.round + 1)
}

func (s *Subscriber) dropBefore(round uint64) {
	for read, last := range s.reads {
		if last < round {
			delete(s.reads, read)
			read.kind.unregister(s, read.key)
		}
	}
}

// note comes before the read itself, so a change is either seen by the read or wakes the reader.
func (s *Subscriber) note(read interest) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if _, known := s.reads[read]; !known {
		read.kind.register(s, read.key)
	}
	s.reads[read] = s.round
}
