// Package markerindex finds the files with markers under a path, and parses each version of a file once.
package markerindex

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/update"
)

// ErrPath means that a path cannot be searched.
var ErrPath = errors.New("spec.update.path")

// Index remembers the markers of one remote by blob and tree hash. It is safe for concurrent use.
type Index struct {
	onScanned func()

	mu sync.Mutex
	// nodes holds nil for an object with no markers.
	nodes map[plumbing.Hash]*node
	// held counts the markers and problems in nodes.
	held int
}

// New returns an empty index. It calls onScanned for each file that it reads.
func New(onScanned func()) *Index {
	return &Index{onScanned: onScanned, nodes: map[plumbing.Hash]*node{}}
}

// Files lists the marked files of a commit under a clean path, which may itself be a file.
func (x *Index) Files(repo *gitstore.Repo, commit plumbing.Hash, root string) ([]plan.File, error) {
	entry, err := find(repo, commit, root)
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.held > maxHeld {
		x.nodes, x.held = map[plumbing.Hash]*node{}, 0
	}
	w := walker{Index: x, repo: repo}
	found, err := w.visit(path.Base(root), entry, 0)
	if err != nil || found == nil {
		return nil, err
	}
	return found.appendFiles(make([]plan.File, 0, found.files), root), nil
}

func find(repo *gitstore.Repo, hash plumbing.Hash, root string) (gitstore.Entry, error) {
	commit, err := repo.Commit(hash)
	if err != nil {
		return gitstore.Entry{}, err
	}
	entry, rest, found, err := repo.Lookup(commit.TreeHash, root)
	reached := strings.TrimSuffix(strings.TrimSuffix(root, rest), "/")
	switch {
	case err != nil:
	case found && entry.Kind == gitstore.Symlink:
		err = fmt.Errorf("%w: %q is a symlink, which is never followed; name its target", ErrPath, reached)
	case found && entry.Kind == gitstore.Submodule:
		err = fmt.Errorf("%w: %q is a submodule, which is never followed; use an automation on its repository", ErrPath, reached)
	case !found || rest != "":
		err = fmt.Errorf("%w: %q does not exist in the repository", ErrPath, root)
	case entry.Kind == gitstore.File && !update.IsCandidate(root):
		err = fmt.Errorf("%w: %q is neither a folder nor a YAML file", ErrPath, root)
	}
	return entry, err
}

// Retain forgets every object for which keep is false.
func (x *Index) Retain(keep func(plumbing.Hash) bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	kept, held := map[plumbing.Hash]*node{}, 0
	for hash, found := range x.nodes {
		if keep(hash) {
			kept[hash] = found
			if found != nil && found.children == nil {
				held += found.markers
			}
		}
	}
	x.nodes, x.held = kept, held
}
