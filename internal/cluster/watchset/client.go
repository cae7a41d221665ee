package watchset

import (
	"context"
	"io"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

const pageTimeout = time.Minute

// listerWatcher returns the API server's JSON undecoded, so that an object which does not decode fails alone.
// An empty namespace means all.
type listerWatcher interface {
	list(ctx context.Context, resource schema.GroupVersionResource, namespace string, options metav1.ListOptions) ([]byte, error)
	watch(ctx context.Context, resource schema.GroupVersionResource, namespace string, options metav1.ListOptions) (io.ReadCloser, error)
}

type restClient struct{ client rest.Interface }

func newRESTClient(config *rest.Config) (restClient, error) {
	// The client decodes only the Status of an error.
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, err := rest.UnversionedRESTClientFor(config)
	return restClient{client}, err
}

func (c restClient) list(ctx context.Context, resource schema.GroupVersionResource, namespace string, options metav1.ListOptions) ([]byte, error) {
	result := c.request(resource, namespace, options).Timeout(pageTimeout).Do(ctx)
	body, _ := result.Raw() // Unlike Raw's error, Error has the server's Status.
	return body, result.Error()
}

// watch uses Stream, because Request.Watch ends a broken connection and a finished watch in the same way.
// It turns off client-go's retries, during which the cache would still count as current.
func (c restClient) watch(ctx context.Context, resource schema.GroupVersionResource, namespace string, options metav1.ListOptions) (io.ReadCloser, error) {
	options.Watch = true
	return c.request(resource, namespace, options).MaxRetries(0).Stream(ctx)
}

func (c restClient) request(resource schema.GroupVersionResource, namespace string, options metav1.ListOptions) *rest.Request {
	prefix := path.Join("/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		prefix = path.Join("/api", resource.Version)
	}
	return c.client.Get().AbsPath(prefix).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
