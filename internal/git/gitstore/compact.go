package gitstore

import (
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

// minGarbage keeps small stores from being copied all the time.
const minGarbage = 1 << 20

// Compact copies what the tips still use to a new file, once the store has grown by half since the last
// time. It reports whether objects were let go.
func (s *Store) Compact() bool {
	select {
	case s.fetching <- struct{}{}:
		defer func() { <-s.fetching }()
	default:
		return false
	}
	s.mu.Lock()
	old := s.current
	if old == nil || old.objects.size.Load() <= old.liveSize+max(old.liveSize/2, minGarbage) {
		s.mu.Unlock()
		return false
	}
	old.users++
	s.mu.Unlock()

	next := old.compacted()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == old {
		s.replace(next)
	} else if next != nil {
		_ = next.objects.file.Close()
	}
	old.release()
	return true
}

// compacted returns nil if the copy fails, as on a full disk: starting afresh frees the most.
func (g *generation) compacted() *generation {
	objects, err := newObjectFile()
	if err != nil {
		return nil
	}
	tips, commits := g.tips.clone()
	buffer := make([]byte, 256<<10)
	err = g.objects.walk(commits, func(hash plumbing.Hash, at location) (bool, error) {
		if _, copied := objects.locate(hash); copied {
			return false, nil
		}
		source := g.objects.section(at)
		at.offset = objects.reserve(at.size)
		objects.record(hash, at)
		return true, copyExactly(io.NewOffsetWriter(objects, at.offset), source, at.size, buffer)
	})
	if err != nil {
		_ = objects.file.Close()
		return nil
	}
	return &generation{objects: objects, tips: tips, liveSize: objects.size.Load()}
}
