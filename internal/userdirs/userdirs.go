// Package userdirs says where pisetup keeps what belongs to the user and not to a project.
package userdirs

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/adrg/xdg"
)

// Dirs are pisetup's folders. Whoever writes there first creates them, with mode 0700.
type Dirs struct {
	Config string // the user's settings and the vault
	State  string // workspaces, approvals and records
	Cache  string // what can be built again
}

// Default returns the folders under the XDG base directories.
func Default() Dirs {
	return Dirs{
		Config: filepath.Join(xdg.ConfigHome, "pisetup"),
		State:  filepath.Join(xdg.StateHome, "pisetup"),
		Cache:  filepath.Join(xdg.CacheHome, "pisetup"),
	}
}

// DefaultName is the workspace used without --name.
const DefaultName = "default"

var notInIDs = regexp.MustCompile(`[^a-z0-9]+`)

// ProjectID names one checkout, given the real path of the folder that holds .pisetup.
func ProjectID(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	base := notInIDs.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
	base = strings.Trim(base[:min(len(base), 16)], "-")
	return strings.TrimPrefix(base+"-"+hex.EncodeToString(sum[:5]), "-")
}

// Projects holds one folder for each checkout.
func (d Dirs) Projects() string { return filepath.Join(d.State, "projects") }

// Project is the state of the checkout at dir.
func (d Dirs) Project(dir string) string { return filepath.Join(d.Projects(), ProjectID(dir)) }

// Workspaces holds one folder for each of the checkout's workspaces.
func (d Dirs) Workspaces(dir string) string { return filepath.Join(d.Project(dir), "workspaces") }

// Workspace is the state of one named workspace.
func (d Dirs) Workspace(dir, name string) string { return filepath.Join(d.Workspaces(dir), name) }

// Records holds the checkout's runs.
func (d Dirs) Records(dir string) string { return filepath.Join(d.Project(dir), "records") }

// FakeKey is the file with the key that stand-ins are hashed with.
func (d Dirs) FakeKey() string { return filepath.Join(d.State, "stand-in.key") }
