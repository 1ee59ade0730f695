package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pisetup/internal/cli/ui"
	"pisetup/internal/hint"
	"pisetup/internal/termtext"
	"pisetup/internal/workspace"
	"pisetup/internal/workspace/class"
	"pisetup/internal/workspace/history"
)

// review is what waits in a workspace, as the operator is shown it.
type review struct {
	ctx      context.Context
	app      *ui.App
	ws       *workspace.Workspace
	paths    []string
	changes  []workspace.Change
	branches []history.Branch
}

const (
	// longestList is how many ordinary files a summary names. It always names all others.
	longestList     = 20
	width           = 80
	discardQuestion = "Drop these changes for good?"
)

var errConflicts = errors.New("some changes could not be applied")

func (r *review) load() error {
	all, err := r.ws.Changes(r.ctx)
	if err != nil {
		return err
	}
	if r.branches, err = r.ws.Branches(r.ctx, r.paths...); err != nil {
		return err
	}
	// A protected file may be named for the sake of a branch alone.
	if r.changes, err = workspace.Select(all, r.paths); len(r.branches) > 0 {
		return nil
	}
	return err
}

func (r *review) waiting() bool {
	return len(r.branches) > 0 || slices.ContainsFunc(r.changes, func(c workspace.Change) bool { return c.Class.ComesBack() })
}

func (r *review) confirm(yes bool, question string) (err error) {
	if !yes {
		yes, err = r.app.Prompt.Confirm(question, "--yes")
	}
	if err == nil && !yes {
		r.app.Notef("Nothing was changed.")
		return ui.Exit{Code: 1}
	}
	return err
}

// name gives a path as the user would type it from where they are.
func (r *review) name(path string) string {
	if relative, err := filepath.Rel(r.app.Dir, filepath.Join(r.ws.Root(), path)); err == nil {
		path = relative
	}
	return termtext.Line(path)
}

func (r *review) line(c workspace.Change) string {
	line := fmt.Sprintf("%-8s  %s", c.Kind, r.name(c.Path))
	if c.Reason != "" {
		line += "  (" + termtext.Line(c.Reason) + ")"
	}
	return line
}

var groups = []struct {
	class   class.Class
	style   ui.Style
	heading string
}{
	{class.Protected, ui.Red, "Protected, applied only when you name the file:"},
	{class.Flagged, ui.Yellow, "Flagged, read these before you apply them:"},
	{class.Ordinary, ui.Bold, "Changed:"},
	{class.Secret, ui.Faint, "Secret, never applied:"},
	{class.Ignored, ui.Faint, "Left out, never applied:"},
}

// summarize lists the changes by class. A limit of 0 lists every ordinary one.
func (r *review) summarize(w io.Writer, limit int) {
	if len(r.changes)+len(r.branches) == 0 {
		r.app.Notef("No changes wait.")
	}
	for _, group := range groups {
		listed := 0
		kinds := map[workspace.Kind]int{}
		for _, c := range r.changes {
			if c.Class != group.class {
				continue
			}
			if listed++; listed == 1 {
				fmt.Fprintln(w, ui.Paint(w, group.style, group.heading))
			}
			if limit == 0 || listed <= limit || c.Class == class.Protected || c.Class == class.Flagged {
				fmt.Fprintln(w, "  "+r.line(c))
			} else {
				kinds[c.Kind]++
			}
		}
		if len(kinds) > 0 {
			fmt.Fprintf(w, "  and %d more: %d added, %d modified, %d deleted\n", listed-limit,
				kinds[workspace.Added], kinds[workspace.Modified], kinds[workspace.Deleted])
		}
	}
	for _, branch := range r.branches {
		if branch.Withheld != "" {
			fmt.Fprintln(w, ui.Paint(w, ui.Red, "Withheld:"), "the branch", branch.Name)
			fmt.Fprintln(w, "  "+strings.ReplaceAll(ansi.Wrap(termtext.Line(branch.Withheld), width-2, ""), "\n", "\n  "))
		} else {
			fmt.Fprintln(w, ui.Paint(w, ui.Bold, "Commits:"), branch.Commits, "for the branch", branch.Name)
		}
	}
}

func (r *review) printJSON() error {
	return r.app.PrintJSON(struct {
		Changes  []workspace.Change `json:"changes"`
		Branches []history.Branch   `json:"branches"`
	}{append([]workspace.Change{}, r.changes...), append([]history.Branch{}, r.branches...)})
}

func (r *review) view(w io.Writer) error {
	shown := slices.DeleteFunc(slices.Clone(r.changes), func(c workspace.Change) bool { return !c.Class.ComesBack() })
	return r.ws.Diffs(r.ctx, shown, func(diff string) { ui.PrintDiff(w, diff) })
}

// apply takes nothing but what was listed.
func (r *review) apply(w io.Writer, options workspace.ApplyOptions) error {
	options.Reviewed = append([]workspace.Change{}, r.changes...)
	report, err := r.ws.Apply(r.ctx, options)
	if err != nil {
		return err
	}
	done := "Applied " + ui.Count(len(report.Applied), "file")
	if len(report.Merged) > 0 {
		done += fmt.Sprintf(", %d of them merged with your edits", len(report.Merged))
	}
	if done += "."; len(report.Applied) > 0 {
		done += " `" + command(r.app, "undo") + "` takes that back."
	}
	fmt.Fprintln(w, done)
	for _, branch := range report.Branches {
		if branch.Withheld == "" {
			fmt.Fprintf(w, "The branch %s has the agent's %s.\n", branch.Name, ui.Count(branch.Commits, "commit"))
		} else if slices.ContainsFunc(r.branches, func(listed history.Branch) bool { return listed.Withheld == branch.Withheld }) {
			r.app.Warnf("the branch %s is withheld", branch.Name)
		} else {
			r.app.Warnf("the branch %s is withheld: %s", branch.Name, termtext.Line(branch.Withheld))
		}
	}
	held := slices.DeleteFunc(report.Held, func(c workspace.Change) bool { return !c.Class.ComesBack() })
	if len(held) > 0 {
		fmt.Fprintf(w, "Still waiting, for `%s`:\n", command(r.app, "apply PATH"))
	}
	for _, c := range held {
		fmt.Fprintln(w, "  "+r.line(c))
	}
	for _, conflict := range report.Conflicts {
		fmt.Fprintf(w, "%s %s: %s\n", ui.Paint(w, ui.Red, "Conflict:"), r.name(conflict.Path), termtext.Line(conflict.Reason))
	}
	if len(report.Conflicts) > 0 {
		return hint.Wrap(errConflicts, "your files are as they were, and the agent's are in %s; take one with `%s`, or drop it with `%s`",
			r.ws.Tree(), command(r.app, "apply --overwrite PATH"), command(r.app, "discard PATH"))
	}
	return nil
}

func (r *review) discard(w io.Writer) error {
	dropped, err := r.ws.Discard(r.paths...)
	if err == nil {
		fmt.Fprintf(w, "Dropped %s.\n", ui.Count(len(dropped), "change"))
	}
	return err
}
