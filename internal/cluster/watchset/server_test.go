package watchset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

var (
	errRefused   = errors.New("connection refused")
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role"))
	errNotServed = apierrors.NewNotFound(schema.GroupResource{}, "")
	errExpired   = apierrors.NewResourceExpired("too old resource version")
)

// fakeServer is an API server for one kind, for use in a synctest bubble. Keys are NAMESPACE/NAME.
type fakeServer struct {
	mu      sync.Mutex
	objects map[string]json.RawMessage
	// history has the event of resourceVersion n at n-1.
	history   []storedEvent
	compacted int
	// reject may fail a request.
	reject func(request) error
	// eventDelay is how long each event takes to send.
	eventDelay time.Duration
	requests   []request
	watches    map[*fakeWatch]bool
}

type storedEvent struct {
	key string
	metav1.WatchEvent
}

type request struct {
	verb, namespace string
	metav1.ListOptions
}

type fakeWatch struct {
	changed chan struct{}
	end     context.CancelCauseFunc
}

func newFakeServer() *fakeServer {
	return &fakeServer{objects: map[string]json.RawMessage{}, watches: map[*fakeWatch]bool{}}
}

func (s *fakeServer) locked(act func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	act()
}

// put stores an object. A value that is not an int makes one that does not decode.
func (s *fakeServer) put(key string, value any) { s.record(watch.Modified, key, value) }

func (s *fakeServer) remove(key string) { s.record(watch.Deleted, key, 0) }

func (s *fakeServer) record(eventType watch.EventType, key string, value any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	namespace, name, _ := strings.Cut(key, "/")
	raw := fmt.Appendf(nil, `{"metadata":{"namespace":%q,"name":%q,"resourceVersion":"%d","managedFields":[{}]},"value":%#v}`,
		namespace, name, len(s.history)+1, value)
	switch eventType {
	case watch.Modified:
		s.objects[key] = raw
	case watch.Deleted:
		delete(s.objects, key)
	}
	s.history = append(s.history, storedEvent{key, metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Raw: raw}}})
	for w := range s.watches {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// compact makes all but the latest resourceVersion too old to watch from.
func (s *fakeServer) compact() { s.locked(func() { s.compacted = len(s.history) }) }

func (s *fakeServer) rejectIf(reject func(request) error) { s.locked(func() { s.reject = reject }) }

// rejectAll fails every new request, or none if err is nil. Open watches go on.
func (s *fakeServer) rejectAll(err error) { s.rejectIf(func(request) error { return err }) }

// endWatches ends the open watches: normally for io.EOF, with an event for a StatusError, and otherwise as a broken connection.
func (s *fakeServer) endWatches(cause error) {
	s.locked(func() {
		for w := range s.watches {
			w.end(cause)
		}
	})
}

// goDown breaks the open watches, and refuses new connections.
func (s *fakeServer) goDown() {
	s.rejectAll(errRefused)
	s.endWatches(io.ErrUnexpectedEOF)
}

func (s *fakeServer) received(verb string) (found []request) {
	s.locked(func() {
		found = slices.DeleteFunc(slices.Clone(s.requests), func(r request) bool { return r.verb != verb })
	})
	return found
}

func (s *fakeServer) openWatches() (count int) {
	s.locked(func() { count = len(s.watches) })
	return count
}

func (s *fakeServer) admit(r request) error {
	s.requests = append(s.requests, r)
	if s.reject == nil {
		return nil
	}
	return s.reject(r)
}

func inNamespace(key, namespace string) bool {
	return namespace == "" || strings.HasPrefix(key, namespace+"/")
}

func (s *fakeServer) list(_ context.Context, _ schema.GroupVersionResource, namespace string, options metav1.ListOptions) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admit(request{"list", namespace, options}); err != nil {
		return nil, err
	}
	page := metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(s.history))}}
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if key < options.Continue || !inNamespace(key, namespace) {
			continue
		}
		if len(page.Items) == int(options.Limit) {
			page.Continue = key
			break
		}
		page.Items = append(page.Items, runtime.RawExtension{Raw: s.objects[key]})
	}
	return json.Marshal(page)
}

func (s *fakeServer) watch(ctx context.Context, _ schema.GroupVersionResource, namespace string, options metav1.ListOptions) (io.ReadCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, err := strconv.Atoi(options.ResourceVersion)
	if err := cmp.Or(s.admit(request{"watch", namespace, options}), err); err != nil {
		return nil, err
	}
	ctx, end := context.WithCancelCause(ctx)
	timeout := time.AfterFunc(time.Duration(*options.TimeoutSeconds)*time.Second, func() {
		if s.delay() < forever {
			end(io.EOF)
		}
	})
	w := &fakeWatch{changed: make(chan struct{}, 1), end: end}
	s.watches[w] = true
	if version < s.compacted {
		end(errExpired)
	}
	reader, writer := io.Pipe()
	go func() {
		s.sendEvents(ctx, w, writer, namespace, version)
		timeout.Stop()
		s.locked(func() { delete(s.watches, w) })
		if status, ok := errors.AsType[*apierrors.StatusError](context.Cause(ctx)); ok {
			_ = json.NewEncoder(writer).Encode(map[string]any{"type": watch.Error, "object": status.ErrStatus})
		}
		writer.CloseWithError(context.Cause(ctx))
	}()
	return reader, nil
}

// forever, as the eventDelay, makes the server silent: it does not end watches at their timeout either.
const forever = 24 * time.Hour

func (s *fakeServer) setDelay(delay time.Duration) { s.locked(func() { s.eventDelay = delay }) }

func (s *fakeServer) delay() (delay time.Duration) {
	s.locked(func() { delay = s.eventDelay })
	return delay
}

func (s *fakeServer) sendEvents(ctx context.Context, w *fakeWatch, stream io.Writer, namespace string, version int) {
	for ctx.Err() == nil {
		var backlog []storedEvent
		s.locked(func() { backlog, version = s.history[version:], len(s.history) })
		for _, event := range backlog {
			select {
			case <-time.After(s.delay()):
			case <-ctx.Done():
			}
			if ctx.Err() != nil || inNamespace(event.key, namespace) && json.NewEncoder(stream).Encode(event.WatchEvent) != nil {
				return
			}
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
		}
	}
}
