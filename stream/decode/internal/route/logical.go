package route

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"pacstream/engine/column"
)

// Meaning is what a stored value stands for.
type Meaning uint8

// The meanings.
const (
	Plain           Meaning = iota
	Timestamp               // an integer of units since 1970
	Span                    // an integer of units: a time of day, or a duration
	Decimal                 // two's-complement bytes, and a fixed scale
	VariableDecimal         // Debezium's record of a scale and such bytes
	Encrypted               // by a rule of the schema registry
)

// Day is the unit of a date.
const Day = 24 * time.Hour

// maxDecimal bounds the bytes of a decimal: about 300 digits.
const maxDecimal = 128

// Logical is a logical type of Avro, Kafka Connect or Debezium.
type Logical struct {
	Meaning Meaning
	Unit    time.Duration
	Scale   int
}

var logicalTypes = map[string]Logical{
	"decimal":                {Meaning: Decimal},
	"date":                   {Meaning: Timestamp, Unit: Day},
	"time-millis":            {Meaning: Span, Unit: time.Millisecond},
	"time-micros":            {Meaning: Span, Unit: time.Microsecond},
	"timestamp-millis":       {Meaning: Timestamp, Unit: time.Millisecond},
	"timestamp-micros":       {Meaning: Timestamp, Unit: time.Microsecond},
	"timestamp-nanos":        {Meaning: Timestamp, Unit: time.Nanosecond},
	"local-timestamp-millis": {Meaning: Timestamp, Unit: time.Millisecond},
	"local-timestamp-micros": {Meaning: Timestamp, Unit: time.Microsecond},
	"local-timestamp-nanos":  {Meaning: Timestamp, Unit: time.Nanosecond},

	"org.apache.kafka.connect.data.Decimal":   {Meaning: Decimal},
	"org.apache.kafka.connect.data.Date":      {Meaning: Timestamp, Unit: Day},
	"org.apache.kafka.connect.data.Time":      {Meaning: Span, Unit: time.Millisecond},
	"org.apache.kafka.connect.data.Timestamp": {Meaning: Timestamp, Unit: time.Millisecond},

	"io.debezium.data.VariableScaleDecimal": {Meaning: VariableDecimal},
	"io.debezium.time.Date":                 {Meaning: Timestamp, Unit: Day},
	"io.debezium.time.Time":                 {Meaning: Span, Unit: time.Millisecond},
	"io.debezium.time.MicroTime":            {Meaning: Span, Unit: time.Microsecond},
	"io.debezium.time.NanoTime":             {Meaning: Span, Unit: time.Nanosecond},
	"io.debezium.time.MicroDuration":        {Meaning: Span, Unit: time.Microsecond},
	"io.debezium.time.NanoDuration":         {Meaning: Span, Unit: time.Nanosecond},
	"io.debezium.time.Timestamp":            {Meaning: Timestamp, Unit: time.Millisecond},
	"io.debezium.time.MicroTimestamp":       {Meaning: Timestamp, Unit: time.Microsecond},
	"io.debezium.time.NanoTimestamp":        {Meaning: Timestamp, Unit: time.Nanosecond},
}

// LogicalNamed returns the logical type of that name. An unknown one is Plain, as Avro requires.
func LogicalNamed(name string, scale int) Logical {
	logical := logicalTypes[name]
	logical.Scale = scale
	return logical
}

// LogicalInt writes an integer for what it stands for.
func (n *Node) LogicalInt(row int, value int64, logical Logical) {
	switch {
	case n.takesTimes && logical.Meaning == Timestamp && logical.Unit == time.Microsecond && column.Small(value):
		n.PutNumber(row, float64(value))
	case n.takesTimes && logical.Meaning == Timestamp && logical.Unit == time.Millisecond && column.Small(value) && column.Small(1000*value):
		n.PutNumber(row, float64(1000*value))
	case logical.Meaning == Timestamp && column.InfiniteTime(value, logical.Unit) != 0:
		for _, w := range n.writers {
			w.Infinity(row, column.InfiniteTime(value, logical.Unit))
		}
	case logical.Meaning == Timestamp && logical.Unit != Day:
		perSecond := int64(time.Second / logical.Unit)
		n.Timestamp(row, time.Unix(value/perSecond, value%perSecond*int64(logical.Unit)), time.RFC3339Nano)
	case logical.Meaning == Timestamp && value == int64(int32(value)):
		n.Timestamp(row, time.Unix(value*int64(Day/time.Second), 0), time.DateOnly)
	case logical.Meaning == Span && value*int64(logical.Unit)/int64(logical.Unit) == value:
		for _, w := range n.writers {
			w.Duration(row, time.Duration(value)*logical.Unit)
		}
	case logical.Meaning == Timestamp || logical.Meaning == Span:
		n.Opaque(row)
	default:
		n.Int(row, value)
	}
}

// Timestamp writes an instant, which as text follows the layout.
func (n *Node) Timestamp(row int, t time.Time, layout string) {
	const near = 1 << 33 // seconds from 1970, within which microseconds are Small
	if seconds, nanos := t.Unix(), int64(t.Nanosecond()); n.takesTimes && -near < seconds && seconds < near && nanos%1000 == 0 {
		n.PutNumber(row, float64(seconds*1e6+nanos/1000))
		return
	}
	for _, w := range n.writers {
		w.Timestamp(row, t, layout)
	}
}

// Unscaled writes the decimal whose digits are a big-endian two's-complement integer.
func (n *Node) Unscaled(row int, integer []byte, scale int64) {
	switch {
	case string(integer) == column.Unavailable:
		n.String(row, integer)
	case len(integer) == 0 || len(integer) > maxDecimal:
		n.Opaque(row)
	case len(integer) <= 8:
		n.Scaled(row, BigEndian(integer), scale)
	default:
		n.scratch = strconv.AppendInt(append(appendInteger(n.scratch[:0], integer), 'e'), -scale, 10)
		n.Decimal(row, n.scratch)
	}
}

// Interval writes 12 bytes that count months, days and milliseconds, as Avro and Parquet have them.
func (n *Node) Interval(row int, raw []byte) {
	months, days, millis := binary.LittleEndian.Uint32(raw), binary.LittleEndian.Uint32(raw[4:]), binary.LittleEndian.Uint32(raw[8:])
	if months != 0 { // a month has no fixed length
		n.Opaque(row)
		return
	}
	n.LogicalInt(row, int64(days)*Day.Milliseconds()+int64(millis), Logical{Meaning: Span, Unit: time.Millisecond})
}

// BigEndian returns the low 64 bits of a two's-complement integer that is not empty.
func BigEndian(integer []byte) int64 {
	value := int64(int8(integer[0]))
	for _, b := range integer[1:] {
		value = value<<8 | int64(b)
	}
	return value
}

// Scaled writes the decimal unscaled / 10^scale.
func (n *Node) Scaled(row int, unscaled, scale int64) {
	if number, exact := ShortDecimal(unscaled, scale); exact && n.TakesFractions {
		n.PutNumber(row, number)
		return
	}
	n.scratch = strconv.AppendInt(append(strconv.AppendInt(n.scratch[:0], unscaled, 10), 'e'), -scale, 10)
	n.Decimal(row, n.scratch)
}

// PowersOfTen are all those that are a float64.
var PowersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// ShortDecimal returns unscaled / 10^scale, and whether it has so few digits that the float64 gives them back.
func ShortDecimal(unscaled, scale int64) (number float64, exact bool) {
	if uint64(scale) >= uint64(len(PowersOfTen)) {
		return 0, false
	}
	return float64(unscaled) / PowersOfTen[scale], -1e15 < unscaled && unscaled < 1e15
}

// Unsigned writes an integer that may be too large for Int.
func (n *Node) Unsigned(row int, value uint64) {
	if value <= math.MaxInt64 {
		n.Int(row, int64(value))
		return
	}
	n.scratch = strconv.AppendUint(n.scratch[:0], value, 10)
	n.Decimal(row, n.scratch)
}

// appendInteger converts to decimal without big.Int, which would allocate.
func appendInteger(dst, integer []byte) []byte {
	const base = 1e16
	var buffer [maxDecimal/6 + 1]uint64
	limbs := buffer[:1]
	var flip byte
	if integer[0] >= 0x80 {
		dst, flip = append(dst, '-'), 0xff
	}
	for i, b := range integer {
		carry := uint64(b ^ flip)
		if i == len(integer)-1 {
			carry += uint64(flip & 1)
		}
		for j, limb := range limbs {
			limb = limb<<8 + carry
			limbs[j], carry = limb%base, limb/base
		}
		if carry > 0 {
			limbs = append(limbs, carry)
		}
	}
	dst = strconv.AppendUint(dst, limbs[len(limbs)-1], 10)
	for j := len(limbs) - 2; j >= 0; j-- {
		one := len(dst) // adding the base pads the limb with zeros, behind a 1
		dst = strconv.AppendUint(dst, base+limbs[j], 10)
		dst = append(dst[:one], dst[one+1:]...)
	}
	return dst
}
