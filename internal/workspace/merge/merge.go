// Package merge joins two edits of one text.
package merge

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// MaxSize is the size up to which a file is merged or shown as text.
const MaxSize = 4 << 20

// IsText reports whether content can be handled line by line.
func IsText(content []byte) bool { return len(content) <= MaxSize && bytes.IndexByte(content, 0) < 0 }

// edit replaces the base's lines from start up to end.
type edit struct {
	start, end int
	lines      []string
}

// Text returns base with the changes of both sides. It fails when they changed
// the same lines, or when the order of their new lines would be a guess.
func Text(base, left, right []byte) (merged []byte, ok bool) {
	if !IsText(base) || !IsText(left) || !IsText(right) {
		return nil, false
	}
	original := split(base)
	all := append(edits(original, split(left)), edits(original, split(right))...)
	slices.SortStableFunc(all, func(a, b edit) int { return a.start - b.start })
	done := 0
	for i, e := range all {
		if i > 0 {
			previous := all[i-1]
			if e.start == previous.start && e.end == previous.end && slices.Equal(e.lines, previous.lines) {
				continue
			}
			if e.start < done || e.start == done && (!previous.oneForOne() || !e.oneForOne()) {
				return nil, false
			}
		}
		for _, line := range slices.Concat(original[done:e.start], e.lines) {
			merged = append(merged, line...)
		}
		done = e.end
	}
	return append(merged, strings.Join(original[done:], "")...), true
}

// oneForOne reports whether each new line takes the place of an old one, which
// leaves no doubt about how the edit fits to one right beside it.
func (e edit) oneForOne() bool { return len(e.lines) == e.end-e.start }

func split(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

func edits(before, after []string) []edit {
	var list []edit
	for _, d := range lcs.DiffLines(before, after) {
		list = append(list, edit{d.Start, d.End, after[d.ReplStart:d.ReplEnd]})
	}
	return list
}
