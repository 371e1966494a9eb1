package decode

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
)

// avroMaker makes up a schema, and notes some fields that read it.
type avroMaker struct {
	*rand.Rand
	names int
	words []string
}

type avroWriter func(dst []byte) []byte

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func (m *avroMaker) name() string {
	m.names++
	return fmt.Sprint("n", m.names)
}

// rarely is seldom enough that most runs have only usual values of a field.
func (m *avroMaker) rarely() bool { return m.IntN(400) == 0 }

func (m *avroMaker) long(dst []byte) []byte {
	if m.rarely() {
		return binary.AppendVarint(dst, int64(m.Uint64())>>m.IntN(24))
	}
	return binary.AppendVarint(dst, someInteger(m.Rand)<<m.IntN(12))
}

func (m *avroMaker) text(dst []byte) []byte { return appendSized(dst, someText(m.Rand)) }

func (m *avroMaker) decimal(dst []byte) []byte {
	size := 1 + m.IntN(6)
	if m.rarely() {
		size = m.IntN(11)
	}
	return appendSized(dst, string(binary.LittleEndian.AppendUint64([]byte{byte(m.Uint32()), 7}, m.Uint64())[:size]))
}

func (m *avroMaker) double(dst []byte) []byte {
	number := pick(m.Rand, m.NormFloat64(), 3, math.Copysign(0, -1))
	if m.rarely() {
		number = pick(m.Rand, math.NaN(), math.Inf(-1))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(number))
}

func (m *avroMaker) scalar() (schema, kind string, write avroWriter) {
	small := func(limit int64) avroWriter {
		return func(dst []byte) []byte { return binary.AppendVarint(dst, m.Int64N(limit)) }
	}
	switch m.IntN(10) {
	case 0:
		return `"int"`, "number", small(pick[int64](m.Rand, 100, 1<<31))
	case 1:
		return `"long"`, "number", m.long
	case 2:
		return fmt.Sprintf(`{"type":"long","logicalType":%q}`, pick(m.Rand, "timestamp-millis", "timestamp-micros", "timestamp-nanos")), "timestamp", m.long
	case 3:
		return `{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`, "number", m.decimal
	case 4:
		return `"double"`, "number", m.double
	case 5:
		return `"float"`, "number", func(dst []byte) []byte { return binary.LittleEndian.AppendUint32(dst, m.Uint32()) }
	case 6:
		return `"boolean"`, "boolean", func(dst []byte) []byte { return append(dst, byte(m.IntN(2))) }
	case 7:
		return fmt.Sprintf(`{"type":"enum","name":%q,"symbols":["NA","b","a_name_of_over_15_bytes"]}`, m.name()), "string", small(3)
	}
	return pick(m.Rand, `"string"`, `"bytes"`), "string", m.text
}

func (m *avroMaker) array(path string, depth int) (string, avroWriter) {
	schema, item := m.value(path+pick(m.Rand, "[]", "[]", "[]", "[1]"), depth+1)
	return `{"type":"array","items":` + schema + "}", func(dst []byte) []byte {
		for more := true; more; more = m.IntN(30) == 0 {
			count := m.IntN(pick(m.Rand, 2, 5, 5, 5, 40/(depth*depth)))
			if count > 0 {
				dst = binary.AppendVarint(dst, int64(count))
			}
			for range count {
				dst = item(dst)
			}
		}
		return append(dst, 0)
	}
}

func (m *avroMaker) record(path string, depth int) (string, avroWriter) {
	var members []string
	var writers []avroWriter
	for range 1 + m.IntN(7-depth) {
		name := m.name()
		schema, write := m.value(path+"."+name, depth+1)
		members, writers = append(members, fmt.Sprintf(`{"name":%q,"type":%s}`, name, schema)), append(writers, write)
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, m.name(), strings.Join(members, ",")), func(dst []byte) []byte {
		for _, write := range writers {
			dst = write(dst)
		}
		return dst
	}
}

func (m *avroMaker) value(path string, depth int) (schema string, write avroWriter) {
	kind, known := "any", len(m.words)
	switch choice := m.IntN(4); {
	case choice == 0 && depth < 4:
		schema, write = m.record(path, depth)
	case choice == 1 && depth < 4:
		schema, write = m.array(path, depth)
	default:
		schema, kind, write = m.scalar()
	}
	for range m.IntN(3) {
		m.words = append(m.words, path+":"+pick(m.Rand, kind, kind, kind, kind, "any", "string", "size"))
	}
	if m.IntN(6) == 0 {
		m.words = m.words[:known]
	}
	if m.IntN(2) == 0 {
		return schema, write
	}
	tag, nulls, present := byte(2*m.IntN(2)), pick(m.Rand, 3, 500), write
	return map[byte]string{0: `[` + schema + `,"null"]`, 2: `["null",` + schema + `]`}[tag], func(dst []byte) []byte {
		if m.IntN(nulls) == 0 {
			return append(dst, tag^2)
		}
		return present(append(dst, tag))
	}
}

func TestSweptAvroOfAnySchemaEqualsThatReadAlone(t *testing.T) {
	total, alone := 0, 0
	for seed := range uint64(100) {
		m := &avroMaker{Rand: rand.New(rand.NewPCG(seed, 11))}
		schema, write := m.record("", 0)
		input := avroInput(schema)
		input.Missing = pick(m.Rand, nil, nil, []string{"NA", ""}, []string{"3"})
		twins := newSweepTwins(t, input, fields(strings.Join(m.words, " ")))
		for range 3 {
			run := make([]Message, shortestRun+m.IntN(RunRecords-shortestRun))
			for i := range run {
				run[i].Value = write(nil)
				if value := run[i].Value; m.IntN(20) == 0 {
					value[m.IntN(len(value))] = byte(m.Uint32())
				}
			}
			twins.compare(t, run, pick(m.Rand, "", "\x00\x02", "\x80"))
		}
		total, alone = total+twins.total, alone+twins.alone
	}
	if 5*alone > total {
		t.Errorf("%d of %d messages were decoded alone", alone, total)
	}
}

func TestSweptArraysMayCrossPagesOfElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	avro := newSweepTwins(t, avroInput(record(`{"type":"array","items":"string"}`)), fields("v[]:number v:size"))
	proto := newSweepTwins(t, protobufInput(`message M { repeated string v = 1; }`), fields("v[]:number v:size"))
	for range 6 {
		var inAvro, inProtobuf []Message
		for i := range 40 {
			texts := make([]string, 1+random.IntN(pick(random, 1, 500, 500)))
			for j := range texts {
				texts[j] = fmt.Sprint(random.IntN(100))
			}
			switch i {
			case 10:
				texts = []string{column.Unavailable}
			case 20:
				texts = slices.Repeat([]string{"5"}, random.IntN(2*column.MaxRows)+1)
			}
			a, p := binary.AppendVarint(nil, int64(len(texts))), []byte{}
			for _, text := range texts {
				a, p = appendSized(a, text), append(append(p, 0x0a, byte(len(text))), text...)
			}
			inAvro, inProtobuf = append(inAvro, Message{Value: append(a, 0)}), append(inProtobuf, Message{Value: p})
		}
		avro.compare(t, inAvro, "")
		proto.compare(t, inProtobuf, "")
	}
	if avro.alone+proto.alone > avro.total/4 {
		t.Errorf("%d and %d of %d messages were decoded alone", avro.alone, proto.alone, avro.total)
	}
}
