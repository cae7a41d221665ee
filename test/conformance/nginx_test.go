//go:build conformance

package conformance_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/githost"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// behindNginx is git behind these directives, in which UPSTREAM is git's URL.
func behindNginx(directives string) host {
	return host{serve: func(t *testing.T, server *gitserver.Server, repo *gitserver.Repo) gitwire.Endpoint {
		// A token of its own keeps a wait from a later test that gets the same port.
		return overHTTP(githost.Nginx(t, strings.ReplaceAll(directives, "UPSTREAM", server.URL)) + "/" + repo.Name + "?token=" + rand.Text())
	}}
}

func TestNginxThrottles(t *testing.T) {
	for _, status := range []int{429, 503} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			b := newBed(t, behindNginx(fmt.Sprintf(`
				location / { proxy_pass UPSTREAM; }
				location ~ /git-receive-pack$ { limit_req zone=slow; limit_req_status %d; add_header Retry-After 600 always; proxy_pass UPSTREAM; }`, status)))
			b.edit("main", "1")
			repo := b.fetch(mainRef)
			b.Must(b.push(repo, sideRef, b.release(repo, "2"), nil))
			if err := b.push(repo, mainRef, b.release(repo, "3"), nil); !errors.Is(err, gitwire.ErrThrottled) {
				t.Fatalf("the second push: %v", err)
			}
			// nginx would let a listing through.
			b.Connect(b.Endpoint)
			if _, err := b.tryOpen(); gitwire.RetryAfter(err) == 0 {
				t.Errorf("another client with the same credentials: %v", err)
			}
			other := b.Endpoint
			other.Password = gitserver.ReadOnlyPassword
			b.Connect(other)
			b.fetch(mainRef)
		})
	}
}

func TestNginxRefusesALargePush(t *testing.T) {
	// Without lingering, nginx hangs up while the body is still being sent.
	for _, lingering := range []string{"on", "off"} {
		t.Run("lingering_close "+lingering, func(t *testing.T) {
			t.Parallel()
			b := newBed(t, behindNginx("lingering_close "+lingering+"; location / { proxy_pass UPSTREAM; }"))
			tip := b.edit("main", "1")
			repo := b.fetch(mainRef)
			if err := b.push(repo, mainRef, b.release(repo, gitserver.Noise("large", 8<<20)), nil); !errors.Is(err, gitwire.ErrTooLarge) {
				t.Fatalf("error = %v", err)
			}
			b.expectRef(mainRef, tip)
			b.Must(b.push(repo, mainRef, b.release(repo, "2"), nil))
		})
	}
}

func TestNginxRedirectsToAnotherOrigin(t *testing.T) {
	t.Parallel()
	b := newBed(t, behindNginx("return 302 UPSTREAM$request_uri;"))
	// git would take the password, so its refusal shows that it was not sent.
	if _, err := b.tryOpen(); !errors.Is(err, gitwire.ErrDenied) {
		t.Errorf("error = %v", err)
	}
}
