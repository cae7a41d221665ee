package faults_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// appBehind returns an app whose requests for one step go to answer first, and on to Git if that returns false.
func appBehind(t *testing.T, bed *testbed.Bed, step gitserver.Step, answer func(http.ResponseWriter) bool) *testbed.App {
	return bed.App(func(source *sourcev1.GitRepository) {
		upstream, err := url.Parse(source.Spec.URL)
		if err != nil {
			t.Fatal(err)
		}
		git := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: upstream.Scheme, Host: upstream.Host})
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !isStep(r, step) || !answer(w) {
				git.ServeHTTP(w, r)
			}
		}))
		t.Cleanup(front.Close)
		source.Spec.URL = front.URL + upstream.Path
	})
}

// isStep counts protocol v2's ls-refs command as part of listing the refs.
func isStep(r *http.Request, step gitserver.Step) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte("command=ls-refs")) {
		return step == gitserver.InfoRefs
	}
	return strings.HasSuffix(r.URL.Path, string(step))
}

func awaitGitFailure(bed *testbed.Bed, automation *v1alpha2.ImageUpdateAutomation, words string) {
	bed.Await(automation, "a failure that says "+words, func() bool {
		ready := testbed.Condition(automation, meta.ReadyCondition)
		return ready.Reason == v1alpha2.GitOperationFailedReason && strings.Contains(ready.Message, words)
	})
}

func TestBadReplyNamesTheStepAndLosesNothing(t *testing.T) {
	bed := newBed(t)
	bed.StartController(quickRetries...)
	for step, words := range map[gitserver.Step]string{
		gitserver.InfoRefs:    "failed to list the refs of",
		gitserver.UploadPack:  "failed to fetch from",
		gitserver.ReceivePack: "failed to push to",
	} {
		for _, reply := range []string{"", "<html>Welcome</html>", "0032\x01cut off", "000a\x01hello0000"} {
			var mended atomic.Bool
			app := appBehind(t, bed, step, func(w http.ResponseWriter) bool {
				if mended.Load() {
					return false
				}
				w.Header().Set("Content-Type", "application/x-"+string(step)+"-result")
				_, _ = io.WriteString(w, reply)
				return true
			})
			automation := bed.Automation(app.Namespace)
			awaitGitFailure(bed, automation, words)
			byHand := app.Repo.Commit("main", gitserver.Files{"notes.txt": "by hand"})
			mended.Store(true)
			app.AwaitTag("main", "2.0.0")
			bed.SettleReady(automation)
			expectHistory(t, app.Repo, []string{"2.0.0"}, byHand)
		}
	}
}

func TestThrottledReleaseSaysUntilWhenAndLandsByItself(t *testing.T) {
	bed := newBed(t)
	bed.StartController(quickRetries...)
	for _, step := range []gitserver.Step{gitserver.InfoRefs, gitserver.UploadPack, gitserver.ReceivePack} {
		var lifted atomic.Bool
		app := appBehind(t, bed, step, func(w http.ResponseWriter) bool {
			if lifted.Load() {
				return false
			}
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		automation := bed.Automation(app.Namespace)
		awaitGitFailure(bed, automation, "asks for no requests until")
		lifted.Store(true)
		app.AwaitTag("main", "2.0.0")
		bed.SettleReady(automation)
		expectHistory(t, app.Repo, []string{"2.0.0"})
	}
}
