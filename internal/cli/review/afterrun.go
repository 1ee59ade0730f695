package review

import (
	"context"
	"errors"

	"pisetup/internal/cli/ui"
	"pisetup/internal/hint"
	"pisetup/internal/termtext"
	"pisetup/internal/workspace"
)

// Options shape the review that ends a run.
type Options struct {
	// Apply takes the ordinary files without asking.
	Apply bool
	RunID string
}

// AfterRun offers the agent's changes. It prints to app.Err only, as app.Out
// holds Pi's answer. Conflicts are reported, but are no failure of the run.
func AfterRun(ctx context.Context, app *ui.App, ws *workspace.Workspace, options Options) error {
	if options.RunID != "" {
		ws.SetRun(options.RunID)
	}
	r := &review{ctx: ctx, app: app, ws: ws}
	if err := r.load(); err != nil || len(r.changes)+len(r.branches) == 0 {
		return err
	}
	r.summarize(app.Err, longestList)
	var err error
	switch {
	case !r.waiting():
	case options.Apply:
		err = r.apply(app.Err, workspace.ApplyOptions{})
	case app.Interactive():
		err = r.ask()
	default:
		r.keep()
	}
	if errors.Is(err, errConflicts) {
		app.Warnf("%v; %s", err, hint.Of(err))
		return nil
	}
	return err
}

func (r *review) keep() {
	r.app.Notef("The changes wait for `%s` and `%s`.", command(r.app, "diff"), command(r.app, "apply"))
}

// ask starts on the choice that changes nothing, so a key meant for Pi applies nothing.
func (r *review) ask() error {
	const view, apply, pick, keep, discard = 0, 1, 2, 3, 4
	for {
		choice, err := r.app.Prompt.Choose("What now?", "--apply", []string{"View", "Apply", "Pick files", "Keep for later", "Discard"})
		if errors.Is(err, ui.ErrCancelled) {
			choice, err = keep, nil
		}
		if err != nil {
			return err
		}
		switch choice {
		case view:
			err = r.view(r.app.Err)
		case apply:
			return r.apply(r.app.Err, workspace.ApplyOptions{Flagged: true})
		case pick:
			var paths []string
			if paths, err = r.pick(); len(paths) > 0 {
				return r.apply(r.app.Err, workspace.ApplyOptions{Paths: paths, Flagged: true})
			}
		case keep:
			r.keep()
			return nil
		case discard:
			var sure bool
			if sure, err = r.app.Prompt.Confirm(discardQuestion, "`pisetup discard --yes`"); sure && err == nil {
				return r.discard(r.app.Err)
			}
		}
		if err != nil && !errors.Is(err, ui.ErrCancelled) {
			return err
		}
	}
}

func (r *review) pick() (picked []string, err error) {
	var paths, labels []string
	for _, c := range r.changes {
		if c.Class.ComesBack() {
			// The reason stands in the list above, and would not fit beside the box.
			if c.Reason != "" {
				c.Reason = c.Class.String()
			}
			paths, labels = append(paths, c.Path), append(labels, r.line(c))
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	chosen, err := r.app.Prompt.ChooseMany("Apply which files?", "`pisetup apply PATH...`", labels)
	if err != nil {
		return nil, err
	}
	for _, i := range chosen {
		picked = append(picked, paths[i])
	}
	return picked, nil
}

// PrintSync tells the operator what a Sync could not do as usual.
func PrintSync(app *ui.App, report workspace.SyncReport) {
	if report.History != "" {
		app.Notef("The agent gets one fresh commit in place of the history: %s.", termtext.Line(report.History))
	}
	for _, name := range report.Conflicts {
		app.Warnf("you and the agent both changed %s, so it keeps its own version", termtext.Line(name))
	}
	for i, note := range report.Skipped {
		if i == longestList {
			app.Warnf("and %d more", len(report.Skipped)-i)
			break
		}
		app.Warnf("%s: %s", termtext.Line(note.Path), termtext.Line(note.Reason))
	}
}
