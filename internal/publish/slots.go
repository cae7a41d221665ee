package publish

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// These are multiples of --concurrent. All queues may use the shared slots. The reserves are for a namespace
	// that has no slot: one if its server answered last time, and the other if nothing else is under way on its host.
	namespaceSlots, sharedSlots, reservedSlots = 2, 16, 4

	// maxHold is how long a batch may keep a slot that another waits for. It is a source's default timeout.
	maxHold   = time.Minute
	evictPoll = 5 * time.Second
)

var errEvicted = errors.New("it was cut off after a minute, since other automations were waiting for Git")

// slots bounds how many queues have Git work under way, and shares that fairly between namespaces.
// A task needs its queue's slot before it joins the queue, so no one who waits for a slot holds anything.
type slots struct {
	scale int

	mu                  sync.Mutex
	held                map[batchKey]*slot
	byNamespace, byHost map[string]int
	requests            []*slotRequest
}

type slot struct {
	// namespace is that of the first task. Others join for nothing, since they add no Git request.
	namespace string
	tasks     int
	// evict is set while a batch runs, which it has since began.
	evict context.CancelCauseFunc
	began time.Time
}

type slotRequest struct {
	namespace string
	key       batchKey
	granted   chan struct{}
}

func newSlots(scale int) *slots {
	return &slots{scale: scale, held: map[batchKey]*slot{}, byNamespace: map[string]int{}, byHost: map[string]int{}}
}

func (s *slots) acquire(ctx context.Context, namespace string, key batchKey) (release func(), err error) {
	request := &slotRequest{namespace: namespace, key: key, granted: make(chan struct{})}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.dispatch()
	s.mu.Unlock()

	release = func() { s.release(request) }
	// A client that hung last time evicts no one, or slow servers would cut each other off for ever.
	mayEvict := !key.client.hung.Load()
	for {
		select {
		case <-request.granted:
			return release, nil
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		case <-time.After(evictPoll):
			mayEvict = mayEvict && !s.evictFor(namespace)
		}
	}
}

// release also withdraws a request that still waits.
func (s *slots) release(request *slotRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.requests, request); i >= 0 {
		s.requests = slices.Delete(s.requests, i, i+1)
		return
	}
	held := s.held[request.key]
	if held.tasks--; held.tasks == 0 {
		delete(s.held, request.key)
		addCount(s.byNamespace, held.namespace, -1)
		addCount(s.byHost, request.key.client.remote.host, -1)
		s.dispatch()
	}
}

// dispatch grants what it can, first to the namespace that holds least. It needs the lock.
func (s *slots) dispatch() {
	for {
		var next *slotRequest
		s.requests = slices.DeleteFunc(s.requests, func(request *slotRequest) bool {
			if held := s.held[request.key]; held != nil {
				held.tasks++
				close(request.granted)
				return true
			}
			if s.hasRoom(request) && (next == nil || s.byNamespace[request.namespace] < s.byNamespace[next.namespace]) {
				next = request
			}
			return false
		})
		if next == nil {
			return
		}
		s.held[next.key] = &slot{namespace: next.namespace}
		addCount(s.byNamespace, next.namespace, 1)
		addCount(s.byHost, next.key.client.remote.host, 1)
	}
}

func (s *slots) hasRoom(request *slotRequest) bool {
	client, own, limit := request.key.client, s.byNamespace[request.namespace], sharedSlots
	switch {
	case own > 0 || client.hung.Load():
	case s.byHost[client.remote.host] == 0:
		limit += 2 * reservedSlots
	case client.answered.Load():
		limit += reservedSlots
	}
	return own < namespaceSlots*s.scale && len(s.held) < limit*s.scale
}

// evictFor cuts off the oldest batch that is past maxHold and keeps a namespace waiting. It reports whether there was one.
func (s *slots) evictFor(namespace string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	onlyOwn := s.byNamespace[namespace] >= namespaceSlots*s.scale
	var oldest *slot
	for _, held := range s.held {
		if held.evict != nil && (!onlyOwn || held.namespace == namespace) && (oldest == nil || held.began.Before(oldest.began)) {
			oldest = held
		}
	}
	if oldest == nil || time.Since(oldest.began) < maxHold {
		return false
	}
	oldest.evict(errEvicted)
	oldest.evict = nil
	return true
}

// evictable returns the context for a batch of a queue that has its slot. Call done when the batch ends.
func (s *slots) evictable(ctx context.Context, key batchKey) (_ context.Context, done func()) {
	ctx, evict := context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held[key]
	held.evict, held.began = evict, time.Now()
	return ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		held.evict = nil
		evict(nil)
	}
}

// tasksOf counts the tasks that are in a queue's batch, or wait for the next.
func (s *slots) tasksOf(key batchKey) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held[key].tasks
}

func (s *slots) waiting() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

func addCount(counts map[string]int, key string, n int) {
	if counts[key] += n; counts[key] == 0 {
		delete(counts, key)
	}
}
