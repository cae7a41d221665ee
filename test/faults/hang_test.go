package faults_test

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed"
	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

const outlastsTheTest = 59 * time.Minute

func withTimeout(timeout time.Duration) func(*sourcev1.GitRepository) {
	return func(source *sourcev1.GitRepository) { source.Spec.Timeout = &metav1.Duration{Duration: timeout} }
}

func hangAt(step gitserver.Step, hung chan<- struct{}) func(gitserver.Step) gitserver.Fault {
	return func(current gitserver.Step) gitserver.Fault {
		if current != step {
			return gitserver.Serve
		}
		select {
		case hung <- struct{}{}:
		default:
		}
		return gitserver.Hang
	}
}

// silentSSH makes an app whose server takes connections, and never starts the handshake.
func silentSSH(t *testing.T, bed *testbed.Bed, timeout time.Duration) *testbed.App {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	app := bed.App(withTimeout(timeout), func(source *sourcev1.GitRepository) {
		source.Spec.URL, source.Spec.SecretRef = "ssh://git@"+listener.Addr().String()+"/fleet.git", &meta.LocalObjectReference{Name: "key"}
	})
	key := gitserver.NewSSHKey(t, gitserver.Ed25519, "")
	bed.Secret(app.Namespace, "key", map[string]string{"identity": key.Private, "known_hosts": "git.example.com " + key.Public})
	return app
}

func expectTimeout(t *testing.T, bed *testbed.Bed, automation *v1alpha2.ImageUpdateAutomation) {
	t.Helper()
	bed.Await(automation, "the timeout", func() bool {
		ready := testbed.Condition(automation, meta.ReadyCondition)
		return ready.Reason == v1alpha2.GitOperationFailedReason && strings.Contains(ready.Message, "timeout of 1s")
	})
}

func TestHungServerEndsAtTheSourcesTimeout(t *testing.T) {
	bed := newBed(t)
	bed.StartController(quickRetries...)
	expectTimeout(t, bed, bed.Automation(silentSSH(t, bed, time.Second).Namespace))
	for _, step := range []gitserver.Step{gitserver.InfoRefs, gitserver.UploadPack, gitserver.ReceivePack} {
		app := bed.App(withTimeout(time.Second))
		app.Repo.OnStep(hangAt(step, nil))
		automation := bed.Automation(app.Namespace)
		expectTimeout(t, bed, automation)

		app.Repo.OnStep(nil)
		bed.Patch(app.Source, func() { app.Source.Spec.Timeout = nil })
		app.AwaitTag("main", "2.0.0")
		bed.SettleReady(automation)
		expectHistory(t, app.Repo, []string{"2.0.0"})
	}
}

func TestHungRemotesHoldUpNoHealthyOne(t *testing.T) {
	bed := newBed(t)
	bed.StartController("--concurrent=1")
	bed.Automation(silentSSH(t, bed, outlastsTheTest).Namespace)
	for _, step := range []gitserver.Step{gitserver.InfoRefs, gitserver.UploadPack, gitserver.ReceivePack} {
		app, hung := bed.App(withTimeout(outlastsTheTest)), make(chan struct{}, 1)
		app.Repo.OnStep(hangAt(step, hung))
		bed.Automation(app.Namespace)
		testbed.Receive(t, hung, "the request that hangs")
	}
	// Its repository is on the same host as three that hang.
	healthy := bed.App()
	bed.SettleReady(bed.Automation(healthy.Namespace))
	healthy.Ship("3.0.0")
}

func TestMendedURLDoesNotWaitForTheHungOne(t *testing.T) {
	bed := newBed(t)
	bed.StartController()
	app, hung := bed.App(withTimeout(outlastsTheTest)), make(chan struct{}, 1)
	app.Repo.OnStep(hangAt(gitserver.UploadPack, hung))
	bed.Automation(app.Namespace)
	testbed.Receive(t, hung, "the request that hangs")
	mirror := bed.Repo(gitserver.Files{testbed.AppFile: app.Manifest()})
	bed.Patch(app.Source, func() { app.Source.Spec.URL = mirror.URL })
	bed.AwaitText(mirror, "main", testbed.AppFile, ":2.0.0")
}
