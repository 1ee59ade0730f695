// Package secrets decides which values and files must not reach the sandbox,
// makes stand-ins for them, and redacts them from what pisetup writes.
package secrets

import "io"

// Options configure a Filter.
type Options struct {
	KeyFile              string
	Pass, Hide, Declared []string
	Shared               func(value string) bool
}

// Faked names a value that was replaced.
type Faked struct{ Name, Source string }

// Filter is the policy. These are its signatures only; the bodies follow.
type Filter struct{}

func NewFilter(Options) (*Filter, error)                       { return &Filter{}, nil }
func (*Filter) Suspect(string) bool                            { return false }
func (*Filter) Learn(string, []byte, bool)                     {}
func (*Filter) File(string, []byte, bool) ([]byte, bool)       { return nil, false }
func (*Filter) Value(string, string) string                    { return "" }
func (*Filter) Values(map[string]string) map[string]string     { return nil }
func (*Filter) Args([]string) []string                         { return nil }
func (*Filter) Text(string) string                             { return "" }
func (*Filter) Faked() []Faked                                 { return nil }
func (*Filter) Known() []string                                { return nil }
func (*Filter) IsFake(string) bool                             { return false }
func HoldsCredential([]byte) bool                              { return false }
func SharedIn([]string, func(string) []byte) func(string) bool { return nil }

type Redactor struct{}

func NewRedactor(func() []string) *Redactor            { return &Redactor{} }
func (r *Redactor) Except(func(string) bool) *Redactor { return r }
func (*Redactor) String(s string) string               { return s }
func (*Redactor) JSON(s string) string                 { return s }
func (*Redactor) Reply(s string) string                { return s }
func (*Redactor) Writer(io.Writer) io.WriteCloser      { return nil }
