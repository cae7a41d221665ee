package gitauth

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const httpsURL, sshURL = "https://example.com/fleet", "ssh://example.com/fleet"

func TestEndpointFollowsFluxConventions(t *testing.T) {
	ca, key := gitserver.New(t, gitserver.Options{TLS: true}).CA, gitserver.NewSSHKey(t, gitserver.Ed25519, "")
	hosts := "example.com " + key.Public
	sshKeys := data{"identity": key.Private, "known_hosts": hosts, "username": "ignored", "ca.crt": "ignored"}
	for name, test := range map[string]struct {
		url  string
		keys data
		want gitwire.Endpoint
	}{
		"no Secret":             {httpsURL, nil, gitwire.Endpoint{URL: httpsURL}},
		"credentials leave URL": {"https://bot:p%40ss@example.com/fleet#x", nil, gitwire.Endpoint{URL: httpsURL, Username: "bot", Password: "p@ss"}},
		"Secret beats URL":      {"https://a:b@example.com/fleet", data{"username": "c", "password": "d"}, gitwire.Endpoint{URL: httpsURL, Username: "c", Password: "d"}},
		"bearer beats basic":    {httpsURL, data{"bearerToken": "t", "username": "c", "password": "d"}, gitwire.Endpoint{URL: httpsURL, BearerToken: "t"}},
		"caFile":                {httpsURL, data{"caFile": ca}, gitwire.Endpoint{URL: httpsURL, CA: ca}},
		"ca.crt beats caFile":   {httpsURL, data{"ca.crt": ca, "caFile": "x"}, gitwire.Endpoint{URL: httpsURL, CA: ca}},
		"SSH user is git":       {sshURL, sshKeys, gitwire.Endpoint{URL: sshURL, Username: "git", Identity: key.Private, KnownHosts: hosts}},
		"SSH user stays in URL": {"ssh://bot:hush@example.com/fleet", sshKeys,
			gitwire.Endpoint{URL: "ssh://bot@example.com/fleet", Username: "bot", Identity: key.Private, KnownHosts: hosts}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t)
			if got, err := r.Endpoint(t.Context(), newSource(t, r, "one", test.url, test.keys)); got != test.want || err != nil {
				t.Errorf("got %#v, %v", got, err)
			}
		})
	}
}

func TestSpecThatCannotWorkStalls(t *testing.T) {
	for name, test := range map[string]struct {
		url, provider string
		keys          data
		want          string
	}{
		"unescaped password": {url: "https://bot:hush/%@example.com/fleet", want: "does not parse"},
		"aws elsewhere":      {url: "https://bot:hush@example.com/fleet", provider: "aws", want: "CodeCommit"},
		"github, no Secret":  {url: httpsURL, provider: "github", want: "'githubAppID'"},
		"github, no app":     {url: httpsURL, provider: "github", keys: data{"username": "bot"}, want: "'githubAppID'"},
		"app, no provider":   {url: httpsURL, keys: data{"githubAppID": "1"}, want: "'provider: github'"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t)
			source := newSource(t, r, "one", test.url, test.keys)
			source.Spec.Provider = test.provider
			_, err := r.Endpoint(t.Context(), source)
			expect(t, err, v1alpha2.InvalidSourceConfigurationReason, test.want)
		})
	}
}

func TestBadSecretIsNamedWithItsKey(t *testing.T) {
	key := gitserver.NewSSHKey(t, gitserver.Ed25519, "")
	for name, test := range map[string]struct {
		url  string
		keys data
		want string
	}{
		"password alone":        {httpsURL, data{"password": hush}, "'username'"},
		"token with line break": {httpsURL, data{"bearerToken": hush + "\n"}, "'bearerToken'"},
		"token and user":        {"https://hush@example.com/fleet", data{"bearerToken": hush}, "'bearerToken'"},
		"malformed CA":          {httpsURL, data{"ca.crt": hush}, "'ca.crt'"},
		"half a key pair":       {httpsURL, data{"tls.key": hush}, "'tls.crt'"},
		"no identity":           {sshURL, data{}, "'identity'"},
		"no known_hosts":        {sshURL, data{"identity": hush}, "'known_hosts'"},
		"malformed identity":    {sshURL, data{"identity": hush, "known_hosts": "example.com " + key.Public}, "'identity'"},
		"malformed known_hosts": {sshURL, data{"identity": key.Private, "known_hosts": hush}, "'known_hosts'"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t)
			_, err := r.Endpoint(t.Context(), newSource(t, r, "one", test.url, test.keys))
			expectFailed(t, err, "Secret 'one/git'", test.want)
		})
	}
}

func TestBadProxyIsNotRepeated(t *testing.T) {
	r := newResolver(t)
	source := newSource(t, r, "one", httpsURL, nil)
	for _, address := range []string{"", "http://bot:hush@bad host", "hush:hush@example.com", "ftp://bot:hush@example.com", "http://bot:hush@"} {
		source.Spec.ProxySecretRef = put(t, r, "one", "proxy", data{"address": address})
		_, err := r.Endpoint(t.Context(), source)
		expectFailed(t, err, "Secret 'one/proxy'", "'address'")
	}
}

func TestUnreadableSecretKeepsTheAPIServersAnswer(t *testing.T) {
	r := newResolver(t)
	source := newSource(t, r, "one", httpsURL, nil)
	source.Spec.SecretRef = put(t, r, "two", "git", data{"username": "bot"})
	_, err := r.Endpoint(t.Context(), source)
	expectFailed(t, err, "Secret 'one/git'", "not found")

	r = New(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
			return apierrors.NewForbidden(corev1.Resource("secrets"), key.Name, errors.New("no role"))
		},
	}).Build(), Options{})
	if _, err = r.Endpoint(t.Context(), source); !apierrors.IsForbidden(err) {
		t.Errorf("error = %v", err)
	}
}

func listRefs(t *testing.T, endpoint gitwire.Endpoint) error {
	t.Helper()
	client, err := gitwire.NewClient(endpoint, gitwire.SSHAlgorithms{})
	must(t, err)
	defer client.Close()
	session, err := client.Open(t.Context(), time.Minute, nil)
	if err == nil {
		session.Close()
	}
	return err
}

func TestEndpointReachesRealServersAndFollowsItsSecret(t *testing.T) {
	server, sshd, proxy := gitserver.New(t, gitserver.Options{MutualTLS: true}), gitserver.NewSSH(t), gitserver.NewSOCKS5Proxy(t)
	repo, key, r := server.NewEmptyRepo(t), gitserver.NewSSHKey(t, gitserver.Ed25519, hush), newResolver(t)
	sshd.Authorize(key)
	put(t, r, "one", "proxy", data{"address": proxy.Address, "username": gitserver.ProxyUser, "password": gitserver.ProxyPassword})
	for url, keys := range map[string]data{
		repo.URL:       {"username": gitserver.User, "password": gitserver.Password, "ca.crt": server.CA, "tls.crt": server.ClientCert, "tls.key": server.ClientKey},
		sshd.URL(repo): {"identity": key.Private, "password": hush, "known_hosts": sshd.KnownHosts()},
	} {
		source, before := newSource(t, r, "one", url, keys), proxy.Connections()
		source.Spec.ProxySecretRef = &meta.LocalObjectReference{Name: "proxy"}
		endpoint, err := r.Endpoint(t.Context(), source)
		must(t, err)
		if err := listRefs(t, endpoint); err != nil || proxy.Connections() == before {
			t.Errorf("%s: error %v, or not through the proxy", url, err)
		}

		keys["password"] = "changed"
		put(t, r, "one", "git", keys)
		if endpoint, err = r.Endpoint(t.Context(), source); err == nil && listRefs(t, endpoint) == nil {
			t.Errorf("%s: the old password is still in use", url)
		}
	}
}
