package gitwire

import (
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssh/knownhosts"
	"golang.org/x/crypto/ssh"
	sshhosts "golang.org/x/crypto/ssh/knownhosts"
)

func newSSHConfig(endpoint Endpoint, address string, algorithms SSHAlgorithms) (*ssh.ClientConfig, error) {
	signer, err := parseIdentity(endpoint.Identity, endpoint.Password)
	if err != nil {
		return nil, err
	}
	if err := checkWildcards(endpoint.KnownHosts, address); err != nil {
		return nil, err
	}
	check, _, err := knownhosts.New([]byte(endpoint.KnownHosts))
	if err != nil {
		return nil, fmt.Errorf("'known_hosts' does not parse: %w", err)
	}
	config := &ssh.ClientConfig{
		User:              endpoint.Username,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyCallback:   explained(check),
		HostKeyAlgorithms: algorithms.HostKey,
	}
	if len(algorithms.KeyExchange) > 0 {
		config.KeyExchanges = algorithms.KeyExchange
	}
	if len(algorithms.HostKey) == 0 {
		config.HostKeyAlgorithms = knownAlgorithms(check, address, signer.PublicKey())
	}
	return config, nil
}

// checkWildcards bounds the work of matching a host. The library backtracks at each star, and cannot be stopped.
func checkWildcards(knownHosts, address string) error {
	const maxSteps = 1e8
	steps := 0.0
	for line := range strings.Lines(knownHosts) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for pattern := range strings.SplitSeq(line, ",") {
			steps += math.Pow(float64(len(address)), float64(strings.Count(pattern, "*")))
		}
	}
	if steps > maxSteps {
		return errors.New("'known_hosts' has too many wildcards; name the host in full")
	}
	return nil
}

func parseIdentity(identity, passphrase string) (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey([]byte(identity))
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		if passphrase == "" {
			return nil, errors.New("'identity' is encrypted, and there is no 'password'")
		}
		if signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(identity), []byte(passphrase)); err != nil {
			return nil, fmt.Errorf("'password' does not open 'identity': %w", err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("'identity' is not an SSH private key: %w", err)
	}
	return signer, nil
}

// knownAlgorithms lists the types of the keys that known_hosts has for this host, so that the server does
// not pick another. It learns them from the refusal of a key that is not the host's.
func knownAlgorithms(check ssh.HostKeyCallback, address string, stranger ssh.PublicKey) []string {
	refusal, ok := errors.AsType[*sshhosts.KeyError](check(address, &net.TCPAddr{IP: net.IPv4zero}, stranger))
	if !ok {
		return nil
	}
	var algorithms []string
	for _, known := range refusal.Want {
		if known.Key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, known.Key.Type())
	}
	// By name, which puts ssh-rsa with its SHA-1 last.
	slices.Sort(algorithms)
	return algorithms
}

func explained(check ssh.HostKeyCallback) ssh.HostKeyCallback {
	return func(address string, remote net.Addr, key ssh.PublicKey) error {
		err := check(address, remote, key)
		refusal, ok := errors.AsType[*sshhosts.KeyError](err)
		switch {
		case ok && len(refusal.Want) == 0:
			return fmt.Errorf("'known_hosts' has no key for %s", sshhosts.Normalize(address))
		case ok:
			return fmt.Errorf("the host's %s key %s is not the one in 'known_hosts'", key.Type(), ssh.FingerprintSHA256(key))
		}
		return err
	}
}
