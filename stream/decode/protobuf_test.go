package decode

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

const proto3 = `syntax = "proto3"; `

func protobufInput(text string) spec.Input {
	return spec.Input{Format: spec.Protobuf, Schema: proto3 + text}
}

func registeredProto(text string, references ...sr.SchemaReference) sr.Schema {
	return sr.Schema{Type: sr.TypeProtobuf, Schema: proto3 + text, References: references}
}

func descriptorOf(t *testing.T, text string) *descriptorpb.FileDescriptorProto {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
		Accessor: protocompile.SourceAccessorFromMap(map[string]string{"m.proto": proto3 + text}),
	})}
	return protodesc.ToFileDescriptorProto(must.Get(compiler.Compile(t.Context(), "m.proto"))[0])
}

func TestUnsetProtobufFields(t *testing.T) {
	input := protobufInput(`import "google/protobuf/wrappers.proto"; message M { int32 plain_count = 1; optional int32 kept = 2; google.protobuf.Int32Value wrapped = 3;
		M next = 4; enum E { NONE = 0; } E e = 5; oneof pay { string card = 6; bool cash = 7; } repeated int32 r = 8; }`)
	m := newMessages(t, input, fields("plain_count:number plainCount:number kept:number wrapped:number next.plain_count:number e:string pay:string cash:boolean r:any"))
	m.expect("\x08\x00", "0|0|null|null|null|NONE|null|null|there", "\x08\x05\x10\x00\x1a\x00\x22\x00\x28\x03\x32\x00\x38\x00", "5|5|0|0|0|3|cash|false|there")
}

func TestMalformedProtobuf(t *testing.T) {
	deep := []byte{}
	for range 600 {
		deep = protowire.AppendBytes([]byte{0x1a}, deep)
	}
	newMessages(t, protobufInput(`message M { int32 n = 1; string s = 2; M next = 3; repeated fixed32 r = 4; repeated string many = 5; }`), fields("n:number")).expect(
		"\x12\x07secret", "!malformed Protobuf: the record is cut short or damaged at byte 1, in the field `s`",
		"\x1a\x04\x12\x02\xff\xfe", "!malformed Protobuf: the string at byte 3 is not UTF-8, in the field `next.s`",
		"\x0a\x01x", "!malformed Protobuf: byte 1 starts a value that is no int32, so the record may have another schema, in the field `n`",
		"\x22\x03abc", "!malformed Protobuf: the record is cut short or damaged at byte 3, in the field `r`",
		"\x12\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "!malformed Protobuf", `{"n":1}`, "!malformed Protobuf",
		string(deep), "!nested too deeply", "\x08\x01\x78\x01", "1",
		frame(7)+"\x00\x08\x02", "2", frame(7)+"\x02\x02\x08\x02", "!unknown schema: the record's framing names another message than M")
}

func TestProtobufThroughARegistry(t *testing.T) {
	server, input := startRegistry(t)
	input.Format = spec.Protobuf
	server.SeedSchema("unit", 1, 1, registeredProto(`package shop; enum Unit { KG = 0; LB = 1; }`))
	server.SeedSchema("orders-value", 1, 2, registeredProto(`package shop; message Order { int32 n = 1; }`))
	server.SeedSchema("orders-value", 2, 3, registeredProto(`package shop; import "shop/unit.proto";
		message Refund { map<string, int32> m = 1; message Order { sint32 n = 1; } } message Order { int64 n = 1; Unit unit = 2; }`,
		sr.SchemaReference{Name: "shop/unit.proto", Subject: "unit", Version: 1}))
	server.SeedSchema("orders-value", 3, 4, registeredProto(`message Order { repeated MEntry m = 2;
		message MEntry { option map_entry = true; string key = 1; int32 value = 2; } message Inner { int32 n = 1; } }`))
	generated := descriptorOf(t, `message Order { fixed32 n = 1; bool is_gift = 2; }`)
	for _, f := range generated.MessageType[0].Field {
		f.JsonName = nil
	}
	binary := must.Get(proto.Marshal(generated))
	server.SeedSchema("orders-value", 4, 5, sr.Schema{Type: sr.TypeProtobuf, Schema: base64.StdEncoding.EncodeToString(binary)})
	server.SeedSchema("avro", 1, 6, sr.Schema{Schema: `"int"`})
	server.SeedSchema("broken", 1, 7, registeredProto(`import "gone.proto"; message M { Gone g = 1; }`))

	const words = "n:number unit:string m.a:number"
	m := newMessages(t, input, fields(words))
	m.expect(frame(2)+"\x00\x08\x07", "7|-|-", frame(2)+"\x02\x00", "0|-|-", frame(3)+"\x02\x02\x08\x07\x10\x01", "7|LB|-", frame(3)+"\x04\x00\x00\x08\x07", "-4|-|-",
		frame(4)+"\x00\x12\x05\x0a\x01a\x10\x03", "-|-|3", frame(4)+"\x04\x00\x02\x08\x07", "7|-|-", frame(5)+"\x00\x0d\x07\x00\x00\x00", "7|-|-",
		frame(2)+"\x02\x08", "!unknown schema: schema 2: it lacks the message", frame(2), "!malformed Protobuf: the indexes",
		frame(6)+"\x00", "!wrong format: schema 6 is Avro, but input.format is protobuf", frame(9)+"\x00", "!unknown schema: schema 9: the registry does not have it",
		frame(7)+"\x00", "!unknown schema: schema 7: ", "\x08\x07", "!malformed Protobuf: the record has no schema id")
	inHeader := Message{Value: []byte("\x08\x07"), Headers: []Header{{[]byte(valueSchemaHeader), []byte(frame(3) + "\x02\x02")}}}
	keyed := Message{Key: []byte(frame(2) + "\x00\x08\x09"), Value: []byte(frame(2) + "\x00")}
	expectRows(t, []string{m.message(inHeader), newMessages(t, input, fields("$key.n:number")).message(keyed)}, "7|KG|-", "9")

	for _, framing := range []Message{{Value: []byte(frame(3) + "\x02\x02")}, {Headers: inHeader.Headers}} {
		newSweepTwins(t, input, fields(words)).check(t, "\x00\x08\x10\x80", func(random *rand.Rand) Message {
			return Message{Headers: framing.Headers, Value: protowire.AppendVarint(fmt.Appendf(nil, "%s\x10\x01\x08", framing.Value), random.Uint64N(999))}
		})
	}

	input.Message = "shop.Order"
	newMessages(t, input, fields("n:number")).expect(frame(3)+"\x02\x02\x08\x07", "7", frame(3)+"\x00", "!unknown schema: the record is a shop.Refund, but input.message is shop.Order")
}

func TestEncryptedProtobufFieldsAreRedacted(t *testing.T) {
	server, input := startRegistry(t)
	input.Format = spec.Protobuf
	schema := registeredProto(`package a; import "confluent/meta.proto"; message M { string card = 1 [(confluent.field_meta).tags = "PII"];
		string name = 2 [(confluent.field_meta) = { doc: "x", tags: ["A", "PII"] }]; string mail = 3; string open = 4; }`)
	schema.SchemaRuleSet = &sr.SchemaRuleSet{DomainRules: []sr.SchemaRule{{Name: "pii", Type: "ENCRYPT", Mode: sr.SchemaRuleModeWriteRead, Tags: []string{"PII"}}}}
	schema.SchemaMetadata = &sr.SchemaMetadata{Tags: map[string][]string{"**.mail": {"PII"}}}
	server.SeedSchema("a", 1, 1, schema)
	newMessages(t, input, fields("card:string name:string mail:string open:string")).expect(frame(1)+"\x00\x0a\x01c\x12\x01n\x1a\x01m\x22\x01o", "redacted|redacted|redacted|o")
}

func TestProtobufSchemasOnDisk(t *testing.T) {
	folder := t.TempDir()
	write := func(name, contents string) spec.Input {
		path := filepath.Join(folder, name)
		must.Pass(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must.Pass(t, os.WriteFile(path, []byte(contents), 0o600))
		return spec.Input{Format: spec.Protobuf, Schema: contents, SchemaFile: path}
	}
	write("shop/v1/address.proto", "\ufeff"+proto3+"package shop.v1;\r\n// Lines end in any way.\rmessage Address { string city = 1; }")
	input := write("shop/v1/order.proto", proto3+`package shop.v1; import "shop/v1/address.proto"; import "buf/validate/validate.proto";
		message Order { Address address = 1 [(buf.validate.field).required = true]; } service S { rpc Get(Elsewhere) returns (Order); }`)
	newMessages(t, input, fields("address.city:string")).expect("\x0a\x03\x0a\x01x", "x")

	server, registered := startRegistry(t)
	input.Registry, input.Topics = registered.Registry, registered.Topics
	value := must.Get(must.Get(must.Get(NewFormat(input)).NewEncoder()).Encode(nil, []byte(`{"address.city":"y"}`), nil))
	registered.Format = spec.Protobuf
	newMessages(t, registered, fields("address.city:string")).expect(string(value), "y")
	server.Close()

	// The number 13 is a carriage return, which must not be taken for the end of a line.
	set := &descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{descriptorOf(t, `package p; message A {} message B { int32 n = 13; }`)}}
	input = write("set.binpb", string(must.Get(proto.Marshal(set))))
	input.Message = "B"
	newMessages(t, input, fields("n:number")).expect("\x68\x07", "7")

	for want, input := range map[string]spec.Input{
		"input.message: say which message the topic holds: A, B":   protobufInput(`message A {} message B {}`),
		"input.message: the schema has no message C; it has p.A":   {Format: spec.Protobuf, Schema: proto3 + `package p; message A {}`, Message: "C"},
		"input.schema: bad.proto:2:21: syntax error":               write("bad.proto", proto3+"\nmessage A { int32 n 1; }"),
		"unknown type Gone; these imports were not found: g.proto": protobufInput(`import "g.proto"; message A { Gone g = 1; }`),
		"cycle found in imports":                                   write("loop.proto", proto3+`import "loop.proto";`),
		"needs input.schema or input.registry":                     {Format: spec.Protobuf},
	} {
		if _, err := NewFormat(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCommonProtobufTypes(t *testing.T) {
	input := protobufInput(`import "google/type/date.proto"; import "google/type/timeofday.proto"; import "google/type/decimal.proto"; import "google/type/money.proto";
		import "confluent/type/decimal.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
		message M { google.type.Date day = 1; google.type.TimeOfDay clock = 2; google.type.Decimal text = 3; confluent.type.Decimal exact = 4;
			google.type.Money price = 5; google.protobuf.Timestamp at = 6; google.protobuf.Duration span = 7; }`)
	const words = "day:timestamp clock:duration text:number exact:number price.units:number at:timestamp span:duration"
	roundTrip(t, "-", `{"day":"2024-05-13","clock":"14:30:00.5","text":"1.50","exact":-12.34,"price":{"units":3},"at":"1969-12-31T23:59:59.000000001Z","span":"-1.5s"}`, input, words)
	newMessages(t, input, fields("day:timestamp day.month:number exact:number")).expect("\x0a\x04\x10\x02\x18\x1e\x22\x06\x0a\x02\xfb\x2e\x18\x02", "wrong|2|-12.34")
}

func TestWhatProtobufCannotHold(t *testing.T) {
	input := protobufInput(`message M { int32 n = 1; enum E { A = 0; } E e = 2; oneof o { int32 a = 3; int32 b = 4; } repeated string r = 5; }`)
	encoder := must.Get(must.Get(NewFormat(input)).NewEncoder())
	for document, want := range map[string]string{
		`{"n":null}`: "field n: it has no value, and would be read as zero", `{"n":2147483648}`: "field n: its value is no int32", `{"n":1.5}`: "no int32",
		`{"e":"B"}`: "field e: its value is not in the enum", `{"a":1,"b":2}`: "a and b are both set", `{"r":[null]}`: "field r: it holds a null",
	} {
		if _, err := encoder.Encode(nil, []byte(document), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", document, err, want)
		}
	}
	if value := must.Get(encoder.Encode(nil, []byte(`{"n":0}`), nil)); value == nil || len(value) > 0 {
		t.Errorf("a message of zeros is %#v", value)
	}
}

func TestChangeEventsInProtobuf(t *testing.T) {
	input := protobufInput(`message Envelope { Row before = 1; Row after = 2; string op = 3; message Row { int32 n = 1; } }`)
	input.Envelope = spec.Debezium
	newMessages(t, input, fields("n:number before.n:number")).expect("\x12\x02\x08\x07\x1a\x01c", "7|null", "\x0a\x00\x1a\x01d", "!delete", "\x1a\x01u", "!not a change event")
}
