package verdict

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"pacstream/engine/column"
	"pacstream/schemas"
)

// Key holds the text of some fields of one record: the fields of a group, or those that a sample shows.
// Each value is valid UTF-8, and is ended by a byte that UTF-8 never uses.
type Key string

const (
	endObserved = 0xff
	endMasked   = 0xfe

	// OverflowKey stands for every group that gets no place of its own.
	OverflowKey Key = "\xfd"
	// MaxValueBytes bounds a value in a key. A group with a longer one overflows, and a longer shown one is cut.
	MaxValueBytes = 1024
)

// AppendKey appends the row's values in the given text columns, and reports whether none had to be cut.
func AppendKey(dst []byte, b *column.Batch, columns []int, row int) (key []byte, whole bool) {
	whole = true
	for _, i := range columns {
		c := &b.Columns[i]
		if !c.Observed.Get(row) {
			dst = append(dst, endMasked)
			continue
		}
		text := c.Bytes(row)
		if len(text) > MaxValueBytes {
			text, whole = text[:MaxValueBytes], false
		}
		if !utf8.Valid(text) {
			text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
		}
		dst = append(append(dst, text...), endObserved)
	}
	return dst, whole
}

// values pairs each name with its value, which is nil when masked.
func (k Key) values(names []string) iter.Seq2[string, *string] {
	return func(yield func(string, *string) bool) {
		from, field := 0, 0
		for i := 0; i < len(k) && field < len(names); i++ {
			if k[i] < endMasked {
				continue
			}
			var value *string
			if k[i] == endObserved {
				value = new(string(k[from:i]))
			}
			if !yield(names[field], value) {
				return
			}
			from, field = i+1, field+1
		}
	}
}

// Values returns the key's values by field name.
func (k Key) Values(names []string) map[string]*string {
	values := make(map[string]*string, len(names))
	for name, value := range k.values(names) {
		values[name] = value
	}
	return values
}

// Group returns the key as a published group, with the fields in the order of `by`.
func (k Key) Group(by []string) schemas.Group {
	if k == OverflowKey {
		return schemas.Overflow
	}
	var members []string
	for name, value := range k.values(by) {
		members = append(members, string(schemas.Marshal(name))+":"+string(schemas.Marshal(value)))
	}
	return schemas.Group("{" + strings.Join(members, ",") + "}")
}
