package verdict

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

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

// KeyOf is the inverse of Key.Values.
func KeyOf(values map[string]*string, names []string) Key {
	var key []byte
	for _, name := range names {
		if value := values[name]; value != nil {
			key = append(append(key, *value...), endObserved)
		} else {
			key = append(key, endMasked)
		}
	}
	return Key(key)
}

// keyOf is the inverse of Key.Group.
func keyOf(group schemas.Group, by []string) Key {
	var values map[string]*string
	if json.Unmarshal([]byte(group), &values) != nil {
		return OverflowKey // the only group with a value that is not text
	}
	for name, value := range maps.Clone(values) { // It may have been stored before names were composed.
		values[norm.NFC.String(name)] = value
	}
	return KeyOf(values, by)
}

// composed returns the key that its values have in Unicode's composed form.
func (k Key) composed() Key { return Key(norm.NFC.String(string(k))) }

type value struct {
	text     string
	observed bool
}

func (v value) published() *string {
	if !v.observed {
		return nil
	}
	return new(v.text)
}

func (v value) appendJSON(dst []byte) []byte {
	if !v.observed {
		return append(dst, "null"...)
	}
	return schemas.AppendString(dst, v.text)
}

// values pairs each name with its value.
func (k Key) values(names []string) iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		from, field := 0, 0
		for i := 0; i < len(k) && field < len(names); i++ {
			if k[i] < endMasked {
				continue
			}
			if !yield(names[field], value{string(k[from:i]), k[i] == endObserved}) {
				return
			}
			from, field = i+1, field+1
		}
	}
}

// Values returns the key's values by field name. A masked one is nil.
func (k Key) Values(names []string) map[string]*string {
	values := make(map[string]*string, len(names))
	for name, value := range k.values(names) {
		values[name] = value.published()
	}
	return values
}

// Group returns the key as a published group, with the fields in the order of `by`.
func (k Key) Group(by []string) schemas.Group {
	if k == OverflowKey {
		return schemas.Overflow
	}
	return schemas.Group(k.appendGroup(nil, by))
}

// withGroup returns a copy of the key, and its Group, in one allocation.
func (k Key) withGroup(by []string) (Key, schemas.Group) {
	if k == OverflowKey {
		return OverflowKey, schemas.Overflow
	}
	const usual = 128
	both := string(k.appendGroup(append(make([]byte, 0, usual), k...), by))
	return Key(both[:len(k)]), schemas.Group(both[len(k):])
}

func (k Key) appendGroup(dst []byte, by []string) []byte {
	dst = append(dst, '{')
	separator := ""
	for name, value := range k.values(by) {
		dst, separator = append(schemas.AppendString(append(dst, separator...), name), ':'), ","
		dst = value.appendJSON(dst)
	}
	return append(dst, '}')
}
