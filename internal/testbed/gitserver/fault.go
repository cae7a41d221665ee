package gitserver

import "sync/atomic"

// Fault is what happens to one HTTP request.
type Fault int

const (
	// Serve answers as usual.
	Serve Fault = iota
	// Fail answers 503 and does nothing.
	Fail
	// Hang says nothing until the client goes.
	Hang
	// DropReply does the work, then closes the connection with no reply.
	DropReply
	// CutReply does the work, and closes the connection halfway through the reply.
	CutReply
)

// behaviour is how a repository departs from a sound server.
type behaviour struct {
	hook             func(Step) Fault
	hidden, required []string
	v0               bool
}

// OnStep calls hook before each request whose credentials are good. The hook may block, and may use the
// repository. It runs on the server's goroutines, perhaps several at once. Nil removes it.
func (r *Repo) OnStep(hook func(Step) Fault) {
	r.change(func(b *behaviour) { b.hook = hook })
}

// Once returns a hook for OnStep that runs act at the first request of one step, and serves all others.
func Once(step Step, act func() Fault) func(Step) Fault {
	var done atomic.Bool
	return func(current Step) Fault {
		if current != step || done.Swap(true) {
			return Serve
		}
		return act()
	}
}

// ForceV0 makes the HTTP server ignore the client's wish for protocol v2. So do HideCapabilities and
// RequireCapabilities, whose names are those of v0.
func (r *Repo) ForceV0() {
	r.change(func(b *behaviour) { b.v0 = true })
}

// HideCapabilities keeps these capabilities, such as thin-pack, from being advertised over HTTP, and refuses
// a request that asks for one all the same. It replaces an earlier list.
func (r *Repo) HideCapabilities(names ...string) {
	r.change(func(b *behaviour) { b.hidden = names })
}

// RequireCapabilities refuses an HTTP fetch that does not ask for these, as Azure DevOps does for multi_ack.
// There too, multi_ack_detailed counts as multi_ack. It replaces an earlier list.
func (r *Repo) RequireCapabilities(names ...string) {
	r.change(func(b *behaviour) { b.required = names })
}

func (r *Repo) change(edit func(*behaviour)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit(&r.behaviour)
}

func (r *Repo) currentBehaviour() behaviour {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.behaviour
}
