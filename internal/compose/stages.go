package compose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/override"
	"github.com/compose-spec/compose-go/v2/paths"
	"github.com/compose-spec/compose-go/v2/transform"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/compose-spec/compose-go/v2/validation"

	"pisetup/internal/pathtext"
)

// compose-go's stages compare every value's path with each of their patterns,
// which is most of the time of a load. So each is shown only the fields of a
// service that it has a pattern for. A test compares the result with
// compose-go's own loader.
var (
	canonicalFields = []string{
		"build", "configs", "depends_on", "develop", "devices", "dns", "env_file", "extends", "gpus",
		"label_file", "models", "networks", "ports", "pre_start", "secrets", "ulimits", "volumes",
	}
	defaultedFields = []string{"build", "deploy", "gpus", "ports", "pre_start", "secrets", "volumes"}
	pathFields      = []string{"build", "env_file", "label_file", "pre_start", "volumes"}
)

// onFields runs a stage, which works in place, on a view of the model.
func onFields(model map[string]any, fields []string, stage func(view map[string]any) error) error {
	services := asMap(model["services"])
	if services == nil {
		return stage(model)
	}
	views := make(map[string]any, len(services))
	for name, service := range services {
		view := map[string]any{}
		for field, value := range asMap(service) {
			if slices.Contains(fields, field) {
				view[field] = value
			}
		}
		if len(view) > 0 {
			views[name] = view
		}
	}
	model["services"] = views
	err := stage(model)
	model["services"] = services
	for name, view := range views {
		for field, value := range asMap(view) {
			asMap(services[name])[field] = value
		}
	}
	return err
}

// spendPorts counts ranges of ports before they become one entry for each port.
func (a *assembler) spendPorts(model map[string]any) error {
	for _, section := range []string{"services", "jobs"} {
		for _, service := range asMap(model[section]) {
			for _, port := range asList(asMap(service)["ports"]) {
				a.spent.values += 3 * portSpan(asText(port))
			}
		}
	}
	return a.spent.spend(0)
}

// portSpan is the width of the container's range in "8000-8010:9000-9010/udp".
func portSpan(port string) int {
	container, _, _ := strings.Cut(port[strings.LastIndexByte(port, ':')+1:], "/")
	from, to, _ := strings.Cut(container, "-")
	first, _ := strconv.ParseUint(from, 10, 16)
	last, _ := strconv.ParseUint(to, 10, 16)
	return max(0, int(last)-int(first))
}

// canonicalise checks a part of the model, and turns its short forms into long ones.
func canonicalise(model map[string]any) error {
	if !conforms(model) {
		// A merge may repeat list items that the schema wants unique.
		if _, err := override.EnforceUnicity(model); err != nil {
			return err
		}
		if err := explain(model); err != nil {
			return err
		}
	}
	err := onFields(model, canonicalFields, func(view map[string]any) error {
		_, err := transform.Canonical(view, false)
		return err
	})
	if err != nil {
		return err
	}
	for _, service := range asMap(model["services"]) {
		if servers, ok := asMap(service)["dns"].([]any); ok {
			asMap(service)["dns"] = slices.DeleteFunc(servers, func(server any) bool { return server == "" })
		}
	}
	_, err = override.EnforceUnicity(model)
	return err
}

// completeAndResolve finishes a model whose relative paths start from dir.
func completeAndResolve(model map[string]any, dir string) error {
	err := onFields(model, defaultedFields, func(view map[string]any) error {
		if _, err := transform.SetDefaultValues(view); err != nil {
			return err
		}
		return validation.Validate(view)
	})
	if err != nil {
		return err
	}
	return resolvePaths(model, dir)
}

func resolvePaths(model map[string]any, dir string) error {
	// compose-go would follow links in watched paths, and so depend on the disk.
	for _, service := range asMap(model["services"]) {
		for _, rule := range asList(asMap(asMap(service)["develop"])["watch"]) {
			if path := asText(asMap(rule)["path"]); path != "" {
				asMap(rule)["path"] = pathtext.Absolute(dir, paths.ExpandUser(path))
			}
		}
	}
	return onFields(model, pathFields, func(view map[string]any) error {
		return paths.ResolveRelativePaths(view, dir, nil)
	})
}

// bind turns the merged model into compose-go's types.
func bind(model map[string]any, name, dir string, env map[string]string) (*types.Project, error) {
	if err := completeAndResolve(model, dir); err != nil {
		return nil, err
	}
	loader.ResolveEnvironment(model, env)
	model["name"] = name
	model, err := loader.Normalize(model, env)
	if err != nil {
		return nil, err
	}
	options := &loader.Options{Profiles: []string{"*"}, SkipConsistencyCheck: true, SkipResolveEnvironment: true, SkipResolveLabels: true}
	options.SetProjectName(name, true)
	project, err := loader.ModelToProject(model, options, types.ConfigDetails{WorkingDir: dir, Environment: env})
	if err != nil {
		return nil, fmt.Errorf("%s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "decoding failed due to the following error(s):")), " "))
	}
	return project, nil
}
