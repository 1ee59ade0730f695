package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"pisetup/internal/compose"
	"pisetup/internal/hint"
	"pisetup/internal/realpath"
	"pisetup/internal/workspace/ignore"
)

// repository is a git checkout, found without running git.
type repository struct {
	top string
	// gitDir is this checkout's own, and common the one that all its worktrees share.
	gitDir, common string
}

func findRepository(dir string) *repository {
	top := compose.Top(dir)
	repo := &repository{top: top, gitDir: filepath.Join(top, ".git")}
	if pointer, ok := strings.CutPrefix(readText(repo.gitDir), "gitdir:"); ok {
		repo.gitDir = absolute(top, strings.TrimSpace(pointer))
	}
	if _, err := os.Stat(filepath.Join(repo.gitDir, "HEAD")); err != nil {
		return nil
	}
	repo.common = absolute(repo.gitDir, strings.TrimSpace(readText(filepath.Join(repo.gitDir, "commondir"))))
	return repo
}

// readText returns "" for what is not a readable file.
func readText(file string) string {
	content, _ := compose.ReadFile(file)
	return string(content)
}

// ignoreRules goes by the .gitignore files alone, which every checkout has.
func ignoreRules(top string) func(file string) bool {
	tree := ignore.NewTree(func(folder string) string { return readText(filepath.Join(top, folder, ".gitignore")) }, false)
	return func(file string) bool {
		name := relativeTo(top, file)
		return filepath.IsLocal(name) && tree.Ignored(name, false)
	}
}

// tracked returns those of the files that are in the index, by their paths from the top.
func (r *repository) tracked(ctx context.Context, files []string) ([]string, error) {
	// A repository's config can name programs to run: a file system monitor, and
	// a transport to fetch the objects that a partial clone lacks.
	args := []string{"-C", r.top, "-c", "core.fsmonitor=", "--literal-pathspecs", "ls-files", "-z", "--"}
	fixed := len(args)
	for _, file := range files {
		if name, inside := realpath.Under(r.top, file); inside {
			args = append(args, name, relativeTo(r.top, file))
		}
	}
	if len(args) == fixed {
		return nil, nil
	}
	git := exec.CommandContext(ctx, "git", args...)
	git.Env = []string{"HOME=" + os.Getenv("HOME"), "XDG_CONFIG_HOME=" + os.Getenv("XDG_CONFIG_HOME"),
		"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0"}
	out, err := git.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot ask git which files it tracks: %w", err), "a private setup needs a working `git ls-files`")
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), nil
}
