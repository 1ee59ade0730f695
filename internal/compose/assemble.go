package compose

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/override"
	"github.com/compose-spec/compose-go/v2/tree"

	"pisetup/internal/hint"
	"pisetup/internal/pathtext"
)

// MaxFileUses bounds how often one load may include or extend a file.
const MaxFileUses = 2000

// assembler merges files into one model, in Compose's order and with
// compose-go's merge rules. It follows include and extends itself, because
// compose-go would read those files unchecked, and past any overlay.
type assembler struct {
	ctx    context.Context
	source *Source
	files  *fileSet
	env    map[string]string
	// verbatim keeps the text as written, and so leaves out every stage that parses it.
	verbatim bool

	spent    budget
	uses     int
	required map[string]bool
	// documents are in rising order of precedence.
	documents []*document
	// envFiles are those that includes take their variables from.
	envFiles []string
	// folders says where each merged file's relative paths start.
	folders map[string]string
}

// assemble merges files whose relative paths start from dir. The chain holds the including files.
func (a *assembler) assemble(files []string, dir string, chain []string) (map[string]any, error) {
	model := map[string]any{}
	for _, file := range files {
		if err := a.add(model, file, dir, chain); err != nil {
			return nil, err
		}
	}
	return model, nil
}

func (a *assembler) add(model map[string]any, file, dir string, chain []string) error {
	if slices.Contains(chain, file) {
		return hint.Errorf("Remove one of the includes.", "%s includes itself, by way of %s", a.source.shortName(file), a.source.shortName(chain[len(chain)-1]))
	}
	documents, err := a.open(file)
	if err != nil {
		return err
	}
	if a.folders != nil {
		a.folders[file] = dir
	}
	for _, doc := range documents {
		if err := a.addDocument(model, doc, dir, append(slices.Clip(chain), file)); err != nil {
			return a.locate(doc, err)
		}
	}
	return nil
}

func (a *assembler) open(file string) ([]*document, error) {
	if a.uses++; a.uses > MaxFileUses {
		return nil, hint.Errorf("Look for includes that multiply each other.", "files are included or extended more often than the limit of %d", MaxFileUses)
	}
	if err := a.ctx.Err(); err != nil {
		return nil, err
	}
	return a.files.documents(file)
}

func (a *assembler) addDocument(model map[string]any, doc *document, dir string, chain []string) error {
	values, err := a.prepare(doc)
	if err != nil {
		return err
	}
	if err := a.include(values, doc, dir, chain); err != nil {
		return err
	}
	applyResets(doc.resets, model)
	scope := &extendsScope{doc: doc, dir: dir, services: asMap(values["services"]), bases: map[string]*extendsScope{}}
	for _, name := range sortedKeys(scope.services) {
		if _, err := a.extend(scope, name, nil); err != nil {
			return err
		}
	}
	a.documents = append(a.documents, doc)
	return a.merge(model, values)
}

// prepare returns a private copy of the document, with its variables filled in.
func (a *assembler) prepare(doc *document) (map[string]any, error) {
	values := make(map[string]any, len(doc.values))
	for key, value := range doc.values {
		switch {
		case key == "version" || strings.HasPrefix(key, "x-"):
		case a.verbatim || key == "include":
			values[key] = clone(value, &a.spent)
		default:
			value, err := a.interpolate(value, append(make([]string, 0, 8), key))
			if err != nil {
				return nil, err
			}
			if value != (dropped{}) {
				values[key] = value
			}
		}
	}
	for _, service := range asMap(values["services"]) {
		if service := asMap(service); service["x-develop"] != nil && service["develop"] == nil {
			service["develop"] = service["x-develop"]
			delete(service, "x-develop")
		}
	}
	return values, a.spent.spend(0)
}

// merge adds a document's values to the model, and brings what it touched into
// canonical form. The rest of the model is in that form already.
func (a *assembler) merge(model, values map[string]any) error {
	touched := map[string]any{}
	for section, value := range values {
		if earlier := asMap(model[section]); earlier != nil {
			shared := map[string]any{}
			for name := range asMap(value) {
				if resource, ok := earlier[name]; ok {
					shared[name] = resource
				}
			}
			touched[section] = shared
		}
	}
	touched, err := override.Merge(touched, values)
	if err == nil && !a.verbatim {
		if err = a.spendPorts(touched); err == nil {
			err = canonicalise(touched)
		}
	}
	if err != nil {
		return err
	}
	for section, value := range touched {
		if earlier := asMap(model[section]); earlier != nil {
			for name, resource := range asMap(value) {
				earlier[name] = resource
			}
		} else {
			model[section] = value
		}
	}
	return nil
}

// include adds the resources of the included files to values.
func (a *assembler) include(values map[string]any, doc *document, dir string, chain []string) error {
	entries, isList := values["include"].([]any)
	if !isList && values["include"] != nil {
		return &fieldError{[]string{"include"}, errors.New("must be a list")}
	}
	delete(values, "include")
	for i, entry := range entries {
		imported, err := a.includeOne(entry, dir, chain)
		if err != nil {
			return &fieldError{[]string{"include", fmt.Sprint(i)}, err}
		}
		for section, resources := range imported {
			if err := importSection(values, section, asMap(resources), doc.resets); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *assembler) includeOne(entry any, dir string, chain []string) (map[string]any, error) {
	fields := asMap(entry)
	if fields == nil {
		fields = map[string]any{"path": entry}
	}
	files, err := a.localPaths(fields["path"], dir)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New("needs a path")
	}
	folders, err := a.localPaths(fields["project_directory"], dir)
	if err != nil {
		return nil, err
	}
	projectDir := append(folders, filepath.Dir(files[0]))[0]
	// An env file whose own path is unknown has no values to give.
	envFiles, _ := a.localPaths(fields["env_file"], dir)
	if fields["env_file"] == nil {
		envFiles = []string{filepath.Join(projectDir, ".env")}
	}
	slices.Reverse(envFiles)
	a.envFiles = append(a.envFiles, envFiles...)

	imported, err := a.assemble(files, projectDir, chain)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, hint.Wrap(err, "Correct the path, or fetch the file if it is in a git submodule.")
	}
	if err == nil && !a.verbatim {
		err = completeAndResolve(imported, projectDir)
	}
	return imported, err
}

// localPaths resolves the paths of an include or extends.
func (a *assembler) localPaths(value any, dir string) ([]string, error) {
	var paths []string
	for _, item := range asList(value) {
		var unset string
		name, err := a.fill(asText(item), func(name string, _ bool) string {
			if name == "PWD" {
				return a.source.Dir
			}
			unset = name
			return ""
		})
		switch {
		case err != nil:
			return nil, err
		case unset != "":
			return nil, hint.Errorf(fmt.Sprintf("Give it a default, as in ${%s:-value}. What pisetup writes cannot depend on .env.", unset), "the path depends on the variable %s", unset)
		case name == "":
			return nil, errors.New("a path must be text")
		case isRemote(name):
			return nil, hint.Errorf("pisetup fetches nothing. Save a copy in the project, and name that.", "%s is a remote file", name)
		}
		paths = append(paths, pathtext.Absolute(dir, name))
	}
	return paths, nil
}

// importSection puts included resources under the including file's own.
func importSection(values map[string]any, section string, resources map[string]any, resets [][]string) error {
	if len(resources) == 0 {
		return nil
	}
	if values[section] == nil {
		values[section] = map[string]any{}
	}
	own := asMap(values[section])
	if own == nil {
		return &fieldError{[]string{section}, errors.New("must be a mapping")}
	}
	for name, resource := range resources {
		if local, clash := own[name]; clash && !reflect.DeepEqual(local, resource) {
			applyResets(resets, asMap(resource), section, name)
			merged, err := override.MergeYaml(resource, local, tree.NewPath(section).Next(name))
			if err != nil {
				return err
			}
			resource = merged
		}
		own[name] = resource
	}
	return nil
}
