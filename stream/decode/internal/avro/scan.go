package avro

import (
	"cmp"
	"encoding/binary"
	"math"

	"pacstream/stream/decode/internal/route"
)

// The scanning functions take the index where something starts and return the index after it. A negative result is
// one of these failures, or else the complement of the index of the offending value.
const (
	cutShort = math.MinInt + iota
	tooDeep
	tooMany
	tooLarge
)

// maxEmptyItems bounds the array items of one record that take no bytes, and so are not bounded by its size.
const maxEmptyItems = 1 << 20

func (r *Reader) rejection(t *datatype, data []byte, from, failure int) *route.Rejection {
	switch failure {
	case tooDeep:
		return route.RejectDepth()
	case tooMany:
		return route.Reject(route.TooLarge, "the record has more than %d array items that take no bytes", maxEmptyItems)
	case tooLarge:
		return route.Reject(route.TooLarge, "as JSON, the record would be hundreds of times its size")
	}
	where, fault := r.locate(t, data, from)
	if where != "" {
		where = ", in the field `" + where + "`"
	}
	if failure == cutShort {
		return route.Reject(route.MalformedAvro, "the record is cut short after %d bytes%s, or has another schema", len(data), where)
	}
	return route.Reject(route.MalformedAvro, "byte %d does not fit the schema%s: %s", ^failure+1, where, cmp.Or(fault, "it is out of range"))
}

func long(data []byte, i int) (value int64, next int) {
	if i < 0 {
		return 0, i
	}
	if i < len(data) && data[i] < 0x80 {
		return int64(data[i]>>1) ^ -int64(data[i]&1), i + 1
	}
	value, n := binary.Varint(data[i:])
	switch {
	case n == 0:
		return 0, cutShort
	case n < 0:
		return 0, ^i
	}
	return value, i + n
}

// integer reads an int or a long.
func integer(k kind, data []byte, i int) (value int64, next int) {
	value, next = long(data, i)
	if k == intKind && value != int64(int32(value)) {
		return 0, ^i
	}
	return value, next
}

// choice reads the index of a union's branch or an enum's symbol.
func choice(data []byte, i, choices int) (index, next int) {
	value, next := long(data, i)
	if next >= 0 && uint64(value) >= uint64(choices) {
		return 0, ^i
	}
	return int(value), next
}

func take(data []byte, i int, size int64) (taken []byte, next int) {
	switch {
	case i < 0:
		return nil, i
	case size < 0:
		return nil, ^(i - 1)
	case size > int64(len(data)-i):
		return nil, cutShort
	}
	return data[i : i+int(size)], i + int(size)
}

// sized reads a string or bytes.
func sized(data []byte, i int) (taken []byte, next int) {
	size, i := long(data, i)
	return take(data, i, size)
}

// raw reads the bytes of any primitive but an integer, or of a fixed.
func (t *datatype) raw(data []byte, i int) (taken []byte, next int) {
	switch t.kind {
	case booleanKind:
		if i < len(data) && data[i] > 1 {
			return nil, ^i
		}
		return take(data, i, 1)
	case floatKind:
		return take(data, i, 4)
	case doubleKind:
		return take(data, i, 8)
	case bytesKind, stringKind:
		return sized(data, i)
	}
	return take(data, i, int64(t.size))
}

// items walks the blocks of an array or a map, and calls item with the start of each value.
func (r *Reader) items(t *datatype, data []byte, i int, item func(key []byte, i int) int) int {
	for i >= 0 {
		var count int64
		count, i = long(data, i)
		if count == 0 {
			break
		}
		if count < 0 {
			_, i = long(data, i) // the block's size
		}
		left := uint64(max(count, -count))
		if t.kind == arrayKind && t.items.empty {
			r.emptyItems += min(left, maxEmptyItems+1)
			if r.emptyItems > maxEmptyItems {
				return tooMany
			}
		}
		for ; left > 0 && i >= 0; left-- {
			var key []byte
			if t.kind == mapKind {
				key, i = sized(data, i)
				if i < 0 {
					break
				}
			}
			i = item(key, i)
		}
	}
	return i
}

// skip validates a value that nothing reads.
func (r *Reader) skip(t *datatype, data []byte, i, depth int) int {
	switch {
	case t.empty:
	case t.kind == intKind || t.kind == longKind:
		_, i = integer(t.kind, data, i)
	case t.kind == enumKind:
		_, i = choice(data, i, len(t.symbols))
	case t.kind == unionKind:
		var branch int
		branch, i = choice(data, i, len(t.branches))
		if i >= 0 {
			i = r.skip(t.branches[branch], data, i, depth)
		}
	case t.scalar() && t.kind != recordKind:
		_, i = t.raw(data, i)
	case depth >= route.MaxDepth:
		return tooDeep
	case t.kind == recordKind:
		for f := 0; f < len(t.stored) && i >= 0; f++ {
			i = r.skip(t.stored[f], data, i, depth+1)
		}
	default:
		return r.items(t, data, i, func(_ []byte, i int) int { return r.skip(t.items, data, i, depth+1) })
	}
	return i
}

// scalar reports whether the type's values are single values to a column.
func (t *datatype) scalar() bool {
	return t.kind < recordKind || t.kind == enumKind || t.kind == fixedKind || t.logical.Meaning == route.VariableDecimal
}
