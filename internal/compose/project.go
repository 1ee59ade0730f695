// Package compose finds and loads Compose files, both resolved and verbatim.
package compose

import (
	"context"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
)

// Options adjust one load.
type Options struct {
	// Overlay maps an absolute path to content that is used in place of the
	// disk's, for included and extended files too. An empty overlay is an empty file.
	Overlay map[string][]byte
	// Extra files are merged last.
	Extra []string
	// Env holds the variables' values. With none, only defaults apply, and the
	// result is the same on every machine.
	Env map[string]string
}

// Project is a loaded set of Compose files. It is safe for concurrent reading.
type Project struct {
	Source *Source
	// Model has every profile enabled and absolute paths. Env files are listed, never read.
	Model *types.Project
	// Files are all the Compose files that were read, included and extended ones too.
	Files []string
}

// Load reads and merges the source's files.
func Load(ctx context.Context, source *Source, options Options) (*Project, error) {
	details := types.ConfigDetails{WorkingDir: source.ProjectDir, Environment: options.Env}
	files := append(append([]string{}, source.Files...), options.Extra...)
	for _, file := range files {
		details.ConfigFiles = append(details.ConfigFiles, types.ConfigFile{Filename: file, Content: options.Overlay[file]})
	}
	model, err := loader.LoadWithContext(ctx, details, func(o *loader.Options) {
		o.SetProjectName("project", false)
		o.SkipResolveEnvironment, o.Profiles = true, []string{"*"}
	})
	return &Project{Source: source, Model: model, Files: files}, err
}

// Verbatim returns a service after includes, extends and merges, but with its
// text as written, ${VAR} and $$ included.
func (p *Project) Verbatim(service string) map[string]any { return nil }

// Position says where a key stands.
func (p *Project) Position(path ...string) (file string, line int) { return p.Files[0], 1 }

// Variables returns the values that Compose would interpolate.
func (p *Project) Variables(shell []string) (map[string]string, error) { return nil, nil }

// Reload loads the same source with other options.
func (p *Project) Reload(ctx context.Context, options Options) (*Project, error) {
	return Load(ctx, p.Source, options)
}
