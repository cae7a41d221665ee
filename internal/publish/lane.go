package publish

import (
	"context"
	"errors"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// Lane is one automation's way through the publisher. It takes one job at a time, and keeps its store
// and its connections alive between jobs.
type Lane struct {
	publisher *Publisher
	// client is guarded by the publisher's lock.
	client *client

	// refused keeps a job that the server turned down from spoiling the next shared push too.
	refused bool
	refspec refspecDebt
	// unanswered is by branch, oldest first.
	unanswered map[string][]unanswered
}

// NewLane returns a lane that holds nothing yet.
func (p *Publisher) NewLane() *Lane {
	return &Lane{publisher: p, unanswered: map[string][]unanswered{}}
}

// Release lets go of the lane's store and connections. The context of a job under way must have ended.
func (l *Lane) Release() {
	l.publisher.mu.Lock()
	defer l.publisher.mu.Unlock()
	l.bind(nil)
}

// RemoteIsBusy reports whether any lane has a job for the remote that this one used last.
func (l *Lane) RemoteIsBusy() bool {
	l.publisher.mu.Lock()
	defer l.publisher.mu.Unlock()
	return l.client != nil && l.client.remote.jobs.Load() > 0
}

// Publish waits for the turn of a job that has passed Check, and carries it out.
func (l *Lane) Publish(ctx context.Context, job Job) (Result, error) {
	client, err := l.connect(ctx, job.Endpoint)
	if err != nil {
		return Result{}, err
	}
	client.remote.jobs.Add(1)
	defer client.remote.jobs.Add(-1)
	t := &task{Job: job, ctx: ctx, lane: l, client: client, done: make(chan struct{})}
	for {
		l.publisher.submit(t)
		if t.rendered == nil {
			l.refused = errors.Is(t.err, gitwire.ErrRefused)
			return t.result, t.err
		}
		select {
		case <-t.rendered:
			t.rendered, t.done = nil, make(chan struct{})
		case <-ctx.Done():
			return t.result, ctx.Err()
		}
	}
}

func (l *Lane) connect(ctx context.Context, endpoint gitwire.Endpoint) (*client, error) {
	p := l.publisher
	var fresh *gitwire.Client
	for {
		p.mu.Lock()
		if err := ctx.Err(); err != nil {
			p.mu.Unlock()
			return nil, err
		}
		if p.clients[endpoint] == nil && fresh != nil {
			p.addClient(endpoint, fresh)
		}
		known := p.clients[endpoint]
		if known != nil {
			l.bind(known)
		}
		p.mu.Unlock()
		if known != nil {
			return known, nil
		}
		// Outside the lock, since opening a key can take as long as its owner likes.
		var err error
		if fresh, err = gitwire.NewClient(endpoint, p.options.SSH); err != nil {
			return nil, &CredentialsError{err}
		}
	}
}

// bind needs the publisher's lock. It takes the new client first, so that a store outlives a change of token.
func (l *Lane) bind(next *client) {
	if next != nil {
		next.lanes++
	}
	if l.client != nil {
		l.publisher.releaseClient(l.client)
	}
	l.client = next
}

// CredentialsError means that a key or a certificate of the endpoint does not parse.
type CredentialsError struct {
	Err error
}

func (e *CredentialsError) Error() string { return "the source's Secret is unusable: " + e.Err.Error() }
func (e *CredentialsError) Unwrap() error { return e.Err }
