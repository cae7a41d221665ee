package watchset

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

const (
	pageSize    = 500
	pageTimeout = time.Minute
	// minWatchLife tells a watch that ran its course from one that the server drops at once.
	minWatchLife = 500 * time.Millisecond
	// overrun is how long past its own timeout a watch may last before the connection counts as dead.
	overrun = 10 * time.Second
)

func (i *informer[T, P]) request() *rest.Request {
	config := i.kind.config
	prefix := path.Join("/apis", config.Resource.Group, config.Resource.Version)
	if config.Resource.Group == "" {
		prefix = path.Join("/api", config.Resource.Version)
	}
	request := i.kind.set.client.Get().AbsPath(prefix).NamespaceIfScoped(i.namespace, i.namespace != "").Resource(config.Resource.Resource)
	if config.LabelSelector != "" {
		request.Param("labelSelector", config.LabelSelector)
	}
	return request
}

type page struct {
	Metadata metav1.ListMeta   `json:"metadata"`
	Items    []json.RawMessage `json:"items"`
}

func (i *informer[T, P]) list(ctx context.Context) (listed objects[T], version string, err error) {
	listed = objects[T]{}
	for next := ""; ; {
		request := i.request().Param("limit", strconv.Itoa(pageSize)).Timeout(pageTimeout)
		if next != "" {
			request.Param("continue", next)
		}
		result := request.Do(ctx)
		if err := result.Error(); err != nil {
			return nil, "", err
		}
		body, _ := result.Raw()
		var page page
		if err := kjson.Unmarshal(body, &page); err != nil {
			return nil, "", err
		}
		for _, item := range page.Items {
			key, _, object := i.decode(item)
			listed.put(key, object)
		}
		if next = page.Metadata.Continue; next == "" {
			return listed, page.Metadata.ResourceVersion, nil
		}
	}
}

// watch applies events until the server ends the watch, and returns the version to go on from.
func (i *informer[T, P]) watch(ctx context.Context, version string, onOpen func()) (string, error) {
	// The API server authorizes a watch only when it opens, so keep watches short.
	life := max(wait.Jitter(i.kind.set.recheck, 0.5), time.Second)
	ctx, cancel := context.WithTimeout(ctx, life+overrun)
	defer cancel()
	stream, err := i.request().Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version).
		Param("timeoutSeconds", strconv.Itoa(int(life.Seconds()))).Stream(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	opened := time.Now()
	onOpen()
	for events := json.NewDecoder(stream); ; {
		var event metav1.WatchEvent
		switch err := events.Decode(&event); {
		case errors.Is(err, io.EOF) && time.Since(opened) >= minWatchLife:
			return version, nil
		case err != nil:
			return "", err
		}
		if version, err = i.apply(event); err != nil {
			return "", err
		}
	}
}

func (i *informer[T, P]) apply(event metav1.WatchEvent) (version string, err error) {
	if watch.EventType(event.Type) == watch.Error {
		var status metav1.Status
		if err := kjson.Unmarshal(event.Object.Raw, &status); err != nil {
			return "", err
		}
		return "", &apierrors.StatusError{ErrStatus: status}
	}
	key, version, object := i.decode(event.Object.Raw)
	if version == "" {
		return "", errors.New("a watch event has no resource version")
	}
	switch watch.EventType(event.Type) {
	case watch.Added, watch.Modified:
		i.update(key, object)
	case watch.Deleted:
		i.update(key, nil)
	}
	return version, nil
}

// decode gives no object for one that passes its schema and yet does not fit the Go type, such as a
// duration that overflows. Any tenant can store one, so it must cost that object alone.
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
