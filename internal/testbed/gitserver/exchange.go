package gitserver

import (
	"slices"
	"time"
)

// Step is one of the three requests of Git's smart HTTP protocol.
type Step string

// The steps: listing refs, fetching and pushing. In protocol v2, InfoRefs is both the request for the
// capabilities and the ls-refs command.
const (
	InfoRefs    Step = "info/refs"
	UploadPack  Step = "git-upload-pack"
	ReceivePack Step = "git-receive-pack"
)

// Exchange is one HTTP request. It is logged after Git has done the work, and before the client has the reply.
type Exchange struct {
	Repo string
	Step Step
	// Service is git-upload-pack or git-receive-pack, also for InfoRefs.
	Service string
	// Status is zero for a request that was left to hang.
	Status int
	// Bytes counts both bodies.
	Bytes int64
	At    time.Time
}

// Exchanges returns the server's log, oldest first.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

// Exchanges returns the repository's part of the log: these steps, or all where none is given.
func (r *Repo) Exchanges(steps ...Step) []Exchange {
	return slices.DeleteFunc(r.server.Exchanges(), func(e Exchange) bool {
		return e.Repo != r.Name || len(steps) > 0 && !slices.Contains(steps, e.Step)
	})
}

func (s *Server) record(exchange Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	exchange.At = time.Now()
	s.exchanges = append(s.exchanges, exchange)
}
