package watchset

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
)

const (
	firstRetry = 250 * time.Millisecond
	// grace is how long a passing error counts as Syncing, so that readers wait it out instead of reporting it.
	grace = 5 * time.Second
)

// informer copies one kind of one namespace, or of all. It is not client-go's, whose store outlives a
// refused or broken watch with no sign of it, and whose list fails whole if one object does not decode.
type informer[T any, P Object[T]] struct {
	kind      *Kind[T, P]
	namespace string
	cancel    context.CancelFunc

	// The kind's lock guards these.
	objects objects[T]
	outage  inputs.Outage
	stopped bool
}

func (k *Kind[T, P]) startInformer(namespace string) *informer[T, P] {
	ctx, cancel := context.WithCancel(k.set.lifetime)
	i := &informer[T, P]{kind: k, namespace: namespace, cancel: cancel, outage: inputs.Outage{Cause: inputs.Syncing, Resource: k.resource}}
	go i.run(ctx)
	return i
}

func (i *informer[T, P]) stop() {
	i.stopped = true
	i.cancel()
}

func (i *informer[T, P]) run(ctx context.Context) {
	log := i.kind.set.log.WithValues("resource", i.kind.resource, "namespace", i.namespace)
	delay, lastGood := firstRetry, time.Now()
	var logged inputs.Outage
	for {
		opened, verb, err := i.listAndWatch(ctx)
		if ctx.Err() != nil {
			return
		}
		if opened > 0 {
			lastGood, logged = time.Now(), inputs.Outage{}
		}
		if opened > minWatchLife {
			delay = firstRetry
		}
		outage, longest := inputs.OutageOf(err, verb, i.kind.resource, i.namespace), i.kind.set.recheck
		if outage.Cause == inputs.Failing {
			// Every automation stands still meanwhile, so notice soon that the server is back.
			longest = min(longest, grace)
			if time.Since(lastGood) < grace {
				outage = inputs.Outage{Cause: inputs.Syncing, Resource: i.kind.resource}
			}
		}
		if outage != logged && outage.Cause != inputs.Syncing {
			log.Info("cannot watch; will keep trying", "cause", err.Error())
			logged = outage
		}
		i.replace(nil, outage)
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(min(delay, longest), 0.5)):
		}
		delay = min(2*delay, longest)
	}
}

// listAndWatch copies objects until something fails. It returns for how long it did, and what failed.
func (i *informer[T, P]) listAndWatch(ctx context.Context) (opened time.Duration, verb string, err error) {
	listed, version, err := i.list(ctx)
	if err != nil {
		return 0, "list", err
	}
	// Only an open watch makes the list usable: list may be allowed while watch is not.
	var since time.Time
	onOpen := func() {
		if since.IsZero() {
			since = time.Now()
			i.replace(listed, inputs.Outage{})
		}
	}
	for err == nil {
		version, err = i.watch(ctx, version, onOpen)
	}
	if since.IsZero() {
		return 0, "watch", err
	}
	return time.Since(since), "watch", err
}
