// Package testbed runs a real API server and the real controller on loopback, for integration tests,
// the demo and the benchmark. A package's tests share one Cluster, and each has a Bed of its own.
//
//	var cluster *testbed.Cluster
//
//	func TestMain(m *testing.M) {
//		testbed.Main(func(t testbed.TB) {
//			cluster = testbed.StartCluster(t)
//			m.Run()
//		})
//	}
//
//	func TestRelease(t *testing.T) {
//		t.Parallel()
//		bed := cluster.NewBed(t)
//		team := bed.Namespace("team")
//		repo := bed.Repo(gitserver.Files{"web.yaml": testbed.Deployment("web", team+":web")})
//		bed.Source(team, repo)
//		policy := bed.Policy(team, "web", "1.0.0")
//		automation := bed.Automation(team)
//		bed.StartController()
//		bed.Settle(automation)
//		bed.Release(policy, "2.0.0")
//		bed.AwaitText(repo, "main", "web.yaml", testbed.Image("web", "2.0.0"))
//	}
package testbed

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// Label is on a bed's namespaces and automations, with the bed's ID as its value.
const Label = "testbed.example.com/bed"

// TB is a *testing.T, or what Main supplies.
type TB = gitserver.TB

// Bed is one test's part of a cluster. Its methods fail the test on any error.
type Bed struct {
	*Cluster
	// ID is unique. The bed's controllers see only automations that have it as their Label.
	ID string
	// Timeout bounds each wait.
	Timeout time.Duration

	t         TB
	gitServer func() *gitserver.Server
}

// NewBed gives a test its own part of the cluster.
func (c *Cluster) NewBed(t TB) *Bed {
	return &Bed{
		Cluster: c, ID: rand.String(8), Timeout: waitTimeout, t: t,
		gitServer: sync.OnceValue(func() *gitserver.Server { return gitserver.New(t, gitserver.Options{}) }),
	}
}

// Selector matches the bed's namespaces and automations.
func (b *Bed) Selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{Label: b.ID}}
}

// Repo makes a repository with one commit of these files, on the bed's own HTTP server.
func (b *Bed) Repo(files gitserver.Files) *gitserver.Repo {
	b.t.Helper()
	return b.gitServer().NewRepo(b.t, files)
}

// Create creates an object, and fails on a field that the schema lacks.
func (b *Bed) Create(object client.Object) {
	b.t.Helper()
	err := b.Client.Create(context.Background(), object, client.FieldValidation(metav1.FieldValidationStrict))
	b.mustAct("create", object, err)
}

// Get reads an object again, in place.
func (b *Bed) Get(object client.Object) {
	b.t.Helper()
	b.mustAct("get", object, b.Client.Get(context.Background(), client.ObjectKeyFromObject(object), object))
}

// Patch calls change, and sends what that did to the object.
func (b *Bed) Patch(object client.Object, change func()) {
	b.t.Helper()
	b.mustAct("patch", object, b.Client.Patch(context.Background(), object, patchOf(object, change)))
}

// PatchStatus is Patch for the status.
func (b *Bed) PatchStatus(object client.Object, change func()) {
	b.t.Helper()
	b.mustAct("patch the status of", object, b.Client.Status().Patch(context.Background(), object, patchOf(object, change)))
}

// Delete asks for an object's deletion, and does not wait for finalizers. A namespace stays Terminating
// with all that is in it, since no controller manager runs.
func (b *Bed) Delete(object client.Object) {
	b.t.Helper()
	b.mustAct("delete", object, b.Client.Delete(context.Background(), object))
}

func patchOf(object client.Object, change func()) client.Patch {
	before := object.DeepCopyObject().(client.Object)
	change()
	return client.MergeFrom(before)
}

func (b *Bed) mustAct(verb string, object client.Object, err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%s %T %s: %v", verb, object, client.ObjectKeyFromObject(object), err)
	}
}

func must(t TB, doing string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
