package gitauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/fluxcd/pkg/cache"
)

// digest is a cache key that differs wherever the parts do, and shows none of them.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// memo keeps the latest results of slow work, such as decrypting a key. It keeps no failure.
type memo[T any] struct {
	results *cache.LRU[func() (T, error)]
}

func newMemo[T any](size int) memo[T] {
	// Only options can make it fail.
	results, _ := cache.NewLRU[func() (T, error)](size)
	return memo[T]{results}
}

// get works outside the cache's lock, so that only those who ask for the same key wait.
func (m memo[T]) get(key string, work func() (T, error)) (T, error) {
	always := func(func() (T, error)) bool { return true }
	result, _, _ := m.results.GetIfOrSet(context.Background(), key, always, func(context.Context) (func() (T, error), error) {
		return sync.OnceValues(work), nil
	})
	value, err := result()
	if err != nil {
		_ = m.results.Delete(key)
	}
	return value, err
}
