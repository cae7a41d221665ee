package gitauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/fluxcd/pkg/auth"
	"github.com/fluxcd/pkg/auth/githubapp"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

var gitHubAppKeys = []string{
	githubapp.KeyAppID, githubapp.KeyAppInstallationID, githubapp.KeyAppInstallationOwner, githubapp.KeyAppPrivateKey, githubapp.KeyAppBaseURL,
}

func (s secret) hasGitHubApp() bool {
	return slices.ContainsFunc(gitHubAppKeys, func(key string) bool { return s.get(key) != "" })
}

// gitHubToken trades a GitHub App's key for an installation token, with the proxy and TLS settings of via.
func (r *Resolver) gitHubToken(ctx context.Context, who requester, keys secret, via gitwire.Endpoint) (*auth.GitCredentials, error) {
	if err := checkGitHubApp(keys); err != nil {
		return nil, err
	}
	identity := []string{"github", via.Proxy, via.CA, via.ClientCert, via.ClientKey}
	for _, key := range gitHubAppKeys {
		identity = append(identity, keys.get(key))
	}
	token, err := r.tokens.get(ctx, who, identity, func(ctx context.Context) (*auth.GitCredentials, error) {
		app, err := newGitHubApp(keys, via)
		if err != nil {
			return nil, err
		}
		token, err := app.GetToken(withSmallReplies(ctx))
		if err != nil {
			return nil, err
		}
		if token.Token == "" {
			return nil, errors.New("the reply has no token")
		}
		return &auth.GitCredentials{Username: githubapp.AccessTokenUsername, Password: token.Token, ExpiresAt: token.ExpiresAt}, nil
	})
	if err != nil {
		return nil, exchangeFailed(fmt.Sprintf("a token for the GitHub App in Secret '%s'", keys.name), via, err)
	}
	return token, nil
}

// checkGitHubApp names the key at fault, which the library does not.
func checkGitHubApp(keys secret) error {
	if err := cmp.Or(keys.require(githubapp.KeyAppID), keys.require(githubapp.KeyAppPrivateKey)); err != nil {
		return err
	}
	if (keys.get(githubapp.KeyAppInstallationID) == "") == (keys.get(githubapp.KeyAppInstallationOwner) == "") {
		return keys.fault("it needs exactly one of '%s' and '%s'", githubapp.KeyAppInstallationID, githubapp.KeyAppInstallationOwner)
	}
	for _, key := range []string{githubapp.KeyAppID, githubapp.KeyAppInstallationID} {
		if id, err := strconv.ParseInt(keys.get(key), 10, 64); keys.get(key) != "" && (err != nil || id <= 0) {
			return keys.fault("'%s' must be a positive number, with no space or line break", key)
		}
	}
	if base := keys.get(githubapp.KeyAppBaseURL); base != "" {
		if address, err := url.Parse(base); err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
			return keys.fault("'%s' is not an https or http URL", githubapp.KeyAppBaseURL)
		}
	}
	return nil
}

func newGitHubApp(keys secret, via gitwire.Endpoint) (*githubapp.Client, error) {
	transport, err := gitwire.NewHTTPTransport(via)
	if err != nil {
		return nil, err
	}
	options := []githubapp.OptFunc{githubapp.WithAppData(keys.data), githubapp.WithTLSConfig(transport.TLSClientConfig)}
	if via.Proxy != "" {
		// NewHTTPTransport has just parsed it.
		proxy, _ := url.Parse(via.Proxy)
		options = append(options, githubapp.WithProxyURL(proxy))
	}
	app, err := githubapp.New(options...)
	if err != nil {
		// All else was checked.
		return nil, keys.fault("'%s' is not an RSA private key in PEM", githubapp.KeyAppPrivateKey)
	}
	return app, nil
}
