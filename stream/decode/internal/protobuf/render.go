package protobuf

import (
	"bytes"
	"slices"

	"pacstream/stream/decode/internal/route"
)

// Names, and fields that are unset, can make a document far larger than its record. These bound by how much.
const freeDocument, documentGain = 8 << 20, 256

// renderField appends a field to the document, set or not.
func (r *Reader) renderField(f *field, v value) bool {
	d := r.document
	switch {
	case f.isMap:
		return r.renderMap(f, v)
	case f.repeated:
		d.Punctuate('[')
		ok := r.eachItem(f, v, func(item value) bool {
			d.Element()
			return r.renderValue(f, item)
		})
		d.Punctuate(']')
		return ok
	case v.isSet() || f.implicit:
		return r.renderValue(f, v)
	}
	d.JSON = append(d.JSON, "null"...)
	return true
}

func (r *Reader) renderValue(f *field, v value) bool {
	d, m := r.document, f.message
	switch {
	case len(d.JSON) > freeDocument+documentGain*min(len(r.data), route.MaxRecord/64):
		return r.fail(route.TooLarge, "the record is too large to be read whole")
	case m == nil:
		r.scalar(f, v, d.Scalar(), 0)
		d.EndScalar()
		return true
	}
	frame, ok := r.open(m, v)
	switch {
	case !ok:
	case m.meaning == record:
		ok = r.renderFields(m, frame)
	case f.encrypted && m.meaning == wrapper:
		d.Scalar().Redact(0)
		d.EndScalar()
	case !m.meaning.transparent():
		r.wellKnown(m, frame, d.Scalar(), 0)
		d.EndScalar()
	case r.content(m, frame) == nil:
		d.JSON = append(d.JSON, "null"...)
	default:
		content := r.content(m, frame)
		ok = r.renderField(content, r.values[frame+content.index])
	}
	r.close(frame)
	return ok
}

func (r *Reader) renderFields(m *Message, frame int) bool {
	r.document.Punctuate('{')
	for _, f := range m.fields {
		r.document.Member(f.name)
		if !r.renderField(f, r.values[frame+f.index]) {
			return false
		}
	}
	r.document.Punctuate('}')
	return true
}

// mapEntry is an entry that is not yet split, and where its key lies in Reader.keys.
type mapEntry struct {
	value
	from, to int
}

// renderMap orders the entries by key, as a map has no order of its own, and keeps the last for each.
func (r *Reader) renderMap(f *field, v value) bool {
	entry, first, firstKey := f.message, len(r.entries), len(r.keys)
	ok := r.eachItem(f, v, func(item value) bool {
		frame, ok := r.open(entry, item)
		if from := len(r.keys); ok {
			r.appendKey(entry.fields[0], r.values[frame])
			r.entries = append(r.entries, mapEntry{item, from, len(r.keys)})
		}
		r.close(frame)
		return ok
	})
	compare := func(a, b mapEntry) int { return bytes.Compare(r.keys[a.from:a.to], r.keys[b.from:b.to]) }
	slices.SortStableFunc(r.entries[first:], compare)
	r.document.Punctuate('{')
	for i, end := first, len(r.entries); ok && i < end; i++ {
		e := r.entries[i]
		if i+1 < end && compare(e, r.entries[i+1]) == 0 {
			continue
		}
		r.document.Member(r.keys[e.from:e.to])
		var frame int
		frame, ok = r.open(entry, e.value)
		ok = ok && r.renderValue(entry.fields[1], r.values[frame+1])
		r.close(frame)
	}
	r.document.Punctuate('}')
	r.entries, r.keys = r.entries[:first], r.keys[:firstKey]
	return ok
}
