package publish

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/markerindex"
)

// maxCachedObjects bounds the memory of all stores' indexes, at about 150 bytes an object.
const maxCachedObjects = 2_000_000

// remoteKey has no credentials: a store is shared, but answers only a session that the server accepted.
type remoteKey struct {
	url, proxy string
}

type remote struct {
	key   remoteKey
	store *gitstore.Store
	index *markerindex.Index
	// The publisher's lock guards these.
	clients int
	used    time.Time
	// jobs counts those that wait or are under way.
	jobs atomic.Int32
}

// client is the connections of one set of credentials.
type client struct {
	*gitwire.Client
	endpoint gitwire.Endpoint
	remote   *remote
	lanes    int
}

func (p *Publisher) addClient(endpoint gitwire.Endpoint, wire *gitwire.Client) {
	key := remoteKey{endpoint.URL, endpoint.Proxy}
	if p.remotes[key] == nil {
		observer := p.options.Observer
		p.remotes[key] = &remote{key: key, store: gitstore.New(p.options.Limits, observer.Fetched), index: markerindex.New(observer.ScannedFile)}
	}
	p.remotes[key].clients++
	p.clients[endpoint] = &client{Client: wire, endpoint: endpoint, remote: p.remotes[key]}
}

func (p *Publisher) releaseClient(c *client) {
	if c.lanes--; c.lanes > 0 {
		return
	}
	c.Close()
	delete(p.clients, c.endpoint)
	if c.remote.clients--; c.remote.clients == 0 {
		c.remote.store.Drop()
		delete(p.remotes, c.remote.key)
	}
}

// CacheSize returns the bytes on disk and the number of objects of all stores.
func (p *Publisher) CacheSize() (bytes int64, objects int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.remotes {
		storeBytes, storeObjects := r.store.Size()
		bytes, objects = bytes+storeBytes, objects+storeObjects
	}
	return bytes, objects
}

// tidy compacts the remote that was just used, and drops the least recently used others until all fit.
func (p *Publisher) tidy(used *remote) {
	if used.store.Compact() {
		used.index.Retain(used.store.Has)
	}
	p.mu.Lock()
	used.used = time.Now()
	if used.clients == 0 {
		// The last lane left while its job still ran.
		used.store.Drop()
	}
	p.mu.Unlock()

	bytes, objects := p.CacheSize()
	fits := func() bool { return bytes <= p.options.CacheSize && objects <= maxCachedObjects }
	if fits() {
		return
	}
	for _, r := range p.byLastUse() {
		if r != used && !fits() {
			storeBytes, storeObjects := r.store.Size()
			bytes, objects = bytes-storeBytes, objects-storeObjects
			r.store.Drop()
			r.index.Retain(r.store.Has)
		}
	}
}

func (p *Publisher) byLastUse() []*remote {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.remotes), func(a, b *remote) int { return a.used.Compare(b.used) })
}
