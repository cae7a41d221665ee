// Package watchset keeps copies of cluster objects that follow RBAC as it changes.
//
// A kind is watched cluster-wide where that is allowed, and otherwise in each namespace that someone
// reads. Reads never block, and never return data from a watch that is not open now.
package watchset

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Set holds what the watches of all kinds share.
type Set struct {
	lifetime context.Context
	client   rest.Interface
	log      logr.Logger
	recheck  time.Duration
}

// New returns a set whose watches end with ctx. A change of RBAC shows within 1.5 times recheck.
func New(ctx context.Context, config *rest.Config, recheck time.Duration, log logr.Logger) (*Set, error) {
	// Only Status is decoded by the client; objects are decoded one by one, in stream.go.
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Set{lifetime: ctx, client: client, log: log, recheck: recheck}, nil
}

// Scope says where a kind is watched.
type Scope int

const (
	// Auto watches cluster-wide while that is allowed, and by namespace otherwise.
	Auto Scope = iota
	// ByNamespace never asks for cluster-wide rights.
	ByNamespace
	// Whole has one watch, on the cluster or on Config.Namespace.
	Whole
)

// Config describes a kind.
type Config[T any] struct {
	Resource schema.GroupVersionResource
	Scope    Scope
	// Namespace narrows the one watch of the scope Whole.
	Namespace     string
	LabelSelector string
	// Trim, if set, drops what no reader needs before an object is kept.
	Trim func(*T)
}

// Object is a pointer to a Kubernetes type.
type Object[T any] interface {
	*T
	metav1.Object
}
