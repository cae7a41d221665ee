package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/policyselect"
)

// refspecDebt says whether a lane's last commit still has to go to the refspec.
// The refs cannot say, since one such as refs/for/main is never listed.
type refspecDebt int

const (
	// refspecUnknown holds from the start of the process until a run ends well.
	refspecUnknown refspecDebt = iota
	refspecOwed
	// refspecUnanswered is owed, but the server may have it already.
	refspecUnanswered
	refspecPaid
)

// mapping sends a branch to a ref. With no branch it deletes the ref.
type mapping struct {
	branch, to string
	force      bool
}

// mapRefspec applies the refspec to the branches that a clone would have: the push branch, which is HEAD, and the checkout's.
func mapRefspec(target policyselect.Target) (mappings []mapping, err error) {
	spec := config.RefSpec(target.Push.Refspec)
	if spec == "" {
		return nil, nil
	}
	if spec.Validate() != nil {
		return nil, plan.Misconfigured("spec.git.push.refspec %q is not of the form SOURCE:DESTINATION", spec)
	}
	add := func(branch, name string) {
		if ref := plumbing.ReferenceName(name); spec.Match(ref) {
			mappings = append(mappings, mapping{branch: branch, to: spec.Dst(ref).String(), force: spec.IsForceUpdate()})
		}
	}
	for _, branch := range slices.Compact([]string{target.Push.Branch, target.Checkout.Branch}) {
		if branch != "" {
			add(branch, heads+branch)
		}
	}
	if !spec.IsWildcard() {
		add(target.Push.Branch, "HEAD")
		add("", "")
	}
	if len(mappings) == 0 {
		return nil, plan.Misconfigured("spec.git.push.refspec %q must start from HEAD or %s", spec, heads+target.Push.Branch)
	}
	for _, m := range mappings {
		if !strings.HasPrefix(m.to, "refs/") || plumbing.ReferenceName(m.to).Validate() != nil {
			return nil, plan.Misconfigured("spec.git.push.refspec %q must end in a full ref name, such as refs/heads/main", spec)
		}
	}
	return mappings, nil
}

// pushRefspec follows the push of the branch, as in Flux, so that the refspec never gets a commit that the branch refused.
func (b *batch) pushRefspec(ctx context.Context, r *round) error {
	mappings, err := mapRefspec(r.target)
	if err != nil {
		return err
	}
	owed := slices.ContainsFunc(b.tasks, func(t *task) bool { return t.lane.refspec == refspecOwed || t.lane.refspec == refspecUnanswered })
	if r.tip(r.target.Push.Branch).IsZero() || (!owed && !slices.ContainsFunc(b.tasks, r.mayOweRefspec)) {
		mappings = nil
	}
	var moves []*move
	for _, mapping := range mappings {
		m, err := r.refspecMove(ctx, mapping, owed, b.tasks[0].ForceRefspec)
		if err != nil {
			return err
		}
		if m != nil {
			m.landed = append(m.landed, b.payRefspec)
			if !strings.HasPrefix(m.Ref, heads) {
				m.failed = append(m.failed, b.doubtRefspec)
			}
			moves = append(moves, m)
		}
	}
	if err := b.push(ctx, r, moves); err != nil {
		return err
	}
	b.payRefspec()
	return nil
}

func (b *batch) payRefspec() {
	for _, t := range b.tasks {
		t.lane.refspec = refspecPaid
		for i := range t.result.Pushes {
			t.result.Pushes[i].Refspec = t.Planner.Target.Push.Refspec
		}
	}
}

// doubtRefspec gives up after one refusal of a push that went unanswered before. Gerrit refuses a change that it has.
func (b *batch) doubtRefspec(err error) {
	for _, t := range b.tasks {
		if !isAnswer(err) {
			t.lane.refspec = refspecUnanswered
		} else if t.lane.refspec == refspecUnanswered && errors.Is(err, gitwire.ErrRefused) {
			t.lane.refspec = refspecPaid
		}
	}
}

// refspecHeader marks a commit that is to go to a refspec, since automations often share a committer.
func (t *task) refspecHeader() object.ExtraHeader {
	return object.ExtraHeader{Key: "image-automation-refspec", Value: t.Planner.Automation.String()}
}

// mayOweRefspec reports whether an earlier process may have stopped between the two pushes.
func (r *round) mayOweRefspec(t *task) bool {
	tip := r.tip(r.target.Push.Branch)
	if r.target.Push.Refspec == "" || t.lane.refspec != refspecUnknown || tip == t.Settled {
		return false
	}
	commit, err := r.repo.Commit(tip)
	return err == nil && t.isCommitter(commit) && slices.Contains(commit.ExtraHeaders, t.refspecHeader())
}

// refspecMove returns nil if there is nothing to do. Where the debt is only a guess, it does
// nothing that could do harm: it moves a branch forward, and no more.
func (r *round) refspecMove(ctx context.Context, mapping mapping, owed, force bool) (*move, error) {
	command := gitwire.Command{Ref: mapping.to, Old: r.repo.Refs()[mapping.to].Hash}
	if mapping.branch != "" {
		command.New = r.tip(mapping.branch)
	}
	branch, isBranch := strings.CutPrefix(mapping.to, heads)
	if isBranch {
		command.Old = r.tip(branch)
	}
	switch {
	case command.Old == command.New || (!owed && (!isBranch || command.New.IsZero())):
		return nil, nil
	case command.Old.IsZero() || command.New.IsZero() || (owed && (force || mapping.force)):
		return &move{Command: command}, nil
	}
	switch forward, err := r.repo.Descends(ctx, command.New, command.Old); {
	case err != nil:
		return nil, err
	case forward:
		return &move{Command: command}, nil
	case owed:
		return nil, fmt.Errorf("failed to push to '%s': %s would lose commits; start the refspec with + to force it", r.repo.Remote(), mapping.to)
	}
	return nil, nil
}
