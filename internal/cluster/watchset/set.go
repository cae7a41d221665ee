// Package watchset caches cluster objects, and adapts its watches as RBAC changes.
//
// A kind is watched cluster-wide where that is allowed, and otherwise in each namespace that someone
// reads. Reads never block. While a watch is refused, broken or catching up, they return an outage and
// no objects, so a revoked grant is never read from a stale cache.
package watchset

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Set holds what the watches of all kinds share.
type Set struct {
	lifetime context.Context
	client   listerWatcher
	log      logr.Logger
	// recheck is the interval at which a watch is reopened, and so authorized again.
	recheck time.Duration
}

// New returns a set whose watches end with ctx. A change of RBAC shows within 1.5 times recheck.
func New(ctx context.Context, config *rest.Config, recheck time.Duration, log logr.Logger) (*Set, error) {
	client, err := newRESTClient(config)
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
	// Namespace limits the scope Whole to one namespace.
	Namespace     string
	LabelSelector string
	// Trim, if set, removes the fields that no reader needs before an object is cached.
	Trim func(*T)
	// Same, if set, reports whether an update is of no interest to subscribers.
	Same func(before, after *T) bool
}

// Object is a pointer to a Kubernetes type.
type Object[T any] interface {
	*T
	metav1.Object
}
