package notify

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// These bound the bytes of waiting events, of one namespace and of all.
	maxNamespaceBacklog = 4 << 20
	maxTotalBacklog     = 64 << 20
	// eventOverhead is about what an event takes beside its message and metadata.
	eventOverhead = 1 << 10

	flushPoll = 10 * time.Millisecond
)

// outbox posts each namespace's events in order, and namespaces side by side. So a tenant whose
// events are many, or hang in the receiver, neither delays another's nor crowds them out.
type outbox struct {
	post func(Event)

	mu       sync.Mutex
	backlogs map[string]*backlog
	bytes    int
}

// backlog has a goroutine, which is posting its first event.
type backlog struct {
	events []Event
	bytes  int
}

func newOutbox(post func(Event)) *outbox {
	return &outbox{post: post, backlogs: map[string]*backlog{}}
}

// add never waits. It reports whether there was room, as there always is for a namespace with no backlog.
func (o *outbox) add(e Event) bool {
	namespace, size := e.subject.GetNamespace(), e.size()
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.backlogs[namespace]
	switch {
	case b == nil:
		b = &backlog{}
		o.backlogs[namespace] = b
		go o.drain(namespace, e)
	case b.bytes+size > maxNamespaceBacklog || o.bytes+size > maxTotalBacklog:
		return false
	}
	b.events, b.bytes, o.bytes = append(b.events, e), b.bytes+size, o.bytes+size
	return true
}

func (o *outbox) drain(namespace string, e Event) {
	for more := true; more; e, more = o.advance(namespace) {
		o.post(e)
	}
}

// advance drops the event that was posted, and returns the next.
func (o *outbox) advance(namespace string) (Event, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.backlogs[namespace]
	size := b.events[0].size()
	b.events[0] = Event{}
	b.events, b.bytes, o.bytes = b.events[1:], b.bytes-size, o.bytes-size
	if len(b.events) == 0 {
		delete(o.backlogs, namespace)
		return Event{}, false
	}
	return b.events[0], true
}

func (o *outbox) flush(ctx context.Context) {
	// Running out of time is no reason to fail a stop.
	_ = wait.PollUntilContextCancel(ctx, flushPoll, true, func(context.Context) (bool, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		return len(o.backlogs) == 0, nil
	})
}

func (e Event) size() int {
	size := eventOverhead + len(e.message)
	for key, value := range e.subject.GetAnnotations() {
		size += len(key) + len(value)
	}
	return size
}
