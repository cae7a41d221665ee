package gitwire

import (
	"context"
	"io"
	"time"
)

// Session is one look at a remote. Having one proves that the server lets the client's credentials read.
// It is for one goroutine.
type Session interface {
	// Refs has at least the refs that were asked for. It is nil for an empty repository.
	Refs() Refs
	// CanFilter reports whether the server offers to leave objects out of a fetch, and to send them later by hash.
	CanFilter() bool
	// Fetch hands a pack to read, and returns how many bytes the server sent. With haves the pack may be thin.
	Fetch(ctx context.Context, request FetchRequest, read func(context.Context, io.Reader) error) (received int64, err error)
	// Push returns nil if the server reports that every command was carried out.
	// After an error any of them may have been: read the refs again to learn which.
	Push(ctx context.Context, request PushRequest) error
	// CanPush reports whether the server accepts the credentials for pushes. It pushes nothing.
	CanPush(ctx context.Context) bool
	// Fork returns a session with the same refs, for another goroutine.
	Fork() Session
	// Endpoint is the remote, and the credentials that the server accepted.
	Endpoint() Endpoint
	// Close lets go of the connection. A later Fetch or Push takes a new one.
	Close()
}

type session struct {
	refs      Refs
	client    *Client
	timeout   time.Duration
	uploader  *service
	canFilter bool
}

// Open lists the refs that start with one of the prefixes. The timeout is for each call of the session.
func (c *Client) Open(ctx context.Context, timeout time.Duration, prefixes []string) (Session, error) {
	session := &session{client: c, timeout: timeout}
	err := c.step(ctx, "list the refs of", timeout, func(ctx context.Context) (err error) {
		session.uploader, session.refs, err = c.list(ctx, prefixes)
		if err == nil && c.transport.stateless() && c.firstContact() {
			// Learn now how the server takes pushes, so that the first release need not.
			// A key that may only read fails here, and is told so if it ever has something to push.
			_, _ = c.openReceiver(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	session.canFilter = session.uploader.canFilter()
	return session, nil
}

func (s *session) CanFilter() bool { return s.canFilter }

func (s *session) Refs() Refs         { return s.refs }
func (s *session) Endpoint() Endpoint { return s.client.endpoint }

func (s *session) Fork() Session {
	fork := *s
	if !s.client.transport.stateless() {
		fork.uploader = nil
	}
	return &fork
}

func (s *session) Close() {
	if s.uploader != nil && !s.client.transport.stateless() {
		s.uploader.close()
		s.uploader = nil
	}
}
