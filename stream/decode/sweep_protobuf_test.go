package decode

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

func firstMessage(t *testing.T, text string) protoreflect.MessageDescriptor {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
		Accessor: protocompile.SourceAccessorFromMap(map[string]string{"m.proto": text}),
	})}
	file := protodesc.ToFileDescriptorProto(must.Get(compiler.Compile(t.Context(), "m.proto"))[0])
	return must.Get(protodesc.NewFile(file, protoregistry.GlobalFiles)).Messages().Get(0)
}

// someMessages returns random ones that are not empty. A few are two that merge, or are rearranged.
func someMessages(random *rand.Rand, descriptor protoreflect.MessageDescriptor, count int) (values [][]byte) {
	for len(values) < count {
		var value []byte
		for range 1 + random.IntN(25)/24 {
			m := dynamicpb.NewMessage(descriptor)
			fillRandomly(random, m, 0)
			value = must.Get(proto.MarshalOptions{Deterministic: true}.MarshalAppend(value, m))
		}
		if random.IntN(4) == 0 {
			value = rearranged(random, value)
		}
		if len(value) > 0 {
			values = append(values, value)
		}
	}
	return values
}

// rearranged has the message's fields in any order, with one that no schema knows.
func rearranged(random *rand.Rand, message []byte) []byte {
	parts := [][]byte{protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "new")}
	for len(message) > 0 {
		_, _, size := protowire.ConsumeField(message)
		parts, message = append(parts, message[:size]), message[size:]
	}
	random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return slices.Concat(parts...)
}

func TestSweptProtobufEqualsProtobufReadAlone(t *testing.T) {
	const text = proto3 + `import "google/protobuf/timestamp.proto";
		message M { string s = 1; google.protobuf.Timestamp at = 2; Item one = 3; repeated Item items = 4; optional sint64 n = 5; int32 unread = 6;
			repeated int32 packed = 7; map<string, Item> byName = 8; repeated Item skipped = 9; float f = 20; double d = 3000; string note = 3001;
			oneof payment { Item card = 10; string voucher = 11; } repeated string labels = 12; }
		message Item { string sku = 1; int64 qty = 2; optional double price = 3; repeated string tags = 4; }`
	values := someMessages(rand.New(rand.NewPCG(1, 1)), firstMessage(t, text), 1000)
	schema := fields("s:string at:timestamp at:any one:any one.qty:number one.tags[0]:string items:array items[].sku:string items[].qty:number " +
		"items[].price:number n:number n:any packed:array packed[]:number byName:any f:number d:number " +
		"payment:string card.qty:number voucher:size labels[]:string note:size note:any")
	twins := newSweepTwins(t, spec.Input{Format: spec.Protobuf, Schema: text, Message: "M"}, schema)
	twins.check(t, "\x00\x01\x02\x08\x0a\x22\x7f\x80\xff", func(random *rand.Rand) Message { return Message{Value: pick(random, values...)} })
}

func TestSweptProtobufOfAnySchemaEqualsThatReadAlone(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 10))
		text := randomProto(random)
		descriptor := firstMessage(t, text)
		var words []string
		var name func(prefix string, m protoreflect.MessageDescriptor, depth int)
		name = func(prefix string, m protoreflect.MessageDescriptor, depth int) {
			for i := range m.Fields().Len() {
				f := m.Fields().Get(i)
				path := prefix + string(f.Name())
				if f.IsList() {
					path += pick(random, "[]", "[]", "[1]")
				}
				if random.IntN(3) > 0 {
					words = append(words, fmt.Sprint(path, ":", pick(random, "string", "number", "any", "timestamp", "size")))
				}
				if f.Message() != nil && !f.IsMap() && depth < 2 {
					name(path+".", f.Message(), depth+1)
				}
			}
		}
		name("", descriptor, 0)
		twins := newSweepTwins(t, spec.Input{Format: spec.Protobuf, Schema: text, Message: "M0"}, fields(strings.Join(words, " ")))
		var run []Message
		for _, value := range someMessages(random, descriptor, 60) {
			damaged := slices.Clone(value)
			damaged[random.IntN(len(value))] = byte(random.Uint32())
			run = append(run, Message{Value: value}, Message{Value: damaged})
		}
		twins.compare(t, run, pick(random, "", "\x08\x01", "\x88"))
	}
}

// Some writers give a negative int32 five bytes and not ten. Only its lowest 32 bits count.
func TestSweptInt32sKeepTheirSign(t *testing.T) {
	twins := newSweepTwins(t, protobufInput(`message M { int32 n = 1; oneof either { int32 m = 2; } string s = 3; }`), fields("n:number m:number"))
	var run []Message
	for _, bits := range []uint64{5, 1 << 31, 1<<32 - 1, 1<<32 + 5, 1<<64 - 1} {
		for _, tag := range []string{"\x08", "\x10", "\x1a\x00\x08", "\x1a\x00\x10"} {
			run = append(run, Message{Value: protowire.AppendVarint([]byte(tag), bits)})
		}
	}
	twins.compare(t, run, strings.Repeat("\x00", column.Padding))
	if twins.alone > 0 {
		t.Errorf("%d messages were decoded alone", twins.alone)
	}
}

func TestAFieldThatWasLongUnsetIsStillSwept(t *testing.T) {
	twins := newSweepTwins(t, protobufInput(`message M { optional int32 rare = 1; string s = 2; }`), fields("rare:number s:string"))
	usual := slices.Repeat([]Message{{Value: []byte("\x12\x01a")}}, RunRecords)
	for range 20 {
		twins.compare(t, usual, strings.Repeat("\x00", column.Padding))
	}
	usual[7].Value = []byte("\x08\x05\x12\x01b")
	twins.compare(t, usual, strings.Repeat("\x00", column.Padding))
	if twins.alone > 0 {
		t.Errorf("%d messages were decoded alone", twins.alone)
	}
}

func TestASweptStringIsCheckedHoweverItIsRead(t *testing.T) {
	for _, read := range []string{"s:string", "s:size", "s:any", "s:number", "s:any s:size", ""} {
		twins := newSweepTwins(t, protobufInput(`message M { int32 n = 1; string s = 2; }`), fields("n:number "+read))
		for _, odd := range []string{"\x12\x02a\xff", "\x12\x14" + strings.Repeat("a", 19) + "\xc3", "\x12\x01\xff\x12\x01a", "\x12\x02é"} {
			run := slices.Repeat([]Message{{Value: []byte("\x08\x01\x12\x01a")}}, 40)
			run[7].Value = []byte(odd)
			twins.compare(t, run, strings.Repeat("\x00", column.Padding))
		}
	}
}
