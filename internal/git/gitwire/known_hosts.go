package gitwire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssh/knownhosts"
	"golang.org/x/crypto/ssh"
	sshhosts "golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	authorityMarker = "@cert-authority"
	revokedMarker   = "@revoked"
)

// hostTrust is what known_hosts says of one host.
//
// Flux's library takes only the first key of each type, and x/crypto's reads only files. Neither tells an
// authority from a host's key. So Flux's is asked only whether a line names the host.
type hostTrust struct {
	keys, authorities, revoked keyList
}

type keyList []ssh.PublicKey

func (l keyList) has(key ssh.PublicKey) bool {
	return slices.ContainsFunc(l, func(listed ssh.PublicKey) bool { return bytes.Equal(listed.Marshal(), key.Marshal()) })
}

func parseKnownHosts(content, address string) (*hostTrust, error) {
	// Windows editors and PowerShell write a byte order mark, and may write UTF-16.
	content, _, err := transform.String(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("'known_hosts' does not parse: %w", err)
	}
	// After a lone carriage return, the other lines would pass for a comment, and a revocation would be lost.
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
	if err := checkWildcards(content, address); err != nil {
		return nil, err
	}
	trust := &hostTrust{}
	for i, line := range strings.Split(content, "\n") {
		if err := trust.add(strings.Fields(line), address); err != nil {
			return nil, fmt.Errorf("'known_hosts' does not parse: line %d: %w", i+1, err)
		}
	}
	return trust, nil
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

// add takes the fields of one line: perhaps a marker, then hosts, a key's type, the key and a comment.
func (t *hostTrust) add(fields []string, address string) error {
	if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
		return nil
	}
	marker := ""
	if fields[0] == authorityMarker || fields[0] == revokedMarker {
		marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 {
		return errors.New("it needs a host, a key type and a key")
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(fields[1] + " " + fields[2]))
	if err != nil {
		return errors.New("the host is not followed by a key type and a whole key")
	}
	check, _, err := knownhosts.New([]byte(strings.Join(fields[:3], " ")))
	if err != nil {
		return errors.New("the host is not a name, a pattern or a hash")
	}
	names := func(address string) bool {
		refusal, refused := errors.AsType[*sshhosts.KeyError](check(address, &net.TCPAddr{IP: net.IPv4zero}, key))
		return !refused || len(refusal.Want) > 0
	}
	host, _, _ := net.SplitHostPort(address)
	switch {
	case marker == revokedMarker:
		t.revoked = append(t.revoked, key)
	// As in OpenSSH, an authority for a name counts on every port. Its certificates name no port.
	case marker == authorityMarker && (names(address) || names(net.JoinHostPort(host, "22"))):
		t.authorities = append(t.authorities, key)
	case marker == "" && names(address):
		t.keys = append(t.keys, key)
	}
	return nil
}

// algorithms lists those that can be checked, so that the server does not pick another. Nil means the defaults.
func (t *hostTrust) algorithms() []string {
	var certified, plain []string
	if len(t.authorities) > 0 {
		// An authority may have signed a key of any type.
		certified = slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, func(name string) bool { return !strings.Contains(name, "-cert-") })
	}
	for _, key := range t.keys {
		if t.revoked.has(key) {
			continue
		}
		if key.Type() == ssh.KeyAlgoRSA {
			plain = append(plain, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		plain = append(plain, key.Type())
	}
	// By name, which puts ssh-rsa with its SHA-1 last.
	slices.Sort(plain)
	return append(certified, slices.Compact(plain)...)
}

// check is an ssh.HostKeyCallback. As in OpenSSH, a listed key needs no valid certificate.
func (t *hostTrust) check(address string, remote net.Addr, presented ssh.PublicKey) error {
	key := presented
	certificate, certified := presented.(*ssh.Certificate)
	if certified {
		key = certificate.Key
	}
	subject := fmt.Sprintf("the host's %s key %s", key.Type(), ssh.FingerprintSHA256(key))
	switch {
	case t.revoked.has(key) || t.revoked.has(presented):
		return fmt.Errorf("%s is revoked in 'known_hosts'", subject)
	case certified && t.revoked.has(certificate.SignatureKey):
		return fmt.Errorf("%s is signed by an authority that is revoked in 'known_hosts'", subject)
	case t.keys.has(key):
		return nil
	case len(t.keys)+len(t.authorities) == 0:
		return fmt.Errorf("'known_hosts' has no key for %s", sshhosts.Normalize(address))
	case !certified:
		return fmt.Errorf("%s is not the one in 'known_hosts'", subject)
	case !t.authorities.has(certificate.SignatureKey):
		return fmt.Errorf("%s is signed by %s, which is no %s in 'known_hosts'", subject, ssh.FingerprintSHA256(certificate.SignatureKey), authorityMarker)
	}
	checker := ssh.CertChecker{IsHostAuthority: func(authority ssh.PublicKey, _ string) bool { return t.authorities.has(authority) }}
	if err := checker.CheckHostKey(address, remote, certificate); err != nil {
		return fmt.Errorf("the host's certificate is not valid: %w", err)
	}
	return nil
}
