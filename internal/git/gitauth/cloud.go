package gitauth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/auth"
	"github.com/fluxcd/pkg/auth/aws"
	"github.com/fluxcd/pkg/auth/azure"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

// clouds stands in for the library's lookup by name, which would link in clouds that serve no Git.
var clouds = map[string]auth.GitCredentialsProvider{sourcev1.GitProviderAzure: azure.Provider{}, sourcev1.GitProviderAWS: aws.Provider{}}

func isCloud(provider string) bool {
	return clouds[provider] != nil
}

// cloudToken uses the workload identity of a ServiceAccount of the source's namespace, or else the controller's.
func (r *Resolver) cloudToken(ctx context.Context, who requester, source *sourcev1.GitRepository, via gitwire.Endpoint) (*auth.GitCredentials, error) {
	provider := source.GetProvider()
	options, err := cloudOptions(source, via)
	if err != nil {
		return nil, err
	}
	identity := []string{provider, via.URL, via.Proxy}
	if name := cmp.Or(source.Spec.ServiceAccountName, auth.GetDefaultServiceAccount()); name != "" {
		account, err := r.serviceAccount(ctx, types.NamespacedName{Namespace: source.Namespace, Name: name})
		if err != nil {
			return nil, err
		}
		// The annotations name the cloud's identity, so any change to the account ends its token.
		identity = append(identity, name, string(account.UID), account.ResourceVersion)
		options = append(options, auth.WithClient(r.reader), auth.WithServiceAccountNamespace(source.Namespace), auth.WithServiceAccountName(name))
	}
	token, err := r.tokens.get(ctx, who, identity, func(ctx context.Context) (*auth.GitCredentials, error) {
		return auth.GetGitCredentials(ctx, clouds[provider], options...)
	})
	if err != nil {
		return nil, exchangeFailed(fmt.Sprintf("a token from %s for GitRepository '%s'", provider, who.name), via, err)
	}
	return token, nil
}

func cloudOptions(source *sourcev1.GitRepository, via gitwire.Endpoint) ([]auth.Option, error) {
	// Both URLs were made from parsed ones.
	address, _ := url.Parse(via.URL)
	proxy, _ := url.Parse(via.Proxy)
	if source.GetProvider() == sourcev1.GitProviderAWS {
		if _, err := (aws.Provider{}).ParseGitRepository(address); err != nil {
			return nil, invalid("spec.url of GitRepository '%s' does not suit the provider aws: %w", nameOf(source), err)
		}
	}
	options := []auth.Option{auth.WithGitURL(*address)}
	if via.Proxy != "" {
		options = append(options, auth.WithProxyURL(*proxy))
	}
	return options, nil
}

func (r *Resolver) serviceAccount(ctx context.Context, name types.NamespacedName) (*corev1.ServiceAccount, error) {
	if !r.workloadIdentity {
		err := fmt.Errorf("to use the workload identity of ServiceAccount '%s', start the controller with the feature gate %s",
			name, auth.FeatureGateObjectLevelWorkloadIdentity)
		return nil, &Error{Reason: meta.FeatureGateDisabledReason, Stalled: true, Err: err}
	}
	var account corev1.ServiceAccount
	if err := r.reader.Get(ctx, name, &account); err != nil {
		return nil, failed("failed to read ServiceAccount '%s': %w", name, err)
	}
	return &account, nil
}
