package gitwire

import (
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

func TestProxies(t *testing.T) {
	_, plain := newRepo(t, gitserver.Options{})
	server, secure := newRepo(t, gitserver.Options{TLS: true})
	https := overHTTP(secure.URL)
	https.CA = server.CA
	for scheme, remote := range map[string]struct {
		repo     *gitserver.Repo
		endpoint Endpoint
	}{
		"http":  {plain, overHTTP(plain.URL)},
		"https": {secure, https},
		"ssh":   {plain, overSSH(gitserver.NewSSH(t), plain)},
	} {
		for kind, newProxy := range map[string]func(gitserver.TB) *gitserver.Proxy{"HTTP": gitserver.NewHTTPProxy, "SOCKS5": gitserver.NewSOCKS5Proxy} {
			t.Run(scheme+" through "+kind, func(t *testing.T) {
				proxy, endpoint := newProxy(t), remote.endpoint
				endpoint.Proxy = strings.Replace(proxy.URL, gitserver.ProxyPassword, "hush", 1)
				expect(t, roundTrip(t, remote.repo, endpoint), "uthentication")
				endpoint.Proxy = "http://user:hush@bad host"
				expect(t, roundTrip(t, remote.repo, endpoint), "the proxy's address does not parse")

				endpoint.Proxy = proxy.URL
				expect(t, roundTrip(t, remote.repo, endpoint), "")
				if proxy.Connections() != 1 {
					t.Errorf("%d connections through the proxy, want 1", proxy.Connections())
				}
			})
		}
	}
}
