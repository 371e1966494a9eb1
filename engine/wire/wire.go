// Package wire is the compact encoding of tallies and stored state: varints, floats and length-prefixed bytes.
//
// A type describes its layout once, in a method that takes a *Codec, and that method both writes and reads it.
package wire

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"time"
)

// ErrCorrupt reports bytes that do not follow the expected layout.
var ErrCorrupt = errors.New("stored bytes are cut short or corrupt")

// Codec writes the values that it is shown, or overwrites them with those that it reads.
type Codec struct {
	data    []byte
	format  Format
	reading bool
	failed  bool
}

// Append runs layout as a writer and returns dst with the encoded value appended.
func Append(dst []byte, layout func(*Codec)) []byte {
	c := Codec{data: append(dst, byte(Latest)), format: Latest}
	layout(&c)
	return c.data
}

// Read runs layout as a reader, which must consume all of an encoded value.
func Read(data []byte, layout func(*Codec)) error {
	if len(data) == 0 || data[0] == 0 {
		return ErrCorrupt
	}
	c := Codec{reading: true}
	c.format, c.data = Split(data)
	if c.format > Latest {
		return ErrNewerFormat
	}
	layout(&c)
	if c.failed || len(c.data) > 0 {
		return ErrCorrupt
	}
	return nil
}

// ReadIfAny is Read for a value that may be nil, which leaves the layout's fields alone.
func ReadIfAny(data []byte, layout func(*Codec)) error {
	if data == nil {
		return nil
	}
	return Read(data, layout)
}

// Reading reports whether values are being overwritten.
func (c *Codec) Reading() bool { return c.reading }

// Require fails the read unless ok, and reports whether it is still sound.
func (c *Codec) Require(ok bool) bool {
	if c.reading && !ok {
		c.failed, c.data = true, nil
	}
	return !c.failed
}

func (c *Codec) take(n int) []byte {
	if !c.Require(n <= len(c.data)) {
		return make([]byte, n)
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

// Int codes an integer as a varint.
func Int[T ~int | ~int32 | ~int64 | ~uint8](c *Codec, v *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*v))
		return
	}
	value, n := binary.Varint(c.data)
	*v = T(value)
	if c.Require(n > 0) {
		c.data = c.data[n:]
	}
}

// Ints codes each of the counters.
func (c *Codec) Ints(counters ...*int64) {
	if c.reading {
		for _, v := range counters {
			Int(c, v)
		}
		return
	}
	data := c.data
	for _, v := range counters {
		data = binary.AppendVarint(data, *v)
	}
	c.data = data
}

// Row codes integers whose number the reader knows. It is quick for small ones.
func Row[T int32 | int64](c *Codec, row []T) {
	if !c.reading {
		data := slices.Grow(c.data, len(row))
		for _, v := range row {
			data = binary.AppendVarint(data, int64(v))
		}
		c.data = data
		return
	}
	data := c.data
	for i := range row {
		if len(data) > 0 && data[0]&0x81 == 0 { // one byte, and not negative
			row[i], data = T(data[0]>>1), data[1:]
			continue
		}
		c.data = data
		Int(c, &row[i])
		data = c.data
	}
	c.data = data
}

// Counters codes a slice of integers.
func (c *Codec) Counters(counters *[]int64) {
	if n := c.Len(len(*counters)); c.reading {
		*counters = nil
		if n > 0 {
			*counters = make([]int64, n)
		}
	}
	Row(c, *counters)
}

// OneOf codes a value by its place in a list, which must have it.
func OneOf[T comparable](c *Codec, v *T, choices []T) {
	i := slices.Index(choices, *v)
	Int(c, &i)
	if c.reading && c.Require(uint(i) < uint(len(choices))) {
		*v = choices[i]
	}
}

// Uint64 codes a hash or a word of bits, in eight bytes.
func (c *Codec) Uint64(v *uint64) {
	if c.reading {
		*v = binary.LittleEndian.Uint64(c.take(8))
	} else {
		c.data = binary.LittleEndian.AppendUint64(c.data, *v)
	}
}

// Float codes a float bit for bit.
func (c *Codec) Float(v *float64) {
	if c.reading {
		*v = math.Float64frombits(binary.LittleEndian.Uint64(c.take(8)))
	} else {
		c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(*v))
	}
}

// Bool codes a flag.
func (c *Codec) Bool(v *bool) {
	var n int
	if *v {
		n = 1
	}
	Int(c, &n)
	if c.reading {
		*v = n != 0
	}
}

// Time codes an instant to the microsecond. It reads back in UTC.
func (c *Codec) Time(v *time.Time) {
	micros := v.UnixMicro()
	Int(c, &micros)
	if c.reading {
		*v = time.UnixMicro(micros).UTC()
	}
}

// Len codes the length of a collection whose items take at least a byte each, which bounds what a reader allocates.
func (c *Codec) Len(n int) int {
	Int(c, &n)
	if !c.Require(n >= 0 && n <= len(c.data)) {
		return 0
	}
	return n
}

// Text codes a string or a byte slice. A reader gets a copy.
func Text[T ~string | ~[]byte](c *Codec, v *T) {
	n := c.Len(len(*v))
	if c.reading {
		*v = T(slices.Clone(c.take(n)))
	} else {
		c.data = append(c.data, *v...)
	}
}

// Slice codes a slice, item by item.
func Slice[T any](c *Codec, items *[]T, item func(*Codec, *T)) {
	n := c.Len(len(*items))
	if c.reading {
		*items = nil
		if n > 0 {
			*items = make([]T, n)
		}
	}
	for i := range *items {
		item(c, &(*items)[i])
	}
}

// Optional codes a part that may be nil.
func Optional[T any](c *Codec, part **T, code func(*T, *Codec)) {
	present := *part != nil
	c.Bool(&present)
	if !present {
		return
	}
	if *part == nil {
		*part = new(T)
	}
	code(*part, c)
}

// Pointer makes the layout of an item that is held by a pointer, which is never nil. A reader gets a new one.
func Pointer[T any](code func(*T, *Codec)) func(*Codec, **T) {
	return func(c *Codec, item **T) {
		if c.reading {
			*item = new(T)
		}
		code(*item, c)
	}
}

// Map codes a map in the order of its keys, so that equal maps give equal bytes.
func Map[V any](c *Codec, m *map[string]V, value func(*Codec, *V)) {
	n := c.Len(len(*m))
	if c.reading {
		*m = nil
	}
	if n == 0 {
		return
	}
	keys := slices.Sorted(maps.Keys(*m))
	if c.reading {
		keys, *m = make([]string, n), make(map[string]V, n)
	}
	for _, key := range keys {
		Text(c, &key)
		v := (*m)[key]
		value(c, &v)
		if c.reading {
			(*m)[key] = v
		}
	}
}
