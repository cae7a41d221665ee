package markerindex

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"github.com/imageautomationcontroller/image-automation-controller/internal/git/gitstore"
	"github.com/imageautomationcontroller/image-automation-controller/internal/recovery"
	"github.com/imageautomationcontroller/image-automation-controller/pkg/update"
)

// errPutOff means that a file, or one in a folder, is absent or large. Such a file or folder has no node yet.
var errPutOff = errors.New("put off")

// wideFolderBytes is the size of a tree with about 50 entries, which is worth a second goroutine.
const wideFolderBytes = 1500

// putOffSet has the files and folders that gave errPutOff in one pass.
type putOffSet struct {
	mu    sync.Mutex
	kinds map[plumbing.Hash]gitstore.Kind
}

func (s *putOffSet) add(entry gitstore.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kinds == nil {
		s.kinds = map[plumbing.Hash]gitstore.Kind{}
	}
	s.kinds[entry.Hash] = entry.Kind
}

func (s *putOffSet) has(hash plumbing.Hash) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.kinds[hash]
	return found
}

// takeFiles returns the files, and empties the set.
func (s *putOffSet) takeFiles() (files []plumbing.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for hash, kind := range s.kinds {
		if kind == gitstore.File {
			files = append(files, hash)
		}
	}
	s.kinds = nil
	return files
}

// walker fills an index for one path.
type walker struct {
	index  *Index
	repo   *gitstore.Repo
	tenant string
	// scanned counts the markers that this walker has parsed.
	scanned atomic.Int64
	// halved is set while two goroutines share the walker.
	halved bool
	putOff putOffSet
	// settled has the files that earlier passes put off, since the index may drop them again.
	settled map[plumbing.Hash]*node
}

// run walks, then fetches and parses the files that it put off, and walks again.
// So it waits for a server or a turn only while no other run waits for it.
func (w *walker) run(ctx context.Context, name string, root gitstore.Entry) (*node, error) {
	root.Name = []byte(name)
	for {
		if found, err := w.visit(ctx, root, 0); !errors.Is(err, errPutOff) {
			return found, err
		}
		files := w.putOff.takeFiles()
		if err := w.repo.FetchBlobs(ctx, files); err != nil {
			return nil, err
		}
		for _, hash := range files {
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
	case w.putOff.has(entry.Hash):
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
		w.putOff.add(entry)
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
	if len(tree) < wideFolderBytes || w.halved {
		children, err = w.entries(ctx, tree.Entries(), depth)
	} else {
		children, err = w.inHalves(ctx, slices.Collect(tree.Entries()), depth)
	}
	if err != nil {
		return nil, err
	}
	return folderNode(children), nil
}

// entries returns the marked ones. It goes on after errPutOff, so that one pass finds all files to fetch.
func (w *walker) entries(ctx context.Context, entries iter.Seq[gitstore.Entry], depth int) (children []child, putOff error) {
	for entry := range entries {
		// Git checks out no such name, and it would make a path mean another place.
		if name := string(entry.Name); name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			continue
		}
		switch found, err := w.visit(ctx, entry, depth+1); {
		case errors.Is(err, errPutOff):
			putOff = err
		case err != nil:
			return nil, err
		case found != nil:
			children = append(children, child{string(entry.Name), found})
		}
	}
	return children, putOff
}

// inHalves is entries on two goroutines. They split no further, so that one run takes at most two cores.
func (w *walker) inHalves(ctx context.Context, entries []gitstore.Entry, depth int) ([]child, error) {
	w.halved = true
	defer func() { w.halved = false }()
	var second []child
	var helper errgroup.Group
	helper.Go(func() error {
		return recovery.Do(ctx, func() (err error) {
			second, err = w.entries(ctx, slices.Values(entries[len(entries)/2:]), depth)
			return err
		})
	})
	first, err := w.entries(ctx, slices.Values(entries[:len(entries)/2]), depth)
	if helperErr := helper.Wait(); helperErr != nil && (err == nil || errors.Is(err, errPutOff)) {
		err = helperErr
	}
	return append(first, second...), err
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
	if w.scanned.Add(int64(found.markers)) > maxHeld {
		return nil, fmt.Errorf("%w has more than the limit of %d markers; split it among automations", ErrPath, maxMarkers)
	}
	return found, nil
}
