package decode

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// randomProto returns a schema of three messages, which refer to each other.
func randomProto(random *rand.Rand) string {
	keys := strings.Fields("int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string")
	types := slices.Concat(keys, strings.Fields("double float bytes string E E M0 M1 M2 M1 M2 M2"))
	for name := range strings.FieldsSeq("Timestamp Duration Int64Value StringValue BoolValue DoubleValue Struct Value ListValue") {
		types = append(types, "google.protobuf."+name)
	}
	syntax := pick(random, `syntax = "proto2";`, `syntax = "proto3";`, `syntax = "proto3";`, `edition = "2023";`)
	proto2, edition := strings.Contains(syntax, "proto2"), strings.HasPrefix(syntax, "edition")
	text := syntax + `enum E { ZERO = 0; ONE = 1; FAR = 900; BELOW = -2; }`
	for name := range strings.FieldsSeq("timestamp duration wrappers struct") {
		text += `import "google/protobuf/` + name + `.proto";`
	}
	for m := range 3 {
		text += fmt.Sprintf("\nmessage M%d {", m)
		number := 0
		field := func(label, kind, options string) string {
			number += pick(random, 1, 1, 1, 2, 14, 3000)
			if 19000 <= number && number < 20000 { // reserved
				number = 20000
			}
			return fmt.Sprintf(" %s %s f%d = %d %s;", label, kind, number, number, options)
		}
		for i := range 2 + random.IntN(6) {
			kind := pick(random, types...)
			number := slices.Contains(keys[:11], kind)
			switch choice := random.IntN(9); {
			case choice == 0:
				text += field("", fmt.Sprintf("map<%s, %s>", pick(random, keys...), kind), "")
			case choice == 1:
				text += fmt.Sprintf(" oneof o%d {%s%s%s }", i, field("", kind, ""), field("", "M2", ""), field("", pick(random, types...), ""))
			case choice == 2 && number && !edition:
				text += field("repeated", kind, fmt.Sprintf("[packed = %t]", proto2))
			case choice <= 3:
				text += field("repeated", kind, "")
			case edition && kind[0] == 'M':
				text += field("", kind, "[features.message_encoding = DELIMITED]")
			case edition && number:
				text += field("", kind, "[features.field_presence = IMPLICIT]")
			case proto2 || choice == 4 && !edition:
				text += field("optional", kind, "")
			default:
				text += field("", kind, "")
			}
		}
		text += " }"
	}
	return text
}

func fillRandomly(random *rand.Rand, m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	if name := m.Descriptor().Name(); name == "Timestamp" || name == "Duration" {
		m.Set(fields.Get(0), protoreflect.ValueOfInt64(random.Int64N(1<<31)))
		m.Set(fields.Get(1), protoreflect.ValueOfInt32(pick(random, 0, 250e6, random.Int32N(1e9))))
		return
	}
	value := func(f protoreflect.FieldDescriptor, empty func() protoreflect.Value) protoreflect.Value {
		if f.Message() == nil {
			return randomScalar(random, f.Kind())
		}
		message := empty()
		fillRandomly(random, message.Message(), depth+1)
		return message
	}
	for _, i := range random.Perm(fields.Len()) {
		for f, n := fields.Get(i), random.IntN(max(4-depth, 1)); n > 0; n-- {
			switch {
			case f.IsMap():
				entries := m.Mutable(f).Map()
				entries.Set(randomScalar(random, f.MapKey().Kind()).MapKey(), value(f.MapValue(), entries.NewValue))
			case f.IsList():
				items := m.Mutable(f).List()
				items.Append(value(f, items.NewElement))
			default:
				m.Set(f, value(f, func() protoreflect.Value { return m.NewField(f) }))
			}
		}
	}
}

func randomScalar(random *rand.Rand, kind protoreflect.Kind) protoreflect.Value {
	bits, text := pick(random, 0, 1, 300, math.MaxUint64, 1<<63, random.Uint64()), pick(random, "", "a", "Zürich", `a "long" text, of more than a cell`)
	number := pick(random, 0, 1, -2.5, 0.1, 1e30, random.NormFloat64())
	switch kind {
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(bits&1 == 1)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(pick[protoreflect.EnumNumber](random, 0, 1, 900, -2, 7))
	case protoreflect.StringKind:
		return protoreflect.ValueOf(text)
	case protoreflect.BytesKind:
		return protoreflect.ValueOf([]byte(text))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(number))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(number)
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOf(int32(bits))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(uint32(bits))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOf(bits)
	}
	return protoreflect.ValueOf(int64(bits))
}

// spelledField is the JSON that a field of Google's message should read as.
func spelledField(m protoreflect.Message, f protoreflect.FieldDescriptor) string {
	var parts []string
	switch v := m.Get(f); {
	case f.IsMap():
		entries := map[string]string{}
		for key, value := range v.Map().Range {
			entries[key.String()] = spelledValue(f.MapValue(), value)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			parts = append(parts, string(column.AppendQuoted(nil, []byte(key)))+":"+entries[key])
		}
		return "{" + strings.Join(parts, ",") + "}"
	case f.IsList():
		for i := range v.List().Len() {
			parts = append(parts, spelledValue(f, v.List().Get(i)))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case f.HasPresence() && !m.Has(f):
		return "null"
	default:
		return spelledValue(f, v)
	}
}

func spelledValue(f protoreflect.FieldDescriptor, v protoreflect.Value) string {
	switch value := v.Interface().(type) {
	case protoreflect.Message:
		return spelledMessage(value)
	case protoreflect.EnumNumber:
		if f.Enum().Name() == "NullValue" {
			return "null"
		} else if named := f.Enum().Values().ByNumber(value); named != nil {
			return `"` + string(named.Name()) + `"`
		}
	case []byte:
		return string(column.AppendQuoted(nil, value))
	}
	text, _ := json.Marshal(v.Interface())
	return string(text)
}

func spelledMessage(m protoreflect.Message) string {
	fields := m.Descriptor().Fields()
	switch name := m.Descriptor().Name(); {
	case name == "Timestamp":
		return `"` + time.Unix(m.Get(fields.Get(0)).Int(), m.Get(fields.Get(1)).Int()).UTC().Format(time.RFC3339Nano) + `"`
	case name == "Duration":
		seconds := m.Get(fields.Get(0)).Int()
		return fmt.Sprintf(`"%02d:%02d%s"`, seconds/3600, seconds/60%60, time.Unix(seconds%60, m.Get(fields.Get(1)).Int()).UTC().Format(":05.999999999"))
	case name == "Value":
		if set := m.WhichOneof(m.Descriptor().Oneofs().Get(0)); set != nil {
			return spelledField(m, set)
		}
		return "null"
	case name[0] != 'M':
		return spelledField(m, fields.Get(0))
	}
	var parts []string
	for i := range fields.Len() {
		parts = append(parts, fmt.Sprintf("%q:%s", fields.Get(i).Name(), spelledField(m, fields.Get(i))))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func googleAccepts(descriptor protoreflect.MessageDescriptor, value []byte) bool {
	defer func() { _ = recover() }() // it panics at some keys of the wrong wire type
	return proto.Unmarshal(value, dynamicpb.NewMessage(descriptor)) == nil
}

func TestProtobufAgreesWithGooglesLibrary(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 9))
		text := randomProto(random)
		compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
			Accessor: protocompile.SourceAccessorFromMap(map[string]string{"m.proto": text}),
		})}
		file := protodesc.ToFileDescriptorProto(must.Get(compiler.Compile(t.Context(), "m.proto"))[0])
		descriptor := must.Get(protodesc.NewFile(file, protoregistry.GlobalFiles)).Messages().Get(0)
		parse := func(value []byte) (string, error) {
			m := dynamicpb.NewMessage(descriptor)
			err := proto.Unmarshal(value, m)
			return spelledMessage(m), err
		}
		var values [][]byte
		var records []string
		for range 12 {
			value := []byte{}
			for range 1 + random.IntN(3) { // messages that follow each other merge
				m := dynamicpb.NewMessage(descriptor)
				fillRandomly(random, m, 0)
				value = must.Get(proto.MarshalOptions{Deterministic: true}.MarshalAppend(value, m))
			}
			values, records = append(values, value), append(records, must.Get(parse(value)))
		}

		input := spec.Input{Format: spec.Protobuf, Schema: text, Message: "M0"}
		schema := everyWay(records[:1+seed%2], seed%3 == 0)
		ours, reference := newMessages(t, input, schema), newMessages(t, spec.Input{}, schema)
		whole, encoder := newMessages(t, input, fields(":document")), must.Get(must.Get(NewFormat(input)).NewEncoder())
		plain := newMessages(t, spec.Input{}, fields(":document"))
		read := func(m messages, value []byte) string {
			m.batch.Reset()
			value = append(slices.Clip(value), strings.Repeat("\x88", 16)...)[:len(value)] // with bytes behind it, as in a fetch
			if skip := must.Get(m.Decode(t.Context(), &Message{Value: value}, m.batch)); skip != nil {
				return "!" + skip.Detail
			}
			return describeDeep(schema, m.batch, 0)
		}
		for i, value := range values {
			if got, want := read(ours, value), read(reference, []byte(records[i])); got != want {
				t.Fatalf("%s\n%q\n got %s\nwant %s", text, value, got, want)
			}
			document := whole.message(Message{Value: value})
			if want := plain.message(Message{Value: []byte(records[i])}); document != want {
				t.Fatalf("%s\n%q\n got %s\nwant %s", text, value, document, want)
			}
			written, err := encoder.Encode(nil, []byte(document), nil)
			if again, _ := parse(written); err != nil || again != records[i] {
				t.Fatalf("%s\nwritten as %s: %v\n      want %s", text, again, err, records[i])
			}
			for range min(len(value), 10) {
				damaged := slices.Clone(value)
				damaged[random.IntN(len(value))] = byte(random.Uint32())
				damaged = damaged[:pick(random, len(value), random.IntN(len(value)))]
				got := read(ours, damaged)
				if strings.Contains(got, "may have another schema") { // where Google's library takes the field as unset
					continue
				}
				if accepted := googleAccepts(descriptor, damaged); accepted == strings.HasPrefix(got, "!") {
					t.Fatalf("%s\n%q\n got %s\nbut accepted is %v", text, damaged, got, accepted)
				}
			}
		}
	}
}
