// Package publish fetches, edits, commits and pushes: in order for each branch, and again after a lost race.
package publish

import (
	"context"
	"errors"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/cluster/inputs"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/message"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

var (
	// ErrSyncing means that a policy which the files name is not known yet. Result.View says which.
	ErrSyncing = errors.New("an input is still syncing")
	// ErrBranchModified means that a branch to rebuild has a tip that is not the automation's.
	ErrBranchModified = errors.New("is not this automation's to rebuild")
)

// Strategy says how push branches are kept.
type Strategy int

const (
	// Append continues a branch from its tip.
	Append Strategy = iota
	// Rebuild keeps a branch as the automation's commits on the base, and deletes it when there are none.
	Rebuild
	// RebuildAsFlux is Rebuild for branches that Flux's controller may have made. Its commits have no
	// trailer, and it never deletes.
	RebuildAsFlux
)

// Job is one run of one automation.
type Job struct {
	Endpoint gitwire.Endpoint
	// Timeout is for each network call.
	Timeout      time.Duration
	Strategy     Strategy
	ForceRefspec bool
	// Signer may be nil.
	Signer  gitstore.Signer
	Planner *plan.Planner
	// View has the last answers about the inputs. Each try reads them afresh.
	View *inputs.View
	// Impatient takes an input that is still syncing for unknown, rather than return ErrSyncing.
	Impatient bool
	// Settled is the last commit whose run is known to have ended well.
	Settled plumbing.Hash
	// Current fails once the automation, its source or the access to that has changed.
	Current func() error
	// BeforeDelete may be nil. Its error keeps the branch.
	BeforeDelete func(ctx context.Context, branch string) error
}

// Result is what a job found and did, also if it failed.
type Result struct {
	// View and Plan are nil unless the files were read.
	View *inputs.View
	Plan *plan.Plan
	// Revision names the checkout ref and its commit. It is empty after a failed push.
	Revision string
	Pushes   []Push
	// Branches has each rebuilt branch that is still there, by name. One that was left alone has no proposal.
	Branches map[string]*Proposal
}

// Push is the commits that one branch got.
type Push struct {
	Branch  string
	Commits []Commit
	// Refspec is set if that was pushed too.
	Refspec string
}

// Last is the commit that the branch was moved to. A push has at least one.
func (p Push) Last() Commit {
	return p.Commits[len(p.Commits)-1]
}

// Commit is one commit of a push.
type Commit struct {
	Hash    plumbing.Hash
	Message string
	Changes []message.Change
}

// Proposal is what a rebuilt branch holds.
type Proposal struct {
	Tip    plumbing.Hash
	Groups []*plan.Group
}
