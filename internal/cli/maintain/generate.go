package maintain

import (
	"context"

	"github.com/spf13/cobra"

	"pisetup/internal/cli/brief"
	"pisetup/internal/cli/ui"
	"pisetup/internal/project"
	"pisetup/internal/rules"
	"pisetup/internal/termtext"
)

type generateOptions struct{ dryRun, force bool }

func generateCommand(app *ui.App) *cobra.Command {
	var options generateOptions
	cmd := &cobra.Command{
		Use:     "generate",
		GroupID: ui.GroupSetup,
		Short:   "Write the sandbox's files again after a change",
		Long: `Write the sandbox's files again from the Compose files and .pisetup/config.yaml.

It follows a renamed app service, a new dependency and a changed mount, and
deletes files that pisetup no longer writes. Your own part of the override keeps
every byte. If a generated file was changed by hand, nothing is written unless
you give --force.`,
		Example: `  pisetup generate
  pisetup generate --dry-run`,
		Args:   cobra.NoArgs,
		PreRun: brief.PreRun,
		RunE:   func(cmd *cobra.Command, _ []string) error { return generate(cmd.Context(), app, options) },
	}
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "print the diff and write nothing")
	cmd.Flags().BoolVar(&options.force, "force", false, "overwrite hand edits to generated files")
	return cmd
}

func generate(ctx context.Context, app *ui.App, options generateOptions) error {
	p, err := open(ctx, app)
	if err != nil {
		return err
	}
	plan, err := p.Plan(project.WriteOptions{Force: options.force || options.dryRun})
	if err != nil {
		return err
	}
	if p.RenamedFrom != "" {
		app.Notef("The service %s is gone, so the app is now %s.", p.RenamedFrom, p.Config.App.Service)
	}
	switch {
	case len(plan.Changes) == 0:
		app.Notef("The generated files are up to date.")
	case options.dryRun:
		ui.PrintDiff(app.Out, plan.Diff())
		for _, path := range plan.Overwritten {
			if !options.force {
				app.Warnf("%s was changed by hand; writing this needs --force", termtext.Line(path))
			}
		}
	default:
		if err := plan.Write(); err != nil {
			return err
		}
		listChanges(app, plan)
		if advice := p.Advice(); advice != "" {
			app.Notef("%s", advice)
		}
	}
	if open := rules.Unwaived(plan.Findings); open > 0 {
		app.Warnf("`pisetup check` has %s that generating does not cure", ui.Count(open, "finding"))
	}
	return nil
}

func listChanges(app *ui.App, plan *project.Plan) {
	for _, change := range plan.Changes {
		verb := "updated"
		if change.Old == nil {
			verb = "created"
		} else if change.New == nil {
			verb = "deleted"
		}
		app.Notef("%s %s", verb, termtext.Line(change.Path))
	}
}
