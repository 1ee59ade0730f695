package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"pisetup/internal/workspace/class"
	"pisetup/internal/workspace/history"
)

func (op *operation) mirror() *history.Mirror {
	return &history.Mirror{Context: op.ctx, Repo: op.Repo, State: &op.Git, Dir: op.path("git"), Tree: op.tree, TreePath: op.Tree()}
}

// followCommits updates the agent's repository. It returns why the history is withheld, if that is news.
func (op *operation) followCommits(s *scope, policy history.Policy) (string, error) {
	if s.repo == nil {
		return "", nil
	}
	mirror := op.mirror()
	mirror.Repo = s.repo
	before := op.Git.Withheld
	changed, err := mirror.Follow(policy)
	if changed {
		op.dirty.Store(true)
	}
	if op.Git.Withheld == before {
		return "", err
	}
	return op.Git.Withheld, err
}

// Branches returns the agent's commits that wait, and what an apply that names these files would do with them.
func (w *Workspace) Branches(ctx context.Context, named ...string) (branches []history.Branch, err error) {
	err = w.operate(ctx, func(op *operation) error {
		branches, err = op.receiveCommits(cleanPaths(named))
		return err
	})
	return branches, err
}

func (op *operation) receiveCommits(named []string) ([]history.Branch, error) {
	if op.mirror().Waiting() == 0 {
		return nil, nil
	}
	s, err := op.scope()
	if err != nil || s.repo == nil {
		return nil, err
	}
	j := op.newJudge(s)
	run := cmp.Or(op.run, op.Run, op.started.UTC().Format("20060102-150405"))
	return op.mirror().Receive(run, func(touch history.Touch) string {
		touch.Read = sync.OnceValues(touch.Read)
		verdict := j.of(candidate{touch.Path, touch.Removed, touch.IsLink, touch.Read})
		if touch.IsSubmodule {
			verdict = verdict.Or(class.Verdict{Class: class.Protected, Reason: "it is a submodule"})
		}
		if _, err := op.project.Lstat(touch.Path); err == nil && op.entries[touch.Path] == nil && s.ignores(touch.Path, true) && !touch.IsSubmodule {
			verdict = verdict.Or(class.Verdict{Class: class.Ignored, Reason: "git ignores the folder of that name"})
		}
		if verdict.Class < class.Protected || verdict.Class == class.Protected && (slices.Contains(named, touch.Path) || op.isOperators(touch)) {
			return ""
		}
		return fmt.Sprintf("it touches %s, which is %s: %s", touch.Path, verdict.Class, verdict.Reason)
	})
}

// isOperators reports whether a commit holds a file just as the operator gave it,
// as when `git commit -a` takes along an edit that they had not committed.
func (op *operation) isOperators(touch history.Touch) bool {
	base := op.base(touch.Path)
	if !base.Exists || base.isLink() || touch.Removed || touch.IsLink || touch.IsSubmodule || touch.Executable != base.executable() {
		return false
	}
	_, content := touch.Read()
	return sha256.Sum256(content) == base.Hash
}
