package protobuf

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// Encoder turns JSON into messages of one type. It reads each value as a column of the field's type would.
type Encoder struct {
	message *Message
	cells   jsonrec.Cells
	members [][]byte // a stack: the values of the fields of each message under way
}

// NewEncoder returns an encoder for one goroutine.
func NewEncoder(m *Message) *Encoder { return &Encoder{message: m, cells: jsonrec.Cells{}} }

// Encode appends the record, which is valid JSON.
func (e *Encoder) Encode(dst, record []byte) ([]byte, error) {
	e.members = e.members[:0]
	encoded, err := e.content(dst, e.message, record, 0)
	if err != nil {
		return dst, fmt.Errorf("the record does not fit %s: %w", e.message.Name, err)
	}
	return encoded, nil
}

var (
	errNull     = errors.New("it has no value, and would be read as zero or as empty; to keep it absent, make the field optional")
	errNullItem = errors.New("it holds a null, which Protobuf cannot")
)

// content appends a message's fields.
func (e *Encoder) content(dst []byte, m *Message, value []byte, depth int) ([]byte, error) {
	switch {
	case depth > route.MaxDepth:
		return nil, errors.New("it is nested too deeply")
	case m.meaning == wrapper:
		return e.field(dst, m.fields[0], value, depth)
	case m.meaning == anyValue:
		const number = 1 // which starts with any other character
		index, found := map[byte]int{'n': 0, '"': 2, 't': 3, 'f': 3, '{': 4, '[': 5}[value[0]]
		if !found {
			index = number
		}
		return e.value(dst, m.fields[index], value, depth)
	case value[0] == '{':
		return e.fields(dst, m, value, depth)
	case m.meaning != record && value[0] != '[':
		if encoded, ok := e.wellKnown(dst, m, value); ok {
			return encoded, nil
		}
	}
	return nil, fmt.Errorf("its value is no %s", m.Name)
}

func (e *Encoder) fields(dst []byte, m *Message, object []byte, depth int) (_ []byte, err error) {
	frame := len(e.members)
	e.members = append(e.members, make([][]byte, len(m.fields)+len(m.oneofs))...)
	var nested map[*field][]byte
	for quoted, value := range jsonrec.Members(object) {
		key := column.Folded(jsonrec.Text(quoted))
		outer, inner, _ := bytes.Cut(key, []byte("."))
		if f := m.byName[string(key)]; f != nil {
			e.members[frame+f.index] = value
		} else if f := m.byName[string(outer)]; f != nil { // a table's name for a nested field
			if nested == nil {
				nested = map[*field][]byte{}
			}
			nested[f] = fmt.Appendf(nested[f], ",%s:%s", column.AppendQuoted(nil, inner), value)
		}
	}
	for _, f := range m.fields {
		value := e.members[frame+f.index]
		if value == nil && nested[f] != nil {
			value = fmt.Appendf(nil, "{%s}", nested[f][1:])
		}
		if value == nil || value[0] == 'n' && !f.implicit {
			continue
		}
		if f.oneof != 0 {
			if other := e.members[frame+f.oneof]; other != nil {
				return nil, fmt.Errorf("the fields %s and %s are both set, but share a oneof", other, f.name)
			}
			e.members[frame+f.oneof] = f.name
		}
		dst, err = e.field(dst, f, value, depth)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	e.members = e.members[:frame]
	return dst, nil
}

func (e *Encoder) field(dst []byte, f *field, value []byte, depth int) (_ []byte, err error) {
	start := len(dst)
	switch {
	case value[0] == 'n' && (f.enum == nil || !f.enum.null || f.repeated):
		return nil, errNull
	case f.isMap && value[0] == '{':
		for key, member := range jsonrec.Members(value) {
			dst = protowire.AppendTag(dst, f.number, protowire.BytesType)
			start = len(dst)
			dst, err = e.value(dst, f.message.fields[0], key, depth)
			if err == nil {
				dst, err = e.value(dst, f.message.fields[1], member, depth)
			}
			if err != nil {
				return nil, err
			}
			dst = insertLength(dst, start)
		}
		return dst, nil
	case f.isMap:
		return nil, errors.New("its value is no object")
	case f.repeated && value[0] == '[':
		return e.array(dst, f, value, depth)
	case f.repeated:
		return nil, errors.New("its value is no array")
	}
	dst, err = e.value(dst, f, value, depth)
	if err == nil && f.implicit && len(bytes.Trim(dst[start+protowire.SizeTag(f.number):], "\x00")) == 0 {
		dst = dst[:start] // a zero goes without saying
	}
	return dst, err
}

func (e *Encoder) array(dst []byte, f *field, array []byte, depth int) (_ []byte, err error) {
	write, start := e.value, len(dst)
	if f.packed {
		write = e.untagged
	}
	for element := range jsonrec.Elements(array) {
		dst, err = write(dst, f, element, depth)
		if err != nil {
			return nil, err
		}
	}
	if f.packed && len(dst) > start {
		dst = slices.Insert(insertLength(dst, start), start, protowire.AppendTag(nil, f.number, protowire.BytesType)...)
	}
	return dst, nil
}

func insertLength(dst []byte, at int) []byte {
	var length [5]byte
	return slices.Insert(dst, at, protowire.AppendVarint(length[:0], uint64(len(dst)-at))...)
}

// value appends one value of a field, with its tag.
func (e *Encoder) value(dst []byte, f *field, value []byte, depth int) ([]byte, error) {
	return e.untagged(protowire.AppendTag(dst, f.number, f.wire), f, value, depth)
}

func (e *Encoder) untagged(dst []byte, f *field, value []byte, depth int) (_ []byte, err error) {
	start := len(dst)
	switch {
	case f.enum != nil && f.enum.null && value[0] == 'n':
		return append(dst, 0), nil
	case value[0] == 'n' && (f.message == nil || f.message.meaning != anyValue):
		return nil, errNullItem
	case f.message != nil:
		dst, err = e.content(dst, f.message, value, depth+1)
		if err != nil {
			return nil, err
		}
		if f.kind == protoreflect.GroupKind {
			return protowire.AppendTag(dst, f.number, protowire.EndGroupType), nil
		}
		return insertLength(dst, start), nil
	case value[0] == '{' || value[0] == '[':
	case f.wire == protowire.BytesType:
		if text, ok := e.text(value); ok && (!f.utf8 || utf8.Valid(text)) {
			return protowire.AppendBytes(dst, text), nil
		}
	default:
		switch bits, ok := e.bits(f, value); {
		case ok && f.wire == protowire.Fixed32Type:
			return protowire.AppendFixed32(dst, uint32(bits)), nil
		case ok && f.wire == protowire.Fixed64Type:
			return protowire.AppendFixed64(dst, bits), nil
		case ok:
			return protowire.AppendVarint(dst, bits), nil
		}
	}
	if f.enum != nil {
		return nil, errors.New("its value is not in the enum")
	}
	return nil, fmt.Errorf("its value is no %v", f.kind)
}

func (e *Encoder) text(value []byte) (text []byte, ok bool) {
	if value[0] == '"' {
		return jsonrec.Text(value), true
	}
	if c := e.cells.Read(column.Text, value); c != nil {
		return c.Bytes(0), true
	}
	return nil, false
}

// bits returns a number, a Boolean or an enum as it is sent.
func (e *Encoder) bits(f *field, value []byte) (bits uint64, ok bool) {
	if f.kind == protoreflect.BoolKind {
		c := e.cells.Read(column.Boolean, value)
		return protowire.EncodeBool(c != nil && c.States[0] == column.True), c != nil
	}
	if f.enum != nil && value[0] == '"' {
		if number, named := f.enum.numbers[string(jsonrec.Text(value))]; named {
			return uint64(number), true
		}
	}
	c, number := e.cells.Read(column.Number, value), math.NaN()
	if c != nil {
		number = c.Numbers[0]
	}
	var buffer [24]byte
	ok = c != nil || string(value) == `"NaN"`
	switch {
	case f.kind == protoreflect.DoubleKind:
		return math.Float64bits(number), ok
	case f.kind == protoreflect.FloatKind:
		return uint64(math.Float32bits(float32(number))), ok && math.IsInf(float64(float32(number)), 0) == math.IsInf(number, 0)
	case c == nil:
		return 0, false
	}
	digits, width := string(c.AppendDigits(buffer[:0], 0)), 64
	if f.enum != nil || strings.HasSuffix(f.kind.String(), "32") {
		width = 32
	}
	switch f.kind {
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		unsigned, err := strconv.ParseUint(digits, 10, width)
		return unsigned, err == nil
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		signed, err := strconv.ParseInt(digits, 10, width)
		return protowire.EncodeZigZag(signed), err == nil
	}
	signed, err := strconv.ParseInt(digits, 10, width)
	return uint64(signed), err == nil
}

// wellKnown appends the fields of a message that stands for the scalar.
func (e *Encoder) wellKnown(dst []byte, m *Message, value []byte) (_ []byte, ok bool) {
	kind := column.Number
	switch m.meaning {
	case timestamp, date:
		kind = column.Time
	case duration, timeOfDay:
		kind = column.Duration
	}
	c := e.cells.Read(kind, value)
	if c == nil || math.IsInf(c.Numbers[0], 0) {
		return nil, false
	}
	if kind == column.Number {
		return appendDecimal(dst, m, string(c.AppendDigits(nil, 0))), true
	}
	whole, fraction, _ := strings.Cut(string(c.AppendDigits(nil, 0)), ".") // in microseconds
	micros, err := strconv.ParseInt(whole, 10, 64)
	nanos, _ := strconv.ParseInt((fraction + "000")[:3], 10, 64)
	if whole[0] == '-' {
		nanos = -nanos
	}
	seconds, nanos := micros/1e6, micros%1e6*1e3+nanos
	ok = err == nil && len(fraction) <= 3
	switch t := time.Unix(seconds, nanos).UTC(); m.meaning {
	case timestamp:
		return appendIntegers(dst, m.fields, t.Unix(), int64(t.Nanosecond())), ok
	case date:
		return appendIntegers(dst, m.fields, int64(t.Year()), int64(t.Month()), int64(t.Day())), ok && t.Equal(t.Truncate(route.Day))
	case timeOfDay:
		return appendIntegers(dst, m.fields, seconds/3600, seconds/60%60, seconds%60, nanos), ok && whole[0] != '-' && seconds <= 24*3600
	}
	return appendIntegers(dst, m.fields, seconds, nanos), ok
}

func appendIntegers(dst []byte, fields []*field, integers ...int64) []byte {
	for i, integer := range integers {
		if integer != 0 {
			dst = protowire.AppendVarint(protowire.AppendTag(dst, fields[i].number, protowire.VarintType), uint64(integer))
		}
	}
	return dst
}

func appendDecimal(dst []byte, m *Message, digits string) []byte {
	dst = protowire.AppendTag(dst, m.fields[0].number, protowire.BytesType)
	if m.meaning == textDecimal {
		return protowire.AppendString(dst, digits)
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	unscaled, _ := new(big.Int).SetString(whole+fraction, 10)
	size := unscaled.BitLen()/8 + 1
	twosComplement := unscaled.Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
	return appendIntegers(protowire.AppendBytes(dst, twosComplement), m.fields[2:], int64(len(fraction)))
}
