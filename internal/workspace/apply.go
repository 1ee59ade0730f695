package workspace

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"pisetup/internal/hint"
	"pisetup/internal/workspace/class"
	"pisetup/internal/workspace/history"
)

// ApplyOptions choose what an apply takes. By default that is every ordinary change, and the commits.
type ApplyOptions struct {
	// Paths limits it to these files and folders, relative to Root. A protected file comes back only if it is named itself.
	Paths []string
	// Flagged takes flagged files too. The caller must have listed them.
	Flagged bool
	// Reviewed, unless nil, is what the operator saw. What the agent has changed since is left waiting.
	Reviewed []Change
	// Overwrite settles a conflict in a named file with the agent's version.
	Overwrite bool
}

// ApplyReport says what became of each change.
type ApplyReport struct {
	Applied []Change
	// Merged lists the applied files that also hold edits of the operator's.
	Merged []string
	// Conflicts stay as they are on both sides.
	Conflicts []Note
	// Held are the changes that need more consent than was given, or never come back.
	Held []Change
	// MassDeletion is set when ApplyLive holds deletions for review.
	MassDeletion bool
	Branches     []history.Branch
}

// Apply merges the agent's changes into the project.
func (w *Workspace) Apply(ctx context.Context, options ApplyOptions) (*ApplyReport, error) {
	report := &ApplyReport{}
	return report, w.operate(ctx, func(op *operation) error {
		changes, err := op.changes()
		if err != nil || !op.Filled {
			return err
		}
		// A protected file may be named for the sake of a branch alone.
		if changes, err = Select(changes, options.Paths); err != nil && op.mirror().Waiting() == 0 {
			return err
		}
		named := map[string]bool{}
		for _, name := range cleanPaths(options.Paths) {
			named[name] = true
		}
		reviewed := map[string]Change{}
		for _, c := range options.Reviewed {
			reviewed[c.Path] = c
		}
		var chosen []Change
		for _, c := range changes {
			if options.Reviewed != nil && !c.sameAs(reviewed[c.Path]) {
				c.Reason = "it changed after it was listed"
			} else if !c.stuck && (c.Class == class.Ordinary || c.Class == class.Flagged && options.Flagged || c.Class == class.Protected && named[c.Path]) {
				chosen = append(chosen, c)
				continue
			}
			report.Held = append(report.Held, c)
		}
		if report.Branches, err = op.receiveCommits(cleanPaths(options.Paths)); err != nil {
			return err
		}
		return op.apply(chosen, func(name string) bool { return options.Overwrite && named[name] }, report)
	})
}

// massDeletion is how many files a run may remove or empty before live applying stops to take such changes.
const massDeletion = 20

// ApplyLive applies the ordinary changes after a turn, and leaves commits for the review.
func (w *Workspace) ApplyLive(ctx context.Context) (*ApplyReport, error) {
	report := &ApplyReport{}
	return report, w.operate(ctx, func(op *operation) error {
		changes, err := op.changes()
		if err != nil {
			return err
		}
		removed := op.liveRemoved + countRemovals(changes)
		report.MassDeletion = removed > op.liveRemoved && (removed > massDeletion || removed > 1 && 2*removed > len(op.entries)+op.liveRemoved)
		var removals []string
		for _, c := range changes {
			if c.Class == class.Ordinary && c.removes() && !report.MassDeletion {
				removals = append(removals, c.Path)
			}
		}
		restorable, err := op.restorable(removals)
		if err != nil {
			return err
		}
		var chosen []Change
		for _, c := range changes {
			switch {
			case c.Class != class.Ordinary:
			case c.removes() && report.MassDeletion:
				c.Reason = "it is part of a mass deletion"
			case c.removes() && !restorable[c.Path] && !c.base.same(op.liveAdded[c.Path]):
				// Undo reaches back only so far, and a long run makes more applies than that.
				c.Reason = "git could not restore it"
			default:
				chosen = append(chosen, c)
				continue
			}
			report.Held = append(report.Held, c)
		}
		err = op.apply(chosen, func(string) bool { return false }, report)
		op.liveRemoved += countRemovals(report.Applied)
		for _, c := range report.Applied {
			if c.base.same(op.liveAdded[c.Path]) {
				op.liveAdded[c.Path] = c.now.version
			}
		}
		return err
	})
}

func (c Change) removes() bool { return c.Kind == Deleted || c.base.Size > 0 && c.now.Size == 0 }

func countRemovals(changes []Change) (count int) {
	for _, c := range changes {
		if c.removes() {
			count++
		}
	}
	return count
}

// Select returns the changes at or below the paths, or all of them if there are no paths.
// A path without changes is an error, which comes with the changes of the others.
func Select(changes []Change, paths []string) ([]Change, error) {
	selected, unmatched := selectAny(changes, paths)
	if unmatched != "" {
		return selected, hint.Errorf("see the agent's changes with `pisetup diff --summary`", "the agent has not changed %s", unmatched)
	}
	return selected, nil
}

func selectAny(changes []Change, paths []string) (selected []Change, unmatched string) {
	if len(paths) == 0 {
		return changes, ""
	}
	paths = cleanPaths(paths)
	matched := map[string]bool{}
	for _, name := range paths {
		matched[name] = false
	}
	for _, c := range changes {
		wanted := false
		for above, top := c.Path, false; !top; above = path.Dir(above) {
			if _, listed := matched[above]; listed {
				matched[above], wanted = true, true
			}
			top = above == "."
		}
		if wanted {
			selected = append(selected, c)
		}
	}
	if i := slices.IndexFunc(paths, func(name string) bool { return !matched[name] }); i >= 0 {
		unmatched = paths[i]
	}
	return selected, unmatched
}

func (op *operation) apply(chosen []Change, overwrite func(name string) bool, report *ApplyReport) error {
	t := &transaction{Purpose: applying, Folders: map[string]fs.FileMode{}}
	var conflicts notes
	removed := map[string]bool{}
	for _, c := range chosen {
		if c.Kind == Deleted {
			removed[class.Fold(c.Path)] = true
		}
	}
	for _, c := range chosen {
		if err := op.ctx.Err(); err != nil {
			return err
		}
		s, conflict, err := op.planApply(c, overwrite(c.Path), removed[class.Fold(c.Path)])
		if err != nil {
			return err
		}
		if conflict != "" {
			conflicts.add(c.Path, conflict)
			continue
		}
		t.Steps = append(t.Steps, s)
		for dir := c.Path; dir != "." && t.Folders[dir] == 0; dir = path.Dir(dir) {
			if info, err := op.project.Lstat(dir); err == nil && info.Mode.IsDir() {
				t.Folders[dir] = info.Mode
			}
		}
	}
	for _, branch := range report.Branches {
		if branch.Withheld == "" {
			t.Branches = append(t.Branches, branch)
		}
	}
	branches := t.Branches
	taken, err := op.transact(t, &conflicts)
	done := map[string]bool{}
	for _, s := range taken {
		if done[s.Path] = true; !s.New.same(s.After.Base) {
			report.Merged = append(report.Merged, s.Path)
		}
	}
	report.Applied = slices.DeleteFunc(chosen, func(c Change) bool { return !done[c.Path] })
	report.Conflicts = conflicts.sorted()
	if err != nil || len(branches) == 0 {
		return err
	}
	op.dirty.Store(true)
	return op.mirror().Deliver(branches)
}

// planApply returns the step for one change, or else why there can be none.
func (op *operation) planApply(c Change, overwrite, renamed bool) (s step, conflict string, err error) {
	if c.now.Size > largestFile {
		return s, "it is larger than 4 GiB; copy it yourself", nil
	}
	var agents observed
	if c.Kind != Deleted {
		if info, err := op.tree.Lstat(c.Path); err != nil || info.Size != c.now.Size {
			return s, errChanged.Error(), nil //nolint:nilerr // whatever the cause, it is not the file that was judged
		}
		if agents, err = op.keep(op.tree, c.Path); err != nil {
			return s, cause(err), nil
		}
		if c.now.hashed() && !agents.same(c.now.version) || !c.now.hashed() && agents.info.Stamp != c.now.info.Stamp {
			return s, errChanged.Error(), nil
		}
	}
	ours, err := look(op.project, c.Path)
	if err != nil {
		return s, cause(err), nil
	}
	if c.Kind == Added && renamed && !ours.same(agents.version) {
		// Where case is ignored, this found the old spelling. The step checks that it is gone by then.
		ours = observed{}
	}
	s = step{Path: c.Path, Old: ours.version, New: agents.version, After: entry{Base: agents.version}, stamp: ours.info.Stamp}
	if known := op.entries[c.Path]; known != nil {
		s.Before, s.After.Origin = entry{Base: known.Base, Origin: known.Origin}, known.Origin
	}
	s.New.Mode = modeInProject(agents.version, ours.version)
	switch {
	case ours.same(agents.version):
		s.Old = s.New
		return s, "", nil
	case ours.same(c.base):
		s.Old.Blob = c.base.Blob
		return s, "", nil
	case !c.base.Exists:
		return s, "you have a file of that name that the agent was not given", nil
	case !overwrite:
		var merged bool
		if s.New, merged, err = op.merge(c.base, agents.version, ours.version, op.project, c.Path); !merged {
			return s, describeConflict(ours.version, agents.version), err
		}
	}
	if ours, err = op.keep(op.project, c.Path); err == nil && ours.info.Stamp != s.stamp {
		return s, errChanged.Error(), nil
	}
	s.Old = ours.version
	return s, "", err
}

// modeInProject keeps the operator's permissions but for the executable bits, and opens no new file to writes by others.
func modeInProject(agents, ours version) fs.FileMode {
	switch {
	case agents.isLink() || !agents.Exists:
		return agents.Mode
	case ours.Exists && !ours.isLink():
		return withExecutable(ours.Mode, agents.executable())
	}
	return agents.Mode&0o755 | 0o600
}

func describeConflict(ours, agents version) string {
	switch {
	case !ours.Exists:
		return "you removed it, and the agent changed it"
	case !agents.Exists:
		return "you changed it, and the agent removed it"
	}
	return "you and the agent changed the same part of it"
}
