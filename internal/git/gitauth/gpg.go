package gitauth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/fluxcd/pkg/git/signature"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
)

// gpgSigner decrypts only the key that signs now. That can change while it is kept, as subkeys expire.
type gpgSigner struct {
	mu         sync.Mutex
	entity     *openpgp.Entity
	passphrase []byte
	signer     signature.Signer
}

func newGPGSigner(armored, passphrase []byte) (gitstore.Signer, error) {
	entities, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(armored))
	if err != nil {
		return nil, fmt.Errorf("'git.asc' is not an armored OpenPGP key: %w", err)
	}
	if len(entities) != 1 {
		return nil, fmt.Errorf("'git.asc' has %d OpenPGP keys, and must have one", len(entities))
	}
	s := &gpgSigner{entity: entities[0], passphrase: passphrase}
	if err := s.unlock(); err != nil {
		return nil, err
	}
	if s.signer, err = signature.NewOpenPGPSigner(s.entity); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *gpgSigner) Sign(commit io.Reader) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.unlock(); err != nil {
		return nil, err
	}
	return s.signer.Sign(commit)
}

func (s *gpgSigner) unlock() error {
	key, found := s.entity.SigningKey(time.Now())
	switch {
	case !found:
		return errors.New("'git.asc' has no key that may sign now: it has expired, is revoked, or is not for signing")
	case key.PrivateKey == nil || key.PrivateKey.Dummy():
		return fmt.Errorf("'git.asc' lacks the private part of its signing key %s; export it with gpg --export-secret-keys", key.PublicKey.KeyIdString())
	case !key.PrivateKey.Encrypted:
		return nil
	}
	if err := checkArgon2(key.PrivateKey); err != nil {
		return fmt.Errorf("'git.asc' is refused: %w", err)
	}
	err := key.PrivateKey.Decrypt(s.passphrase)
	switch {
	case err == nil:
		return nil
	case len(s.passphrase) == 0:
		return errors.New("'git.asc' is encrypted, and there is no 'passphrase'")
	}
	return fmt.Errorf("'passphrase' does not open 'git.asc': %w", err)
}
