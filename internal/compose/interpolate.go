package compose

import (
	"slices"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/format"
	"github.com/compose-spec/compose-go/v2/interpolation"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
)

// UnsetDir stands in a mount's path for a variable that has no value: the
// source of "${DATA}:/data" becomes UnsetDir + "DATA", which is in no project.
const UnsetDir = "/unset-variable/"

type cast struct {
	pattern []string
	convert interpolation.Cast
}

// casts is compose-go's table of fields that are not text, by length of path.
var casts = sync.OnceValue(func() map[int][]cast {
	table := map[int][]cast{}
	for path, convert := range loader.ToOptions(&types.ConfigDetails{}, nil).Interpolate.TypeCastMapping {
		pattern := path.Parts()
		table[len(pattern)] = append(table[len(pattern)], cast{pattern, convert})
	}
	return table
})

// dropped marks a value that cannot be known, and so is left out.
type dropped struct{}

// interpolate returns a copy of value with its variables filled in.
func (a *assembler) interpolate(value any, path []string) (any, error) {
	text, isText := value.(string)
	if err := a.spent.spend(len(text)); err != nil {
		return nil, err
	}
	if isText {
		return a.interpolateText(text, path)
	}
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, child := range value {
			child, err := a.interpolate(child, append(path, key))
			if err != nil {
				return nil, err
			}
			if child != (dropped{}) {
				out[key] = child
			}
		}
		return out, nil
	case []any:
		out := make([]any, 0, len(value))
		for _, child := range value {
			child, err := a.interpolate(child, append(path, "[]"))
			if err != nil {
				return nil, err
			}
			if child != (dropped{}) {
				out = append(out, child)
			}
		}
		return out, nil
	}
	return value, nil
}

func (a *assembler) interpolateText(text string, path []string) (any, error) {
	if strings.Contains(text, "$") {
		complete := true
		filled, err := a.fill(text, func(name string, required bool) string {
			complete = false
			if required {
				a.required[name] = true
			}
			return ""
		})
		if err != nil {
			return nil, &fieldError{slices.Clone(path), err}
		}
		a.spent.text += len(filled)
		if !complete {
			var keep bool
			if filled, keep = a.standIn(text, filled, path); !keep {
				return dropped{}, nil
			}
		}
		text = filled
	}
	for _, cast := range casts()[len(path)] {
		if slices.EqualFunc(cast.pattern, path, func(want, part string) bool { return want == "*" || want == part }) {
			value, err := cast.convert(text)
			if err != nil {
				return nil, &fieldError{slices.Clone(path), err}
			}
			return value, nil
		}
	}
	return text, nil
}

func (a *assembler) fill(text string, unset func(name string, required bool) string) (string, error) {
	// A load without values only surveys the project. One with values may start it, and is as strict as Compose.
	return substitution{lookup: a.lookup, unset: unset, lenient: a.env == nil}.apply(text, 0)
}

func (a *assembler) lookup(name string) (string, bool) {
	value, set := a.env[name]
	return value, set
}

// standIn decides what becomes of text that names a variable with no value.
// Compose would use blank, the text with nothing in the variable's place, and
// often fail. But .env may well hold the value, and a load does not read it.
func (a *assembler) standIn(text, blank string, path []string) (value string, keep bool) {
	refill := func(unset func(name string) string) string {
		filled, _ := a.fill(text, func(name string, _ bool) string { return unset(name) })
		return filled
	}
	field := path[len(path)-1]
	if path[0] == "services" && len(path) > 2 {
		field = path[2]
		if field == "build" && len(path) > 3 || field == "healthcheck" && len(path) > 3 {
			field = path[3]
		}
	}
	if path[len(path)-1] != "target" {
		for _, workingDir := range []string{"${PWD}", "$PWD"} {
			if rest, ok := strings.CutPrefix(text, workingDir); ok && slices.Contains([]string{"volumes", "build", "context", "env_file", "file", "device"}, field) {
				text = strings.ReplaceAll(a.source.Dir, "$", "$$") + rest
				blank = refill(func(string) string { return "" })
			}
		}
	}
	asWritten := refill(func(name string) string { return "${" + name + "}" })
	switch field {
	case "environment", "labels", "args", "command", "entrypoint", "test", "content":
		return blank, true
	case "volumes":
		if last := path[len(path)-1]; last != "[]" && last != "source" && last != "target" {
			return "", false
		}
		if a.env != nil && isMount(blank) {
			return blank, true
		}
		marked := refill(func(name string) string { return UnsetDir + name })
		return marked, isMount(marked)
	case "ports":
		if path[len(path)-1] != "[]" {
			return "1", path[len(path)-1] == "target"
		}
		if portSpan(blank) > 0 {
			return blank, true
		}
		if _, err := types.ParsePortConfig(blank); err == nil && blank != "" {
			return blank, true
		}
		return "1", true // some port is published, which is all that can be known
	case "image", "env_file", "file", "device", "path":
		if a.env == nil || blank == "" {
			return asWritten, true
		}
		return blank, true
	case "build", "context", "dockerfile", "target", "dockerfile_inline":
		if a.env == nil {
			return asWritten, true
		}
		return blank, blank != "" || field == "build"
	}
	return "", false
}

func isMount(text string) bool {
	_, err := format.ParseVolume(text)
	return err == nil
}
