package gitwire

import (
	"context"
	"net"
	"sync"
	"time"
)

// earlyReplyWait is only a guard. net/http closes the connection as soon as it has read a reply, or found none.
const earlyReplyWait = time.Second

// earlyReplyConn delays the error of a write. A server may refuse a push and hang up before it has read the body,
// and net/http reports whichever it sees first: the reply, or the broken pipe.
type earlyReplyConn struct {
	net.Conn
	closed    chan struct{}
	closeOnce sync.Once
}

func keepEarlyReplies(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &earlyReplyConn{Conn: conn, closed: make(chan struct{})}, nil
	}
}

func (c *earlyReplyConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil {
		select {
		case <-c.closed:
		case <-time.After(earlyReplyWait):
		}
	}
	return n, err
}

func (c *earlyReplyConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return c.Conn.Close()
}
