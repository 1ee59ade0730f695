package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"golang.org/x/sync/errgroup"

	"pisetup/internal/config"
	"pisetup/internal/hint"
	"pisetup/internal/workspace/merge"
	"pisetup/internal/workspace/nofollow"
	"pisetup/internal/workspace/store"
)

// SyncReport says what a Sync did.
type SyncReport struct {
	// First is set for the first copy.
	First           bool
	Copied, Removed int
	// Conflicts are files that both sides changed, in which the agent keeps its own version.
	Conflicts []string
	// Skipped are the files that could not be copied, and the agent's that had to be moved away.
	Skipped []Note
	// History says why the agent gets one fresh commit in place of the history, when that is news.
	History string
}

// Sync brings the operator's edits into the agent's copy. It is safe while the agent runs.
func (w *Workspace) Sync(ctx context.Context) (report SyncReport, err error) {
	err = w.operate(ctx, func(op *operation) error {
		if err := op.prepare(&report); err != nil {
			return err
		}
		s, err := op.scope()
		if err != nil {
			return err
		}
		var skipped notes
		sources, err := op.scanProject(s, op.entries, &skipped)
		if err != nil {
			return err
		}
		if op.frozen {
			return nil // the scan has shown the filter the project's secrets
		}
		if report.First {
			var group errgroup.Group
			group.Go(func() (err error) { report.History, err = op.followCommits(s, op.policy(s, sources)); return err })
			err = errors.Join(op.fill(sources, &skipped), group.Wait())
			op.Filled, report.Copied = true, len(op.entries)
			op.dirty.Store(true)
		} else if err = op.update(s, sources, &report, &skipped); err == nil {
			report.History, err = op.followCommits(s, op.policy(s, sources))
		}
		if !op.synced {
			skipped.list = append(skipped.list, op.leftOut...)
		}
		report.Skipped = skipped.sorted()
		if err == nil && !op.synced && !report.First {
			err = op.compact()
		}
		op.synced = op.synced || err == nil
		return err
	})
	w.markStart()
	return report, err
}

// prepare remembers the options, for commands that have only the state folder.
func (op *operation) prepare(report *SyncReport) error {
	if op.Filled && op.Options.Root != op.options.Root {
		earlier, err := op.pendingUnder(op.Options)
		if err != nil || earlier > 0 {
			return hint.Errorf("run `pisetup apply` or `pisetup discard` first",
				"compose.root in %s changed, and the agent has work in its copy of %s", config.Path, op.Options.Root)
		}
		op.Filled = false
	}
	if report.First = !op.Filled; report.First {
		if err := op.startFill(); err != nil {
			return err
		}
	}
	if !reflect.DeepEqual(normal(op.Options), normal(op.options)) || op.run != "" && op.run != op.Run {
		op.Options = op.options
		op.dirty.Store(true)
	}
	if op.run != "" {
		op.Run = op.run
	}
	return nil
}

// normal evens out the difference between no list and an empty one, which storing loses.
func normal(o Options) Options {
	for _, list := range []*[]string{&o.Protected, &o.Declared, &o.Data, &o.BuildFiles, &o.Config.Hide, &o.Config.Share, &o.Config.Pass, &o.Config.Only} {
		*list = append([]string(nil), *list...)
	}
	return o
}

func (op *operation) update(s *scope, sources []*source, report *SyncReport, skipped *notes) error {
	incoming := make([]entry, len(sources))
	err := each(op.ctx, len(sources), func(i int) (err error) {
		if e := op.entries[sources[i].path]; e != nil {
			e.seen = op.scans
		}
		incoming[i], err = op.read(sources[i])
		if errors.Is(err, os.ErrPermission) || errors.Is(err, nofollow.ErrNotRegular) || nofollow.Absent(err) {
			skipped.failed(sources[i].path, err)
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	t := &transaction{Purpose: updating}
	for _, name := range op.unseen(skipped.list) {
		if err := op.plan(t, name, entry{}, !s.allows(name), report, skipped); err != nil {
			return err
		}
	}
	for i, source := range sources {
		if incoming[i].Base.Exists {
			if err := op.plan(t, source.path, incoming[i], source.origin&standIn != 0, report, skipped); err != nil {
				return err
			}
		}
	}
	taken, err := op.transact(t, skipped)
	for _, s := range taken {
		if s.New.Exists {
			report.Copied++
		} else {
			report.Removed++
		}
	}
	return err
}

// read returns the entry that a source would get. Only content that differs from the base is stored.
func (op *operation) read(f *source) (entry, error) {
	known := op.entries[f.path]
	if known != nil && known.Origin == f.origin && f.origin&standIn == 0 && known.InProject == f.info.Stamp {
		return *known, nil
	}
	read := func(consume consumer) (entry, error) {
		content, info, err := f.open(op.project, f.path)
		if err != nil {
			return entry{}, err
		}
		defer content.Close()
		blob, err := consume(content, info.Size)
		return entry{Base: version{blob, info.Mode, err == nil}, Origin: f.origin, InProject: info.Settled(op.started)}, err
	}
	if known != nil && (known.Base.Size == f.info.Size || f.origin&standIn != 0) {
		if e, err := read(store.Copy); err != nil || e.Base.same(known.Base) {
			e.Base, e.InTree = known.Base, known.InTree
			e.Base.Exists = err == nil
			return e, err
		}
	}
	return read(op.store.Add)
}

// plan decides what the operator's version means for the agent's. If forced, it takes its place whatever the agent did.
func (op *operation) plan(t *transaction, name string, next entry, forced bool, report *SyncReport, skipped *notes) error {
	known, base := op.entries[name], op.base(name)
	if known != nil && base.same(next.Base) {
		if known.Origin != next.Origin || known.InProject != next.InProject {
			known.Origin, known.InProject = next.Origin, next.InProject
			op.dirty.Store(true)
		}
		// A stand-in that the agent removed is back at the next start, or the app would not boot.
		if _, err := op.tree.Lstat(name); !forced || op.synced || err == nil {
			return nil
		}
	}
	theirs, err := op.lookInTree(name, next.Base)
	if err != nil {
		skipped.failed(name, err)
		return nil
	}
	result := next.Base
	switch {
	case theirs.same(next.Base):
		op.set(name, next)
		op.dirty.Store(true)
		return nil
	case theirs.same(base):
	case forced && theirs.Exists:
		kept, err := op.keepAside(name)
		if err != nil {
			return err
		}
		skipped.add(name, "the agent's version had to make way, and is now "+kept)
	case !forced:
		var merged bool
		if result, merged, err = op.merge(base, next.Base, theirs.version, op.tree, name); err != nil {
			return err
		} else if !merged {
			report.Conflicts = append(report.Conflicts, name)
			return nil
		}
	}
	next.InTree = 0
	t.Steps = append(t.Steps, step{Path: name, Old: theirs.version, New: result, After: next, stamp: theirs.info.Stamp})
	return nil
}

// merge joins a stored version with the one that is in dir under name, and stores the result.
func (op *operation) merge(base, stored, present version, dir *nofollow.Dir, name string) (result version, ok bool, err error) {
	for _, v := range []version{base, stored, present} {
		if !v.Exists || v.isLink() || v.Size > merge.MaxSize {
			return result, false, nil
		}
	}
	content, readErr := dir.ReadFile(name, merge.MaxSize)
	if ok = readErr == nil; !ok {
		return result, false, nil
	}
	original, err := op.store.Bytes(base.Blob)
	if err != nil {
		return result, false, err
	}
	other, err := op.store.Bytes(stored.Blob)
	switch {
	case err != nil:
		return result, false, err
	case present.Hash == base.Hash:
		content = other
	case stored.Hash != base.Hash && stored.Hash != present.Hash:
		if content, ok = merge.Text(original, other, content); !ok {
			return result, false, nil
		}
	}
	result = present
	if stored.executable() != base.executable() {
		result.Mode = withExecutable(present.Mode, stored.executable())
	}
	result.Blob, err = op.store.AddBytes(content)
	return result, true, err
}

func withExecutable(mode os.FileMode, executable bool) os.FileMode {
	if executable == (mode&0o100 != 0) {
		return mode
	}
	if executable {
		return mode | 0o100 | mode&0o044>>2
	}
	return mode &^ 0o111
}

// keepAside copies the agent's version of a file to a place outside the tree, and returns that.
func (op *operation) keepAside(name string) (string, error) {
	kept := filepath.Join(op.path("kept"), fmt.Sprint(op.started.UnixNano()), name)
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(kept, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = observe(op.tree, name, copyTo(file))
	return kept, errors.Join(err, file.Close())
}
