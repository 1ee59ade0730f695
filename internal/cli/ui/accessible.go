package ui

import (
	"io"
	"os"
	"slices"

	"charm.land/huh/v2"
)

// Accessible reports whether forms are plain questions and typed answers, as a screen reader needs.
func Accessible() bool {
	return !slices.Contains([]string{"", "0", "false"}, os.Getenv("ACCESSIBLE")) || os.Getenv("TERM") == "dumb"
}

// typedAnswers notices Ctrl-D, which huh's accessible mode would take for a yes to every default.
type typedAnswers struct {
	*os.File
	ended int
}

// Read answers the rest of an ended form with empty lines, since huh cannot stop in the middle of one.
func (t *typedAnswers) Read(buffer []byte) (int, error) {
	const moreThanAnyFormHas = 100
	if t.ended == 0 {
		if n, err := t.File.Read(buffer); err == nil {
			return n, nil
		}
	}
	if t.ended++; t.ended > moreThanAnyFormHas {
		return 0, io.EOF
	}
	return copy(buffer, "\n"), nil
}

// untilEnded hides the questions that come after Ctrl-D.
type untilEnded struct {
	io.Writer
	input *typedAnswers
}

func (u untilEnded) Write(text []byte) (int, error) {
	if u.input.ended > 0 {
		return len(text), nil
	}
	return u.Writer.Write(text)
}

// EnterConfirms wraps a multiple choice, whose accessible form would insist on a 0 to go on.
func EnterConfirms(field huh.Field) huh.Field {
	if !Accessible() {
		return field
	}
	return enterConfirms{field}
}

type enterConfirms struct{ huh.Field }

func (e enterConfirms) RunAccessible(w io.Writer, r io.Reader) error {
	return e.Field.RunAccessible(w, emptyIsZero{r})
}

// emptyIsZero relies on a terminal giving one line for each read.
type emptyIsZero struct{ io.Reader }

func (e emptyIsZero) Read(buffer []byte) (int, error) {
	n, err := e.Reader.Read(buffer)
	if string(buffer[:n]) == "\n" {
		n = copy(buffer, "0\n")
	}
	return n, err
}
