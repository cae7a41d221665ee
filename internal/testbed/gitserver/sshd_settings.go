package gitserver

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"
)

// Set gives later connections one more line of sshd_config. It goes first, because sshd takes a setting's first value.
func (s *SSHServer) Set(setting string) {
	s.t.Helper()
	config, err := os.ReadFile(filepath.Join(s.dir, "sshd_config"))
	must(s.t, err)
	s.write("sshd_config", setting+"\n"+string(config))
}

// Certify has the host present one of its keys in a certificate, which is valid until change edits it.
func (s *SSHServer) Certify(kind KeyType, authority SSHKey, change func(*ssh.Certificate)) {
	s.t.Helper()
	signer, err := ssh.ParsePrivateKey([]byte(authority.Private))
	must(s.t, err)
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(s.hostKeys[kind].Public))
	must(s.t, err)
	certificate := &ssh.Certificate{Key: key, CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
	change(certificate)
	must(s.t, certificate.SignCert(rand.Reader, signer))
	s.Set(fmt.Sprintf(`HostCertificate "%s"`, s.write("host_"+string(kind)+"-cert.pub", string(ssh.MarshalAuthorizedKey(certificate)))))
}
