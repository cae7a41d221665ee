package markerindex

import (
	"fmt"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/update"
)

// largeFile is the size from which files are parsed one at a time, since parsing takes many times a file's size in memory.
const largeFile = 256 << 10

var parsingLargeFile sync.Mutex

// walker fills an index for one path.
type walker struct {
	*Index
	repo    *gitstore.Repo
	scanned int
}

func (w *walker) visit(name string, entry gitstore.Entry, depth int) (*node, error) {
	isFolder := entry.Kind == gitstore.Folder
	if !isFolder && (entry.Kind != gitstore.File || !update.IsCandidate(name)) {
		return nil, nil
	}
	found, known := w.nodes[entry.Hash]
	var err error
	switch {
	case known:
		return found, nil
	case isFolder && depth > maxDepth:
		return tooDeep, nil
	case isFolder:
		found, err = w.folder(entry.Hash, depth)
	default:
		found, err = w.file(entry.Hash)
	}
	if err == nil {
		w.nodes[entry.Hash] = found
	}
	return found, err
}

func (w *walker) folder(hash plumbing.Hash, depth int) (*node, error) {
	tree, err := w.repo.Tree(hash)
	if err != nil {
		return nil, err
	}
	var children []child
	for entry := range tree.Entries() {
		name := string(entry.Name)
		// Git checks out no such name, and it would make a path mean another place.
		if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			continue
		}
		found, err := w.visit(name, entry, depth+1)
		if err != nil {
			return nil, err
		}
		if found != nil {
			children = append(children, child{name, found})
		}
	}
	return folderNode(children), nil
}

func (w *walker) file(hash plumbing.Hash) (*node, error) {
	scan, err := w.scan(hash)
	if err != nil {
		return nil, err
	}
	w.onScanned()
	found := fileNode(scan)
	if found == nil {
		return nil, nil
	}
	if found.markers > maxMarkers {
		found = tooHeavy
	}
	w.held += found.markers
	if w.scanned += found.markers; w.scanned > maxHeld {
		return nil, fmt.Errorf("%w has more than the limit of %d markers; split it among automations", ErrPath, maxMarkers)
	}
	return found, nil
}

func (w *walker) scan(hash plumbing.Hash) (update.File, error) {
	content, stream, err := w.repo.Blob(hash, largeFile)
	if err != nil || stream == nil {
		return update.Scan(content), err
	}
	parsingLargeFile.Lock()
	defer parsingLargeFile.Unlock()
	return update.ScanReader(stream, stream.Size())
}
