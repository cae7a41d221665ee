package gitauth

import (
	"errors"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/cache"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
)

// hush is part of every credential, so that any error can be searched for it.
const hush = "hush"

type data map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newResolver(t *testing.T) *Resolver {
	tokens, err := cache.NewTokenCache(10)
	must(t, err)
	return New(fake.NewClientBuilder().Build(), Options{TokenCache: tokens})
}

// put creates or replaces a Secret.
func put(t *testing.T, r *Resolver, namespace, name string, values data) *meta.LocalObjectReference {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string][]byte{}}
	for key, value := range values {
		secret.Data[key] = []byte(value)
	}
	must(t, client.IgnoreNotFound(r.reader.Delete(t.Context(), secret)))
	must(t, r.reader.Create(t.Context(), secret))
	return &meta.LocalObjectReference{Name: name}
}

// newSource makes a GitRepository, and its Secret "git" unless keys is nil.
func newSource(t *testing.T, r *Resolver, namespace, url string, keys data) *sourcev1.GitRepository {
	t.Helper()
	source := &sourcev1.GitRepository{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "fleet"}, Spec: sourcev1.GitRepositorySpec{URL: url}}
	if keys != nil {
		source.Spec.SecretRef = put(t, r, namespace, "git", keys)
	}
	return source
}

func expect(t *testing.T, err error, reason string, words ...string) {
	t.Helper()
	ours, ok := errors.AsType[*Error](err)
	if !ok || ours.Reason != reason || ours.Stalled == (reason == v1alpha2.SourceManagerFailedReason) {
		t.Fatalf("error = %#v (%v), want the reason %s", err, err, reason)
	}
	for _, want := range words {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if strings.Contains(err.Error(), hush) {
			t.Errorf("the error shows a credential: %v", err)
		}
	}
}

func expectFailed(t *testing.T, err error, words ...string) {
	t.Helper()
	expect(t, err, v1alpha2.SourceManagerFailedReason, words...)
}
