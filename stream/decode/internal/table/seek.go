package table

import "bytes"

// SkipTo passes over all lines before one on which a row starts.
func (r *Reader) SkipTo(line int64) {
	for r.nextLine < line && r.More() {
		_, rest, _ := bytes.Cut(r.data, []byte{'\n'})
		r.advance(len(r.data)-len(rest), 1)
	}
}
