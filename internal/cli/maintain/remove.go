package maintain

import (
	"context"

	"github.com/spf13/cobra"

	"pisetup/internal/cli/ui"
)

func removeCommand(app *ui.App, purge Purge) *cobra.Command {
	return &cobra.Command{Use: "remove", GroupID: ui.GroupSetup, RunE: func(*cobra.Command, []string) error { return purge(context.Background(), app, "") }}
}
