package project

import (
	"bytes"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pisetup/internal/config"
	"pisetup/internal/gen"
	"pisetup/internal/pathtext"
	"pisetup/internal/splice"
)

// DriftKind says how a file differs from what pisetup would write.
type DriftKind string

// The kinds of drift.
const (
	Missing  DriftKind = "missing"
	Edited   DriftKind = "edited"
	Stale    DriftKind = "stale"
	Obsolete DriftKind = "obsolete"
)

// Drift is a generated file that is not as pisetup would write it.
type Drift struct {
	// Path is relative to Dir, and Line is the first that differs.
	Path  string    `json:"file"`
	Line  int       `json:"line"`
	Kind  DriftKind `json:"kind"`
	Cause string    `json:"cause"`
	Fix   string    `json:"fix"`
	Diff  string    `json:"diff"`
}

// difference is a change that generate would make, and why.
type difference struct {
	Change
	kind  DriftKind // empty for a change that is no drift
	cause string
}

// Drift compares the disk with what pisetup would write now.
func (p *Project) Drift() ([]Drift, error) {
	differences, err := p.differences()
	if err != nil {
		return nil, err
	}
	if change, differs := p.manifestChange(p.freshManifest()); differs && change.Old == nil {
		differences = append(differences, difference{change, Missing, "it was deleted or never committed"})
	} else if hasConflict(change.Old) {
		differences = append(differences, difference{change, Stale, conflictCause})
	} else if differs && !slices.ContainsFunc(differences, func(d difference) bool { return d.kind != "" }) {
		differences = append(differences, difference{change, Stale, "its checksums are not those of the files"})
	}
	ignored := ignoreRules(p.Compose.Top)
	var drifts []Drift
	for _, d := range differences {
		// A checkout cannot have a file that git ignores.
		if d.kind == "" || d.Old == nil && ignored(pathtext.Absolute(p.Dir, d.Path)) {
			continue
		}
		drift := Drift{Path: d.Path, Line: firstDifference(d.Old, d.New), Kind: d.kind, Cause: d.cause, Fix: "run `pisetup generate`"}
		if d.kind == Edited {
			drift.Fix = "make the change in " + config.Path + " or your Compose file, then run `pisetup generate --force`"
		}
		drift.Diff = d.Diff()
		drifts = append(drifts, drift)
	}
	return drifts, nil
}

// differences are in the order in which to write them: what is referred to comes first.
func (p *Project) differences() ([]difference, error) {
	var all []difference
	for _, list := range []func() ([]difference, error){p.configDifferences, p.fileDifferences, p.hostDifferences, p.leftovers, p.additions} {
		differences, err := list()
		if err != nil {
			return nil, err
		}
		all = append(all, differences...)
	}
	return all, nil
}

func (p *Project) configDifferences() ([]difference, error) {
	if p.RenamedFrom == "" {
		return nil, nil
	}
	old, err := readOwned(p.Dir, config.Path)
	if err != nil || old.content == nil {
		return nil, err
	}
	renamed, err := config.SetService(old.content, p.Config.App.Service)
	return []difference{{ownedChange(p.Dir, config.Path, old.content, renamed), Stale, p.renameCause()}}, err
}

func (p *Project) fileDifferences() ([]difference, error) {
	var differences []difference
	for _, path := range slices.Sorted(maps.Keys(p.Files)) {
		old, err := readOwned(p.Dir, path)
		if err != nil {
			return nil, err
		}
		d := difference{Change: ownedChange(p.Dir, path, old.content, p.Files[path])}
		switch {
		case old.content == nil:
			d.kind, d.cause = Missing, "it was deleted or never committed"
		case sameText(d.Old, d.New):
			// A script does not run with CRLF, or without its mode.
			if !d.executable() || old.mode&0o100 != 0 && bytes.Equal(d.Old, d.New) {
				continue
			}
		case hasConflict(d.Old):
			d.kind, d.cause = Stale, conflictCause
		case p.manifest.wrote(path, d.Old):
			d.kind, d.cause = Stale, "the config or pisetup's version changed"
			if p.RenamedFrom != "" {
				d.cause = p.renameCause()
			}
		case len(p.manifest.sums[path]) == 0:
			d.kind, d.cause = Edited, "it differs, and "+manifestPath+" does not say that pisetup wrote it"
		default:
			d.kind, d.cause = Edited, "it was changed by hand"
		}
		differences = append(differences, d)
	}
	return differences, nil
}

func (p *Project) hostDifferences() ([]difference, error) {
	var differences []difference
	if !bytes.Equal(p.output.content, p.spliced) {
		change, err := p.output.change(p.Root, p.Dir, p.spliced)
		if err != nil {
			return nil, err
		}
		d := difference{Change: change}
		switch block := p.output.edited(); {
		case change.Old == nil:
			d.kind, d.cause = Missing, "it was deleted or never committed"
		case len(p.output.Blocks) == 0:
			d.kind, d.cause = Missing, "the sandbox's services are not in it"
		case block != nil:
			d.kind, d.cause = Edited, "pisetup's "+block.Section+" block was changed by hand"
		case p.output.Conflicted:
			d.kind, d.cause = Stale, conflictCause
		case splice.SameData(change.Old, change.New):
			// Only comments differ, such as what is left out.
		default:
			d.kind, d.cause = Stale, p.staleCause()
		}
		differences = append(differences, d)
	}
	for _, former := range p.formers {
		change, err := former.change(p.Root, p.Dir, former.User)
		if err != nil {
			return nil, err
		}
		d := difference{change, Obsolete, "the sandbox now belongs in " + p.relative(p.Output)}
		if former.edited() != nil {
			d.kind, d.cause = Edited, "it was changed by hand, and "+d.cause
		}
		differences = append(differences, d)
	}
	return differences, nil
}

// leftovers are the files that pisetup once wrote and no longer does.
func (p *Project) leftovers() ([]difference, error) {
	var differences []difference
	for _, path := range slices.Sorted(maps.Keys(p.manifest.sums)) {
		if _, current := p.Files[path]; current {
			continue
		}
		old, err := readOwned(p.Dir, path)
		if err != nil {
			return nil, err
		}
		d := difference{ownedChange(p.Dir, path, old.content, nil), Obsolete, "pisetup no longer writes it"}
		if !p.manifest.wrote(path, old.content) {
			d.kind, d.cause = Edited, "it was changed by hand, and "+d.cause
		}
		if old.content != nil {
			differences = append(differences, d)
		}
	}
	return differences, nil
}

// additions are the strangers in the folders that are built or loaded whole.
// Neither Go nor Pi reads a hidden file, such as an editor leaves.
func (p *Project) additions() (differences []difference, err error) {
	for _, folder := range gen.WholeFolders() {
		err := filepath.WalkDir(filepath.Join(p.Dir, folder), func(file string, entry fs.DirEntry, err error) error {
			if entry == nil {
				return nil // its files are reported as missing
			}
			path := p.relative(file)
			if _, own := p.Files[path]; err != nil || own || entry.IsDir() || p.manifest.sums[path] != nil || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			old, err := readOwned(p.Dir, path)
			differences = append(differences, difference{ownedChange(p.Dir, path, old.content, nil), Edited, "it was added by hand to a generated folder"})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return differences, nil
}

func (p *Project) manifestChange(m *manifest) (change Change, differs bool) {
	change = ownedChange(p.Dir, manifestPath, p.manifest.content, m.bytes())
	return change, !sameText(change.Old, change.New)
}

func firstDifference(old, fresh []byte) int {
	old, fresh = withLineFeeds(old), withLineFeeds(fresh)
	oldLines, freshLines := bytes.Split(old, []byte("\n")), bytes.Split(fresh, []byte("\n"))
	for i := range min(len(oldLines), len(freshLines)) {
		// A marker's checksum only echoes a difference further down.
		if !bytes.Equal(oldLines[i], freshLines[i]) && !bytes.Contains(oldLines[i], []byte("# >>> pisetup")) {
			return i + 1
		}
	}
	return 1
}
