package watchset

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/pager"
)

const (
	// minWatchDuration tells a watch that reached its timeout from one that the server closed at once.
	minWatchDuration = 900 * time.Millisecond
	// timeoutMargin is how long past its timeout a watch may last before the connection counts as dead.
	timeoutMargin = 10 * time.Second
)

var errClosedEarly = errors.New("the API server closed the watch at once")

// list returns all objects, and the resourceVersion to watch from.
func (i *informer[T, P]) list(ctx context.Context) (store[T], string, error) {
	config := i.kind.config
	listed, version := store[T]{}, ""
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		body, err := i.kind.set.client.list(ctx, config.Resource, i.namespace, options)
		if err != nil {
			return nil, err
		}
		page := &metav1.List{}
		if err := kjson.Unmarshal(body, page); err != nil {
			return nil, err
		}
		for n, item := range page.Items {
			page.Items[n].Object = &runtime.Unknown{Raw: item.Raw}
		}
		version = page.ResourceVersion
		return page, nil
	})
	// Pages are much larger than the trimmed objects, so none are queued.
	pages.PageBufferSize = 0
	err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: config.LabelSelector}, func(item runtime.Object) error {
		key, _, object := i.decode(item.(*runtime.Unknown).Raw)
		listed.put(key, object)
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	return listed, version, nil
}

// watch runs one watch from i.resourceVersion, and advances it with each event. It calls onChange with a nil
// object for a deletion. The error is nil only if the server ended the watch normally.
func (i *informer[T, P]) watch(ctx context.Context, timeout time.Duration, onOpen func(), onChange func(types.NamespacedName, *T)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout+timeoutMargin)
	defer cancel()
	start, config := time.Now(), i.kind.config
	stream, err := i.kind.set.client.watch(ctx, config.Resource, i.namespace, metav1.ListOptions{
		LabelSelector: config.LabelSelector, ResourceVersion: i.resourceVersion,
		AllowWatchBookmarks: true, TimeoutSeconds: new(int64(timeout.Seconds())),
	})
	if err != nil {
		return err
	}
	defer stream.Close()
	onOpen()
	events := json.NewDecoder(stream)
	for err == nil {
		var event metav1.WatchEvent
		switch err = events.Decode(&event); {
		case err == nil:
			err = i.handleEvent(event, onChange)
		case errors.Is(err, io.EOF) && time.Since(start) < minWatchDuration:
			return errClosedEarly
		case errors.Is(err, io.EOF):
			return nil
		}
	}
	return err
}

func (i *informer[T, P]) handleEvent(event metav1.WatchEvent, onChange func(types.NamespacedName, *T)) error {
	if watch.EventType(event.Type) == watch.Error {
		var status metav1.Status
		if err := kjson.Unmarshal(event.Object.Raw, &status); err != nil {
			return err
		}
		return &apierrors.StatusError{ErrStatus: status}
	}
	key, version, object := i.decode(event.Object.Raw)
	if version == "" {
		return errors.New("a watch event has no resource version")
	}
	switch watch.EventType(event.Type) {
	case watch.Added, watch.Modified:
		onChange(key, object)
	case watch.Deleted:
		onChange(key, nil)
	}
	i.resourceVersion = version
	return nil
}

// decode returns a nil object for one that passes its schema but does not fit the Go type, such as one with a
// duration that overflows. Any tenant can store such an object, so it must not fail the list or the watch.
func (i *informer[T, P]) decode(raw []byte) (key types.NamespacedName, version string, object *T) {
	object = new(T)
	var meta metav1.Object = P(object)
	if err := kjson.Unmarshal(raw, object); err != nil {
		var partial metav1.PartialObjectMetadata
		err = errors.Join(err, kjson.Unmarshal(raw, &partial))
		i.kind.set.log.Error(err, "an object does not decode, and counts as missing",
			"resource", i.kind.resource, "namespace", partial.Namespace, "name", partial.Name)
		meta, object = &partial, nil
	}
	key, version = types.NamespacedName{Namespace: meta.GetNamespace(), Name: meta.GetName()}, meta.GetResourceVersion()
	meta.SetManagedFields(nil)
	if object != nil && i.kind.config.Trim != nil {
		i.kind.config.Trim(object)
	}
	return key, version, object
}
