package testbed

import (
	"sync"
	"testing"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/testbed/gitserver"
)

// waitTimeout is generous, because only a failing test spends it.
const waitTimeout = 2 * time.Minute

// Receive is <-channel with a deadline. What completes "still waiting for".
func Receive[T any](t TB, channel <-chan T, what string) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(waitTimeout):
		t.Fatalf("after %s, still waiting for %s", waitTimeout, what)
	}
	return value
}

// Gate pauses a server's handler until the test opens the gate or ends. A handler that stayed blocked
// after a failure would keep the server's cleanup from returning.
type Gate struct {
	t               testing.TB
	reached, opened chan struct{}
	reach, open     sync.Once
}

// NewGate returns a closed gate.
func NewGate(t testing.TB) *Gate {
	return &Gate{t: t, reached: make(chan struct{}), opened: make(chan struct{})}
}

// Hold blocks while the gate is closed. It is for the server's goroutines.
func (g *Gate) Hold() {
	g.reach.Do(func() { close(g.reached) })
	select {
	case <-g.opened:
	case <-g.t.Context().Done():
	}
}

// HoldAt returns a hook for Repo.OnStep that holds the first request of a step, and then serves it.
func (g *Gate) HoldAt(step gitserver.Step) func(gitserver.Step) gitserver.Fault {
	return gitserver.Once(step, func() gitserver.Fault {
		g.Hold()
		return gitserver.Serve
	})
}

// AwaitHeld waits for the first call of Hold. What completes "still waiting for".
func (g *Gate) AwaitHeld(what string) {
	g.t.Helper()
	Receive(g.t, g.reached, what)
}

// Open releases the handlers that are held, and holds no later ones.
func (g *Gate) Open() {
	g.open.Do(func() { close(g.opened) })
}
