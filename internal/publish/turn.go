package publish

import (
	"context"
	"sync/atomic"
)

// turn lets one batch at a time append to a branch. Batches with different credentials have different queues,
// and would otherwise lose races to each other. Only speed depends on it: the server compares and swaps.
type turn struct {
	held chan struct{}
	// pushes tells a batch that waited whether the refs that it listed are out of date.
	pushes atomic.Int64
}

func (t *turn) take(ctx context.Context) (release func(), err error) {
	select {
	case t.held <- struct{}{}:
		return func() { <-t.held }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
