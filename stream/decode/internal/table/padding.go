package table

import (
	"bytes"
	"fmt"
	"slices"

	"pacstream/engine/column"
)

// mindsPadding reports whether some rule may depend on the spaces around the source's cells, which no setting has settled.
func (r *Reader) mindsPadding(s *source) bool {
	return r.layout.trimUnsure && slices.ContainsFunc(s.node.Writers(), func(w *column.Writer) bool { return w.Field().MindsPadding() })
}

// checkPadding fails if a rule would judge an unquoted cell otherwise without its spaces.
func (r *Reader) checkPadding(s *source, padded []byte) error {
	padded = bytes.TrimRight(padded, "\r")
	if r.layout.spaced && s.index > 0 {
		padded = bytes.TrimPrefix(padded, []byte{' '})
	}
	cell := r.trim(padded)
	if len(cell) == len(padded) || len(cell) > 0 && int(cell[0]) == r.quote {
		return nil
	}
	for _, w := range s.node.Writers() {
		if w.Field().NoticesPadding(padded, cell) {
			return fmt.Errorf("a cell of column %q has spaces around it, and a rule depends on them: set input.trim to false if they are part of the value, or to true if they only pad it",
				r.layout.Names[s.index])
		}
	}
	return nil
}

// isSpaced reports a header with a space after every separator, as in "id, name". One space is then part of the separator.
func isSpaced(header []byte, separator byte) bool {
	return bytes.Count(header, []byte{separator}) == bytes.Count(header, []byte{separator, ' '})
}
