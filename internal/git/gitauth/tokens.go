package gitauth

import (
	"context"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/auth"
	"github.com/fluxcd/pkg/cache"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/types"
)

// defaultTimeout is that of a GitRepository.
const defaultTimeout = time.Minute

// requester is the object for which a token is needed.
type requester struct {
	kind    string
	name    types.NamespacedName
	timeout time.Duration
}

type exchange func(context.Context) (*auth.GitCredentials, error)

// tokens makes exchanges outside the token cache. The cache has one lock for all keys, which the providers
// would hold while they wait for a server that a tenant chose.
type tokens struct {
	cache   *cache.TokenCache
	flights singleflight.Group
}

// get returns a token for this identity, which must name all that decides the token. Namespaces share none.
func (t *tokens) get(ctx context.Context, who requester, identity []string, fetch exchange) (*auth.GitCredentials, error) {
	key := digest(append([]string{who.name.Namespace}, identity...)...)
	event := cache.WithInvolvedObject(who.kind, who.name.Name, who.name.Namespace, cache.OperationReconcile)
	if kept := t.getOrStore(ctx, key, &auth.GitCredentials{}, event); kept != nil {
		return kept, nil
	}
	late := fmt.Errorf("no answer within %s", who.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, who.timeout, late)
	defer cancel()
	// Others may join the exchange, so it outlives this caller.
	flight := t.flights.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), who.timeout)
		defer cancel()
		credentials, err := fetch(ctx)
		if err == nil {
			t.getOrStore(ctx, key, credentials)
		} else if ctx.Err() != nil {
			err = late
		}
		return credentials, err
	})
	select {
	case result := <-flight:
		return result.Val.(*auth.GitCredentials), result.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// getOrStore returns the cache's live token. If there is none it stores the one given, and returns nil.
// Empty credentials count as expired, so passing them is only a lookup.
func (t *tokens) getOrStore(ctx context.Context, key string, credentials *auth.GitCredentials, options ...cache.Options) *auth.GitCredentials {
	if t.cache == nil {
		return nil
	}
	token, kept, _ := t.cache.GetOrSet(ctx, key, func(context.Context) (cache.Token, error) { return lifetime{credentials}, nil }, options...)
	if !kept {
		return nil
	}
	return token.(lifetime).GitCredentials
}

// lifetime keeps a far-off expiry, past or future, from overflowing in the cache's arithmetic.
type lifetime struct {
	*auth.GitCredentials
}

func (l lifetime) GetDuration() time.Duration {
	return min(max(time.Until(l.ExpiresAt), 0), 24*time.Hour)
}
