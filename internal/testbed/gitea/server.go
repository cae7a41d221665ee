// Package gitea runs a real Gitea for tests: on loopback, offline, on SQLite.
// The program comes from $GITEA or PATH.
package gitea

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// PageSize is the most that the server lists at once. It is small, so that tests meet paging.
const PageSize = 3

const (
	adminName    = "root-admin"
	password     = "test-password"
	startTimeout = 2 * time.Minute
	// startAttempts allows for another process taking the port first.
	startAttempts = 3
)

// supervisor runs Gitea until the pipe on its input closes, as it does however
// the test process ends, and then removes the files.
const supervisor = `
exec 3<&0
"$1" web --work-path "$2" &
server=$!
(read -r _ <&3; kill -9 $server) &
watcher=$!
wait $server
kill $watcher
rm -rf "$2"
`

//go:embed app.ini
var configuration string

var errExited = errors.New("gitea exited")

// Server is a running Gitea.
type Server struct {
	URL string

	dir   string
	names atomic.Int64
	// lifeline ends the server when it is closed or collected.
	lifeline io.Closer
	exited   chan struct{}
}

var shared = sync.OnceValues(func() (server *Server, err error) {
	for range startAttempts {
		if server, err = start(); !errors.Is(err, errExited) {
			break
		}
	}
	return server, err
})

// Shared returns the test process's one server, which starts on first use and ends with the process.
func Shared(t testing.TB) *Server {
	t.Helper()
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func start() (*Server, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv("GITEA"), "gitea"))
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, fmt.Errorf("install Gitea, and put it on PATH or in $GITEA: %w", err)
	}
	dir, err := os.MkdirTemp("", "gitea-")
	if err != nil {
		return nil, err
	}
	server := &Server{dir: dir, exited: make(chan struct{})}
	if server.URL, err = install(program, dir); err == nil {
		err = server.run(program, dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return server, nil
}

// install writes the configuration, and a database with one administrator.
func install(program, dir string) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	// The port stays ours until Gitea is about to take it.
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	settings := strings.NewReplacer("$PORT", port, "$PAGE_SIZE", strconv.Itoa(PageSize)).Replace(configuration)
	conf := filepath.Join(dir, "custom", "conf")
	if err := errors.Join(os.MkdirAll(conf, 0o700), os.WriteFile(filepath.Join(conf, "app.ini"), []byte(settings), 0o600)); err != nil {
		return "", err
	}
	for _, arguments := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--admin", "--username", adminName, "--password", password,
			"--email", adminName + "@example.com", "--must-change-password=false"},
	} {
		if output, err := command(dir, program, append(arguments, "--work-path", dir)...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("gitea %s: %w\n%s", arguments[0], err, output)
		}
	}
	return "http://" + listener.Addr().String(), nil
}

func (s *Server) run(program, dir string) error {
	log, err := os.Create(filepath.Join(dir, "output.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	shell := command(dir, "sh", "-c", supervisor, "sh", program, dir)
	shell.Stdout, shell.Stderr = log, log
	// In a group of its own, the supervisor outlives a Ctrl-C and cleans up.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if s.lifeline, err = shell.StdinPipe(); err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	go func() {
		_ = shell.Wait() // The log says why.
		close(s.exited)
	}()
	if err := s.awaitReady(); err != nil {
		_ = s.lifeline.Close() // Wait may have closed it.
		output, _ := io.ReadAll(io.NewSectionReader(log, 0, 1<<20))
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (s *Server) awaitReady() error {
	client, deadline := &http.Client{Timeout: 5 * time.Second}, time.After(startTimeout)
	for {
		if response, err := client.Get(s.URL + "/api/healthz"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-s.exited:
			return errExited
		case <-deadline:
			return fmt.Errorf("gitea did not answer within %s", startTimeout)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// command keeps the user's own settings, proxies and keys away from a program.
func command(dir, program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	return cmd
}

func (s *Server) newName(prefix string) string {
	return fmt.Sprintf("%s-%d", prefix, s.names.Add(1))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("gitea: %v", err)
	}
}
