package workspace

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"pisetup/internal/workspace/class"
	"pisetup/internal/workspace/nofollow"
)

// Kind is what the agent did to a file.
type Kind string

// The kinds of change.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// Change is a file that differs in the agent's copy.
type Change struct {
	Path   string      `json:"path"`
	Kind   Kind        `json:"kind"`
	Class  class.Class `json:"class"`
	Reason string      `json:"reason,omitempty"`
	// Hash is the SHA-256 of the new content. It is empty for a deletion and for a large file.
	Hash string `json:"hash,omitempty"`

	base version
	now  observed
	// stuck is set for what cannot be read, and so cannot be applied.
	stuck bool
}

const (
	// largeFile is the size above which a file of the agent's is not even read unless the operator names it.
	largeFile = 100 << 20
	// largestFile is the size above which it is not applied at all.
	largestFile = 4 << 30
)

// Changes returns the agent's changes, the protected ones first and those that never come back last.
func (w *Workspace) Changes(ctx context.Context) (changes []Change, err error) {
	err = w.operate(ctx, func(op *operation) error {
		changes, err = op.changes()
		return err
	})
	return changes, err
}

// Pending counts the changes and branches that wait to be applied, given only the state folder.
func Pending(state string) (count int, err error) {
	w, err := Reopen(state, nil)
	if errors.Is(err, ErrNone) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if _, err := os.Stat(w.options.Root); err != nil {
		// The project is gone, and its ignore rules with it.
		if w.options.Root, err = os.MkdirTemp("", "pisetup-gone-"); err != nil {
			return 0, err
		}
		defer os.Remove(w.options.Root)
	}
	err = w.operate(context.Background(), func(op *operation) error {
		count, err = op.pendingUnder(w.options)
		return err
	})
	return count, err
}

func (op *operation) pendingUnder(options Options) (int, error) {
	current := op.options
	op.options = options
	defer func() { op.options, op.view = current, nil }()
	changes, err := op.changes()
	changes = slices.DeleteFunc(changes, func(c Change) bool { return !c.Class.ComesBack() })
	return len(changes) + op.mirror().Waiting(), err
}

func (op *operation) changes() ([]Change, error) {
	if !op.Filled {
		return nil, nil
	}
	s, err := op.scope()
	if err != nil {
		return nil, err
	}
	var unreadable notes
	touched, err := op.scanTree(s, &unreadable)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(touched))
	if err := each(op.ctx, len(touched), func(i int) error {
		changes[i] = op.compare(touched[i], &unreadable)
		return nil
	}); err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Kind == "" })
	for _, name := range op.unseen(unreadable.list) {
		if e := op.entries[name]; e.Origin&(shared|standIn) == 0 {
			changes = append(changes, Change{Path: name, Kind: Deleted, base: e.Base})
		}
	}
	if err := op.classify(s, changes); err != nil {
		return nil, err
	}
	for _, note := range unreadable.list {
		changes = append(changes, Change{Path: note.Path, Kind: Modified, Class: class.Protected, Reason: "it cannot be read: " + note.Reason, stuck: true})
	}
	rank := map[class.Class]int{class.Protected: -3, class.Flagged: -2, class.Ordinary: -1}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(rank[a.Class]-rank[b.Class], strings.Compare(a.Path, b.Path)) })
	return changes, nil
}

// scanTree returns the paths in the agent's copy that are new or may have changed.
func (op *operation) scanTree(s *scope, unreadable *notes) (touched []string, err error) {
	// A file that was given stays in view even if the operator has ignored its folder since.
	given := sync.OnceValue(func() map[string]bool {
		folders := map[string]bool{}
		for name, e := range op.entries {
			for end := strings.LastIndexByte(name, '/'); e.Origin&shared == 0 && end > 0 && !folders[name[:end]]; end = strings.LastIndexByte(name[:end], '/') {
				folders[name[:end]] = true
			}
		}
		return folders
	})
	passOver := func(name string) bool {
		if op.passedOver != nil {
			op.passedOver.add(name, "")
		}
		return false
	}
	var mutex sync.Mutex
	op.scans++
	err = op.tree.Walk(op.ctx, nofollow.Visitor{Failed: unreadable.failed, Visit: func(name string, info nofollow.Info) bool {
		switch {
		case class.IsGit(name) || isStaged(name):
			return false
		case info.Mode.IsDir():
			return s.holdsTracked(name) || !s.ignores(name, true) || given()[name] || passOver(name)
		case !info.HasContent():
			return false
		}
		if e := op.entries[name]; e != nil {
			if e.seen = op.scans; e.InTree == info.Stamp || e.Origin == shared {
				return false
			}
		} else if !s.isTracked(name) && s.ignores(name, false) || op.Mounts[name] && info.Size == 0 {
			return passOver(name)
		}
		mutex.Lock()
		defer mutex.Unlock()
		touched = append(touched, name)
		return false
	}})
	return touched, err
}

// compare returns the zero Change for a file that equals its base after all.
func (op *operation) compare(name string, unreadable *notes) Change {
	now, err := op.lookInTree(name)
	if err != nil && !nofollow.Absent(err) {
		unreadable.failed(name, err)
	}
	change := Change{Path: name, Kind: Added, base: op.base(name), now: now}
	if err != nil || !now.Exists {
		return Change{}
	}
	if now.same(change.base) {
		if stamp := now.info.Settled(op.started); stamp != 0 {
			op.entries[name].InTree = stamp
			op.dirty.Store(true)
		}
		return Change{}
	}
	if change.base.Exists {
		change.Kind = Modified
	}
	if now.hashed() {
		change.Hash = hex.EncodeToString(now.Hash[:])
	}
	return change
}

func (v version) hashed() bool { return v.Hash != version{}.Hash }

// sameAs reports whether two looks at the agent's copy found the same change.
func (c Change) sameAs(other Change) bool {
	return c.Kind == other.Kind && c.now.same(other.now.version) && (c.now.hashed() || c.now.info.Stamp == other.now.info.Stamp)
}
