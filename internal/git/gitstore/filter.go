package gitstore

import (
	"context"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// filterPause is how long a filter is not used after it has failed. The failure may have been the network's.
const filterPause = time.Hour

// refusedFilters remembers the filters that a server offers, but that did not work.
type refusedFilters struct {
	mu    sync.Mutex
	until map[gitwire.Filter]time.Time
}

func (f *refusedFilters) add(filter gitwire.Filter) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.until == nil {
		f.until = map[gitwire.Filter]time.Time{}
	}
	f.until[filter] = time.Now().Add(filterPause)
}

func (f *refusedFilters) has(filter gitwire.Filter) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Now().Before(f.until[filter])
}

// usable returns the filter if the server takes it, and otherwise none.
func (r *Repo) usable(filter gitwire.Filter) gitwire.Filter {
	if !r.session.CanFilter() || r.store.filters.has(filter) {
		return ""
	}
	return filter
}

// fetchFiltered is fetch, and tries again without the filter: a server can forbid some kinds, and does not say which.
func (r *Repo) fetchFiltered(ctx context.Context, request gitwire.FetchRequest, commits []plumbing.Hash) error {
	filter, err := request.Filter, r.fetch(ctx, request, commits)
	if err == nil || filter == "" || !WorthAnotherTry(ctx, err) {
		return err
	}
	request.Filter = ""
	if err = r.fetch(ctx, request, commits); err == nil {
		r.store.filters.add(filter)
	}
	return err
}
