package gitserver

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh/knownhosts"
)

// SSHServer is OpenSSH's sshd, which serves any repository through git-shell to the user who runs it.
// That user needs a login shell. Exchanges, faults and capabilities apply to HTTP only.
type SSHServer struct {
	// User and Address, a host and port, are those of the URLs.
	User, Address string
	// Identity is a private key that may read and push.
	Identity string

	t        TB
	dir      string
	hostKeys map[KeyType]SSHKey
	tcp      *tcpServer

	mu         sync.Mutex
	authorized []string
}

// NewSSH starts a server with a host key of each KeyType. It stops in t's cleanup.
func NewSSH(t TB) *SSHServer {
	t.Helper()
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd, err = exec.LookPath("/usr/sbin/sshd")
	}
	must(t, err)
	account, err := user.Current()
	must(t, err)
	if os.Geteuid() == 0 {
		// As root, sshd confines its unprivileged half there.
		must(t, os.MkdirAll("/run/sshd", 0o755))
	}
	identity := NewSSHKey(t, Ed25519, "")
	s := &SSHServer{User: account.Username, Identity: identity.Private, t: t, dir: t.TempDir(), hostKeys: map[KeyType]SSHKey{}}
	s.Authorize(identity)
	config := s.configure()
	if output, err := exec.Command(sshd, "-t", "-f", config).CombinedOutput(); err != nil {
		t.Fatalf("gitserver: sshd cannot start: %v: %s", err, output)
	}
	// One sshd for each connection, as under inetd: no race for a port, and no daemon to outlive a crash.
	s.tcp = serveTCP(t, func(conn *net.TCPConn) {
		socket, err := conn.File()
		if err != nil {
			return
		}
		defer func() { _ = socket.Close() }()
		process := exec.Command(sshd, "-i", "-f", config, "-E", filepath.Join(s.dir, "log"))
		process.Stdin, process.Stdout = socket, socket
		_ = process.Run()
	})
	s.Address = s.tcp.Addr().String()
	return s
}

// SHLVL keeps bash from reading the user's .bashrc.
const sshdConfig = `
AuthorizedKeysFile "%s"
ForceCommand exec '%s' shell -c "$SSH_ORIGINAL_COMMAND"
SetEnv SHLVL=1 LC_ALL=C GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
AcceptEnv GIT_PROTOCOL
AuthenticationMethods publickey
PermitRootLogin prohibit-password
PermitUserRC no
DisableForwarding yes
StrictModes no
`

func (s *SSHServer) configure() string {
	s.t.Helper()
	git, err := exec.LookPath("git")
	must(s.t, err)
	config := fmt.Sprintf(sshdConfig, filepath.Join(s.dir, "authorized_keys"), git)
	for _, kind := range keyTypes {
		s.hostKeys[kind] = NewSSHKey(s.t, kind, "")
		config += fmt.Sprintf("HostKey \"%s\"\n", s.write("host_"+string(kind), s.hostKeys[kind].Private))
	}
	return s.write("sshd_config", config)
}

func (s *SSHServer) write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(s.t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(s.t, os.Rename(path+".new", path))
	return path
}

// ForceV0 makes new connections ignore the client's wish for protocol v2, as sshd does by default.
func (s *SSHServer) ForceV0() {
	s.t.Helper()
	config, err := os.ReadFile(filepath.Join(s.dir, "sshd_config"))
	must(s.t, err)
	s.write("sshd_config", strings.Replace(string(config), "AcceptEnv GIT_PROTOCOL\n", "", 1))
}

// Authorize lets one more key read and push.
func (s *SSHServer) Authorize(key SSHKey) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.authorized = append(s.authorized, key.Public+"\n")
	s.write("authorized_keys", strings.Join(s.authorized, ""))
}

// URL is the repository's address on this server.
func (s *SSHServer) URL(repo *Repo) string {
	return "ssh://" + s.User + "@" + s.Address + repo.Dir
}

// KnownHosts lists the host's keys of these types, or all where none is given.
func (s *SSHServer) KnownHosts(kinds ...KeyType) string {
	return s.knownHosts(knownhosts.Normalize(s.Address), kinds)
}

// HashedKnownHosts is KnownHosts as `ssh-keygen -H` leaves it.
func (s *SSHServer) HashedKnownHosts(kinds ...KeyType) string {
	return s.knownHosts(knownhosts.HashHostname(knownhosts.Normalize(s.Address)), kinds)
}

func (s *SSHServer) knownHosts(host string, kinds []KeyType) string {
	if len(kinds) == 0 {
		kinds = keyTypes
	}
	var lines strings.Builder
	for _, kind := range kinds {
		fmt.Fprintln(&lines, host, s.hostKeys[kind].Public)
	}
	return lines.String()
}

// Connections counts the TCP connections so far.
func (s *SSHServer) Connections() int {
	return int(s.tcp.accepted.Load())
}

// Disconnect ends the open connections, as a restart would.
func (s *SSHServer) Disconnect() {
	s.tcp.disconnect()
}

// Log returns what sshd has logged, which tells why it refused a login.
func (s *SSHServer) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(log)
}
