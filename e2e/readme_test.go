//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readmeCommands returns the lines of the README's sh blocks that start with prefix.
func readmeCommands(t *testing.T, prefix string) (commands []string) {
	t.Helper()
	text, err := os.ReadFile("../README.md")
	check(t, err)
	for _, block := range strings.Split(string(text), "```sh\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		for line := range strings.Lines(block) {
			if strings.HasPrefix(line, prefix) {
				commands = append(commands, line)
			}
		}
	}
	if len(commands) == 0 {
		t.Fatalf("the README has no command that starts with %q", prefix)
	}
	return commands
}

func TestTheReadmesDemoFixesAnExample(t *testing.T) {
	top, err := filepath.Abs("..")
	check(t, err)
	onEachEngine(t, func(t *testing.T, u *user) {
		c := u.in(top)
		look := func() string {
			return c.tool("sh", "-c", "ls -A . && find examples -type f -exec cksum {} +").ok().stdout
		}
		before := look()
		demo := c.tool("sh", "-c", readmeCommands(t, "go run ./tools/demo")[0]).ok()
		demo.says("[Pi runs the test] FAIL", "[Pi runs the test] PASS", "+echo $(($1 + $2))", "-- sh test.sh\nPASS")
		if after := look(); after != before {
			t.Errorf("the demo changed the checkout from\n%s\nto\n%s", before, after)
		}
		if exists(u.dirs().Projects()) {
			t.Error("the demo wrote to the user's own state folder")
		}
		lacks(t, c.tool(u.engine, "ps", "--all", "--format", "{{.Labels}}").ok().stdout, "pisetup-demo-")
	})
}
