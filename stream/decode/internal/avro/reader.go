package avro

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"pacstream/stream/decode/internal/binrec"
	"pacstream/stream/decode/internal/route"
)

// Reader runs programs for one goroutine.
type Reader struct {
	// Vector is the last record as a string such as 01*1, if its schema is MaskedExample. The caller writes it.
	Vector []byte

	row        int
	emptyItems uint64
	document   *route.Document
	rendering  int // where the document's value starts
	text       [36]byte
	levels     []*level // of a sweep, by depth
}

// NewReader returns a reader for the programs that were compiled for the root.
func NewReader(root *route.Node) *Reader { return &Reader{document: root.NewDocument()} }

// Read writes the record that starts at data[from] to the row, and returns where it ends.
func (r *Reader) Read(p *Program, data []byte, from, row int) (end int, rejected *route.Rejection) {
	r.row, r.emptyItems, r.Vector = row, 0, r.Vector[:0]
	t := p.root.datatype
	if t.kind == unionKind {
		if branch, next := choice(data, from, len(t.branches)); next >= 0 {
			t = t.branches[branch]
		}
	}
	switch {
	case p.masked:
		end = r.vector(t, data, from)
	case p.root.onlyFields:
		end = r.fields(p.root.steps, data, from, 1)
	default:
		end = r.value(&p.root, data, from, 0)
	}
	switch {
	case end < 0:
		return 0, r.rejection(p.root.datatype, data, from, end)
	case t.kind != recordKind && t.kind != mapKind:
		return end, route.Reject(route.NotAnObject, "the record is an Avro %s, which has no fields", kindNames[t.kind])
	}
	return end, nil
}

// Fits reports whether the data is exactly one record of the schema.
func (r *Reader) Fits(s *Schema, data []byte) bool {
	r.emptyItems = 0
	return r.skip(s.root, data, 0, 0) == len(data)
}

func (r *Reader) value(s *step, data []byte, i, depth int) int {
	t := s.datatype
	var end int
	switch {
	case s.node == nil:
		return r.skip(t, data, i, depth)
	case t.kind == unionKind:
		branch, i := choice(data, i, len(t.branches))
		if i < 0 {
			return i
		}
		return r.value(&s.steps[branch], data, i, depth)
	case t.scalar():
		return r.scalar(t, s.node, data, i, r.row)
	case depth >= route.MaxDepth:
		return tooDeep
	case t.kind == recordKind:
		end = r.fields(s.steps, data, i, depth+1)
		s.node.Opaque(r.row)
	case t.kind == arrayKind:
		end = r.array(s, data, i, depth+1)
	default:
		end = r.entries(s, data, i, depth+1)
		s.node.Opaque(r.row)
	}
	if end >= 0 && (s.node.HasDocument() || t.mayBePlaceholder(data[i:end])) {
		counted := r.emptyItems
		r.document.JSON, r.emptyItems, r.rendering = r.document.JSON[:0], 0, i
		end, r.emptyItems = r.render(t, data, i, depth), counted
		if r.document.Redacted() {
			s.node.Redact(r.row)
		} else {
			s.node.PutDocument(r.row, r.document.JSON)
		}
	}
	return end
}

// mayBePlaceholder rules out most arrays and maps as Debezium's stand-ins for a value that it could not read.
func (t *datatype) mayBePlaceholder(value []byte) bool {
	if !t.holdsScalars() {
		return false
	}
	count, _ := long(value, 0)
	count = max(count, -count)
	return count == int64(route.PlaceholderItems) || count == 1 && len(value) > route.PlaceholderItems && len(value) < 3*route.PlaceholderItems
}

func (t *datatype) holdsScalars() bool {
	return t.kind != recordKind && (t.items.scalar() || t.items.kind == unionKind && !slices.ContainsFunc(t.items.branches, isNested))
}

func isNested(t *datatype) bool { return !t.scalar() }

// fields is the inner loop. Its shortcuts look at the bytes behind the record too, where there are any, and so leave
// the check for a record that is cut short to the end. All that is unusual, and every other failure, is for value.
func (r *Reader) fields(steps []step, data []byte, i, depth int) int {
	const window = 16
	row, padded := r.row, data[:cap(data)]
	for f := range steps {
		s := &steps[f]
		if i <= len(padded)-window {
			ahead := (*[window]byte)(padded[i : i+window])
			start := int(s.start & 1)
			word, first := binary.LittleEndian.Uint64(ahead[start:]), uint(ahead[start])
			switch n := s.node; {
			case ahead[0]&s.tagMask != s.tag:
				if ahead[0] == s.tag^2 { // null
					i++
					if n != nil {
						n.Null(row)
					}
					continue
				}
			case s.shortcut <= readInteger:
				if more := word >> 7 & 1; word&0x8080 != 0x8080 && (n == nil || s.takesIntegers()) {
					i += start + 1 + int(more)
					if n != nil {
						zigzag := word&0x7f | word>>1&0x3f80&-more
						n.PutNumber(row, float64(int64(zigzag>>1)^-int64(zigzag&1)))
					}
					continue
				}
				if size := binrec.VarintSize(word); size <= 4 || size <= 8 && s.branch.kind == longKind {
					i += start + size
					if n != nil {
						n.LogicalInt(row, protowire.DecodeZigZag(binrec.VarintValue(word, size)), s.branch.logical)
					}
					continue
				}
			case s.shortcut <= readString:
				more := word >> 7 & 1 // a length of two bytes
				from := i + start + 1 + int(more)
				if to := from + int(word&0x7f|word>>1&0x3f80&-more)>>1; first&1 == 0 && word&0x8080 != 0x8080 && to <= len(data) {
					i = to
					if n != nil {
						n.String(row, data[from:to])
					}
					continue
				}
			case s.shortcut <= readDouble:
				number := math.Float64frombits(word)
				if n == nil || n.TakesFractions && math.Abs(number) <= math.MaxFloat64 {
					i += start + 8
					if n != nil {
						n.PutNumber(row, number+0)
					}
					continue
				}
			case s.shortcut <= readChoice:
				if t := s.branch; t.kind == booleanKind && first <= 1 || first&0x81 == 0 && int(first>>1) < len(t.symbols) {
					i += start + 1
					if n != nil && t.kind == booleanKind {
						n.Bool(row, first == 1)
					} else if n != nil {
						n.String(row, t.symbols[first>>1])
					}
					continue
				}
			case s.shortcut == readDecimal:
				if size := first >> 1; first&1 == 0 && size-1 < 8 {
					i += start + 1 + int(size)
					n.Scaled(row, int64(binary.BigEndian.Uint64(ahead[start+1:]))>>((64-8*size)&63), int64(s.branch.logical.Scale))
					continue
				}
			}
		}
		if i > len(data) {
			break
		}
		i = r.value(s, data, i, depth)
		if i < 0 {
			return i
		}
	}
	if i > len(data) {
		return cutShort
	}
	return i
}

func (r *Reader) array(s *step, data []byte, i, depth int) int {
	row, index, wanted := r.row, -1, 0
	array := s.node.StartArray(row)
	end := r.items(s.datatype, data, i, func(_ []byte, start int) (end int) {
		index++
		element, kept := array.Next()
		if kept {
			r.row = element
			if each := &s.each[0]; each.onlyFields && depth < route.MaxDepth {
				end = r.fields(each.steps, data, start, depth+1)
			} else {
				end = r.value(each, data, start, depth)
			}
			r.row = row
		}
		if wanted < len(s.steps) && s.node.Elements[wanted].Index == index {
			wanted++
			return r.value(&s.steps[wanted-1], data, start, depth)
		}
		if !kept {
			return r.skip(s.datatype.items, data, start, depth)
		}
		return end
	})
	s.node.Opaque(row)
	array.End()
	return end
}

func (r *Reader) entries(s *step, data []byte, i, depth int) int {
	return r.items(s.datatype, data, i, func(key []byte, i int) int {
		if member := s.members[string(s.node.Key(key))]; member != nil {
			member.node.Forget(r.row) // of two entries with one key, the last counts
			return r.value(member, data, i, depth)
		}
		return r.skip(s.datatype.items, data, i, depth)
	})
}

func (r *Reader) scalar(t *datatype, n *route.Node, data []byte, i, row int) int {
	switch t.kind {
	case nullKind:
		n.Null(row)
	case intKind, longKind:
		var value int64
		value, i = integer(t.kind, data, i)
		n.LogicalInt(row, value, t.logical)
	case enumKind:
		var symbol int
		symbol, i = choice(data, i, len(t.symbols))
		if i >= 0 {
			n.String(row, t.symbols[symbol])
		}
	case recordKind:
		scale, next := integer(intKind, data, i)
		var digits []byte
		digits, i = sized(data, next)
		n.Unscaled(row, digits, scale)
	default:
		var raw []byte
		raw, i = t.raw(data, i)
		if i >= 0 {
			r.write(t, n, raw, row)
		}
	}
	return i
}

const bigDecimal = "big-decimal"

func (r *Reader) write(t *datatype, n *route.Node, raw []byte, row int) {
	switch {
	case t.kind == booleanKind:
		n.Bool(row, raw[0] == 1)
	case t.kind == floatKind:
		n.Float(row, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))), 32)
	case t.kind == doubleKind:
		n.Float(row, math.Float64frombits(binary.LittleEndian.Uint64(raw)), 64)
	case t.logical.Meaning == route.Encrypted:
		n.Redact(row)
	case t.logical.Meaning == route.Decimal:
		n.Unscaled(row, raw, int64(t.logical.Scale))
	case t.logicalName == bigDecimal && t.kind == bytesKind:
		digits, next := sized(raw, 0)
		if scale, end := integer(intKind, raw, next); end == len(raw) {
			n.Unscaled(row, digits, scale)
		} else {
			n.Opaque(row)
		}
	case t.logicalName == "uuid" && t.size == 16:
		n.String(row, AppendUUID(r.text[:0], raw))
	case t.logicalName == "duration" && t.size == 12:
		n.Interval(row, raw)
	default:
		n.String(row, raw)
	}
}

// AppendUUID appends the usual text of a UUID of 16 bytes.
func AppendUUID(dst, uuid []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, uuid = append(hex.AppendEncode(dst, uuid[:size]), '-'), uuid[size:]
	}
	return hex.AppendEncode(dst, uuid)
}

// Names, and values that take no bytes, can make a document far larger than its record. These bound by how much.
const freeDocument, documentGain = 8 << 20, 256

// render appends a value to the document.
func (r *Reader) render(t *datatype, data []byte, i, depth int) int {
	d, start := r.document, len(r.document.JSON)
	switch {
	case len(d.JSON) > freeDocument+documentGain*min(i-r.rendering, route.MaxRecord/64):
		return tooLarge
	case t.kind == unionKind:
		var branch int
		branch, i = choice(data, i, len(t.branches))
		if i >= 0 {
			i = r.render(t.branches[branch], data, i, depth)
		}
	case (t.kind == intKind || t.kind == longKind) && t.logical.Meaning == route.Plain:
		var value int64
		value, i = integer(t.kind, data, i)
		d.Int(value)
	case t.scalar():
		i = r.scalar(t, d.Scalar(), data, i, 0)
		d.EndScalar()
	case depth >= route.MaxDepth:
		return tooDeep
	case t.kind == recordKind:
		d.Punctuate('{')
		for f := 0; f < len(t.fields) && i >= 0; f++ {
			d.Member(t.fields[f].name)
			i = r.render(t.fields[f].datatype, data, i, depth+1)
		}
		d.Punctuate('}')
	case t.kind == mapKind:
		d.Punctuate('{')
		i = r.items(t, data, i, func(key []byte, i int) int {
			d.Member(key)
			return r.render(t.items, data, i, depth+1)
		})
		d.EndNested(start, '}')
	default:
		d.Punctuate('[')
		i = r.items(t, data, i, func(_ []byte, i int) int {
			d.Element()
			return r.render(t.items, data, i, depth+1)
		})
		d.EndNested(start, ']')
	}
	return i
}
