// Package gitwire speaks Git's smart protocol, over HTTP(S) and SSH.
//
// It uses go-git's codecs but not its sessions. docs/architecture.md gives the reasons.
package gitwire

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// Endpoint is a remote and all that authenticates a connection to it. Equal endpoints may share connections.
type Endpoint struct {
	// URL has no credentials, apart from an SSH user.
	URL string
	// Proxy is an http, https or socks5 URL. Where it is empty, the environment decides.
	Proxy string

	Username, Password, BearerToken string
	// CA, ClientCert and ClientKey are PEM.
	CA, ClientCert, ClientKey string
	// Identity is an SSH key, whose passphrase is Password.
	Identity, KnownHosts string
}

// String names the remote, and is safe to show.
func (e Endpoint) String() string {
	address, _, _ := strings.Cut(e.URL, "?")
	return address
}

const (
	// minSecretLength keeps a trivial password from blotting out ordinary words.
	minSecretLength = 4
	// minTokenLength is where a user's name starts to look like a token.
	minTokenLength = 20
)

// Redact removes the endpoint's credentials from text that a server or a library wrote.
func (e Endpoint) Redact(text string) string {
	secrets := []string{basicAuth(e.Username, e.Password), e.Password, url.QueryEscape(e.Password), e.BearerToken}
	if e.Identity == "" && (e.Password == "" || len(e.Username) >= minTokenLength) {
		// Over HTTP, forges take a token in place of the user's name, and AWS puts one there.
		secrets = append(secrets, e.Username)
	}
	if _, query, found := strings.Cut(e.URL, "?"); found {
		secrets = append(secrets, query)
	}
	if proxy, err := url.Parse(e.Proxy); err == nil && proxy.User != nil {
		password, _ := proxy.User.Password()
		secrets = append(secrets, basicAuth(proxy.User.Username(), password), proxy.User.String(), password)
	}
	// Longest first, or one secret inside another would leave the rest of that one showing.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

func basicAuth(username, password string) string {
	if username == "" && password == "" {
		return ""
	}
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}
