// Package setup holds the commands that first meet a project: init, with its wizard, and detect.
package setup

import (
	"github.com/spf13/cobra"

	"pisetup/internal/cli/ui"
)

// Commands returns this package's commands.
func Commands(app *ui.App) []*cobra.Command {
	return []*cobra.Command{initCommand(app), detectCommand(app)}
}

func addFileFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "file", "f", nil, "read the Compose `FILE`, as Compose does; repeat it to merge several")
	cobra.CheckErr(cmd.MarkFlagFilename("file", "yml", "yaml"))
}
