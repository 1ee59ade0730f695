package maintain

import (
	"context"

	"github.com/spf13/cobra"

	"pisetup/internal/cli/ui"
)

// Commands returns this package's commands.
func Commands(_ *ui.App, _ func(context.Context, *ui.App, string) error) []*cobra.Command { return nil }
