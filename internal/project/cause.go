package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rawService is a service's fields as written, good only for comparing.
type rawService = map[string]any

// servicesIn returns nothing for a file that does not parse.
func servicesIn(file []byte) map[string]rawService {
	services := map[string]rawService{}
	for decoder := yaml.NewDecoder(bytes.NewReader(file)); ; {
		var document struct{ Services map[string]rawService }
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return services
		} else if err != nil {
			return nil
		}
		maps.Copy(services, document.Services)
	}
}

func changedFields(old, fresh rawService) []string {
	fields := distinct(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(fresh)))
	return slices.DeleteFunc(fields, func(field string) bool { return reflect.DeepEqual(old[field], fresh[field]) })
}

// withoutOwnSettings drops the variables that pisetup derives, whose changes only echo others.
func withoutOwnSettings(service rawService) rawService {
	if environment, ok := service["environment"].(rawService); ok {
		maps.DeleteFunc(environment, func(name string, _ any) bool {
			return strings.HasPrefix(name, "PISETUP_") || strings.HasSuffix(strings.ToLower(name), "_proxy")
		})
	}
	return service
}

// copiedFields are those that the executor and the twins take from their originals, in the user's words.
var copiedFields = map[string]string{
	"build": "build", "image": "image", "volumes": "mounts", "working_dir": "working directory",
	"environment": "environment", "env_file": "env files", "command": "command", "entrypoint": "entrypoint",
	"healthcheck": "health check", "depends_on": "dependencies", "platform": "platform",
}

// staleCause guesses what the user changed from how the generated services differ.
func (p *Project) staleCause() string {
	old, fresh, names := servicesIn(p.output.content), servicesIn(p.spliced), p.Config.Names
	if old == nil {
		return "your part of the file has changed around pisetup's blocks"
	}
	var causes, changed []string
	originals := map[string]string{names.Executor: p.Facts.App.Service}
	for _, twin := range p.Facts.Twins {
		if originals[names.Twin(twin.Service)] = twin.Service; old[names.Twin(twin.Service)] == nil {
			causes = append(causes, twin.Service+" is a new dependency")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if original, isTwin := strings.CutPrefix(name, names.Prefix); isTwin && fresh[name] == nil {
			causes = append(causes, original+" is no longer a dependency")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(originals)) {
		if old[name] == nil || originals[name] == "" {
			continue
		}
		var words []string
		for _, field := range changedFields(withoutOwnSettings(old[name]), withoutOwnSettings(fresh[name])) {
			// A twin that comes or goes changes depends_on by itself.
			if word, copied := copiedFields[field]; copied && (field != "depends_on" || len(causes) == 0) {
				words = append(words, word)
			}
		}
		if len(words) > 0 {
			changed = append(changed, fmt.Sprintf("%s's %s changed", originals[name], strings.Join(words, " and ")))
		}
	}
	if causes = append(causes, changed...); len(causes) == 0 {
		return "the config or pisetup's version changed"
	}
	return strings.Join(causes, ", ")
}
