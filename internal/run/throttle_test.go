package run

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

func TestThrottledRunIsNotRepeatedBeforeTheWaitEnds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "900")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	client, err := gitwire.NewClient(gitwire.Endpoint{URL: server.URL}, gitwire.SSHAlgorithms{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Open(t.Context(), time.Minute, nil)
	const backoff = time.Second
	if delay := Classify(errors.Join(errors.New("another fault"), err)).RetryDelay(backoff, time.Minute); delay <= backoff {
		t.Errorf("the delay is %s after %v", delay, err)
	}
}
