package compose

import (
	"fmt"
	"strings"
)

// Verbatim returns a copy of a service after includes, extends and merges, but
// with its text as written, ${VAR} and $$ included; or nil if there is none.
// Its build is always a mapping. So are its environment, labels, sysctls and
// build args, whose values are text, or nil for a name without one. Its paths
// may start from any file's folder: take those from Model.
func (p *Project) Verbatim(name string) map[string]any {
	service := asMap(clone(p.verbatim()[name], &budget{}))
	if context, short := service["build"].(string); short {
		service["build"] = map[string]any{"context": context}
	}
	toMapping(asMap(service["build"]), "args")
	for _, field := range []string{"environment", "labels", "sysctls"} {
		toMapping(service, field)
	}
	return service
}

func toMapping(parent map[string]any, field string) {
	switch entries := parent[field].(type) {
	case map[string]any:
		for key, value := range entries {
			if value != nil {
				entries[key] = fmt.Sprint(value)
			}
		}
	case []any:
		mapping := make(map[string]any, len(entries))
		for _, entry := range entries {
			if key, value, found := strings.Cut(fmt.Sprint(entry), "="); found {
				mapping[key] = value
			} else {
				mapping[key] = nil
			}
		}
		parent[field] = mapping
	}
}
