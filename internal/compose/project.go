// Package compose finds and loads Compose files, both resolved and verbatim.
package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"

	"pisetup/internal/hint"
)

// Options adjust one load.
type Options struct {
	// Overlay maps an absolute path to content that is used in place of the
	// disk's, for included and extended files too. An empty overlay is an empty file.
	Overlay map[string][]byte
	// Extra files are merged last, unless the others have already brought them in.
	Extra []string
	// Env holds the variables' values. With nil, only defaults apply, and the
	// result is the same on every machine.
	Env map[string]string
	// Partial accepts services that name what is not defined, or that have no
	// image, because the rest comes from files that this load leaves out.
	Partial bool
}

// Project is a loaded set of Compose files. It is safe for concurrent reading.
type Project struct {
	Source *Source
	// Model has every profile enabled and absolute paths. Env files are listed,
	// never read. Where a variable has neither a value nor a default, an image
	// or a build's path keeps its ${VAR}, a mount gets UnsetDir, free text gets
	// a blank, and any other field is left out.
	Model *types.Project
	// Files are all the Compose files that were read, included and extended ones too.
	Files []string
	// Top is the folder that no read may leave.
	Top string
	// Required lists the variables marked ${VAR:?} that had no value.
	Required []string

	files     *fileSet
	documents []*document
	envFiles  []string
	folders   map[string]string
	verbatim  func() map[string]any
}

// compose-go writes warnings to the process's stderr.
var silenceWarnings = sync.OnceFunc(func() { logrus.SetOutput(io.Discard) })

// Load reads and merges the source's files.
func Load(ctx context.Context, source *Source, options Options) (*Project, error) {
	go rootRule() // ready by the time that the first file is parsed
	return load(ctx, &fileSet{source: source, top: Top(source.Dir)}, options)
}

// Reload loads the same source with other options, and parses only the files that differ.
func (p *Project) Reload(ctx context.Context, options Options) (*Project, error) {
	return load(ctx, &fileSet{source: p.Source, top: p.Top, earlier: p.files}, options)
}

// FolderOf returns where a file's relative paths start: for an included one its
// include's folder, and for one that is or would be merged with -f the first file's.
func (p *Project) FolderOf(file string) string { return cmp.Or(p.folders[file], p.Source.ProjectDir) }

// ReadFile reads a file that the project names, such as a Dockerfile, unless it lies outside Top.
func (p *Project) ReadFile(path string) ([]byte, error) { return readWithin(p.Top, path) }

func load(ctx context.Context, files *fileSet, options Options) (project *Project, err error) {
	silenceWarnings()
	source := files.source
	files.overlay, files.parsed = options.Overlay, map[string]parsedFile{}
	if len(source.Files) == 0 {
		return nil, notFound(source.Dir)
	}
	// compose-go asserts types that only its schema guarantees, and merges before it validates.
	defer func() {
		if fault := recover(); fault != nil {
			project, err = nil, source.fileError(source.Files[0], 0, fmt.Errorf("a value here, or in a file merged with it, has the wrong type (%v)", fault))
		}
	}()

	a := &assembler{ctx: ctx, source: source, files: files, env: maps.Clone(options.Env), required: map[string]bool{}, folders: map[string]string{}}
	name, err := a.projectName()
	if err != nil {
		return nil, err
	}
	if a.env != nil {
		a.env[consts.ComposeProjectName] = name
	}
	model, err := a.assembleAll(options.Extra)
	if err != nil {
		return nil, err
	}
	if len(model) == 0 {
		return nil, source.fileError(source.Files[0], 0, hint.Wrap(errors.New("the file is empty"), "Describe the project's services in it."))
	}
	project = &Project{
		Source: source, Files: slices.Clone(files.order), Top: files.top, Required: sortedKeys(a.required),
		files: files, documents: a.documents, envFiles: a.envFiles, folders: a.folders,
	}
	project.verbatim = sync.OnceValue(func() map[string]any {
		// The same files have just passed a load that does strictly more.
		text := &assembler{ctx: context.WithoutCancel(ctx), source: source, files: files, env: a.env, verbatim: true}
		model, _ := text.assembleAll(options.Extra)
		return asMap(model["services"])
	})
	if project.Model, err = bind(model, name, source.ProjectDir, a.env); err != nil {
		return nil, source.fileError(source.Files[0], 0, err)
	}
	project.Model.ComposeFiles = slices.Clone(source.Files)
	if options.Partial {
		return project, nil
	}
	if fault := checkReferences(project.Model); fault != nil {
		file, line := project.Position(fault.path...)
		return nil, source.fileError(file, line, fault)
	}
	return project, nil
}

func (a *assembler) assembleAll(extra []string) (map[string]any, error) {
	model, err := a.assemble(a.source.Files, a.source.ProjectDir, nil)
	for _, file := range extra {
		if err == nil && !slices.ContainsFunc(a.documents, func(doc *document) bool { return doc.file == file }) {
			err = a.add(model, file, a.source.ProjectDir, nil)
		}
	}
	return model, err
}

func (a *assembler) projectName() (string, error) {
	var written string
	for _, file := range a.source.Files {
		documents, err := a.files.documents(file)
		if err != nil {
			return "", err
		}
		for _, doc := range documents {
			written = cmp.Or(asText(doc.values["name"]), written)
		}
	}
	// A fault in it is reported with its line when the document is merged.
	written, _ = a.fill(written, func(string, bool) string { return "" })
	name := cmp.Or(a.env[consts.ComposeProjectName], written, filepath.Base(a.source.ProjectDir))
	return cmp.Or(loader.NormalizeProjectName(name), "project"), nil
}
