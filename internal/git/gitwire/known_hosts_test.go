package gitwire

import (
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// signIn lists the refs. In knownHosts, $HOST and $HASH stand for the server, and $ED25519 and $RSA for its keys.
func signIn(t *testing.T, sshd *gitserver.SSHServer, repo *gitserver.Repo, knownHosts string, save func(string) string) error {
	t.Helper()
	host, ed25519, _ := strings.Cut(strings.TrimSpace(sshd.KnownHosts(gitserver.Ed25519)), " ")
	hash, rsa, _ := strings.Cut(strings.TrimSpace(sshd.HashedKnownHosts(gitserver.RSA)), " ")
	endpoint := overSSH(sshd, repo)
	endpoint.KnownHosts = save(strings.NewReplacer("$HOST", host, "$HASH", hash, "$ED25519", ed25519, "$RSA", rsa).Replace(knownHosts))
	client, err := NewClient(endpoint, SSHAlgorithms{})
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := client.Open(t.Context(), patience, nil)
	if err == nil {
		session.Close()
	}
	return err
}

func asIs(text string) string { return text }

func TestKnownHostKeys(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	sshd, other := gitserver.NewSSH(t), gitserver.NewSSHKey(t, gitserver.Ed25519, "").Public
	for name, test := range map[string]struct{ knownHosts, want string }{
		"the key comes before another of its type":         {"$HOST $ED25519\n$HOST " + other, ""},
		"the key comes after another of its type":          {"$HOST " + other + "\n$HOST $ED25519", ""},
		"both keys are under a hash":                       {"$HASH " + other + "\n$HASH $ED25519", ""},
		"comments, blank lines and tabs":                   {"# keys\n\n  example.com,$HOST\t$ED25519 added by Ann in May\n", ""},
		"another key is revoked":                           {"@revoked * " + other + "\n$HOST $ED25519", ""},
		"a revoked key gives way to another type":          {"$HOST $ED25519\n$HOST $RSA\n@revoked * $ED25519", ""},
		"an authority beside the key, but unused":          {"@cert-authority $HOST " + other + "\n$HOST $ED25519", ""},
		"the key is revoked":                               {"$HOST " + other + "\n$HOST $ED25519\n@revoked * $ED25519", "is revoked in 'known_hosts'"},
		"the key is only another host's":                   {"$HOST " + other + "\nexample.com $ED25519", "is not the one in 'known_hosts'"},
		"the key is listed only as an authority":           {"$HOST " + other + "\n@cert-authority $HOST $ED25519", "is not the one in 'known_hosts'"},
		"the host is excluded":                             {"$HOST,!$HOST $ED25519", "has no key for"},
		"an authority, and a host that has no certificate": {"@cert-authority $HOST " + other, "no common algorithm for host key"},
		"a key is cut short":                               {"$HOST $ED25519\n$HOST " + other[:40], "does not parse: line 2"},
		"a marker is misspelt":                             {"$HOST $ED25519\n@revoke * $ED25519", "does not parse: line 2"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, signIn(t, sshd, repo, test.knownHosts, asIs), test.want) })
	}
}

func TestKnownHostsAsEditorsSaveIt(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	sshd := gitserver.NewSSH(t)
	for name, save := range map[string]func(string) string{
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":              func(text string) string { return strings.ReplaceAll("# keys\n"+text, "\n", "\r") },
		"byte order mark": func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, signIn(t, sshd, repo, "$HOST $ED25519\n\n", save), "") })
	}
}

func TestHostCertificates(t *testing.T) {
	_, repo := newRepo(t, gitserver.Options{})
	authority, other := gitserver.NewSSHKey(t, gitserver.ECDSA, ""), gitserver.NewSSHKey(t, gitserver.ECDSA, "").Public
	trusted := "@cert-authority $HOST " + authority.Public + "\n"
	valid, expired := func(*ssh.Certificate) {}, func(c *ssh.Certificate) { c.ValidBefore = 1 }
	for name, test := range map[string]struct {
		kind             gitserver.KeyType
		change           func(*ssh.Certificate)
		knownHosts, want string
	}{
		"an ed25519 key":                {gitserver.Ed25519, valid, trusted, ""},
		"an RSA key":                    {gitserver.RSA, valid, trusted, ""},
		"a pattern with no port":        {gitserver.Ed25519, valid, "@cert-authority 127.* " + authority.Public, ""},
		"the second of two authorities": {gitserver.Ed25519, valid, "@cert-authority $HOST " + other + "\n" + trusted, ""},
		"only the key is known":         {gitserver.Ed25519, valid, "$HOST $ED25519", ""},
		"expired, but the key is known": {gitserver.Ed25519, expired, trusted + "$HOST $ED25519", ""},
		"expired":                       {gitserver.Ed25519, expired, trusted, "cert has expired"},
		"for another name":              {gitserver.Ed25519, func(c *ssh.Certificate) { c.ValidPrincipals = []string{"example.com"} }, trusted, "certificate is not valid"},
		"from another authority":        {gitserver.Ed25519, valid, "@cert-authority $HOST " + other, "which is no @cert-authority"},
		"an authority for other hosts":  {gitserver.Ed25519, valid, "@cert-authority *.example.com " + authority.Public, "has no key for"},
		"the authority has no marker":   {gitserver.Ed25519, valid, "$HOST " + authority.Public, "is not the one in 'known_hosts'"},
		"the authority is revoked":      {gitserver.Ed25519, valid, trusted + "@revoked * " + authority.Public, "an authority that is revoked"},
		"the key is revoked":            {gitserver.Ed25519, valid, trusted + "@revoked * $ED25519", "is revoked in 'known_hosts'"},
	} {
		t.Run(name, func(t *testing.T) {
			sshd := gitserver.NewSSH(t)
			sshd.Certify(test.kind, authority, test.change)
			expect(t, signIn(t, sshd, repo, test.knownHosts, asIs), test.want)
		})
	}
}
