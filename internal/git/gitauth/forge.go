package gitauth

import (
	"context"
	"strings"

	"github.com/fluxcd/pkg/runtime/secrets"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// ForgeToken reads pullRequest.secretRef: the key token (also password or bearerToken), or a GitHub App's keys.
// via gives the proxy and CA for the exchange.
func (r *Resolver) ForgeToken(ctx context.Context, secret types.NamespacedName, via gitwire.Endpoint) (string, error) {
	keys, err := r.secret(ctx, secret)
	if err != nil {
		return "", err
	}
	for _, key := range []string{secrets.KeyToken, secrets.KeyPassword, secrets.KeyBearerToken} {
		token := strings.TrimSpace(keys.get(key))
		if !httpguts.ValidHeaderFieldValue(token) {
			return "", keys.fault("'%s' has a line break or another control character", key)
		}
		if token != "" {
			return token, nil
		}
	}
	if !keys.hasGitHubApp() {
		return "", keys.fault("it has none of 'token', 'password', 'bearerToken' and a GitHub App's keys")
	}
	// The source's client certificate stays out: whoever wrote this Secret chose the server.
	who := requester{kind: "Secret", name: secret, timeout: defaultTimeout}
	token, err := r.gitHubToken(ctx, who, keys, gitwire.Endpoint{Proxy: via.Proxy, CA: via.CA})
	if err != nil {
		return "", err
	}
	return token.Password, nil
}
