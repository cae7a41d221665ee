package gitauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fluxcd/pkg/git/signature"
	"k8s.io/apimachinery/pkg/types"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
)

// signingFormat is where a Secret holds one type of key, and how to open it.
type signingFormat struct {
	key, passphrase string
	open            func(key, passphrase []byte) (gitstore.Signer, error)
}

var signingFormats = map[v1alpha2.SigningKeyType]signingFormat{
	v1alpha2.SigningKeyGPG: {key: "git.asc", passphrase: "passphrase", open: newGPGSigner},
	v1alpha2.SigningKeySSH: {key: "identity", passphrase: "password", open: newSSHSigner},
}

// Signer returns what signs commits with a key of the namespace, or nil for a nil key.
func (r *Resolver) Signer(ctx context.Context, namespace string, key *v1alpha2.SigningKey) (gitstore.Signer, error) {
	if key == nil {
		return nil, nil
	}
	kind := cmp.Or(key.Type, v1alpha2.SigningKeyGPG)
	format, known := signingFormats[kind]
	if !known {
		return nil, invalid("signingKey has the unsupported type %q; use gpg or ssh", kind)
	}
	keys, err := r.secret(ctx, types.NamespacedName{Namespace: namespace, Name: key.SecretRef.Name})
	if err != nil {
		return nil, err
	}
	if len(keys.data[format.key]) == 0 {
		return nil, keys.fault("the key '%s', which a signingKey of type %s needs, is missing or empty", format.key, kind)
	}
	signer, err := r.signers.get(digest(namespace, string(kind), keys.get(format.key), keys.get(format.passphrase)), func() (gitstore.Signer, error) {
		return format.open(keys.data[format.key], keys.data[format.passphrase])
	})
	if err != nil {
		return nil, keys.fault("%w", err)
	}
	return signer, nil
}

func newSSHSigner(key, passphrase []byte) (gitstore.Signer, error) {
	signer, err := signature.NewSSHSigner(key, passphrase)
	if errors.Is(err, signature.ErrSSHPassphraseRequired) {
		return nil, errors.New("'identity' is encrypted, and there is no 'password'")
	}
	if err != nil {
		return nil, fmt.Errorf("'identity' cannot sign: %w", err)
	}
	return signer, nil
}
