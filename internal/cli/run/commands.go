package run

import (
	"context"

	"github.com/spf13/cobra"

	"pisetup/internal/cli/ui"
)

// Commands returns this package's commands.
func Commands(_ *ui.App) []*cobra.Command { return nil }

// Purge removes the containers, networks, volumes and images of the project at dir.
func Purge(context.Context, *ui.App, string) error { return nil }
