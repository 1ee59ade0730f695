package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A provider that searches, fetches or calls a server on request would be a way
// around the proxy. Top-level fields, tool declarations and kinds of content are
// allowlists, so that what a provider adds later stays out.

const (
	maxDepth = 64
	maxKeys  = 256
)

var (
	toolFields = words(`type name description parameters input_schema strict cache_control eager_input_streaming
		defer_loading format function custom functionDeclarations toolSpec cachePoint constrainedSampling`)
	toolTypes = words("function custom")
	types     = words(`text image image_url base64 thinking redacted_thinking tool_use tool_result toolCall
		tool_addition tool_removal tool_definition tool_reference function custom grammar message input_text output_text
		input_image refusal reasoning summary_text reasoning_text function_call function_call_output custom_tool_call
		custom_tool_call_output additional_tools configuration_update tool_search_call tool_search_output
		ephemeral default enabled disabled adaptive auto any none tool json_object json_schema`)
	// freeForm holds schemas and tool arguments, which providers do not act on.
	freeForm = words(`input args arguments parameters parametersJsonSchema input_schema inputSchema schema
		reasoning_details details constrainedSampling diagnostics sections structuredContent`)
	// The next three are compared after fold, as lenient parsers would.
	remote      = words("fileid fileids s3location mcpservers plugins provideroptions")
	media       = words("data filedata image images video audio file document source")
	onlineWords = words("online search sonar perplexity compound preset")
)

func words(list string) func(string) bool {
	all := sync.OnceValue(func() []string { return strings.Fields(list) })
	return func(word string) bool { return slices.Contains(all(), word) }
}

// fold gives the spellings of a key that some parser takes for the same one form.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

type screen struct {
	*jsontext.Decoder
	body    []byte
	fields  []string
	request *Request
	streams bool
}

// Screen checks a request's body in one pass. pathModel is the model that its path names, if any.
func (a API) Screen(body []byte, pathModel string) (*Request, error) {
	s := screen{
		// The decoder refuses repeated keys. Pi may send half a surrogate pair in a tool's arguments.
		Decoder: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true)),
		body:    body,
		fields:  strings.Fields(formats[a].fields),
		request: &Request{Model: pathModel, body: body},
	}
	if s.PeekKind() != '{' {
		return nil, errors.New("the body is not a JSON object")
	}
	if err := errors.Join(checkModel(pathModel), s.object("")); err != nil {
		return nil, err
	}
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is text after the JSON object")
	}
	// The brakes and the record read streams, and Pi asks for nothing else.
	if slices.Contains(s.fields, "stream") && !s.streams {
		return nil, errors.New(`the request does not have "stream": true`)
	}
	return s.request, nil
}

// value checks the next value. key is that of the nearest enclosing member, folded.
func (s *screen) value(parent, key string) error {
	if s.StackDepth() > maxDepth {
		return fmt.Errorf("the body is nested deeper than %d levels", maxDepth)
	}
	kind := s.PeekKind()
	switch {
	case key == "type" && kind != '"', key == "tools" && kind == '"':
		return fmt.Errorf("%q has an unexpected value", key)
	case kind == '{':
		return s.object(key)
	case kind == '[':
		return s.array(parent, key)
	case kind == '"' && (key == "type" || key == "model" || isLink(key) || media(key)):
		token, err := s.ReadToken()
		if err != nil {
			return err
		}
		return s.text(parent, key, token.String())
	}
	raw, err := s.ReadValue()
	switch key {
	case "maxtokens", "maxcompletiontokens", "maxoutputtokens":
		s.request.maxTokens, _ = strconv.Atoi(string(raw))
	case "stream":
		s.streams = s.streams || s.StackDepth() == 1 && string(raw) == "true"
	}
	return err
}

func (s *screen) array(parent, key string) error {
	conversation := s.StackDepth() <= 2 && (key == "messages" || key == "input" || key == "contents")
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	for s.PeekKind() != ']' {
		start := s.InputOffset()
		if err := s.value(parent, key); err != nil {
			return err
		}
		if conversation {
			s.request.addMessage(bytes.TrimLeft(s.body[start:s.InputOffset()], ", \t\r\n"))
		}
	}
	_, err := s.ReadToken()
	return err
}

func (s *screen) object(parent string) error {
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	top := s.StackDepth() == 1
	tool := declaresTools(parent)
	s.request.hasTools = s.request.hasTools || tool
	seen := make([]string, 0, 8)
	for s.PeekKind() != '}' {
		token, err := s.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		key := fold(name)
		switch {
		case top && !slices.Contains(s.fields, name):
			return fmt.Errorf("the field %.60q is not one that Pi needs", name)
		case tool && !toolFields(name):
			return fmt.Errorf("the tool %.60q would run at the provider", name)
		case slices.Contains(seen, key):
			return fmt.Errorf("the field %.60q is given twice", name)
		case len(seen) == maxKeys:
			return fmt.Errorf("an object has more than %d fields", maxKeys)
		case strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }):
			return fmt.Errorf("the field %+.60q is not plain ASCII", name)
		case remote(key):
			return fmt.Errorf("the field %.60q would make the provider fetch something", name)
		case !top && freeForm(name):
			err = s.SkipValue()
		default:
			err = s.value(parent, key)
		}
		if err != nil {
			return err
		}
		seen = append(seen, key)
	}
	_, err := s.ReadToken()
	return err
}

func declaresTools(key string) bool {
	return key == "tools" || key == "toolsadded" || key == "definition"
}

func isLink(key string) bool {
	key = strings.TrimSuffix(key, "s")
	return strings.HasSuffix(key, "url") || strings.HasSuffix(key, "uri")
}

func (s *screen) text(parent, key, text string) error {
	switch {
	case key == "model":
		if parent == "" {
			s.request.Model = text
		}
		return checkModel(text)
	case key == "type" && declaresTools(parent) && !toolTypes(text):
		return fmt.Errorf("the tool %.60q would run at the provider", text)
	case key == "type" && !types(text):
		return fmt.Errorf("content of type %.60q is not what Pi sends", text)
	case isLink(key) && !strings.HasPrefix(text, "data:"), media(key) && isAddress(text):
		return errors.New("a file or image given by its URL would make the provider fetch it")
	}
	return nil
}

// isAddress tells a URL from inline data. URL parsers skip blanks and control characters.
func isAddress(text string) bool {
	scheme, _, found := strings.Cut(text, ":")
	if !found {
		return false
	}
	scheme = strings.ToLower(strings.TrimFunc(scheme, func(r rune) bool { return !isAlphanumeric(r) }))
	// OpenRouter puts "openrouter.reasoning:" before opaque thinking data.
	return scheme != "data" && !strings.HasPrefix(scheme, "openrouter.")
}

func checkModel(model string) error {
	parts := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return !isAlphanumeric(r) })
	if slices.ContainsFunc(parts, onlineWords) || strings.Contains(strings.Join(parts, ""), "deepresearch") {
		return fmt.Errorf("the model %.80q reaches the web from the provider's side", model)
	}
	return nil
}
