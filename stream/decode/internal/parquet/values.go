package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// values is those of a data page or a dictionary, as the plain encoding has them but with a byte for each Boolean.
type values struct {
	leaf   *shape
	count  int
	data   []byte
	bounds []uint32 // of values whose size varies, each of which starts after the gap
	gap    uint32

	longest int
	// kind is that of the columns which may take every value from numbers, or from cells, as it is. For none it is Presence.
	kind    column.Kind
	numbers []float64
	whole   bool // the numbers are
	cells   []column.Cell
	lengths column.Lengths // of the cells
}

func (v *values) raw(i int) []byte {
	if size := v.leaf.size; size > 0 {
		return v.data[i*size : (i+1)*size]
	}
	return v.data[v.bounds[i]+v.gap : v.bounds[i+1]]
}

func (s *shape) isInteger() bool { return s.physical == format.Int32 || s.physical == format.Int64 }

func (s *shape) isBytes() bool {
	return s.physical == format.ByteArray || s.physical == format.FixedLenByteArray
}

func (s *shape) integer(raw []byte) int64 {
	switch {
	case len(raw) == 8:
		return int64(binary.LittleEndian.Uint64(raw))
	case s.special == unsigned:
		return int64(binary.LittleEndian.Uint32(raw))
	}
	return int64(int32(binary.LittleEndian.Uint32(raw)))
}

// write gives one value to a node. It is what the numbers and cells are short ways of.
func (s *shape) write(raw []byte, n *route.Node, row int, text *[36]byte) {
	decimal := s.logical.Meaning == route.Decimal
	switch {
	case s.isInteger() && decimal:
		n.Scaled(row, s.integer(raw), int64(s.logical.Scale))
	case s.isInteger() && s.special == unsigned:
		n.Unsigned(row, uint64(s.integer(raw)))
	case s.isInteger():
		n.LogicalInt(row, s.integer(raw), s.logical)
	case s.physical == format.Boolean:
		n.Bool(row, raw[0] == 1)
	case s.physical == format.Float:
		n.Float(row, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))), 32)
	case s.physical == format.Double:
		n.Float(row, math.Float64frombits(binary.LittleEndian.Uint64(raw)), 64)
	case s.physical == format.Int96:
		const julianEpoch = 2440588
		nanos, day := int64(binary.LittleEndian.Uint64(raw)), int64(int32(binary.LittleEndian.Uint32(raw[8:])))
		n.Timestamp(row, time.Unix((day-julianEpoch)*int64(route.Day/time.Second), nanos), time.RFC3339Nano)
	case decimal:
		n.Unscaled(row, raw, int64(s.logical.Scale))
	case s.special == uuid && len(raw) == 16:
		n.String(row, avro.AppendUUID(text[:0], raw))
	case s.special == float16 && len(raw) == 2:
		n.Float(row, halfFloat(binary.LittleEndian.Uint16(raw)), 32)
	case s.special == interval && len(raw) == 12:
		n.Interval(row, raw)
	default:
		n.String(row, raw)
	}
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 31 && fraction != 0:
		return math.NaN()
	case exponent == 31:
		return math.Inf(int(sign))
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// prepare converts all the values at once, if that is exact for each.
func (v *values) prepare() {
	s := v.leaf
	v.longest = s.size
	for i := 0; s.size == 0 && i < v.count; i++ {
		v.longest = max(v.longest, int(v.bounds[i+1]-v.bounds[i]-v.gap))
	}
	switch meaning, scale := s.logical.Meaning, int64(s.logical.Scale); {
	case s.physical == format.Double:
		v.convert(column.Number, func(raw []byte) (float64, bool) {
			number := math.Float64frombits(binary.LittleEndian.Uint64(raw))
			return number + 0, math.Abs(number) <= math.MaxFloat64
		})
	case s.isInteger() && meaning == route.Decimal:
		v.convert(column.Number, func(raw []byte) (float64, bool) { return route.ShortDecimal(s.integer(raw), scale) })
	case s.isBytes() && meaning == route.Decimal:
		v.convert(column.Number, func(raw []byte) (float64, bool) {
			for len(raw) > 8 && raw[0] == byte(int8(raw[1])>>7) {
				raw = raw[1:]
			}
			if len(raw) == 0 || len(raw) > 8 {
				return 0, false
			}
			return route.ShortDecimal(route.BigEndian(raw), scale)
		})
	case s.isInteger() && meaning == route.Plain:
		v.whole = true
		v.convert(column.Number, func(raw []byte) (float64, bool) {
			integer := s.integer(raw)
			return float64(integer), column.Small(integer) && (integer >= 0 || s.special != unsigned)
		})
	case s.isInteger() && meaning == route.Timestamp && s.special == ordinary && s.logical.Unit == time.Nanosecond:
		v.convert(column.Time, func(raw []byte) (float64, bool) {
			nanos := s.integer(raw)
			return float64(nanos / 1000), nanos%1000 == 0 && column.Small(nanos/1000)
		})
	case s.isInteger() && meaning == route.Timestamp && s.special == ordinary:
		unit := float64(s.logical.Unit / time.Microsecond)
		v.convert(column.Time, func(raw []byte) (float64, bool) {
			micros := float64(s.integer(raw)) * unit
			return micros, math.Abs(micros) < 1<<53
		})
	case s.isBytes() && s.special == ordinary && v.longest <= column.MaxShort:
		v.kind, v.cells = column.Text, make([]column.Cell, v.count)
		for i := range v.cells {
			text := v.raw(i)
			v.cells[i], v.lengths = column.ShortCell(text), v.lengths|1<<len(text)
		}
	}
}

func (v *values) convert(kind column.Kind, exactly func(raw []byte) (float64, bool)) {
	numbers := make([]float64, v.count)
	for i := range numbers {
		var exact bool
		numbers[i], exact = exactly(v.raw(i))
		if !exact {
			return
		}
	}
	v.kind, v.numbers = kind, numbers
}

// suit reports whether each of the node's columns may take these values with no look at them.
func (v *values) suit(n *route.Node) bool {
	for _, w := range n.Writers() {
		field := w.Field()
		texts, numbers := w.Masks()
		if field.Kind != v.kind && field.Kind != column.Presence || texts&v.lengths != 0 || numbers && v.kind == column.Number || field.Integer && !v.whole {
			return false
		}
	}
	return v.kind != column.Presence && n.OnString == nil && n.Leaf()
}
