package gateway

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// shortestSecret tells a key from a local server's placeholder such as "ollama"
// or "none", which the model's own words and code may well contain.
const shortestSecret = 12

// stripper holds the spellings of a key that a server might echo.
type stripper [][]byte

func newStripper(key string) (s stripper) {
	if key == "" {
		return nil
	}
	spellings := []string{key, strings.ReplaceAll(key, "/", `\/`), url.QueryEscape(key), base64.RawStdEncoding.EncodeToString([]byte(key))}
	slices.Sort(spellings)
	for _, spelling := range slices.Compact(spellings) {
		s = append(s, []byte(spelling))
	}
	return s
}

// strip overwrites the key in place. The length stays, so frames that state theirs stay whole.
func (s stripper) strip(text []byte) []byte {
	for _, spelling := range s {
		for rest := text; ; {
			at := bytes.Index(rest, spelling)
			if at < 0 {
				break
			}
			copy(rest[at:], bytes.Repeat([]byte("*"), len(spelling)))
			rest = rest[at+len(spelling):]
		}
	}
	return text
}

func (s stripper) text(text string) string { return string(s.strip([]byte(text))) }
