package watchset

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

func TestListAndWatch(t *testing.T) {
	run(t, Config[widget]{Scope: Whole}, map[string]func(*fixture){
		"events change the cache": func(f *fixture) {
			f.follow()
			f.put("a/one", 10)
			f.remove("a/two")
			f.put("c/new", 4)
			f.expectChanges("a/one 1>10", "a/two 2>none", "c/new none>4")
			f.expectRead("a/one", "10")
			f.expectRead("a/two", "none")
		},
		"a long list comes in pages": func(f *fixture) {
			for n := range 600 {
				f.put(fmt.Sprint("many/", n), n)
			}
			f.expectRead("many/99", "99")
			listed, _ := f.kind.List(nil, "many")
			expect(f, "objects", len(listed), 600)
			expect(f, "pages", len(f.received("list")), 2)
		},
		"an object that does not decode is missing, and the others are not": func(f *fixture) {
			f.put("a/two", "text")
			f.expectRead("a/two", "none")
			f.expectRead("a/one", "1")
			f.put("a/one", "text")
			f.put("b/one", 30)
			f.expectRead("a/one", "none")
			f.expectRead("b/one", "30")
		},
		"a watch that reaches its timeout is reopened without an outage": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.expectWakes(1)
			f.advance(3 * nextRecheck)
			f.expectWakes(0)
			expect(f, "lists", len(f.received("list")), 1)
			expect(f, "reopened", len(f.received("watch")) > 3, true)
		},
		"a bookmark advances the resourceVersion, and changes no object": func(f *fixture) {
			f.follow()
			f.record(watch.Bookmark, "/", 0)
			f.advance(nextRecheck)
			expect(f, "resourceVersion", f.received("watch")[1].ResourceVersion, "4")
			f.expectChanges()
		},
		"a list is not readable while watching is forbidden": func(f *fixture) {
			f.rejectIf(func(r request) error { return map[string]error{"watch": errForbidden}[r.verb] })
			f.kind.Follow(f.onChange)
			f.expectRead("a/one", "Forbidden")
			f.expectChanges()
		},
	})
}

func TestBrokenWatch(t *testing.T) {
	resumes := func(cause error) func(*fixture) {
		return func(f *fixture) {
			f.follow()
			f.endWatches(cause)
			f.expectRead("a/one", "Syncing")
			f.advance(minWatchTimeout)
			f.expectRead("a/one", "1")
			f.expectChanges()
			expect(f, "lists", len(f.received("list")), 1)
		}
	}
	run(t, Config[widget]{Scope: Whole}, map[string]func(*fixture){
		"resumes at once after a cut connection":           resumes(io.ErrUnexpectedEOF),
		"resumes at once after an error event":             resumes(apierrors.NewInternalError(errors.New("etcd"))),
		"resumes at once after the server closed it early": resumes(io.EOF),
		"is Syncing, then Failing, and wakes subscribers at each change": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.advance(time.Hour)
			f.expectWakes(1)
			f.goDown()
			f.advance(gracePeriod - time.Millisecond)
			f.expectRead("a/one", "Syncing")
			f.expectWakes(1)
			f.advance(time.Minute)
			f.expectRead("a/one", "Failing")
			f.expectWakes(1)
			f.rejectAll(nil)
			f.advance(recovery)
			f.expectRead("a/one", "1")
			f.expectWakes(1)
			expect(f, "lists", len(f.received("list")), 1)
		},
		"reports missed changes to followers once reads work again": func(f *fixture) {
			f.follow()
			f.endWatches(io.ErrUnexpectedEOF)
			f.put("a/one", 10)
			f.put("a/one", 11)
			f.remove("a/two")
			f.expectChanges()
			f.advance(minWatchTimeout)
			f.expectChanges("a/one 1>11", "a/two 2>none")
		},
		"keeps the events of a catch-up that breaks too": func(f *fixture) {
			f.follow()
			f.endWatches(io.ErrUnexpectedEOF)
			f.remove("a/two")
			f.expectRead("a/two", "Syncing")
			f.endWatches(io.ErrUnexpectedEOF)
			f.advance(recovery)
			f.expectChanges("a/two 2>none")
		},
		"is noticed when the server goes silent": func(f *fixture) {
			f.follow()
			f.setDelay(forever)
			f.advance(nextRecheck + timeoutMargin + recovery + timeoutMargin)
			f.expectRead("a/one", "Failing")
		},
		"backs off while the server is down": func(f *fixture) {
			f.follow()
			f.goDown()
			f.advance(time.Minute)
			expect(f, "at most 20 attempts", len(f.received("watch")) <= 20, true)
		},
		"waits for Retry-After": func(f *fixture) {
			f.follow()
			f.endWatches(apierrors.NewTooManyRequests("busy", 3))
			f.advance(3*time.Second - time.Millisecond)
			expect(f, "watches", len(f.received("watch")), 1)
			f.advance(recovery)
			f.expectRead("a/one", "1")
		},
	})
}

func TestObjectDeletedDuringABreakIsNeverRead(t *testing.T) {
	// neverRead deletes a/one during a break, after the setup, and reads it every 10 ms until the watch has recovered.
	neverRead := func(setup func(*fixture)) func(*fixture) {
		return func(f *fixture) {
			f.follow()
			f.goDown()
			f.advance(0)
			setup(f)
			f.remove("a/one")
			f.rejectAll(nil)
			for range recovery / (10 * time.Millisecond) {
				if f.get("a/one") == "1" {
					f.t.Fatal("the deleted object was read")
				}
				f.advance(10 * time.Millisecond)
			}
			f.expectRead("a/one", "none")
		}
	}
	run(t, Config[widget]{Scope: Whole}, map[string]func(*fixture){
		"when the event arrives after the watch has opened": neverRead(func(f *fixture) { f.setDelay(700 * time.Millisecond) }),
		"when the backlog outlasts a catch-up watch": neverRead(func(f *fixture) {
			f.setDelay(minWatchTimeout / (largeBacklog + 10))
			for n := range largeBacklog + 50 {
				f.put("b/one", n)
			}
		}),
		"when the server closes the catch-up watch early": neverRead(func(f *fixture) {
			f.setDelay(700 * time.Millisecond)
			time.AfterFunc(600*time.Millisecond, func() { f.endWatches(io.EOF) })
		}),
	})
}

func TestRelist(t *testing.T) {
	dropsTheCache := func(err error, want string) func(*fixture) {
		return func(f *fixture) {
			f.follow()
			f.rejectAll(err)
			f.advance(nextRecheck)
			f.expectRead("a/one", want)
			f.expectChanges("a/one 1>none", "a/two 2>none", "b/one 3>none")
			f.remove("a/two")
			f.rejectAll(nil)
			f.advance(nextRecheck)
			f.expectChanges("a/one none>1", "b/one none>3")
		}
	}
	run(t, Config[widget]{Scope: Whole}, map[string]func(*fixture){
		"after Forbidden, which drops the cache": dropsTheCache(errForbidden, "Forbidden"),
		"after NotServed, which drops the cache": dropsTheCache(errNotServed, "NotServed"),
		"after 410 Gone gives followers only the differences": func(f *fixture) {
			f.follow()
			f.goDown()
			f.advance(0)
			f.put("a/one", 10)
			f.remove("a/two")
			f.put("c/new", 4)
			f.compact()
			f.rejectAll(nil)
			f.advance(recovery)
			f.expectChanges("a/one 1>10", "a/two 2>none", "c/new none>4")
			expect(f, "lists", len(f.received("list")), 2)
		},
		"after a resourceVersion that the server has not reached": func(f *fixture) {
			f.follow()
			tooLarge := apierrors.NewTimeoutError("too large resource version", 1)
			tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge}}
			f.endWatches(tooLarge)
			f.advance(recovery)
			expect(f, "lists", len(f.received("list")), 2)
			f.expectChanges()
		},
		"backs off when every watch is 410 Gone": func(f *fixture) {
			f.locked(func() { f.compacted = 100 })
			f.kind.Follow(f.onChange)
			f.advance(time.Minute)
			expect(f, "at most 20 lists", len(f.received("list")) <= 20, true)
		},
	})
}
