package compose

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/override"
)

// extendsScope is a file's services, as `extends` sees them.
type extendsScope struct {
	doc      *document
	dir      string
	services map[string]any
	// bases holds the other files that were opened on the way, by path.
	bases map[string]*extendsScope
}

// extend merges a service over the one that it extends, in place.
func (a *assembler) extend(scope *extendsScope, name string, chain []string) (map[string]any, error) {
	service := asMap(scope.services[name])
	if service["extends"] == nil {
		return service, nil
	}
	base, err := a.extendsBase(scope, name, chain)
	if err != nil {
		return nil, a.locate(scope.doc, &fieldError{[]string{"services", name, "extends"}, err})
	}
	base = asMap(clone(base, &a.spent))
	if err := a.spent.spend(0); err != nil {
		return nil, err
	}
	applyResets(scope.doc.resets, base, "services", name)
	merged, err := override.ExtendService(base, service)
	if err != nil {
		return nil, err
	}
	delete(merged, "extends")
	scope.services[name] = merged
	return merged, nil
}

func (a *assembler) extendsBase(scope *extendsScope, name string, chain []string) (map[string]any, error) {
	link := scope.doc.file + "#" + name
	if slices.Contains(chain, link) {
		return nil, errors.New("the service ends up extending itself")
	}
	if len(chain) == MaxNesting {
		return nil, fmt.Errorf("the chain is longer than the limit of %d", MaxNesting)
	}
	// The reference comes from the text as written, so that both kinds of load follow the same one.
	extends := asMap(asMap(scope.doc.values["services"])[name])["extends"]
	if extends == nil {
		extends = asMap(scope.services[name])["extends"]
	}
	fields := asMap(extends)
	if fields == nil {
		fields = map[string]any{"service": extends}
	}
	baseName, err := a.fill(asText(fields["service"]), func(name string, _ bool) string { return "${" + name + "}" })
	if err != nil {
		return nil, err
	}
	files, err := a.localPaths(fields["file"], scope.dir)
	if err != nil {
		return nil, err
	}
	if len(files) > 0 {
		if scope, err = a.openBase(files[0], scope.bases); err != nil {
			return nil, err
		}
	}
	if _, ok := scope.services[baseName]; !ok {
		return nil, fmt.Errorf("%s has no service %q", a.source.shortName(scope.doc.file), baseName)
	}
	return a.extend(scope, baseName, append(slices.Clip(chain), link))
}

func (a *assembler) openBase(file string, bases map[string]*extendsScope) (*extendsScope, error) {
	if scope, ok := bases[file]; ok {
		return scope, nil
	}
	documents, err := a.open(file)
	if err != nil {
		return nil, err
	}
	scope := &extendsScope{doc: &document{file: file}, dir: filepath.Dir(file), bases: bases}
	model := map[string]any{}
	for _, scope.doc = range documents {
		values, err := a.prepare(scope.doc)
		if err != nil {
			return nil, a.locate(scope.doc, err)
		}
		applyResets(scope.doc.resets, model)
		if err := a.merge(model, map[string]any{"services": values["services"]}); err != nil {
			return nil, a.locate(scope.doc, err)
		}
	}
	if !a.verbatim {
		if err := resolvePaths(model, scope.dir); err != nil {
			return nil, err
		}
	}
	scope.services = asMap(model["services"])
	bases[file] = scope
	return scope, nil
}
