package avro

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// Encoder turns JSON into the binary encoding of one schema. It reads each value as a column of the field's type would.
type Encoder struct {
	schema  *Schema
	cells   jsonrec.Cells
	layouts map[*datatype]*layout

	// goavro takes a map for each record and each union's value. Making those anew would cost more than all else.
	records, unions spareMaps
	members         [][]byte // a stack: the values of the fields of each record under way
}

// spareMaps lends out maps until used is set back.
type spareMaps struct {
	maps []spareMap
	used int
}

type spareMap struct {
	entries map[string]any
	of      *datatype
}

// take returns a map for a value of the type. One that last served the same type keeps its keys, all to be set again.
func (s *spareMaps) take(t *datatype) map[string]any {
	if s.used == len(s.maps) {
		s.maps = append(s.maps, spareMap{entries: map[string]any{}})
	}
	m := &s.maps[s.used]
	s.used++
	if m.of != t {
		clear(m.entries)
		m.of = t
	}
	return m.entries
}

// layout has the names of a type and of its fields.
type layout struct {
	names, strictNames []string
	index              map[string]int
	tag                string // its own strict name, which marks it in a union
}

func (e *Encoder) layout(t *datatype) *layout {
	l := e.layouts[t]
	if l == nil {
		l = &layout{index: map[string]int{}, tag: strictName(t.name)}
		for i, f := range t.fields {
			l.names, l.index[string(column.Folded(f.name))] = append(l.names, string(f.name)), i
			l.strictNames = append(l.strictNames, strictName(string(f.name)))
		}
		e.layouts[t] = l
	}
	return l
}

// NewEncoder returns an encoder for one goroutine.
func NewEncoder(schema *Schema) *Encoder {
	return &Encoder{schema: schema, cells: jsonrec.Cells{}, layouts: map[*datatype]*layout{}}
}

// Encode appends the record, which is valid JSON.
func (e *Encoder) Encode(dst, record []byte) ([]byte, error) {
	e.records.used, e.unions.used, e.members = 0, 0, e.members[:0]
	native, err := e.native(e.schema.root, record, 0)
	if err != nil {
		return dst, fmt.Errorf("the record does not fit the Avro schema: %w", err)
	}
	return e.schema.codec.BinaryFromNative(dst, native)
}

var (
	null    = []byte("null")
	errNull = errors.New("it has no value, and its type does not allow null")
)

// native returns the value in the form that goavro encodes.
func (e *Encoder) native(t *datatype, value []byte, depth int) (any, error) {
	switch first := value[0]; {
	case depth > route.MaxDepth:
		return nil, errors.New("it is nested too deeply")
	case t.kind == unionKind:
		return e.union(t, value, depth)
	case first == 'n' && t.kind == nullKind:
		return nil, nil
	case first == 'n':
		return nil, errNull
	case first != '{' && first != '[' && t.scalar():
		if native, ok := e.scalar(t, value); ok {
			return native, nil
		}
	case first == '{' && t.kind == recordKind:
		return e.record(t, value, depth+1)
	case first == '{' && t.kind == mapKind:
		entries := map[string]any{}
		for key, member := range jsonrec.Members(value) {
			var err error
			entries[jsonrec.Unquote(key)], err = e.native(t.items, member, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return entries, nil
	case first == '[' && t.kind == arrayKind:
		items := []any{}
		for element := range jsonrec.Elements(value) {
			item, err := e.native(t.items, element, depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	return nil, fmt.Errorf("its value is no %s", strings.TrimSpace(t.logicalName+" "+t.name))
}

// union takes the first branch that fits, and prefers those that keep a string a string and a number a number.
func (e *Encoder) union(t *datatype, value []byte, depth int) (any, error) {
	err := errNull
	for _, strict := range []bool{true, false} {
		for _, branch := range t.branches {
			numeric := branch.kind >= intKind && branch.kind <= doubleKind || branch.logical.Meaning == route.Decimal
			alike := numeric == (value[0] == '-' || value[0]-'0' <= 9) && (branch.kind == booleanKind) == (value[0] == 't' || value[0] == 'f')
			if alike != strict || (branch.kind == nullKind) != (value[0] == 'n') {
				continue
			}
			var native any
			records, unions := e.records.used, e.unions.used
			native, err = e.native(branch, value, depth)
			if err != nil {
				e.records.used, e.unions.used = records, unions
				continue
			}
			if branch.kind == nullKind {
				return nil, nil
			}
			tagged := e.unions.take(branch)
			tagged[e.layout(branch).tag] = native
			return tagged, nil
		}
	}
	return nil, err
}

func (e *Encoder) record(t *datatype, object []byte, depth int) (any, error) {
	l, base := e.layout(t), len(e.members)
	e.members = append(e.members, make([][]byte, len(t.fields))...)
	var nested map[string][]byte
	for quoted, value := range jsonrec.Members(object) {
		key := column.Folded(jsonrec.Text(quoted))
		if i, ok := l.index[string(key)]; ok {
			e.members[base+i] = value
		} else if outer, inner, dotted := bytes.Cut(key, []byte(".")); dotted { // a table's name for a nested field
			if nested == nil {
				nested = map[string][]byte{}
			}
			nested[string(outer)] = fmt.Appendf(nested[string(outer)], ",%s:%s", column.AppendQuoted(nil, inner), value)
		}
	}
	defer func() { e.members = e.members[:base] }()
	record := e.records.take(t)
	for i, name := range l.names {
		f, value := &t.fields[i], e.members[base+i]
		switch {
		case value != nil:
		case nested[name] != nil:
			value = fmt.Appendf(nil, "{%s}", nested[name][1:])
		case f.fallback != nil && !slices.ContainsFunc(f.datatype.branches, func(t *datatype) bool { return t.kind == nullKind }):
			value = f.fallback
		default:
			value = null
		}
		var err error
		record[l.strictNames[i]], err = e.native(f.datatype, value, depth)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", name, err)
		}
	}
	return record, nil
}

func (e *Encoder) scalar(t *datatype, value []byte) (native any, ok bool) {
	switch {
	case t.kind == booleanKind:
		c := e.cells.Read(column.Boolean, value)
		return c != nil && c.States[0] == column.True, c != nil
	case t.kind == floatKind || t.kind == doubleKind:
		c := e.cells.Read(column.Number, value)
		if c == nil {
			return nil, false
		}
		if t.kind == floatKind {
			return float32(c.Numbers[0]), true
		}
		return c.Numbers[0], true
	case t.kind == intKind || t.kind == longKind:
		n, ok := e.integer(t.logical, value)
		return n, ok && (t.kind == longKind || n == int64(int32(n)))
	case t.logical.Meaning != route.Plain || t.logicalName == "big-decimal":
		return e.decimal(t, value)
	case t.logicalName == "duration" && t.size == 12:
		millis, ok := e.integer(route.Logical{Meaning: route.Span, Unit: time.Millisecond}, value)
		days := binary.LittleEndian.AppendUint32(make([]byte, 4), uint32(millis/route.Day.Milliseconds()))
		return binary.LittleEndian.AppendUint32(days, uint32(millis%route.Day.Milliseconds())), ok && millis >= 0
	}
	var text []byte
	if value[0] == '"' {
		text = jsonrec.Text(value)
	} else if c := e.cells.Read(column.Text, value); c != nil {
		text = slices.Clone(c.Bytes(0))
	}
	switch {
	case t.kind == enumKind:
		return strictName(string(text)), slices.ContainsFunc(t.symbols, func(symbol []byte) bool { return bytes.Equal(symbol, text) })
	case t.logicalName == "uuid" && t.size == 16:
		uuid, err := hex.AppendDecode(nil, bytes.ReplaceAll(text, []byte("-"), nil))
		return uuid, err == nil && len(uuid) == t.size
	}
	return text, t.kind != fixedKind || len(text) == t.size
}

func (e *Encoder) integer(logical route.Logical, value []byte) (int64, bool) {
	c := e.cells.Read(column.Number, value)
	from, to := time.Duration(1), time.Duration(1) // the units of the column and of the result
	if logical.Meaning == route.Timestamp && (c == nil || logical.Unit != route.Day) {
		c, from, to = e.cells.Read(column.Time, value), time.Microsecond, logical.Unit
	} else if logical.Meaning == route.Span && c == nil {
		c, from, to = e.cells.Read(column.Duration, value), time.Microsecond, logical.Unit
	}
	if c == nil || math.IsInf(c.Numbers[0], 0) {
		return 0, false
	}
	if n := int64(c.Numbers[0]); c.States[0] != column.Long && column.Small(n) && float64(n) == c.Numbers[0] && to >= from {
		scale := int64(to / from)
		return n / scale, n%scale == 0
	}
	n := big.NewRat(int64(from), int64(to))
	n.Mul(n, c.Exact(0))
	return n.Num().Int64(), n.IsInt() && n.Num().IsInt64()
}

func (e *Encoder) decimal(t *datatype, value []byte) (native any, ok bool) {
	c := e.cells.Read(column.Number, value)
	if c == nil || math.IsInf(c.Numbers[0], 0) {
		return nil, false
	}
	digits, scale := string(c.AppendDigits(nil, 0)), t.logical.Scale
	if t.logical.Meaning != route.Decimal {
		_, fraction, _ := strings.Cut(digits, ".")
		scale = len(fraction)
	}
	unscaled, ok := new(big.Rat).SetString(digits + "e" + strconv.Itoa(scale))
	if !ok || !unscaled.IsInt() {
		return nil, false
	}
	integer, size := unscaled.Num(), t.size
	needed := integer.BitLen()/8 + 1
	if integer.Sign() < 0 {
		needed = new(big.Int).Not(integer).BitLen()/8 + 1
	}
	if t.kind != fixedKind {
		size = needed
	}
	raw := integer.Mod(integer, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
	switch {
	case t.kind == recordKind:
		return map[string]any{e.layout(t).strictNames[0]: scale, e.layout(t).strictNames[1]: raw}, true
	case t.logical.Meaning != route.Decimal:
		return binary.AppendVarint(append(binary.AppendVarint(nil, int64(size)), raw...), int64(scale)), true
	}
	return raw, needed <= size
}
