package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"pisetup/internal/cli/review"
	"pisetup/internal/cli/ui"
	"pisetup/internal/project"
	"pisetup/internal/userdirs"
	"pisetup/internal/workspace"
)

// startRun does what a run does to the workspace, holds it until the script ends, and sets $TREE to the agent's copy.
func startRun(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("XDG_STATE_HOME", filepath.Join(ts.Getenv("HOME"), "state"))
	app := &ui.App{Name: userdirs.DefaultName, Dirs: userdirs.Dirs{State: filepath.Join(ts.Getenv("XDG_STATE_HOME"), "pisetup")}}
	dir, err := filepath.EvalSymlinks(ts.MkAbs("."))
	ts.Check(err)
	p, err := project.Open(context.Background(), dir)
	ts.Check(err)
	ws, err := workspace.Open(review.WorkspaceOptions(app, p))
	ts.Check(err)
	unlock, err := ws.Lock()
	ts.Check(err)
	ts.Defer(unlock)
	_, err = ws.Sync(context.Background())
	ts.Check(err)
	ts.Setenv("TREE", ws.Tree())
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), "escapes"), []byte("\x1b[2Jboo\n"), 0o644))
	ts.Setenv("ESC", "\x1b")
}
