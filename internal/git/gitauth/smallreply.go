package gitauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
)

// maxExchangeBytes is ample for a TLS handshake and a token, and decodes to little even if it is all "{}".
const maxExchangeBytes = 128 << 10

type smallReplyKey struct{}

// withSmallReplies bounds what each connection made for ctx may bring. A tenant chooses the server of a
// GitHub App, and the library would read a reply of any size.
func withSmallReplies(ctx context.Context) context.Context {
	return context.WithValue(ctx, smallReplyKey{}, true)
}

// The library takes no transport. It copies the default one, so that is the only way in.
func init() {
	transport := http.DefaultTransport.(*http.Transport)
	dial := transport.DialContext
	transport.DisableCompression = true
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil || ctx.Value(smallReplyKey{}) == nil {
			return conn, err
		}
		return &boundedConn{Conn: conn}, nil
	}
}

type boundedConn struct {
	net.Conn
	read int
}

func (c *boundedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.read += n; c.read > maxExchangeBytes {
		return 0, fmt.Errorf("the reply is over the limit of %d KiB", maxExchangeBytes>>10)
	}
	return n, err
}
