package decode

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"pacstream/schemas/spec"
)

func TestEachTopicIsReadInItsOwnContext(t *testing.T) {
	server, input := startRegistry(t)
	referring := sr.Schema{Schema: record(`"E"`), References: []sr.SchemaReference{{Name: "E", Subject: "e", Version: 1}}}
	for context, topic := range map[string]string{"": "home", ":.linked:": "away"} {
		server.SeedSchema(context+"e", 1, 1, sr.Schema{Schema: `{"type":"enum","name":"E","symbols":["` + topic + `"]}`})
		server.SeedSchema(context+topic+"-value", 1, 2, referring)
	}
	m := newMessages(t, input, fields("v:string"))
	for topic, want := range map[string]string{"home": "home", "away": "away", "named-by-record": "home"} {
		expectRows(t, []string{m.message(Message{Topic: topic, Value: []byte(frame(2) + "\x00")})}, want)
	}
}

func TestKeysOfConfluentsSerializers(t *testing.T) {
	server, input := startRegistry(t)
	server.SeedSchema("orders-key", 1, 1, sr.Schema{Schema: record(`"int"`)})
	server.SeedSchema("orders-key", 2, 2, sr.Schema{Schema: `"string"`})
	server.SeedSchema("orders-key", 3, 3, sr.Schema{Schema: `{}`, Type: sr.TypeJSON})
	input.Format = spec.JSON
	const words = "$key.v:number $key:string"
	registered, alone := newMessages(t, input, fields(words)), newMessages(t, spec.Input{}, fields(words))
	keyed := func(key string, headers ...Header) Message {
		return Message{Topic: "orders", Key: []byte(key), Value: []byte(`{"a":1}`), Headers: headers}
	}
	keys := [][3]string{ // with a registry, and without
		{frame(1) + "\x0e", "7|" + frame(1) + "\x0e", "wrong|" + frame(1) + "\x0e"},
		{frame(2) + "\x02k", "-|k", "wrong|" + frame(2) + "\x02k"},
		{frame(3) + `{"v":7}`, `7|{"v":7}`, `7|{"v":7}`},
		{frame(3) + `"k"`, "-|k", "-|k"},
		{frame(9) + "abc", "wrong|" + frame(9) + "abc", "wrong|" + frame(9) + "abc"},
		{"plain", "-|plain", "-|plain"},
	}
	for _, c := range keys {
		expectRows(t, []string{registered.message(keyed(c[0])), alone.message(keyed(c[0]))}, c[1], c[2])
	}
	expectRows(t, []string{registered.message(keyed("\x02k", Header{[]byte(keySchemaHeader), []byte(frame(2))}))}, "-|k")
	newSweepTwins(t, input, fields(words+" a:number")).check(t, "{}1", func(random *rand.Rand) Message { return keyed(keys[random.IntN(4)][0]) })

	server.Close()
	expectRows(t, []string{newMessages(t, input, fields(words)).message(keyed(keys[0][0]))}, "!error: schema registry")
}

func TestEncryptedFieldsAreRedacted(t *testing.T) {
	server, input := startRegistry(t)
	encrypting := func(schema string, kind sr.SchemaType, tagged string, disabled bool) sr.Schema {
		rule := sr.SchemaRule{Name: "pii", Type: "ENCRYPT", Mode: sr.SchemaRuleModeWriteRead, Tags: []string{"PII"}, Disabled: disabled}
		return sr.Schema{
			Schema: schema, Type: kind, SchemaRuleSet: &sr.SchemaRuleSet{DomainRules: []sr.SchemaRule{rule}},
			SchemaMetadata: &sr.SchemaMetadata{Tags: map[string][]string{tagged: {"PII"}}},
		}
	}
	const avroSchema = `{"type":"record","name":"a.R","fields":[{"name":"card","type":["null","string"],"confluent:tags":["PII"]},
		{"name":"mail","type":"string"}, {"name":"open","type":"string","confluent:tags":["PUBLIC"]}]}`
	const jsonSchema = `{"properties":{"card":{"oneOf":[{"type":"null"},{"$ref":"#/$defs/secret"}]},"mail":{},"open":{},"next":{"$ref":"#"}},
		"$defs":{"secret":{"type":"string","confluent:tags":["PII"]}}}`
	server.SeedSchema("a", 1, 1, encrypting(avroSchema, sr.TypeAvro, "**.mail", false))
	server.SeedSchema("b", 1, 2, encrypting(avroSchema, sr.TypeAvro, "**.mail", true))
	server.SeedSchema("c", 1, 3, encrypting(jsonSchema, sr.TypeJSON, "$.ma*", false))
	server.SeedSchema("d", 1, 4, sr.Schema{Schema: jsonSchema, Type: sr.TypeJSON})
	const words = "card:string mail:string open:string next.next.card:string"
	newMessages(t, input, fields(words)).expect(frame(1)+"\x02\x02c\x02m\x02o", "redacted|redacted|o|-", frame(1)+"\x00\x02m\x02o", "null|redacted|o|-",
		frame(2)+"\x02\x02c\x02m\x02o", "c|m|o|-")

	input.Format = spec.JSON
	const value = `{"card":"c","mail":"m","open":"o","next":{"next":{"card":"n"}}}`
	newMessages(t, input, fields(words)).expect(frame(3)+value, "redacted|redacted|o|redacted", frame(4)+value, "c|m|o|n", frame(3)+`{"card":null}`, "null|-|-|-", value, "c|m|o|n")
	twins := newSweepTwins(t, input, fields(words))
	for _, id := range []uint32{3, 3, 4, 4, 4, 4, 3, 3, 3} {
		twins.compare(t, slices.Repeat([]Message{{Value: []byte(frame(id) + value)}}, 20), "")
	}
}

func TestARegistryWithNoGUIDs(t *testing.T) {
	server, input := startRegistry(t)
	for missing, want := range map[string]string{"/schemas/guids": "!unknown schema: schema 30313233-3435-3637-3839-616263646566: the registry cannot look up a GUID", "/": "!error"} {
		server.ClearInterceptors()
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.HasPrefix(r.URL.Path, missing) {
				http.Error(w, `{"error_code":0,"message":"no such page"}`, http.StatusNotFound)
			} else {
				fmt.Fprint(w, `["AVRO"]`)
			}
			return true
		})
		message := Message{Value: []byte{2}, Headers: []Header{{[]byte(valueSchemaHeader), []byte("\x010123456789abcdef")}}}
		expectRows(t, []string{newMessages(t, input, fields("v:number")).message(message)}, want)
	}
}

func TestProtobufIsCalledByItsName(t *testing.T) {
	server, input := startRegistry(t)
	server.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: `syntax = "proto3"; message M { int32 v = 1; }`, Type: sr.TypeProtobuf})
	for _, input := range []spec.Input{input, {Registry: input.Registry}, {}} {
		newMessages(t, input, fields("v:number")).expect(frame(1)+"\x00\x08\x07", "!wrong format", frame(1)+"\x04\x02\x00\x12\x01x", "!wrong format")
	}
	newMessages(t, spec.Input{}, fields("v:number")).expect(frame(1)+`{"v":`, "!malformed JSON")
}

func TestAvroSchemasThatJavaReads(t *testing.T) {
	input := avroInput(`{"type":"record","name":"Value","namespace":"my-db.public.orders","size":"large","Type":"PII","symbols":7,"fields":[
		{"name":"größe","type":{"type":"int","scale":"big","items":1,"fields":{}},"Name":"Label","size":"large","values":["a",1]},
		{"name":"e","type":["null",{"type":"enum","name":"Maß","symbols":["groß"]}],"Type":"PII"}]}`)
	const document = `{"größe":7,"e":"groß"}`
	newMessages(t, input, fields("größe:number Label:any :document")).expect("\x0e\x02\x00", "7|-|"+document)
	roundTrip(t, "-", document, input, "größe:number e:string")

	// The specification's own check value, for the schema "int".
	single := singleMarker + string(binary.LittleEndian.AppendUint64(nil, 8247732601305521295))
	newMessages(t, avroInput(`"int"`), fields("v:any")).expect(single+"\x02", "!not an object")
}

func TestRejectionsNameTheFieldAndNeverAValue(t *testing.T) {
	const secret = "\x0csecret"
	newMessages(t, avroInput(`{"type":"record","name":"R","fields":[{"name":"s","type":"string"},{"name":"note","type":["null","int"]},
		{"name":"m","type":{"type":"map","values":{"type":"array","items":{"type":"enum","name":"E","symbols":["a"]}}}}]}`), fields("s:any")).expect(
		secret+"\x08", "!malformed Avro: byte 8 does not fit the schema, in the field `note`: it selects none of the union's 2 branches",
		secret+"\x02"+varint(1<<40), "!malformed Avro: byte 9 does not fit the schema, in the field `note`: the number is too large for the type int",
		secret+"\x00\x02"+secret+"\x04\x00\x0a", "!malformed Avro: byte 19 does not fit the schema, in the field `m.…[1]`: it selects none of the enum's 1 symbols",
		secret[:4], "!malformed Avro: the record is cut short after 4 bytes, in the field `s`,")
	m := newMessages(t, spec.Input{}, fields("a:any"))
	for value, field := range map[string]string{
		`{"s":"se,{cret","paid":True}`: "paid", `{"a":{"b":[1,{"c":2},{"d":secret}]}}`: "a.b[2].d", `{"by":{"secret@example.org":01}}`: "by.…", `{"a":1,"s":"secret`: "s",
	} {
		if got := m.value(value); !strings.HasSuffix(got, ", in the field `"+field+"`") || strings.Contains(got, "cret") {
			t.Errorf("%s: %s", value, got)
		}
	}
}
