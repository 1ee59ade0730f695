// Command pisetup runs the Pi coding agent in a sandbox made from a project's Compose file.
package main

import (
	"os"

	"pisetup/internal/cli"
)

func main() { os.Exit(cli.Main()) }
