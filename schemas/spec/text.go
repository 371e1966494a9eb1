package spec

import (
	"fmt"
	"slices"
	"sort"
	"strings"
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
	mark := t.markAt(min(max(offset, 0), len(t.Value)))
	return fmt.Sprintf("%s:%d:%d", t.File, mark.Line, mark.Column)
}

func (t Text) markAt(offset int) Mark {
	mark := Mark{Line: 1, Column: 1}
	if i := sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].Offset > offset }); i > 0 {
		mark = t.Marks[i-1]
	}
	return t.advance(mark, offset)
}

// advance moves a mark forward over text that stands in the file just as it does in the value.
func (t Text) advance(mark Mark, offset int) Mark {
	passed := t.Value[mark.Offset:offset]
	if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
		mark.Line, mark.Column, passed = mark.Line+strings.Count(passed, "\n"), 1, passed[i+1:]
	}
	return Mark{offset, mark.Line, mark.Column + utf8.RuneCountInString(passed)}
}

// Edit replaces the bytes of a Text's value from From up to To.
type Edit struct {
	From, To int
	With     string
}

// Replace applies edits, given in order, so that the text around them keeps its place.
func (t Text) Replace(edits []Edit) Text {
	var value strings.Builder
	var marks []Mark
	at, pending := t.markAt(0), t.Marks
	keep := func(mark Mark, offset int) { marks = append(marks, Mark{offset, mark.Line, mark.Column}) }
	for _, edit := range append(slices.Clip(edits), Edit{From: len(t.Value), To: len(t.Value)}) {
		from, shift := at.Offset, value.Len()-at.Offset
		keep(at, value.Len())
		for ; len(pending) > 0 && pending[0].Offset <= edit.To; pending = pending[1:] {
			at = pending[0]
			if at.Offset > from && at.Offset <= edit.From {
				keep(at, at.Offset+shift)
			}
		}
		value.WriteString(t.Value[from:edit.From])
		value.WriteString(edit.With)
		at = t.advance(at, edit.To)
	}
	return Text{value.String(), t.File, marks}
}

// Errorf returns an error that starts with the text's place.
func (t Text) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.Locate(0), fmt.Errorf(format, args...))
}
