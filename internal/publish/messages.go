package publish

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/message"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
)

const (
	// maxRenderTime is how long the templates of one batch together may keep other tasks waiting.
	maxRenderTime = 50 * time.Millisecond
	renderPoll    = 10 * time.Millisecond
)

type digest [sha256.Size]byte

// rendered is a commit's message, or the fault of its template.
type rendered struct {
	text string
	err  error
}

// messages returns the message of each group. If the task's template is slow, it returns errAgain and lets the
// template go on outside the batch. The next attempt then finds the same changes rendered.
func (b *batch) messages(t *task, groups []*plan.Group) (map[*plan.Group]rendered, error) {
	byGroup := make(map[*plan.Group]rendered, len(groups))
	if t.Spec.Commit.MessageTemplate == "" {
		for _, group := range groups {
			byGroup[group] = render(t.Spec, t.Spec.Describe(group))
		}
		return byGroup, nil
	}
	digests, missing := make([]digest, len(groups)), map[digest]message.Commit{}
	for i, group := range groups {
		commit := t.Spec.Describe(group)
		digests[i] = sha256.Sum256(fmt.Appendf(nil, "%q", commit.Changes))
		if _, known := t.messages[digests[i]]; !known {
			missing[digests[i]] = commit
		}
	}
	if len(missing) > 0 && !b.renderInTime(t, missing) {
		return nil, errAgain
	}
	for i, group := range groups {
		byGroup[group] = t.messages[digests[i]]
	}
	return byGroup, nil
}

func (b *batch) renderInTime(t *task, commits map[digest]message.Commit) bool {
	ctx, spec, done := t.ctx, t.Spec, make(chan map[digest]rendered, 1)
	go func() {
		messages := map[digest]rendered{}
		for key, commit := range commits {
			if ctx.Err() != nil {
				return
			}
			messages[key] = render(spec, commit)
		}
		done <- messages
	}()
	began := time.Now()
	defer func() { b.renderTime += time.Since(began) }()
	for ctx.Err() == nil && (b.renderTime+time.Since(began) < maxRenderTime || b.publisher.slots.tasksOf(b.key) == 1) {
		select {
		case messages := <-done:
			maps.Copy(t.messages, messages)
			return true
		case <-time.After(renderPoll):
		}
	}
	t.rendering = done
	return false
}

func render(spec *plan.Spec, commit message.Commit) rendered {
	text, err := spec.Message(commit)
	return rendered{text, err}
}

// usable notes the first fault of a task's template. A template that fails on one team's tag stops no other group.
func (t *task) usable(group *plan.Group, message rendered) bool {
	if message.err != nil {
		t.setUnwritten(plan.PoliciesOf(group), message.err)
	}
	if message.err != nil && !t.templateFailed {
		t.faults, t.templateFailed = append(t.faults, fmt.Errorf("%w; the commit was for %q", message.err, group.Files()[0])), true
	}
	return message.err == nil
}
