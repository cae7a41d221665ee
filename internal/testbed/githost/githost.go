// Package githost runs JGit, dulwich and nginx on loopback, for the conformance tests.
// The programs are Debian's; CONTRIBUTING.md names the packages.
package githost

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("githost: %v", err)
	}
}

// find looks on PATH, and then where Debian puts servers.
func find(t testing.TB, name string) string {
	t.Helper()
	program, err := exec.LookPath(name)
	if err != nil {
		program, err = exec.LookPath(filepath.Join("/usr/sbin", name))
	}
	if err != nil {
		t.Fatalf("githost: %s is not installed; see CONTRIBUTING.md", name)
	}
	return program
}

// reservePort binds a loopback port and does not listen. The kernel then gives it to no one else, but a server
// that sets SO_REUSEADDR can take it.
func reservePort(t testing.TB) int {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	must(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	must(t, err)
	return bound.(*syscall.SockaddrInet4).Port
}

// serve runs a server until the test or its process ends. It returns the URL once the server listens on the port.
func serve(t testing.TB, server *exec.Cmd, port int) string {
	t.Helper()
	server.Stderr, server.SysProcAttr = t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // Its output says why.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-exited
	})
	address := fmt.Sprintf("127.0.0.1:%d", port)
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return "http://" + address
		}
		select {
		case <-exited:
			t.Fatalf("githost: %s ended: %s", server.Path, server.ProcessState)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
