package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"pisetup/internal/hint"
	"pisetup/internal/termtext"
)

// ErrNothingToUndo means that no apply is on record.
var ErrNothingToUndo = errors.New("there is no apply to take back")

// UndoReport says what an undo took back.
type UndoReport struct {
	Files, Branches []string
}

// Undo takes back the latest apply, whose changes then wait in the workspace
// again. It changes nothing if one of the files has been edited since.
func (w *Workspace) Undo() (*UndoReport, error) {
	report := &UndoReport{}
	return report, w.operate(context.Background(), func(op *operation) error {
		if len(op.Applied) == 0 {
			return ErrNothingToUndo
		}
		applied := op.Applied[len(op.Applied)-1]
		t := &transaction{Purpose: undoing, Folders: applied.Folders, Branches: applied.Branches}
		var edited notes
		for _, s := range applied.Steps {
			now, err := look(op.project, s.Path)
			if err != nil {
				return err
			}
			if s.Old.same(s.New) {
				now.version, s.Old = s.New, s.New // the apply did not write it, so neither does this
			} else if !now.same(s.New) && !now.same(s.Old) {
				edited.add(s.Path, "")
			}
			t.Steps = append(t.Steps, step{Path: s.Path, Old: now.version, New: s.Old, After: op.entryAfterUndo(s), stamp: now.info.Stamp})
		}
		if len(edited.list) > 0 {
			return hint.Errorf("take those edits back first, or revert the files yourself",
				"undo would overwrite later edits to %s", listPaths(edited.sorted()))
		}
		var err error
		if report.Branches, err = op.mirror().TakeBack(applied.Branches); err != nil {
			return err
		}
		var failed notes
		taken, err := op.transact(t, &failed)
		for _, s := range taken {
			report.Files = append(report.Files, s.Path)
		}
		return errors.Join(err, failure("could not take back", &failed))
	})
}

// entryAfterUndo chooses the base against which the agent's copy shows the change again.
func (op *operation) entryAfterUndo(s step) entry {
	if op.base(s.Path).same(s.After.Base) && !s.Old.same(s.New) {
		return s.Before
	}
	if s.Old.same(s.New) {
		if e := op.entries[s.Path]; e != nil {
			return *e
		}
		return entry{}
	}
	// The merged file has since reached the agent's copy, with the operator's part in it.
	return entry{Base: s.Old, Origin: s.Before.Origin}
}

// Discard drops the agent's changes at or below the paths, and returns them.
// Without paths it drops them all, and its commits too.
func (w *Workspace) Discard(paths ...string) (dropped []Change, err error) {
	err = w.operate(context.Background(), func(op *operation) error {
		changes, err := op.changes()
		if err != nil || !op.Filled {
			return err
		}
		if dropped, err = Select(changes, paths); err != nil {
			return err
		}
		t := &transaction{Purpose: updating}
		var failed notes
		for _, c := range dropped {
			if c.stuck {
				if err := op.removeAll(c.Path); err != nil {
					failed.failed(c.Path, err)
				}
				continue
			}
			s := step{Path: c.Path, Old: c.now.version, New: c.base, stamp: c.now.info.Stamp}
			if e := op.entries[c.Path]; e != nil {
				s.After = entry{Base: e.Base, Origin: e.Origin, InProject: e.InProject}
				op.clearWay(c.Path)
			}
			t.Steps = append(t.Steps, s)
		}
		if _, err := op.transact(t, &failed); err != nil {
			return err
		}
		if len(paths) == 0 {
			op.mirror().Drop()
			op.dirty.Store(true)
		}
		return failure("could not discard", &failed)
	})
	return dropped, err
}

// clearWay removes a pipe or a socket that stands where a file or its folder belongs.
func (op *operation) clearWay(name string) {
	for above := name; above != "."; above = path.Dir(above) {
		if info, err := op.tree.Lstat(above); err == nil && !info.HasContent() && !info.Mode.IsDir() {
			_ = op.tree.Remove(above) // the step reports what is still in the way
		}
	}
}

func (op *operation) removeAll(name string) error {
	root, err := os.OpenRoot(op.Tree())
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(name)
}

func failure(what string, failed *notes) error {
	if len(failed.list) == 0 {
		return nil
	}
	return hint.Errorf("remove the cause and try again", "%s %s: %s", what, listPaths(failed.sorted()), failed.list[0].Reason)
}

func listPaths(list []Note) string {
	var names []string
	for i, note := range list {
		if i == 5 {
			return strings.Join(names, ", ") + " and more"
		}
		names = append(names, termtext.Line(note.Path))
	}
	return strings.Join(names, ", ")
}
