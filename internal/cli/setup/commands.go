package setup

import (
	"github.com/spf13/cobra"

	"pisetup/internal/cli/ui"
)

// Commands returns this package's commands.
func Commands(_ *ui.App) []*cobra.Command { return nil }
