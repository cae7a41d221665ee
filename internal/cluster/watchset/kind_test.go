package watchset

import (
	"testing"
)

func forbidExcept(namespace string) func(request) error {
	return func(r request) error {
		if r.namespace == namespace {
			return nil
		}
		return errForbidden
	}
}

func TestScopeAuto(t *testing.T) {
	run(t, Config[widget]{Scope: Auto}, map[string]func(*fixture){
		"one watch serves all namespaces": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.expectRead("b/one", "3")
			f.expectWatches(1, 0)
		},
		"losing cluster-wide rights falls back to namespaces": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.rejectIf(forbidExcept("a"))
			f.advance(nextRecheck)
			f.expectRead("a/one", "1")
			f.expectRead("b/one", "Forbidden")
			f.expectWatches(3, 1)
		},
		"gaining cluster-wide rights ends the namespaces' watches": func(f *fixture) {
			f.rejectIf(forbidExcept("a"))
			f.expectRead("a/one", "1")
			f.expectRead("b/one", "Forbidden")
			f.rejectAll(nil)
			f.advance(nextRecheck)
			f.expectRead("b/one", "3")
			f.expectWatches(1, 0)
			expect(f, "open watches", f.openWatches(), 1)
		},
		"a broken watch does not fall back to namespaces": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.goDown()
			f.advance(nextRecheck)
			f.expectWatches(1, 0)
		},
	})
}

func TestScopeByNamespace(t *testing.T) {
	run(t, Config[widget]{Scope: ByNamespace}, map[string]func(*fixture){
		"only namespaces that are read are watched": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.expectRead("a/two", "2")
			f.expectWatches(1, 0)
			expect(f, "namespace", f.received("list")[0].namespace, "a")
		},
		"one namespace's outage wakes no reader of another": func(f *fixture) {
			f.kind.Get(NewSubscriber(func(Change) {}), keyOf("b/one"))
			f.expectRead("a/one", "1")
			f.expectWakes(1)
			f.rejectIf(forbidExcept("a"))
			f.advance(nextRecheck)
			f.expectWatches(2, 1)
			f.expectWakes(0)
		},
		"Renew ends the watches that were not read again": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.expectRead("b/one", "3")
			f.subscriber.Renew(func() bool { f.expectRead("b/one", "3"); return true })
			f.expectWatches(1, 0)
			expect(f, "a/one", f.get("a/one"), "Syncing")
		},
	})
}

func TestConfig(t *testing.T) {
	config := Config[widget]{Scope: Whole, Namespace: "a", LabelSelector: "shard=one", Trim: func(w *widget) { w.Value = -w.Value }}
	run(t, config, map[string]func(*fixture){
		"the namespace and the selector limit every request": func(f *fixture) {
			f.expectRead("b/one", "none")
			for _, verb := range []string{"list", "watch"} {
				sent := f.received(verb)[0]
				expect(f, verb, sent.namespace+" "+sent.LabelSelector, "a shard=one")
			}
		},
		"objects are trimmed, and lose their managed fields": func(f *fixture) {
			f.expectRead("a/one", "-1")
			f.put("a/one", 10)
			f.expectRead("a/one", "-10")
			object, _ := f.kind.Get(nil, keyOf("a/one"))
			expect(f, "managed fields", len(object.ManagedFields), 0)
		},
	})
}

func TestSubscriber(t *testing.T) {
	run(t, Config[widget]{}, map[string]func(*fixture){
		"a nil subscriber starts no watch": func(f *fixture) {
			expect(f, "a/one", f.get("a/one"), "Syncing")
			f.expectWatches(0, 0)
		},
		"Get is woken by that object alone, even if it was missing": func(f *fixture) {
			f.expectRead("a/new", "none")
			f.expectWakes(1)
			f.put("a/one", 10)
			f.expectWakes(0)
			f.put("a/new", 4)
			f.expectWakes(1)
		},
		"List is woken by that namespace alone": func(f *fixture) {
			f.kind.List(f.subscriber, "a")
			f.expectWakes(1)
			f.put("b/one", 30)
			f.expectWakes(0)
			f.remove("a/two")
			f.expectWakes(1)
		},
		"the watch ends with its last subscriber": func(f *fixture) {
			other := NewSubscriber(func(Change) {})
			f.kind.Get(other, keyOf("a/one"))
			f.expectRead("a/one", "1")
			other.Close()
			f.expectWatches(1, 0)
			f.subscriber.Close()
			f.expectWatches(0, 0)
			expect(f, "open watches", f.openWatches(), 0)
		},
		"a closed subscriber starts no watch": func(f *fixture) {
			f.subscriber.Close()
			f.expectRead("a/one", "Syncing")
			f.expectWatches(0, 0)
		},
	})
}

func TestFollowAndObserve(t *testing.T) {
	run(t, Config[widget]{}, map[string]func(*fixture){
		"Follow replays the cache, and keeps the watch open": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.follow()
			f.subscriber.Close()
			f.expectWatches(1, 0)
		},
		"Observe neither opens a watch nor keeps one open": func(f *fixture) {
			f.kind.Observe(f.onChange)
			f.expectWatches(0, 0)
			f.expectRead("a/one", "1")
			f.expectChanges("a/one none>1", "a/two none>2", "b/one none>3")
			f.subscriber.Close()
			f.expectWatches(0, 0)
			f.expectChanges()
		},
		"Observe does not replay": func(f *fixture) {
			f.expectRead("a/one", "1")
			f.kind.Observe(f.onChange)
			f.put("a/one", 10)
			f.expectChanges("a/one 1>10")
		},
		"an observer can read the change from the kind": func(f *fixture) {
			f.kind.Observe(func(before, after *widget) {
				read, _ := f.kind.Get(nil, keyOf(after.Namespace+"/"+after.Name))
				expect(f, "the object", read, after)
				f.onChange(before, after)
			})
			f.expectRead("a/one", "1")
			f.put("a/one", 10)
			f.expectChanges("a/one 1>10", "a/one none>1", "a/two none>2", "b/one none>3")
		},
	})
}
