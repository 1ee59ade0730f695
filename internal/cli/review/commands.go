package review

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pisetup/internal/cli/ui"
	"pisetup/internal/hint"
	"pisetup/internal/workspace"
)

// Commands returns this package's commands.
func Commands(app *ui.App) []*cobra.Command {
	return []*cobra.Command{diffCommand(app), applyCommand(app), discardCommand(app), undoCommand(app)}
}

// withReview runs action on the changes at or below the paths among the arguments.
func withReview(app *ui.App, action func(*review) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ws, err := reopen(app)
		if errors.Is(err, workspace.ErrNone) && len(args) == 0 && cmd.Name() != "undo" {
			return action(&review{ctx: cmd.Context(), app: app})
		}
		if err != nil {
			return err
		}
		r := &review{ctx: cmd.Context(), app: app, ws: ws}
		if r.paths, err = projectPaths(app, ws, args); err != nil {
			return err
		}
		if err := r.load(); err != nil {
			return err
		}
		return action(r)
	}
}

func diffCommand(app *ui.App) *cobra.Command {
	var summary, asJSON bool
	cmd := &cobra.Command{
		Use: "diff [PATH...]", GroupID: ui.GroupReview,
		Short: "Show what the agent changed",
		Long: `Show what the agent changed in its copy of the project: first a summary, with
protected and flagged files at the top and the reason for each, then the changes
themselves. It works at any time, also while the agent runs.`,
		Example: "  pisetup diff\n  pisetup diff --summary\n  pisetup diff src/",
		RunE: withReview(app, func(r *review) error {
			if asJSON {
				return r.printJSON()
			}
			if r.summarize(app.Out, 0); summary || len(r.changes) == 0 {
				return nil
			}
			fmt.Fprintln(app.Out)
			return r.view(app.Out)
		}),
	}
	cmd.Flags().BoolVarP(&summary, "summary", "s", false, "list the files only")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list the files and branches as JSON")
	return cmd
}

func applyCommand(app *ui.App) *cobra.Command {
	var yes, overwrite bool
	cmd := &cobra.Command{
		Use: "apply [PATH...]", GroupID: ui.GroupReview,
		Short: "Take the agent's changes into the project",
		Long: `Merge the agent's changes into the project, and deliver its commits as the branch
pi/RUN. Flagged files are listed first, with the reason. A protected file comes
back only when you name it. Secret and ignored files never do.

Where you and the agent changed the same lines, your file stays as it is, the
agent's version keeps waiting, and the exit status is 1.`,
		Example: "  pisetup apply\n  pisetup apply --yes src/\n  pisetup apply compose.yaml\n  pisetup apply --overwrite main.go",
		RunE: withReview(app, func(r *review) error {
			if overwrite && len(r.paths) == 0 {
				return ui.Exit{Code: 2, Err: hint.Errorf("name each file whose conflict the agent's version should settle", "--overwrite needs a PATH")}
			}
			if r.summarize(app.Out, longestList); !r.waiting() {
				return nil
			}
			if err := r.confirm(yes, "Apply these changes?"); err != nil {
				return err
			}
			return r.apply(app.Out, workspace.ApplyOptions{Paths: r.paths, Flagged: true, Overwrite: overwrite})
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "settle conflicts in the named files with the agent's version")
	return cmd
}

func discardCommand(app *ui.App) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "discard [PATH...]", GroupID: ui.GroupReview,
		Short: "Drop the agent's changes",
		Long: `Drop the agent's changes from its copy, for good. Without a PATH, its commits go
too. Your project is not touched, and ignored files, such as the dependencies that
the agent installed, stay in its copy.`,
		Example: "  pisetup discard\n  pisetup discard --yes Makefile",
		RunE: withReview(app, func(r *review) error {
			if len(r.paths) > 0 {
				r.branches = nil
			}
			if r.summarize(app.Out, longestList); len(r.changes)+len(r.branches) == 0 {
				return nil
			}
			if err := r.confirm(yes, discardQuestion); err != nil {
				return err
			}
			return r.discard(app.Out)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func undoCommand(app *ui.App) *cobra.Command {
	return &cobra.Command{
		Use: "undo", GroupID: ui.GroupReview, Args: cobra.NoArgs,
		Short: "Take back the latest apply",
		Long: `Put the files of the latest apply back exactly as they were, and remove the branch
that it delivered. The changes then wait for review again. If you have edited one
of the files since, nothing is changed. Run it again to take back the apply before.`,
		Example: "  pisetup undo",
		RunE: func(*cobra.Command, []string) error {
			ws, err := reopen(app)
			if err != nil {
				return err
			}
			report, err := ws.Undo()
			if errors.Is(err, workspace.ErrNothingToUndo) {
				return hint.Wrap(err, "see what waits with `%s`", command(app, "diff"))
			}
			if err != nil {
				return err
			}
			for _, branch := range report.Branches {
				app.Printf("Took back the branch %s.", branch)
			}
			app.Printf("Took back %s. The changes wait for `%s` again.", ui.Count(len(report.Files), "file"), command(app, "apply"))
			return nil
		},
	}
}
