package gen

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/compose-spec/compose-go/v2/template"
	"go.yaml.in/yaml/v3"
)

func checkYAMLRoundTrip(t *testing.T, text string) {
	document := "value: " + yamlScalar(text) + " # " + commentText(text) + "\nlist: " + yamlList([]string{text, text})
	var got struct {
		Value any
		List  []any
	}
	decoder := yaml.NewDecoder(strings.NewReader(document))
	decoder.KnownFields(true)
	if err := decoder.Decode(&got); err != nil {
		t.Fatalf("%q: %v in\n%s", text, err, document)
	}
	if got.Value != text || len(got.List) != 2 || got.List[0] != text {
		t.Fatalf("%q came back as %#v from\n%s", text, got, document)
	}
}

func randomText(random *rand.Rand, pieces []string) string {
	var text string
	for range random.IntN(7) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestTextStaysTextInYAML(t *testing.T) {
	pieces := append(strings.Split(" :#-$,{}[]'\"\\\n\r\t*&!|>%@`~/.=+?0a\x00\u0085\u2028\ufeffé", ""), "--", "no", "null", "1e3", ".inf", "12:30", "2020-01-01")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkYAMLRoundTrip(t, randomText(random, pieces))
	}
}

func FuzzYAMLText(f *testing.F) {
	f.Add("x\n  privileged: true")
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			checkYAMLRoundTrip(t, text)
		}
	})
}

func TestOptional(t *testing.T) {
	for text, want := range map[string]string{
		"${A:?set it}":            "${A:-}",
		"x${A?}y${B:?b}":          "x${A-}y${B:-}",
		"${A:-${B:?need ${C}}}!":  "${A:-${B:-}}!",
		"$${A:?for the shell}":    "$${A:?for the shell}",
		"$$${A:?m}":               "$$${A:-}",
		"${A:-what?} $B ${C} $":   "${A:-what?} $B ${C} $",
		"${A:?never closed ${B}x": "${A:?never closed ${B}x",
	} {
		if got := optional(text); got != want {
			t.Errorf("optional(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOptionalKeepsValuesAndNeedsNone(t *testing.T) {
	pieces := []string{"a", " ", "?", "$$", "$A", "${A}", "${A:-d}", "${A:?m}", "${A?m n}", "${A:+${A:?m}}", "$${A:?m}"}
	set := func(string) (string, bool) { return "value", true }
	empty := func(string) (string, bool) { return "", true }
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		text := randomText(random, pieces)
		want, err := template.Substitute(text, set)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := template.Substitute(optional(text), set); got != want {
			t.Fatalf("%q gives %q, but %q gives %q", text, want, optional(text), got)
		}
		if _, err := template.Substitute(optional(text), empty); err != nil {
			t.Fatalf("%q: %v", optional(text), err)
		}
	}
}
