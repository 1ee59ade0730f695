package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"pisetup/internal/workspace/history"
	"pisetup/internal/workspace/nofollow"
)

// purpose says what a transaction is for, and so which side it writes to.
type purpose uint8

const (
	updating purpose = iota // the agent's copy
	applying                // the project
	undoing                 // the project
)

// step replaces one file, and moves its entry along.
type step struct {
	Path          string
	Old, New      version
	Before, After entry
	stamp         uint64 // of the file that is replaced, or 0 for none
}

// transaction is a set of steps that is written down first, with all contents
// in the store. After a kill, the files show which steps were taken.
type transaction struct {
	Purpose purpose
	Staged  string // the name under which a file is written before it takes its place
	Steps   []step
	// Folders are the project's folders around the steps, as they were before an apply.
	Folders  map[string]fs.FileMode
	Branches []history.Branch
	// CutShort marks an apply that the next one continues.
	CutShort bool
}

const (
	stagedPrefix, stagedSuffix = ".pisetup-", ".staged"
	// undoDepth is how many applies can be taken back.
	undoDepth = 50
)

var errChanged = errors.New("it changed just now; try again")

func isStaged(name string) bool {
	return strings.HasSuffix(name, stagedSuffix) && strings.HasPrefix(path.Base(name), stagedPrefix)
}

func (op *operation) side(t *transaction) *nofollow.Dir {
	if t.Purpose == updating {
		return op.tree
	}
	return op.project
}

// transact takes the steps, and returns those that worked. The others go to failed.
func (op *operation) transact(t *transaction, failed *notes) ([]step, error) {
	if len(t.Steps) == 0 && len(t.Branches) == 0 {
		return nil, nil
	}
	// Removals come first, to make room where a file becomes a folder or the reverse.
	slices.SortFunc(t.Steps, func(a, b step) int {
		switch {
		case a.New.Exists == b.New.Exists:
			return strings.Compare(a.Path, b.Path)
		case a.New.Exists:
			return 1
		}
		return -1
	})
	t.Staged = stagedPrefix + rand.Text()[:10] + stagedSuffix
	op.Unfinished = t
	if err := op.commit(t.Purpose != updating); err != nil {
		return nil, err
	}
	var taken []step
	for _, s := range t.Steps {
		if err := op.ctx.Err(); err != nil {
			return nil, err
		}
		op.interrupt()
		if err := op.take(t, s); err != nil {
			failed.failed(s.Path, err)
		} else {
			taken = append(taken, s)
		}
	}
	op.settle(t, taken)
	return taken, op.commit(false)
}

func (op *operation) take(t *transaction, s step) error {
	dir := op.side(t)
	if s.Old.same(s.New) {
		return nil
	}
	if !s.New.Exists {
		if err := unchanged(dir, s); err != nil {
			return err
		}
		if err := dir.Remove(s.Path); err != nil {
			return err
		}
		op.interrupt()
		op.pruneAbove(t, s.Path)
		return nil
	}
	if t.Purpose == updating && op.Mounts[s.Path] && s.Old.Exists && !s.Old.isLink() && !s.New.isLink() {
		return op.rewrite(s)
	}
	if t.Purpose == undoing {
		restoreFolders(dir, path.Dir(s.Path), t.Folders)
	}
	staged := path.Join(path.Dir(s.Path), t.Staged)
	err := op.write(dir, staged, s.New, t.Purpose != updating && s.Old.Exists)
	if op.interrupt(); err == nil {
		err = unchanged(dir, s)
	}
	if err == nil {
		err = dir.Rename(staged, path.Base(s.Path))
	}
	if err != nil {
		_ = dir.Remove(staged) // it may never have been made
	}
	return err
}

// unchanged makes sure that a step replaces only the file that it was planned for.
func unchanged(dir *nofollow.Dir, s step) error {
	info, err := dir.Lstat(s.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !s.Old.Exists:
		return nil
	case err != nil:
		return err
	case info.Mode.IsDir() && !s.Old.Exists:
		if dir.RemoveDir(s.Path) != nil {
			return errors.New("a folder of that name is in the way")
		}
	case !info.HasContent():
		return nofollow.ErrNotRegular
	case info.Stamp != s.stamp:
		return errChanged
	}
	return nil
}

// write creates a file from the store.
func (op *operation) write(dir *nofollow.Dir, name string, v version, durable bool) error {
	if v.isLink() {
		target, err := op.store.Bytes(v.Blob)
		if err != nil {
			return err
		}
		return dir.Symlink(string(target), name)
	}
	file, err := dir.Create(name, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(op.store.Extract(v.Blob, file), file.Chmod(v.Mode)); err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// rewrite updates a file that is mounted by itself, where a new inode would not show.
func (op *operation) rewrite(s step) error {
	file, info, err := op.tree.Rewrite(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Stamp != s.stamp {
		return errChanged
	}
	if err := file.Truncate(0); err != nil {
		return err
	}
	return errors.Join(op.store.Extract(s.New.Blob, file), file.Chmod(s.New.Mode))
}

// pruneAbove removes the folders that a removal left empty, where the other side has none.
func (op *operation) pruneAbove(t *transaction, name string) {
	op.prune(op.side(t), path.Dir(name), func(dir string) bool {
		other := op.tree
		switch t.Purpose {
		case undoing:
			_, existed := t.Folders[dir]
			return existed
		case updating:
			other = op.project
		}
		info, err := other.Lstat(dir)
		return err == nil && info.Mode.IsDir() || t.Purpose == updating && op.Mounts[dir]
	})
}

func (op *operation) prune(side *nofollow.Dir, dir string, stays func(dir string) bool) {
	for ; dir != "." && !stays(dir); dir = path.Dir(dir) {
		if err := side.RemoveDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}

// restoreFolders brings back dir and the folders above it as they were. A failure shows when a file is written there.
func restoreFolders(project *nofollow.Dir, dir string, folders map[string]fs.FileMode) {
	mode, existed := folders[dir]
	if _, err := project.Lstat(dir); !existed || err == nil {
		return
	}
	restoreFolders(project, path.Dir(dir), folders)
	if made, err := project.MakeSub(dir); err == nil {
		_ = made.Chmod(mode)
		made.Close()
	}
}

// recover finds out how far a transaction got before its process was killed.
func (op *operation) recover() error {
	t := op.Unfinished
	if t == nil {
		return nil
	}
	var taken []step
	for _, s := range t.Steps {
		staged := op.side(t).Remove(path.Join(path.Dir(s.Path), t.Staged)) == nil
		now, err := look(op.side(t), s.Path)
		// A file that was edited since shows nothing. The older base is then the safe
		// guess, as a newer one would pass the agent's work off as reverted by the operator.
		if err == nil && now.same(s.New) || t.Purpose == undoing && !staged && !now.same(s.Old) {
			taken = append(taken, s)
		}
		if err == nil && !now.Exists && (!s.New.Exists || staged && t.Purpose == updating) {
			op.pruneAbove(t, s.Path)
		} else if staged && t.Purpose == applying {
			op.pruneAbove(&transaction{Purpose: undoing, Folders: t.Folders}, s.Path)
		}
	}
	t.CutShort = true
	op.settle(t, taken)
	return op.commit(false)
}

// settle enters the steps that were taken into the index.
func (op *operation) settle(t *transaction, taken []step) {
	op.Unfinished = nil
	done := map[string]bool{}
	for _, s := range taken {
		op.set(s.Path, s.After)
		done[s.Path] = true
	}
	last := len(op.Applied) - 1
	switch {
	case t.Purpose == undoing:
		undone := op.Applied[last]
		undone.Steps = slices.DeleteFunc(undone.Steps, func(s step) bool { return done[s.Path] })
		if len(undone.Steps) == 0 {
			for dir := range t.Folders {
				restoreFolders(op.project, dir, t.Folders)
			}
			op.Applied = op.Applied[:last]
		}
	case t.Purpose == applying && len(taken)+len(t.Branches) > 0:
		t.Steps = taken
		if last >= 0 && op.Applied[last].continuedBy(t) {
			return
		}
		op.Applied = append(op.Applied[max(0, last+2-undoDepth):], t)
	}
}

// continuedBy adds next to an apply that was cut short, so that one undo takes back both.
func (t *transaction) continuedBy(next *transaction) bool {
	touched := map[string]bool{}
	for _, s := range t.Steps {
		touched[s.Path] = true
	}
	if !t.CutShort || slices.ContainsFunc(next.Steps, func(s step) bool { return touched[s.Path] }) {
		return false
	}
	t.Steps, t.Branches, t.CutShort = append(t.Steps, next.Steps...), append(t.Branches, next.Branches...), next.CutShort
	return true
}
