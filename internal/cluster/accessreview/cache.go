package accessreview

import (
	"context"
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

const (
	// An answer that lived less than minAge could expire before the run that asked for it has pushed.
	minAge, maxAge = 5 * time.Second, 30 * time.Second
	maxInFlight    = 16
)

// Waiter is one who asks. Its methods must not block.
type Waiter interface {
	// Wake tells it that an answer has come.
	Wake()
	// Busy keeps its answers fresh, so that they outlast a slow Git server.
	Busy() bool
}

// Cache keeps answers for a short time. It is safe for concurrent use.
type Cache struct {
	lifetime context.Context
	writer   client.Writer
	age      time.Duration
	inFlight chan struct{}

	mu        sync.Mutex
	questions map[inputs.Access]*question
}

type question struct {
	allowed bool
	outage  inputs.Outage
	asked   time.Time
	asking  bool
	// waiters has all who use the answer. It is true for those to wake when the next one comes.
	waiters map[Waiter]bool
}

// NewCache returns a cache whose answers last about as long as recheck, and never more than 30 s.
func NewCache(ctx context.Context, writer client.Writer, recheck time.Duration) *Cache {
	return &Cache{
		lifetime: ctx, writer: writer, age: min(max(recheck, minAge), maxAge), inFlight: make(chan struct{}, maxInFlight),
		questions: map[inputs.Access]*question{},
	}
}

// CanGet returns a recent answer, or else Syncing. From half an answer's age on, it asks again and wakes the waiter.
func (c *Cache) CanGet(access inputs.Access, waiter Waiter) (bool, inputs.Outage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.questions[access]
	if q == nil {
		q = &question{waiters: map[Waiter]bool{}}
		c.questions[access] = q
	}
	age := time.Since(q.asked)
	if q.waiters[waiter] = age > c.age/2; q.waiters[waiter] {
		c.startAsking(access, q)
	}
	if age > c.age && !q.outage.Exists() {
		return false, inputs.Outage{Cause: inputs.Syncing, Resource: resource}
	}
	return q.allowed, q.outage
}

// startAsking needs the lock.
func (c *Cache) startAsking(access inputs.Access, q *question) {
	if !q.asking {
		q.asking = true
		go c.ask(access, q)
	}
}

func (c *Cache) ask(access inputs.Access, q *question) {
	c.inFlight <- struct{}{}
	asked := time.Now()
	allowed, outage := Ask(c.lifetime, c.writer, access)
	<-c.inFlight
	if outage.Exists() {
		// A slow failure would otherwise be stale on arrival, and be asked again without pause.
		asked = time.Now()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	changed := allowed != q.allowed || outage != q.outage
	q.allowed, q.outage, q.asked, q.asking = allowed, outage, asked, false
	for waiter, waits := range q.waiters {
		if q.waiters[waiter] = false; waits || changed {
			waiter.Wake()
		}
	}
	time.AfterFunc(c.age/2, func() { c.review(access, q, asked) })
}

// review asks again for those who are busy, and with none drops the answer once it is too old.
func (c *Cache) review(access inputs.Access, q *question, asked time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q.asking || !q.asked.Equal(asked) {
		return
	}
	maps.DeleteFunc(q.waiters, func(waiter Waiter, _ bool) bool { return !waiter.Busy() })
	switch {
	case len(q.waiters) > 0:
		c.startAsking(access, q)
	case time.Since(asked) < c.age:
		time.AfterFunc(c.age/2, func() { c.review(access, q, asked) })
	default:
		delete(c.questions, access)
	}
}
