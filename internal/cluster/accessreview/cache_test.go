package accessreview

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

const ttl = 20 * time.Second

// reply is how the server answers. It decides at the start of the delay.
type reply struct {
	allowed bool
	err     error
	delay   time.Duration
}

// fakeServer implements only Create.
type fakeServer struct {
	client.Writer

	mu      sync.Mutex
	reply   reply
	reviews []authorizationv1.SubjectAccessReviewSpec
}

func (s *fakeServer) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	review := object.(*authorizationv1.SubjectAccessReview)
	s.mu.Lock()
	s.reviews = append(s.reviews, review.Spec)
	reply := s.reply
	s.mu.Unlock()
	select {
	case <-time.After(reply.delay):
		review.Status.Allowed = reply.allowed
		return reply.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *fakeServer) answer(reply reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply = reply
}

type fakeWaiter struct {
	wakes atomic.Int32
	busy  atomic.Bool
}

func (w *fakeWaiter) Wake()      { w.wakes.Add(1) }
func (w *fakeWaiter) Busy() bool { return w.busy.Load() }

func accessTo(name string) inputs.Access {
	return inputs.Access{
		Account:  types.NamespacedName{Namespace: "platform", Name: "reader"},
		Resource: inputs.Policies,
		Object:   types.NamespacedName{Namespace: "team", Name: name},
	}
}

type result struct {
	allowed bool
	cause   inputs.Cause
}

var allowed, denied, syncing, failing = result{allowed: true}, result{}, result{cause: inputs.Syncing}, result{cause: inputs.Failing}

// fixture is a cache on a server that allows everything. Time is synctest's.
type fixture struct {
	fakeServer
	fakeWaiter
	t     *testing.T
	cache *Cache
}

func run(t *testing.T, name string, recheck time.Duration, test func(*fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := &fixture{t: t}
			f.answer(reply{allowed: true})
			f.cache = NewCache(t.Context(), &f.fakeServer, recheck)
			test(f)
		})
	})
}

func (f *fixture) advance(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// expectResult calls CanGet, and then lets a review without delay end.
func (f *fixture) expectResult(want result) {
	f.t.Helper()
	allowed, outage := f.cache.CanGet(accessTo("web"), &f.fakeWaiter)
	if got := (result{allowed, outage.Cause}); got != want {
		f.t.Errorf("got %+v, want %+v", got, want)
	}
	synctest.Wait()
}

func (f *fixture) expectTotals(reviews, wakes int) {
	f.t.Helper()
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.reviews) != reviews || int(f.wakes.Load()) != wakes {
		f.t.Errorf("got %d reviews and %d wakes, want %d and %d", len(f.reviews), f.wakes.Load(), reviews, wakes)
	}
}

func TestCache(t *testing.T) {
	for name, test := range map[string]func(*fixture){
		"the first call is Syncing, and the result wakes the waiter": func(f *fixture) {
			f.expectResult(syncing)
			f.expectResult(allowed)
			f.expectTotals(1, 1)
		},
		"a denial is cached too": func(f *fixture) {
			f.answer(reply{})
			f.expectResult(syncing)
			f.advance(ttl / 2)
			f.expectResult(denied)
			f.expectTotals(1, 1)
		},
		"waiters share one review, and are all woken": func(f *fixture) {
			f.answer(reply{allowed: true, delay: time.Second})
			var other fakeWaiter
			f.cache.CanGet(accessTo("web"), &other)
			f.expectResult(syncing)
			f.advance(time.Second)
			f.expectTotals(1, 1)
			if other.wakes.Load() != 1 {
				f.t.Error("the other waiter was not woken")
			}
		},
		"another object's result is not used": func(f *fixture) {
			f.cache.CanGet(accessTo("other"), &fakeWaiter{})
			f.advance(0)
			f.expectResult(syncing)
		},
		"a result past half its lifetime is used while it is refreshed": func(f *fixture) {
			f.expectResult(syncing)
			f.advance(ttl/2 + time.Second)
			f.answer(reply{})
			f.expectResult(allowed)
			f.expectResult(denied)
			f.expectTotals(2, 2)
		},
		"an expired result is not used while a slow refresh runs": func(f *fixture) {
			f.expectResult(syncing)
			f.advance(ttl - time.Second)
			f.answer(reply{allowed: true, delay: 5 * time.Second})
			f.expectResult(allowed)
			f.advance(2 * time.Second)
			f.expectResult(syncing)
		},
		"a result's age counts from the request": func(f *fixture) {
			f.answer(reply{allowed: true, delay: 9 * time.Second})
			f.expectResult(syncing)
			f.advance(ttl + time.Second)
			f.expectResult(syncing)
		},
		"a busy waiter's result is refreshed, and wakes it only by changing": func(f *fixture) {
			f.busy.Store(true)
			f.expectResult(syncing)
			f.advance(2 * ttl)
			f.expectResult(allowed)
			f.expectTotals(5, 1)
			f.answer(reply{})
			f.advance(ttl / 2)
			f.expectTotals(6, 2)
			f.expectResult(denied)
		},
		"an idle waiter's result is evicted without another review": func(f *fixture) {
			f.expectResult(syncing)
			f.advance(ttl)
			f.expectTotals(1, 1)
			f.cache.mu.Lock()
			defer f.cache.mu.Unlock()
			if len(f.cache.entries) != 0 {
				f.t.Error("the entry is still cached")
			}
		},
		"a failed refresh replaces an allowance": func(f *fixture) {
			f.busy.Store(true)
			f.expectResult(syncing)
			f.answer(reply{err: errors.New("connection refused")})
			f.advance(ttl / 2)
			f.expectResult(failing)
		},
		"a review that times out is not retried at once": func(f *fixture) {
			f.answer(reply{delay: time.Hour})
			f.expectResult(syncing)
			f.advance(timeout + time.Second)
			f.expectResult(failing)
			f.expectTotals(1, 1)
		},
		"reviews in flight are limited, and one namespace leaves room for others": func(f *fixture) {
			f.answer(reply{delay: time.Second})
			for i, namespace := range []string{"first", "second", "third"} {
				for n := range maxOfNamespace + 1 {
					access := accessTo(fmt.Sprint(n))
					access.Account.Namespace = namespace
					f.cache.CanGet(access, &f.fakeWaiter)
				}
				f.expectTotals(min((i+1)*maxOfNamespace, maxInFlight), 0)
			}
			f.advance(3 * time.Second)
			f.expectTotals(3*(maxOfNamespace+1), 3*(maxOfNamespace+1))
		},
	} {
		run(t, name, ttl, test)
	}
}

func TestLifetimeFollowsRecheckWithinBounds(t *testing.T) {
	for recheck, lifetime := range map[time.Duration]time.Duration{time.Second: 5 * time.Second, ttl: ttl, time.Hour: 30 * time.Second} {
		run(t, recheck.String(), recheck, func(f *fixture) {
			f.expectResult(syncing)
			f.answer(reply{delay: time.Second})
			f.advance(lifetime - time.Millisecond)
			f.expectResult(allowed)
			f.advance(2 * time.Millisecond)
			f.expectResult(syncing)
		})
	}
}

func TestAskClassifiesTheReply(t *testing.T) {
	for name, c := range map[string]struct {
		reply reply
		want  result
	}{
		"allowed":                       {reply{allowed: true}, allowed},
		"denied":                        {reply{}, denied},
		"an error never allows":         {reply{allowed: true, err: errors.New("connection reset")}, failing},
		"the controller may not review": {reply{err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role"))}, result{cause: inputs.Forbidden}},
	} {
		allowed, outage := Ask(t.Context(), &fakeServer{reply: c.reply}, accessTo("web"))
		if got := (result{allowed, outage.Cause}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAskReviewsTheAccountWithItsGroups(t *testing.T) {
	var server fakeServer
	Ask(t.Context(), &server, accessTo("web"))
	want := []authorizationv1.SubjectAccessReviewSpec{{
		User:   "system:serviceaccount:platform:reader",
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:platform", "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "get", Group: "image.toolkit.fluxcd.io", Version: "v1", Resource: "imagepolicies", Namespace: "team", Name: "web",
		},
	}}
	if !reflect.DeepEqual(server.reviews, want) {
		t.Errorf("got %+v, want %+v", server.reviews, want)
	}
}
