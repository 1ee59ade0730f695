package compose

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/schema"
)

// rule is a node of Compose's JSON schema. Compiling that schema takes longer
// than all the rest of a load, so valid files get by with this direct reading
// of it. The real validator has the last word on whatever this one doubts.
type rule struct {
	Ref                   string           `json:"$ref"`
	Definitions           map[string]*rule `json:"$defs"`
	Type                  any
	Enum                  []any
	Required              []string
	Properties            map[string]*rule
	PatternProperties     map[string]*rule
	AdditionalProperties  any
	UnevaluatedProperties any
	Items                 *rule
	OneOf, AnyOf, AllOf   []*rule
	Minimum, Maximum      *float64
	Pattern               string
}

var (
	rootRule = sync.OnceValue(func() *rule {
		var root rule
		if err := json.Unmarshal([]byte(schema.Schema), &root); err != nil {
			panic(err) // the schema is compiled in
		}
		return &root
	})
	patterns sync.Map
)

func conforms(model map[string]any) bool { return rootRule().accepts(model) }

// explain asks the real validator, whose message starts with the field's path.
func explain(model map[string]any) error {
	const unknownKey = "Compose does not allow this key here"
	err := schema.Validate(model)
	if err == nil {
		return nil
	}
	path, problem, _ := strings.Cut(err.Error(), " ")
	field := strings.FieldsFunc(path, func(r rune) bool { return r == '.' })
	if rest, ok := strings.CutPrefix(problem, "additional properties '"); ok {
		key, _, _ := strings.Cut(rest, "'")
		field, problem = append(field, key), unknownKey
	}
	if problem == "false schema" {
		problem = unknownKey
	}
	return &fieldError{field, errors.New(problem)}
}

func (r *rule) referenced() *rule {
	return rootRule().Definitions[strings.TrimPrefix(r.Ref, "#/$defs/")]
}

func (r *rule) accepts(value any) bool {
	accepts := func(option *rule) bool { return option.accepts(value) }
	rejects := func(part *rule) bool { return !part.accepts(value) }
	switch {
	case r.Type != nil && !hasType(value, r.Type),
		r.Ref != "" && rejects(r.referenced()),
		r.OneOf != nil && !slices.ContainsFunc(r.OneOf, accepts),
		r.AnyOf != nil && !slices.ContainsFunc(r.AnyOf, accepts),
		slices.ContainsFunc(r.AllOf, rejects):
		return false
	}
	switch value := value.(type) {
	case map[string]any:
		return r.acceptsMapping(value)
	case []any:
		return r.Items == nil || !slices.ContainsFunc(value, func(item any) bool { return !r.Items.accepts(item) })
	case string:
		return (r.Enum == nil || slices.Contains(r.Enum, any(value))) && (r.Pattern == "" || matches(r.Pattern, value))
	case int:
		return (r.Minimum == nil || float64(value) >= *r.Minimum) && (r.Maximum == nil || float64(value) <= *r.Maximum)
	}
	return true
}

func (r *rule) acceptsMapping(mapping map[string]any) bool {
	for _, key := range r.Required {
		if _, ok := mapping[key]; !ok {
			return false
		}
	}
	closed := r.AdditionalProperties == false || r.UnevaluatedProperties == false
	for key, value := range mapping {
		if property := r.property(key); property != nil {
			if !property.accepts(value) {
				return false
			}
		} else if closed && !r.knows(key) {
			return false
		}
	}
	return true
}

func (r *rule) property(key string) *rule {
	if property, ok := r.Properties[key]; ok {
		return property
	}
	for pattern, property := range r.PatternProperties {
		if matches(pattern, key) {
			return property
		}
	}
	return nil
}

// knows reports whether the rule, or one that it is made of, has the key.
func (r *rule) knows(key string) bool {
	return r.property(key) != nil || r.Ref != "" && r.referenced().knows(key) ||
		slices.ContainsFunc(r.AllOf, func(part *rule) bool { return part.knows(key) })
}

func matches(pattern, text string) bool {
	compiled, ok := patterns.Load(pattern)
	if !ok {
		compiled, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return compiled.(*regexp.Regexp).MatchString(text)
}

func hasType(value, want any) bool {
	if options, ok := want.([]any); ok {
		return slices.ContainsFunc(options, func(option any) bool { return hasType(value, option) })
	}
	switch value := value.(type) {
	case nil:
		return want == "null"
	case string:
		return want == "string"
	case bool:
		return want == "boolean"
	case map[string]any:
		return want == "object"
	case []any:
		return want == "array"
	case float64:
		return want == "number" || want == "integer" && value == math.Trunc(value)
	}
	return want == "number" || want == "integer"
}
