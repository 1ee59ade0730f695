package secrets

import (
	"encoding/json"
	"strings"
)

// JSON redacts text, and keeps it valid if it is JSON.
func (r *Redactor) JSON(text string) string {
	if !json.Valid([]byte(text)) {
		return r.String(text)
	}
	return r.JSONPart(text)
}

// JSONPart redacts a part of valid JSON text that starts and ends outside a string.
func (r *Redactor) JSONPart(text string) string {
	s := r.now()
	return rewriteJSON(text, jsonTokens(text), func(token jsonToken) string { return s.redact(token.value) })
}

// Reply redacts a model's reply: server-sent events, JSON or plain text. A secret
// that is spread over the deltas of several events is found too. Every event stays
// valid, so the reply can still be played to a client.
func (r *Redactor) Reply(reply string) string {
	s := r.now()
	lines := []string{reply}
	if !json.Valid([]byte(reply)) {
		if !strings.HasPrefix(reply, "data:") && !strings.Contains(reply, "\ndata:") {
			return s.redact(reply)
		}
		lines = strings.SplitAfter(reply, "\n")
	}
	events := make([][]jsonToken, len(lines))
	for i, line := range lines {
		events[i] = jsonTokens(line)
	}
	// The deltas of one text have the same path in each event. Where texts take
	// turns, as parallel tool calls do, the events' indexes tell them apart.
	values := map[*jsonToken]string{}
	s.redactJoined(events, values, indexesOf)
	// Not every provider repeats the index. Patterns would misfire on texts that are mixed up.
	search{r.OnlyKnown(), s.secrets}.redactJoined(events, values, func([]jsonToken) string { return "" })
	for i, line := range lines {
		next := 0
		line = rewriteJSON(line, events[i], func(token jsonToken) string {
			if value, changed := values[&events[i][next]]; changed {
				token.value = value
			}
			next++
			return s.redact(token.value)
		})
		lines[i] = line
		if !json.Valid([]byte(strings.TrimPrefix(line, "data:"))) {
			lines[i] = s.redact(line)
		}
	}
	return strings.Join(lines, "")
}

func indexesOf(event []jsonToken) (indexes string) {
	for _, token := range event {
		if token.isNumeral && strings.HasSuffix(token.path, "index") && len(indexes) < maxPath {
			indexes += " " + token.value
		}
	}
	return indexes
}

// redactJoined searches the strings of each path as one text, and notes their new values.
func (s search) redactJoined(events [][]jsonToken, values map[*jsonToken]string, strand func([]jsonToken) string) {
	type place struct{ path, strand string }
	groups := map[place][]*jsonToken{}
	for _, event := range events {
		name := strand(event)
		for i := range event {
			if token := &event[i]; !token.isKey && !token.isNumeral {
				groups[place{token.path, name}] = append(groups[place{token.path, name}], token)
			}
		}
	}
	for _, tokens := range groups {
		fragments := make([]string, len(tokens))
		for i, token := range tokens {
			fragments[i] = token.value
			if value, changed := values[token]; changed {
				fragments[i] = value
			}
		}
		if found := s.find(strings.Join(fragments, "")); len(found) > 0 {
			for i, fragment := range redactFragments(fragments, found) {
				values[tokens[i]] = fragment
			}
		}
	}
}

// redactFragments puts the marker in the fragment where a secret starts, and takes its rest out of the others.
func redactFragments(fragments []string, found []span) []string {
	redacted := make([]string, len(fragments))
	offset, hiddenUntil := 0, 0
	for i, fragment := range fragments {
		var out strings.Builder
		for k := range len(fragment) {
			for ; len(found) > 0 && found[0].start == offset; found = found[1:] {
				if offset >= hiddenUntil {
					out.WriteString(Marker)
				}
				hiddenUntil = max(hiddenUntil, found[0].end)
			}
			if offset >= hiddenUntil {
				out.WriteByte(fragment[k])
			}
			offset++
		}
		redacted[i] = out.String()
	}
	return redacted
}
