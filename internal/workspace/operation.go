package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"pisetup/internal/hint"
	"pisetup/internal/workspace/nofollow"
	"pisetup/internal/workspace/store"
)

// operation is sole use of a workspace's state, for the length of one call.
type operation struct {
	*Workspace
	*index
	ctx           context.Context
	project, tree *nofollow.Dir
	store         *store.Store
	started       time.Time
	dirty         atomic.Bool // the index needs saving
	view          *scope
	leftOut       []Note // the secret links that a scan could make no stand-in for
	// passedOver gets the ignored paths at which a scan of the agent's copy stops, if it is not nil.
	passedOver *notes
}

// operate runs action once what an earlier kill left unfinished is settled.
func (w *Workspace) operate(ctx context.Context, action func(*operation) error) (err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lock := flock.New(w.path("index.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	defer func() {
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			err = hint.Wrap(err, "free some disk space and try again; nothing is lost")
		}
	}()

	op := &operation{Workspace: w, ctx: ctx, started: time.Now()}
	if op.index, err = loadIndex(w.options.State, w.cached); err != nil {
		return err
	}
	w.cached = nil // after a failure, only the file is to be believed
	if op.project, err = w.openProject(); err != nil {
		return err
	}
	defer op.project.Close()
	if op.tree, err = nofollow.OpenOwned(w.Tree()); err != nil {
		return err
	}
	defer op.tree.Close()
	if os.Geteuid() == 0 {
		op.tree.CreateAs(RootStandIn, RootStandIn)
	}
	if op.store, err = store.Open(w.path(storeFile(op.Generation))); err != nil {
		return err
	}
	defer func() { op.store.Close() }()

	if err := op.recover(); err != nil {
		return err
	}
	if err := action(op); err != nil {
		return err
	}
	if op.dirty.Load() {
		if err := op.commit(false); err != nil {
			return err
		}
	}
	w.cached = op.index
	return nil
}

func (w *Workspace) openProject() (*nofollow.Dir, error) {
	info, err := os.Stat(w.options.Root)
	if err != nil {
		return nil, hint.Wrap(err, "put the project back; the agent's files are in %s", w.Tree())
	}
	project, err := nofollow.Open(w.options.Root)
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && err == nil && os.Geteuid() == 0 {
		project.CreateAs(int(owner.Uid), int(owner.Gid))
	}
	return project, err
}

func storeFile(generation int) string { return fmt.Sprintf("contents.%d", generation) }

// commit saves the index; if durable, in a way that outlasts a power cut.
func (op *operation) commit(durable bool) error {
	op.interrupt()
	if durable {
		if err := op.store.Sync(); err != nil {
			return err
		}
	}
	op.dirty.Store(false)
	return op.save(op.options.State, durable)
}

// observed is a file as it was read, with what its metadata said at that moment.
type observed struct {
	version
	info nofollow.Info
}

// look hashes a file. Where there is none, or only a folder, it returns the zero version.
func look(dir *nofollow.Dir, name string) (observed, error) { return observe(dir, name, store.Copy) }

// keep is look that also puts the content into the store.
func (op *operation) keep(dir *nofollow.Dir, name string) (observed, error) {
	return observe(dir, name, op.store.Add)
}

type consumer func(content io.Reader, size int64, targets ...io.WriterAt) (store.Blob, error)

func observe(dir *nofollow.Dir, name string, consume consumer) (observed, error) {
	info, err := dir.Lstat(name)
	if nofollow.Absent(err) || err == nil && !info.HasContent() {
		return observed{}, nil
	}
	if err != nil {
		return observed{}, err
	}
	content, info, err := dir.Content(name, info)
	if err != nil {
		return observed{}, err
	}
	defer content.Close()
	blob, err := consume(content, info.Size)
	return observed{version{blob, info.Mode, true}, info}, err
}

// lookInTree is look for the agent's copy. It reads neither a file that is
// known to equal its base nor a large one whose size matches none of the candidates.
func (op *operation) lookInTree(name string, candidates ...version) (observed, error) {
	info, err := op.tree.Lstat(name)
	e := op.entries[name]
	if err == nil && e != nil && e.InTree == info.Stamp {
		return observed{e.Base, info}, nil
	}
	needless := err == nil && info.Size > largeFile && info.Mode.IsRegular() && op.base(name).Size != info.Size
	for _, candidate := range candidates {
		needless = needless && candidate.Size != info.Size
	}
	if needless {
		return observed{version{store.Blob{Size: info.Size}, info.Mode, true}, info}, nil
	}
	return look(op.tree, name)
}

// each calls action for 0 to n-1 on all processors, until one call fails.
func each(ctx context.Context, n int, action func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0), 8) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := action(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func infoOf(v version) nofollow.Info { return nofollow.Info{Mode: v.Mode, Size: v.Size} }
