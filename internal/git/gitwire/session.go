package gitwire

import (
	"context"
	"time"
)

// Session is one look at a remote. Having one proves that the server lets the client's credentials read.
// It is for one goroutine.
type Session struct {
	// Refs has the refs that were asked for. It is nil for an empty repository.
	Refs Refs

	client   *Client
	timeout  time.Duration
	uploader *service
}

// Open lists the refs that start with one of the prefixes. The timeout is for each call of the session.
func (c *Client) Open(ctx context.Context, timeout time.Duration, prefixes []string) (*Session, error) {
	session := &Session{client: c, timeout: timeout}
	err := c.step(ctx, "list the refs of", timeout, func(ctx context.Context) (err error) {
		session.uploader, session.Refs, err = c.open(ctx, uploadPack, prefixes)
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
	return session, nil
}

// Client returns the client that the session came from.
func (s *Session) Client() *Client {
	return s.client
}

// Remote names the remote, and is safe to show.
func (s *Session) Remote() string {
	return s.client.endpoint.String()
}

// Close lets go of the connection. A later Fetch or Push takes a new one.
func (s *Session) Close() {
	if s.uploader != nil && !s.client.transport.stateless() {
		s.uploader.close()
		s.uploader = nil
	}
}
