package publish

import (
	"context"
	"sync"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// Options configures a publisher.
type Options struct {
	Limits gitstore.Limits
	// CacheSize bounds the bytes of all stores together.
	CacheSize int64
	SSH       gitwire.SSHAlgorithms
	// Concurrent is how many batches may start at once on one host.
	Concurrent int
	Observer   Observer
}

// Observer is told what a publisher does.
type Observer interface {
	Fetched(bytes int64)
	ScannedFile()
	Pushed(err error)
	LostRace()
}

// Publisher holds the stores, connections and queues of all automations. It is safe for concurrent use.
type Publisher struct {
	lifetime context.Context
	options  Options

	mu      sync.Mutex
	remotes map[remoteKey]*remote
	clients map[gitwire.Endpoint]*client
	hosts   map[string]*host
	queues  map[queueKey]*queue
}

// New returns a publisher whose work ends with ctx.
func New(ctx context.Context, options Options) *Publisher {
	return &Publisher{
		lifetime: ctx, options: options,
		remotes: map[remoteKey]*remote{}, clients: map[gitwire.Endpoint]*client{},
		hosts: map[string]*host{}, queues: map[queueKey]*queue{},
	}
}
