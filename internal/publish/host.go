package publish

import (
	"net/url"
	"sync"
	"time"
)

// slotLease is how long a batch may keep a slot. Slots spare a host a stampede, but a repository
// that hangs must not keep them from the others there.
const slotLease = 250 * time.Millisecond

// hosts limits how many batches start at once on each host.
type hosts struct {
	slots int

	mu     sync.Mutex
	byName map[string]*host
}

type host struct {
	slots chan struct{}
	users int
}

func newHosts(slots int) *hosts {
	return &hosts{slots: slots, byName: map[string]*host{}}
}

func (h *hosts) lease(key remoteKey) (release func()) {
	name := key.proxy
	if address, err := url.Parse(key.url); err == nil {
		name += " " + address.Host
	}
	h.mu.Lock()
	if h.byName[name] == nil {
		h.byName[name] = &host{slots: make(chan struct{}, h.slots)}
	}
	host := h.byName[name]
	host.users++
	h.mu.Unlock()

	host.slots <- struct{}{}
	free := sync.OnceFunc(func() {
		<-host.slots
		h.mu.Lock()
		defer h.mu.Unlock()
		if host.users--; host.users == 0 {
			delete(h.byName, name)
		}
	})
	expiry := time.AfterFunc(slotLease, free)
	return func() {
		expiry.Stop()
		free()
	}
}
