package jsonrec

import "pacstream/stream/decode/internal/route"

// Document returns a valid value as a Document column would hold it. It lasts until the reader's next use.
func (r *Reader) Document(value []byte) []byte {
	r.document.JSON = r.document.JSON[:0]
	r.render(nil, value, 0)
	return r.document.JSON
}

// render appends a valid value to the document, compactly and with its scalars as a Document column would hold them.
func (r *Reader) render(t *Typing, data []byte, i int) int {
	d, start := r.document, len(r.document.JSON)
	switch c := data[i]; {
	case c != '{' && c != '[', t != nil && t.logical.Meaning == route.VariableDecimal:
		i = r.scalar(d.Scalar(), t, data, i, 0)
		d.EndScalar()
	case c == '{':
		d.Punctuate('{')
		var quoted []byte
		for quoted, i = scanKey(data, i, true); quoted != nil; quoted, i = scanKey(data, i, false) {
			key := r.unquote(quoted)
			d.Member(key)
			i = r.render(t.member(key), data, i)
		}
		d.EndNested(start, '}')
	default:
		d.Punctuate('[')
		var more bool
		for more, i = scanElement(data, i, true); more; more, i = scanElement(data, i, false) {
			d.Element()
			i = r.render(t.member(nil), data, i)
		}
		d.EndNested(start, ']')
	}
	return i
}
