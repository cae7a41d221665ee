package gitwire

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// maxConnectionAge is short because a server checks a key only when a connection opens.
const maxConnectionAge = 30 * time.Second

// sshConnection serves one conversation at a time, so that giving up on one can close it.
type sshConnection struct {
	*ssh.Client
	expires time.Time
}

// guard closes the connection if ctx ends before the returned function is called.
func (c *sshConnection) guard(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}

type sshPool struct {
	address string
	config  *ssh.ClientConfig
	dial    dialFunc

	mu   sync.Mutex
	idle []*sshConnection
}

func (p *sshPool) connect(ctx context.Context) (*sshConnection, error) {
	conn, err := p.dial(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	// The handshake takes no context.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	secured, channels, requests, err := ssh.NewClientConn(conn, p.address, p.config)
	if err != nil {
		// The library has no type for this error.
		if strings.Contains(err.Error(), "unable to authenticate") {
			return nil, fmt.Errorf("%w (%w)", ErrDenied, err)
		}
		return nil, err
	}
	connection := &sshConnection{Client: ssh.NewClient(secured, channels, requests), expires: time.Now().Add(maxConnectionAge)}
	time.AfterFunc(maxConnectionAge, func() { p.expire(connection) })
	return connection, nil
}

// take returns an idle connection, or nil.
func (p *sshPool) take() *sshConnection {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	connection := p.idle[0]
	p.idle = p.idle[1:]
	return connection
}

func (p *sshPool) release(connection *sshConnection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(connection.expires) {
		p.idle = append(p.idle, connection)
	} else {
		_ = connection.Close()
	}
}

func (p *sshPool) expire(connection *sshConnection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, connection); i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
		_ = connection.Close()
	}
}

func (p *sshPool) close() {
	for connection := p.take(); connection != nil; connection = p.take() {
		_ = connection.Close()
	}
}
