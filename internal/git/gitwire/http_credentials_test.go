package gitwire

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"testing"
)

func TestCredentialsFollowARedirectOnlyToTheOrigin(t *testing.T) {
	for _, test := range []struct {
		from, to string
		sent     bool
	}{
		{"https://git.example:443", "https://git.example", true},
		{"https://git.example", "https://GIT.example:443", true},
		{"http://git.example:80", "http://git.example", true},
		{"http://git.example:80", "https://git.example:443", true},
		{"https://[2001:db8::443]", "https://[2001:db8::443]:443", true},
		{"https://git.example", "https://git.example:8443", false},
		{"https://git.example", "https://git.example:80", false},
		{"http://git.example", "http://git.example:443", false},
		{"https://git.example:443", "http://git.example:443", false},
		{"https://git.example", "https://pages.git.example", false},
	} {
		to, err := url.Parse(test.to)
		expect(t, err, "")
		request := &http.Request{URL: to, Header: http.Header{"Authorization": {"copied by net/http"}}}
		newClient(t, overHTTP(test.from)).transport.(*httpTransport).authorize(request)
		if sent := request.Header.Get("Authorization") != ""; sent != test.sent {
			t.Errorf("from %s to %s: sent = %t", test.from, test.to, sent)
		}
	}
}

func TestSignInPageIsDenied(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		_, _ = io.WriteString(w, "<html>Sign in</html>")
	})
	for want, endpoint := range map[string]Endpoint{"HTTP 203": overHTTP(address), "none were sent": {URL: address}} {
		_, err := newClient(t, endpoint).Open(t.Context(), patience, nil)
		expect(t, err, want)
		if !errors.Is(err, ErrDenied) {
			t.Errorf("%v is no ErrDenied", err)
		}
	}
}
