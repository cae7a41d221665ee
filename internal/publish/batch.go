package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitwire"
)

const (
	maxTries = 25
	// raceBackoff is the step by which writers that keep colliding spread out.
	raceBackoff = 20 * time.Millisecond
)

// errAgain means that a try came to nothing, and that the next may do better.
var errAgain = errors.New("try again")

// batch is tasks that share their Git requests. Each try starts from the server's refs and the
// cluster's state, so one that follows a push which did land finds nothing left to do.
type batch struct {
	tasks    []*task
	observer Observer
	doubt
	// unfetched has the refs that fetchError is about.
	unfetched  gitwire.Refs
	fetchError error
}

func runBatch(ctx context.Context, tasks []*task, observer Observer) {
	b := &batch{tasks: slices.Clone(tasks), observer: observer}
	err := b.retry(ctx)
	for _, part := range b.split(err) {
		runBatch(ctx, part, observer)
	}
	b.drop(func(t *task) (bool, error) { return true, err })
}

// split takes out the tasks that a failed push says nothing about: those with no part in it, and, after
// a refusal, each half of the others, until the ones that the server objects to stand alone.
func (b *batch) split(err error) (parts [][]*task) {
	if b.pushError == nil || !errors.Is(err, b.pushError) {
		return nil
	}
	var writers, idle []*task
	for _, t := range b.tasks {
		if len(t.writes) > 0 {
			writers = append(writers, t)
		} else {
			idle = append(idle, t)
		}
	}
	if len(writers) == 0 {
		return nil
	}
	if b.tasks = writers; len(writers) > 1 && errors.Is(err, gitwire.ErrRefused) {
		parts, b.tasks = [][]*task{writers[:len(writers)/2], writers[len(writers)/2:]}, nil
	}
	if len(idle) > 0 {
		parts = append(parts, idle)
	}
	return parts
}

// drop finishes the tasks that decide picks.
func (b *batch) drop(decide func(*task) (bool, error)) {
	for i := 0; i < len(b.tasks); {
		t := b.tasks[i]
		if finished, err := decide(t); finished {
			b.tasks = slices.Delete(b.tasks, i, i+1)
			t.finish(err)
		} else {
			i++
		}
	}
}

func (b *batch) dropOutdated() {
	b.drop(func(t *task) (bool, error) {
		err := t.outdated()
		return err != nil, err
	})
}

func (b *batch) retry(ctx context.Context) (err error) {
	// This goroutine is not controller-runtime's, and one repository must not end the process for all.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
			logr.FromContextOrDiscard(ctx).Error(err, "a run panicked", "stack", string(debug.Stack()))
		}
	}()
	cacheFailed := false
	for try := range maxTries {
		switch err := b.try(ctx); {
		case errors.Is(err, gitstore.ErrCache) && !cacheFailed:
			cacheFailed = true
		case !errors.Is(err, errAgain):
			return err
		case try > 1:
			pause(ctx, rand.N(time.Duration(try)*raceBackoff))
		}
	}
	return fmt.Errorf("failed to push to '%s': the branch or the inputs changed during each of %d tries", b.tasks[0].Endpoint, maxTries)
}

func (b *batch) try(ctx context.Context) error {
	// A push in doubt is settled first, so that even an outdated task learns what it did.
	if len(b.unsettled) == 0 {
		b.dropOutdated()
	}
	if len(b.tasks) == 0 {
		return nil
	}
	r, err := openRound(ctx, b.tasks[0].Job, b.tasks[0].client)
	if err != nil {
		if len(b.unsettled) > 0 {
			err = cmp.Or(b.pushError, err)
		}
		return err
	}
	defer r.repo.Close()
	if err := b.settle(ctx, r); err != nil {
		return err
	}
	if b.dropOutdated(); len(b.tasks) == 0 {
		return nil
	}
	if err := b.fetch(ctx, r); err != nil {
		return err
	}
	return b.publish(ctx, r)
}

// fetch looks at the refs again before it reports a failure, since a forced push can take away a commit that was listed.
func (b *batch) fetch(ctx context.Context, r *round) error {
	if b.fetchError != nil && maps.Equal(b.unfetched, r.repo.Refs()) {
		return b.fetchError
	}
	err := r.fetch(ctx)
	if err != nil && b.fetchError == nil && gitstore.WorthAnotherTry(ctx, err) {
		b.fetchError, b.unfetched = err, r.repo.Refs()
		return errAgain
	}
	return err
}

func (b *batch) publish(ctx context.Context, r *round) error {
	var cacheErr error
	b.drop(func(t *task) (bool, error) {
		err := r.build(ctx, t)
		if errors.Is(err, gitstore.ErrCache) {
			cacheErr = err
			return false, nil
		}
		return err != nil, err
	})
	if cacheErr != nil || len(b.tasks) == 0 {
		return cacheErr
	}
	if err := b.push(ctx, r, r.moves); err != nil {
		return err
	}
	for _, t := range b.tasks {
		t.result.Revision = r.revision()
	}
	return b.pushRefspec(ctx, r)
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
