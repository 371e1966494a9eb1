package decode

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"pgregory.net/rapid"

	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

func avroInput(schema string) spec.Input {
	return spec.Input{Format: spec.Avro, Schema: schema}
}

// record returns the schema of a record with the one field v.
func record(fieldType string) string {
	return `{"type":"record","name":"R","fields":[{"name":"v","type":` + fieldType + `}]}`
}

// encode gives goavro's binary form of a record in Avro's JSON encoding.
func encode(t testing.TB, schema, textual string) string {
	t.Helper()
	codec := must.Get(goavro.NewCodec(schema))
	native, _, err := codec.NativeFromTextual([]byte(textual))
	return string(must.Get(codec.BinaryFromNative(nil, must.Get(native, err))))
}

func varint(n int64) string { return string(binary.AppendVarint(nil, n)) }

func TestLogicalTypes(t *testing.T) {
	for _, c := range []struct{ schema, value, kind, want string }{
		{`{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`, "\x04\xfb\x2e", "number", "-12.34"},
		{`{"type":"fixed","name":"F","size":3,"logicalType":"decimal","precision":5,"scale":1}`, "\x00\x00\x64", "string", "10"},
		{`{"type":"bytes","logicalType":"big-decimal"}`, "\x06\x02\x7b\x04", "number", "1.23"},
		{`{"type":"int","logicalType":"date"}`, varint(19856), "string", "2024-05-13"},
		{`{"type":"int","logicalType":"date"}`, varint(-1), "timestamp", "1969-12-31T00:00:00Z"},
		{`{"type":"long","logicalType":"timestamp-millis"}`, varint(1500), "timestamp", "1970-01-01T00:00:01.5Z"},
		{`{"type":"long","logicalType":"local-timestamp-micros"}`, varint(-1), "timestamp", "1969-12-31T23:59:59.999999Z"},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, varint(1715610600000000001), "timestamp", "1715610600000000.001"},
		{`{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}`, varint(5), "timestamp", "1970-01-01T00:00:00.000005Z"},
		{`{"type":"int","logicalType":"time-millis"}`, varint(3723004), "string", "01:02:03.004"},
		{`{"type":"long","logicalType":"time-micros"}`, varint(7), "duration", "7"},
		{`{"type":"fixed","name":"F","size":12,"logicalType":"duration"}`, "\x00\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00", "duration", "86400002000"},
		{`{"type":"fixed","name":"F","size":16,"logicalType":"uuid"}`, "0123456789abcdef", "string", "30313233-3435-3637-3839-616263646566"},
		{`{"type":"string","logicalType":"date"}`, "\x02x", "string", "x"},
		{`{"type":"long","logicalType":"unheard-of"}`, varint(1<<62 + 1), "number", "4611686018427387905"},
		{`{"type":"enum","name":"E","symbols":["no","yes"]}`, "\x02", "boolean", "true"},
		{`["string","long","null"]`, "\x02\x54", "number", "42"},
		{`"float"`, "\xcd\xcc\xcc\x3d", "number", "0.1"},
		{`{"type":"record","name":"D","connect.name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`,
			"\x06\x02\x7b", "number", "0.123"},
	} {
		input := avroInput(record(c.schema))
		newMessages(t, input, fields("v:"+c.kind)).expect(c.value, c.want)
		document := newMessages(t, input, fields(":document")).value(c.value)
		newMessages(t, spec.Input{}, fields("v:"+c.kind)).expect(document, c.want)
		if again := must.Get(must.Get(must.Get(NewFormat(input)).NewEncoder()).Encode(nil, []byte(document), nil)); string(again) != c.value {
			t.Errorf("%s is encoded as %q, want %q", document, again, c.value)
		}
	}
}

func TestDecimalsAgreeWithGoavro(t *testing.T) {
	schema := record(`{"type":"bytes","logicalType":"decimal","precision":99,"scale":9}`)
	m, codec := newMessages(t, avroInput(schema), fields("v:number")), must.Get(goavro.NewCodec(schema))
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.SliceOfN(rapid.Byte(), 1, 40).Draw(t, "digits")
		value := varint(int64(len(digits))) + string(digits)
		want, _, err := codec.NativeFromBinary([]byte(value))
		if got, ok := new(big.Rat).SetString(m.value(value)); err != nil || !ok || got.Cmp(want.(map[string]any)["v"].(*big.Rat)) != 0 {
			t.Fatalf("got %s, want %v (%v)", m.value(value), want, err)
		}
	})
}

const everything = `{"type":"record","name":"All","namespace":"t","fields":[
	{"name":"i","type":["null","int"]}, {"name":"skipped","type":["string","null"]}, {"name":"l","type":"long"},
	{"name":"d","type":["double","null"]}, {"name":"s","type":"string"}, {"name":"b","type":"boolean"}, {"name":"n","type":"null"},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["x","y"]}}, {"name":"a","type":{"type":"array","items":["null","long","E"]}},
	{"name":"m","type":{"type":"map","values":"int"}}, {"name":"unread","type":"double"}, {"name":"next","type":["null","All"]}, {"name":"last","type":"int"}]}`

const everythingFields = "i:number i:any l:number d:number s:string b:boolean n:any e:string a[1]:string m.k:number next:any next.l:string next.next.s:string last:number"

func anything(t *rapid.T, depth int) map[string]any {
	maybe := func(branch string, value any) any {
		if rapid.Bool().Draw(t, "null") {
			return nil
		}
		return goavro.Union(branch, value)
	}
	value := map[string]any{
		"i": maybe("int", rapid.Int32().Draw(t, "i")), "skipped": maybe("string", rapid.String().Draw(t, "skipped")), "l": rapid.Int64().Draw(t, "l"),
		"d": maybe("double", rapid.Float64().Draw(t, "d")), "s": rapid.StringN(0, 100, -1).Draw(t, "s"), "b": rapid.Bool().Draw(t, "b"), "n": nil, "e": "y",
		"a":      []any{maybe("t.E", "x"), maybe("long", 7), maybe("t.E", "y")}[rapid.IntRange(0, 3).Draw(t, "from"):],
		"m":      map[string]any{rapid.SampledFrom([]string{"k", "other"}).Draw(t, "key"): 5},
		"unread": 0.5, "next": nil, "last": rapid.Int32().Draw(t, "last"),
	}
	if depth < 2 {
		value["next"] = maybe("t.All", anything(t, depth+1))
	}
	return value
}

// plain turns goavro's value into encoding/json's.
func plain(native any) any {
	switch native := native.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, value := range native {
			object[key] = plain(value)
			if len(native) == 1 && slices.Contains([]string{"int", "long", "double", "string", "t.E", "t.All"}, key) {
				return object[key]
			}
		}
		return object
	case []any:
		array := make([]any, len(native))
		for i := range native {
			array[i] = plain(native[i])
		}
		return array
	case float64:
		if native != native {
			return nil
		}
		return json.Number(fmt.Sprint(native))
	case int32, int64:
		return json.Number(fmt.Sprint(native))
	}
	return native
}

// checkAvro compares the decoder with goavro, which takes more: trailing bytes, and integers that overflow.
func checkAvro(t interface{ Fatalf(string, ...any) }, m messages, codec *goavro.Codec, data []byte) {
	got := m.value(string(data))
	if got[0] == '!' {
		return
	}
	native, rest, err := codec.NativeFromBinary(data)
	if err != nil && strings.Contains(err.Error(), "duplicate key") {
		return
	}
	if err != nil || len(rest) > 0 {
		t.Fatalf("%q gave %s, but goavro leaves %d bytes and says %v", data, got, len(rest), err)
	}
	if want := naiveRow(plain(native), fields(everythingFields)); got != want {
		t.Fatalf("%q:\n got %s\nwant %s", data, got, want)
	}
}

func TestAvroAgreesWithGoavro(t *testing.T) {
	codec := must.Get(goavro.NewCodec(everything))
	m, documents := newMessages(t, avroInput(everything), fields(everythingFields)), newMessages(t, avroInput(everything), fields(":document"))
	fromJSON := newMessages(t, spec.Input{}, fields(everythingFields))
	rapid.Check(t, func(r *rapid.T) {
		data := must.Get(codec.BinaryFromNative(nil, anything(r, 0)))
		got := m.value(string(data))
		if strings.Contains(got, "both bare and") {
			return
		}
		if viaJSON := fromJSON.value(documents.value(string(data))); got[0] == '!' || got != viaJSON {
			r.Fatalf("%q gave %s, and as a document %s", data, got, viaJSON)
		}
		checkAvro(r, m, codec, data)
		checkAvro(r, m, codec, damage(r, data, "\x00\x01\x02\x04\x7f\x80"))
		checkAvro(r, m, codec, data[:rapid.IntRange(0, len(data)-1).Draw(r, "cut")])
		checkAvro(r, m, codec, append(data, 0))
	})
}

func FuzzAvro(f *testing.F) {
	codec := must.Get(goavro.NewCodec(everything))
	f.Add([]byte(encode(f, everything, `{"i":{"int":300},"skipped":null,"l":-5,"d":{"double":1.5},"s":"text","b":true,"n":null,"e":"x",
		"a":[null,{"long":1}],"m":{"k":1},"unread":0,"next":null,"last":9}`)))
	m := newMessages(f, avroInput(everything), fields(everythingFields))
	f.Fuzz(func(t *testing.T, data []byte) { checkAvro(t, m, codec, data) })
}

func FuzzAvroSchema(f *testing.F) {
	f.Add(everything, []byte{2, 2, 2, 0})
	f.Add(record(`{"type":"fixed","name":"F","size":2,"logicalType":"decimal","scale":1}`), []byte{1, 2})
	f.Fuzz(func(t *testing.T, schema string, value []byte) {
		if _, err := NewFormat(avroInput(schema)); err != nil {
			return
		}
		if got := newMessages(t, avroInput(schema), fields(":document")).value(string(value)); got[0] != '!' && !json.Valid([]byte(got)) {
			t.Fatalf("the document is %q", got)
		}
	})
}

func TestAvroLimits(t *testing.T) {
	for _, words := range []string{"w:any", "v[3]:any", ":document"} {
		newMessages(t, avroInput(record(`{"type":"array","items":"null"}`)), fields(words)).expect(varint(1<<60)+"\x00", "!too large")
		newMessages(t, avroInput(record(`{"type":"array","items":"int"}`)), fields(words)).expect(varint(1<<60)+"\x00", "!malformed Avro: the record is cut short")
		newMessages(t, avroInput(record(`["null","R"]`)), fields(words)).expect(strings.Repeat("\x02", 1<<20)+"\x00", "!nested too deeply")
		newMessages(t, avroInput(record(`"R"`)), fields(words)).expect("", "!nested too deeply")
	}
	// Each level doubles a record that takes no bytes.
	doubling := `{"type":"record","name":"L0","fields":[{"name":"a","type":"null"}]}`
	for i := range 60 {
		doubling = fmt.Sprintf(`{"type":"record","name":"L%d","fields":[{"name":"a","type":%s},{"name":"b","type":"L%d"}]}`, i+1, doubling, i)
	}
	newMessages(t, avroInput(doubling), fields("a.b:any")).expect("", "there")
	expectRows(t, []string{newMessages(t, avroInput(doubling), fields(":document")).message(Message{Value: []byte{}})}, "!too large")
	for _, schema := range []string{`{`, record(`"nope"`), record(`["int","int"]`), record(`null`), strings.Repeat("[", 5000) + strings.Repeat("]", 5000)} {
		if _, err := NewFormat(avroInput(schema)); err == nil || !strings.HasPrefix(err.Error(), "input.schema: ") {
			t.Errorf("%.80s: %v", schema, err)
		}
	}
}

func TestFramingsWithNoRegistry(t *testing.T) {
	schema := nullable("a:int b:int s:string")
	bare := encode(t, schema, `{"a":null,"b":null,"s":{"string":"hello"}}`)
	single := "\xc3\x01" + string(binary.LittleEndian.AppendUint64(nil, must.Get(goavro.NewCodec(schema)).Rabin))
	m := newMessages(t, avroInput(schema), fields("a:number s:string"))
	m.expect(bare, "null|hello", single+bare, "null|hello", bare+"\x00", "!malformed Avro: 1 bytes follow",
		"\x07"+bare[1:], "!malformed Avro: byte 1 does not fit", "\xc3\x01abcdefgh"+bare, "!unknown schema: the record is in single-object encoding",
		"\x00\x00\x02\x08\x01\x00\x00\x00", "!unknown schema: the record fits the schema both bare and in Confluent's framing")
	if got := m.value("\x00\x00\x00\x00\x07" + bare); !strings.HasSuffix(got, "needs input.registry") {
		t.Errorf("a framed record gave %s", got)
	}
}

func container(t testing.TB, codec, schema string, blocks ...[]any) string {
	var file bytes.Buffer
	writer := must.Get(goavro.NewOCFWriter(goavro.OCFConfig{W: &file, Schema: schema, CompressionName: codec}))
	for _, block := range blocks {
		if err := writer.Append(block); err != nil {
			t.Fatal(err)
		}
	}
	return file.String()
}

func TestContainers(t *testing.T) {
	var blocks [][]any
	var want []string
	for i := range 30000 {
		if i%11000 == 0 {
			blocks = append(blocks, nil)
		}
		want = append(want, fmt.Sprint(i*i, "-and-some-text"))
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], map[string]any{"v": want[i]})
	}
	for _, codec := range []string{"null", "deflate", "snappy"} {
		file := container(t, codec, record(`"string"`), blocks...)
		if got := readFile("-", file, spec.Input{}, fields("v:string")); !slices.Equal(got, want) {
			t.Errorf("%s: %d rows, the last %q", codec, len(got), got[len(got)-1])
		}
		for damaged, want := range map[string]string{file[:len(file)-20]: "is cut short", file[:len(file)-1] + string(^file[len(file)-1]): "is damaged"} {
			got := readFile("f.avro", damaged, spec.Input{}, fields("v:string"))
			expectRows(t, got[len(got)-1:], "!f.avro: record 22001: the Avro file "+want)
		}
	}
}

func FuzzContainer(f *testing.F) {
	for _, codec := range []string{"null", "deflate", "snappy"} {
		f.Add(container(f, codec, record(`["null","string"]`), []any{map[string]any{"v": nil}, map[string]any{"v": goavro.Union("string", "text")}}))
	}
	f.Fuzz(func(t *testing.T, file string) {
		for _, row := range readFile("f.avro", file, spec.Input{}, fields(":document")) {
			if row[0] != '!' && !json.Valid([]byte(row)) {
				t.Fatalf("the document is %q", row)
			}
		}
	})
}

func TestApacheSamples(t *testing.T) {
	schema := fields("station:string time:timestamp temp:number :document")
	want := readFile("w.json", sample(t, "avro/weather.json"), spec.Input{}, schema)
	for _, name := range []string{"weather", "weather-deflate", "weather-snappy", "weather-zstd"} {
		expectRows(t, readFile("w.avro", sample(t, "avro/"+name+".avro"), spec.Input{}, schema), want...)
	}
	for name, rows := range map[string]int{"syncInMeta": 6001, "schemas/simple/data": 3, "schemas/withUnion/data": 3} {
		if got := readFile("-", sample(t, "avro/"+name+".avro"), spec.Input{}, fields(":document")); len(got) != rows || got[rows-1][0] != '{' {
			t.Errorf("%s: %d rows, the last %s", name, len(got), got[len(got)-1])
		}
	}
	must.Get(NewFormat(avroInput(sample(t, "avro/interop.avsc"))))
	newMessages(t, avroInput(sample(t, "avro/messageV1/test_schema.avsc")), fields("id:number tags[1]:string")).
		expect(sample(t, "avro/messageV1/test_message.bin"), "42|cat_hater")
}
