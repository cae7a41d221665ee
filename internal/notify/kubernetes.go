package notify

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxWrites keeps a burst of events from crowding out the watches on the API server.
	maxWrites    = 2
	writeTimeout = 30 * time.Second
)

// outageBackoff lets an event outlast a restart of the API server.
var outageBackoff = wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 0.5, Steps: 8}

// eventWriter writes one event at a time, and returns when it has. client-go's broadcaster cannot say when its
// queue is empty, so the event of a push just before a stop would be lost.
type eventWriter struct {
	log        logr.Logger
	cluster    client.Client
	controller string
	// correlator counts repeats of an event, and drops floods.
	correlator *record.EventCorrelator
	writes     chan struct{}
}

func newEventWriter(log logr.Logger, cluster client.Client, controller string) *eventWriter {
	return &eventWriter{
		log: log, cluster: cluster, controller: controller,
		correlator: record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{}), writes: make(chan struct{}, maxWrites),
	}
}

func (w *eventWriter) write(e Event) {
	correlated, err := w.correlate(e)
	if err == nil && !correlated.Skip {
		unreachable := func(err error) bool { return !errors.As(err, new(*apierrors.StatusError)) }
		err = retry.OnError(outageBackoff, unreachable, func() error { return w.save(correlated) })
	}
	if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		w.log.Error(err, "cannot write an event", "object", client.ObjectKeyFromObject(e.subject), "reason", e.reason)
	}
}

func (w *eventWriter) correlate(e Event) (*record.EventCorrelateResult, error) {
	subject, err := reference.GetReference(w.cluster.Scheme(), e.subject)
	if err != nil {
		return nil, err
	}
	return w.correlator.EventCorrelate(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: subject.Namespace, Name: recordutil.GenerateEventName(subject.Name, e.time.UnixNano()), Annotations: e.subject.GetAnnotations(),
		},
		InvolvedObject: *subject, Type: e.kind, Reason: e.reason, Message: e.message,
		FirstTimestamp: metav1.NewTime(e.time), LastTimestamp: metav1.NewTime(e.time), Count: 1,
		Source: corev1.EventSource{Component: w.controller}, ReportingController: w.controller,
	})
}

// save counts a repeat on the earlier event, unless that has expired.
func (w *eventWriter) save(correlated *record.EventCorrelateResult) error {
	w.writes <- struct{}{}
	defer func() { <-w.writes }()
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	event := correlated.Event.DeepCopy()
	var err error
	if event.Count > 1 {
		err = w.cluster.Patch(ctx, event, client.RawPatch(types.StrategicMergePatchType, correlated.Patch))
	}
	if event.Count == 1 || apierrors.IsNotFound(err) {
		event.ResourceVersion = ""
		err = w.cluster.Create(ctx, event)
	}
	if err == nil {
		w.correlator.UpdateState(event)
	}
	return err
}
