package testbed

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
)

// APIProxy forwards TCP connections from a loopback port to the API server, and can cut them.
type APIProxy struct {
	// Identity is an administrator who connects through the proxy.
	Identity *Identity

	mu sync.Mutex
	// link ends with Cut, and the connections end with it.
	link context.Context
	cut  context.CancelFunc
}

// APIProxy starts a proxy, which stops in t's cleanup.
func (b *Bed) APIProxy() *APIProxy {
	b.t.Helper()
	server, err := url.Parse(b.Config.Host)
	must(b.t, "parse the API server's address", err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b.t, "start the proxy", err)
	p := &APIProxy{}
	p.Restore()
	b.t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client, server.Host)
		}
	}()
	config := rest.CopyConfig(b.Config)
	config.Host = "https://" + listener.Addr().String()
	p.Identity = newIdentity(b.t, config)
	return p
}

// Cut closes the open connections, and each new one until Restore.
func (p *APIProxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Restore undoes Cut for new connections.
func (p *APIProxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.link, p.cut = context.WithCancel(context.Background())
}

func (p *APIProxy) forward(client net.Conn, address string) {
	defer client.Close()
	p.mu.Lock()
	ctx, end := context.WithCancel(p.link)
	p.mu.Unlock()
	defer end()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // The peers see the error as a closed connection.
		end()
	}
	go pipe(server, client)
	go pipe(client, server)
	<-ctx.Done()
}
