package markerindex

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/update"
)

// errPutOff means that a file, or one in a folder, is absent or large. Such a file or folder has no node yet.
var errPutOff = errors.New("put off")

// walker fills an index for one path.
type walker struct {
	index  *Index
	repo   *gitstore.Repo
	tenant string
	// scanned counts the markers that this walker has parsed.
	scanned int

	// putOff has the files and folders of this pass that gave errPutOff, and putOffFiles the files alone.
	putOff      map[plumbing.Hash]bool
	putOffFiles []plumbing.Hash
	// settled has the files that earlier passes put off, since the index may drop them again.
	settled map[plumbing.Hash]*node
}

// run walks, then fetches and parses the files that it put off, and walks again.
// So it waits for a server or a turn only while no other run waits for it.
func (w *walker) run(ctx context.Context, name string, root gitstore.Entry) (*node, error) {
	root.Name = []byte(name)
	for {
		w.putOff, w.putOffFiles = map[plumbing.Hash]bool{}, nil
		if found, err := w.visit(ctx, root, 0); !errors.Is(err, errPutOff) {
			return found, err
		}
		if err := w.repo.FetchBlobs(ctx, w.putOffFiles); err != nil {
			return nil, err
		}
		for _, hash := range w.putOffFiles {
			found, err := w.putOffFile(ctx, hash)
			if err != nil {
				return nil, err
			}
			w.settled[hash] = found
		}
	}
}

func (w *walker) visit(ctx context.Context, entry gitstore.Entry, depth int) (*node, error) {
	isFolder := entry.Kind == gitstore.Folder
	if !isFolder && (entry.Kind != gitstore.File || !update.IsCandidate(string(entry.Name))) {
		return nil, nil
	}
	found, settled := w.settled[entry.Hash]
	switch {
	case settled:
		return found, nil
	case w.putOff[entry.Hash]:
		return nil, errPutOff
	case isFolder && depth > maxDepth:
		return tooDeep, nil
	}
	found, err := w.index.once(entry.Hash, func() (*node, error) {
		if isFolder {
			return w.folder(ctx, entry.Hash, depth)
		}
		return w.smallFile(entry.Hash)
	})
	if errors.Is(err, errPutOff) {
		if w.putOff[entry.Hash] = true; !isFolder {
			w.putOffFiles = append(w.putOffFiles, entry.Hash)
		}
	}
	return found, err
}

func (w *walker) folder(ctx context.Context, hash plumbing.Hash, depth int) (*node, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	tree, err := w.repo.Tree(hash)
	if err != nil {
		return nil, err
	}
	var children []child
	complete := true
	for entry := range tree.Entries() {
		// Git checks out no such name, and it would make a path mean another place.
		if name := string(entry.Name); name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			continue
		}
		switch found, err := w.visit(ctx, entry, depth+1); {
		case errors.Is(err, errPutOff):
			complete = false
		case err != nil:
			return nil, err
		case found != nil:
			children = append(children, child{string(entry.Name), found})
		}
	}
	if !complete {
		return nil, errPutOff
	}
	return folderNode(children), nil
}

func (w *walker) smallFile(hash plumbing.Hash) (*node, error) {
	if !w.repo.HasBlob(hash) {
		return nil, errPutOff
	}
	content, stream, err := w.repo.Blob(hash, largeFileSize)
	if err != nil {
		return nil, err
	}
	if stream != nil {
		return nil, errPutOff
	}
	return w.fileNode(hash, update.Scan(content))
}

func (w *walker) putOffFile(ctx context.Context, hash plumbing.Hash) (*node, error) {
	content, stream, err := w.repo.Blob(hash, largeFileSize)
	if err != nil {
		return nil, err
	}
	if stream == nil {
		return w.index.once(hash, func() (*node, error) { return w.fileNode(hash, update.Scan(content)) })
	}
	leave, err := largeFiles.enter(ctx, w.tenant, stream.Size())
	if err != nil {
		return nil, err
	}
	defer leave()
	return w.index.once(hash, func() (*node, error) {
		scan, err := update.ScanReader(stream, stream.Size())
		if err != nil {
			return nil, err
		}
		return w.fileNode(hash, scan)
	})
}

func (w *walker) fileNode(hash plumbing.Hash, scan update.File) (*node, error) {
	w.index.onScanned()
	found := fileNode(scan)
	if found == nil {
		return nil, nil
	}
	if found.markers > maxMarkers {
		found = tooHeavy
	} else if len(scan.Markers) > 0 {
		found.blob = hash
	}
	if w.scanned += found.markers; w.scanned > maxHeld {
		return nil, fmt.Errorf("%w has more than the limit of %d markers; split it among automations", ErrPath, maxMarkers)
	}
	return found, nil
}
