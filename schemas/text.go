package schemas

import (
	"fmt"
	"sort"
	"unicode/utf8"
)

// Text is a string from a rules file that remembers where it stood, so that an error can point into it.
type Text struct {
	Value string
	File  string
	Marks []Mark // by ascending offset; a new mark follows each escape, line break or variable
}

// Mark ties a byte offset in a Text's value to a line and column of its file, both counted from 1.
type Mark struct{ Offset, Line, Column int }

// Locate returns "file:line:column" for a byte offset in the value.
func (t Text) Locate(offset int) string {
	offset = min(offset, len(t.Value))
	mark := Mark{Line: 1, Column: 1}
	if i := sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].Offset > offset }); i > 0 {
		mark = t.Marks[i-1]
	}
	return fmt.Sprintf("%s:%d:%d", t.File, mark.Line, mark.Column+utf8.RuneCountInString(t.Value[mark.Offset:offset]))
}

// Errorf returns an error that starts with the text's place.
func (t Text) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.Locate(0), fmt.Errorf(format, args...))
}
