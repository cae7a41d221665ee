package gitauth

import (
	"context"
	"errors"
	"os"
	"regexp"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/auth"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

const codeCommitURL = "https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/fleet"

// Every case names a ServiceAccount and gets no token for it, so no provider has anything to send to a cloud.
func TestWorkloadIdentityIsThatOfTheSourcesNamespace(t *testing.T) {
	t.Cleanup(auth.DisableObjectLevelWorkloadIdentity)
	for provider, test := range map[string]struct {
		url         string
		annotations map[string]string
	}{
		"azure": {httpsURL, map[string]string{"azure.workload.identity/client-id": "client", "azure.workload.identity/tenant-id": "tenant"}},
		"aws":   {codeCommitURL, map[string]string{"eks.amazonaws.com/role-arn": "arn:aws:iam::123456789012:role/push"}},
	} {
		t.Run(provider, func(t *testing.T) {
			cluster := fake.NewClientBuilder().WithObjects(
				&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "one", Name: "pusher", Annotations: test.annotations}},
				&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "bare", Name: "pusher"}},
			).WithInterceptorFuncs(interceptor.Funcs{SubResourceCreate: refuseToken}).Build()
			resolve := func(gate bool, namespace, account string) error {
				r := New(cluster, Options{ObjectLevelWorkloadIdentity: gate})
				source := newSource(t, r, namespace, test.url, nil)
				source.Spec.Provider, source.Spec.ServiceAccountName = provider, account
				_, err := r.Endpoint(t.Context(), source)
				return err
			}
			expect(t, resolve(false, "one", "pusher"), meta.FeatureGateDisabledReason, "ObjectLevelWorkloadIdentity")
			expectFailed(t, resolve(true, "two", "pusher"), "ServiceAccount 'two/pusher'", "not found")
			expectFailed(t, resolve(true, "bare", "pusher"), "'bare/pusher' annotations")

			auth.SetDefaultServiceAccount("pusher")
			defer auth.SetDefaultServiceAccount("")
			err := resolve(true, "one", "")
			expectFailed(t, err, "a token from "+provider, "no token for one/pusher")
			if !apierrors.IsForbidden(err) {
				t.Errorf("%v is not Forbidden", err)
			}
		})
	}
}

func refuseToken(_ context.Context, _ client.Client, _ string, account, _ client.Object, _ ...client.SubResourceCreateOption) error {
	return apierrors.NewForbidden(corev1.Resource("serviceaccounts"), account.GetName(), errors.New("no token for "+client.ObjectKeyFromObject(account).String()))
}

// With keys in the environment, signing for CodeCommit takes no request.
func TestAWSSignsForTheRepositoryAsTheController(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": hush, "AWS_SESSION_TOKEN": "session", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "", "AWS_CA_BUNDLE": "", "AWS_DEFAULTS_MODE": "",
	} {
		t.Setenv(name, value)
	}
	r := newResolver(t)
	source := newSource(t, r, "one", codeCommitURL, nil)
	source.Spec.Provider = "aws"
	got, err := r.Endpoint(t.Context(), source)
	if err != nil || got.Username != "key%session" || !regexp.MustCompile(`^\d{8}T\d{6}Z[0-9a-f]{64}$`).MatchString(got.Password) {
		t.Errorf("got %s:%s, error %v", got.Username, got.Password, err)
	}
}
