package publish

import (
	"context"
	"slices"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/recovery"
)

// listing is one batch's request for the refs. Batches with the same credentials share it, whatever their branches.
type listing struct {
	prefixes []string

	session gitwire.Session
	err     error
}

type listingKey struct {
	client  *client
	timeout time.Duration
}

func (p *Publisher) openSession(ctx context.Context, key listingKey, prefixes []string) (gitwire.Session, error) {
	request := &listing{prefixes: prefixes}
	if err := p.listings.do(ctx, key, request); err != nil {
		return nil, err
	}
	return request.session, request.err
}

func listRefs(ctx context.Context, key listingKey, requests []*listing) {
	var prefixes []string
	for _, request := range requests {
		prefixes = append(prefixes, request.prefixes...)
	}
	slices.Sort(prefixes)
	var session gitwire.Session
	err := recovery.Do(ctx, func() (err error) {
		session, err = key.client.Open(ctx, key.timeout, slices.Compact(prefixes))
		return err
	})
	for i, request := range requests {
		if request.session, request.err = session, err; i > 0 && err == nil {
			request.session = session.Fork()
		}
	}
}
