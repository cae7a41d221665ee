package testbed

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	eventv1 "github.com/fluxcd/pkg/apis/event/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// EventsReceiver stands in for notification-controller.
type EventsReceiver struct {
	// Flag points a controller at it.
	Flag string

	bed *Bed
	// stopping releases the requests that hang.
	stopping chan struct{}

	mu     sync.Mutex
	events []eventv1.Event
	// silent are the namespaces whose events get no answer.
	silent []string
}

// EventsReceiver starts a receiver, which stops in t's cleanup.
func (b *Bed) EventsReceiver() *EventsReceiver {
	r := &EventsReceiver{bed: b, stopping: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	b.t.Cleanup(func() {
		close(r.stopping)
		server.CloseClientConnections()
		server.Close()
	})
	r.Flag = "--events-addr=" + server.URL
	return r
}

func (r *EventsReceiver) receive(w http.ResponseWriter, request *http.Request) {
	var event eventv1.Event
	decoder := json.NewDecoder(request.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&event); err != nil || request.Method != http.MethodPost {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	r.events = append(r.events, event)
	hang := slices.Contains(r.silent, event.InvolvedObject.Namespace)
	r.mu.Unlock()
	if hang {
		select {
		case <-request.Context().Done():
		case <-r.stopping:
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

// Hang leaves the events of a namespace unanswered from now on. They are still listed.
func (r *EventsReceiver) Hang(namespace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.silent = append(r.silent, namespace)
}

// About returns the events about an object so far, oldest first.
func (r *EventsReceiver) About(object client.Object) []eventv1.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.events), func(e eventv1.Event) bool { return e.InvolvedObject.UID != object.GetUID() })
}

// Await waits for an event about an object whose message contains the text.
func (r *EventsReceiver) Await(object client.Object, text string) (found eventv1.Event) {
	r.bed.t.Helper()
	r.bed.Eventually("a posted event with "+text, func() bool {
		for _, found = range r.About(object) {
			if strings.Contains(found.Message, text) {
				return true
			}
		}
		return false
	})
	return found
}
