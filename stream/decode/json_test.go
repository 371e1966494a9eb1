package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

func TestJSONPaths(t *testing.T) {
	newMessages(t, spec.Input{}, fields("a:any a.b:number a.b:string a.b.c:any v[1]:boolean")).expect(
		`{"a":{"b":1.50},"v":[0,1]}`, "there|1.5|1.5|-|true",
		`{"v":[0],"a":{"b":"7"}}`, "there|7|7|-|-",
		`{"a":{"b":{"c":[]}}}`, "there|wrong|wrong|there|-",
		`{"a":null,"v":null}`, "null|null|null|null|null",
		`{"a":3,"v":{"1":true}}`, "there|-|-|-|-",
		` { "\u0061" : { "b" : "\ud83d\ude00\n" } } `, "there|wrong|😀\n|-|-",
		`{"a":{"b":1},"a":{}}`, "there|-|-|-|-",
		`{"a.b":2,"a":{"z":1}}`, "there|2|2|-|-",
		`{"a.b":2,"a":{"b":1}}`, "there|1|1|-|-",
		`{"a":{"b":228930314431312345}}`, "there|228930314431312345|228930314431312345|-|-",
		"\x00\x00\x00\x00\x07"+`{"a":1}`, "there|-|-|-|-",
		`{}`, "-|-|-|-|-",
	)
}

func TestJSONRejectionsLeaveNoTrace(t *testing.T) {
	m := newMessages(t, spec.Input{}, fields("a:number b:string"))
	for value, want := range map[string]string{
		`{"a":1,"b":"secret`:       "!malformed JSON: the record is cut short after 18 bytes",
		`{"a":1} x`:                "!malformed JSON: unexpected character at byte 9",
		`{"a":01,"b":"......"`:     "!malformed JSON: unexpected character at byte 7",
		`{"a":1,}`:                 "!malformed JSON",
		"{\"a\":1,\"z\":\"\xfc\"}": "!malformed JSON: the text is not UTF-8 at byte 13",
		``:                         "!malformed JSON: the record is empty",
		`[1]`:                      "!not an object",
		`null`:                     "!not an object",
		`{"a":1,"z":` + strings.Repeat("[", 1<<20): "!nested too deeply",
	} {
		m.expect(value, want, `{}`, "-|-")
	}
	if got := m.message(Message{}); !matches(got, "!tombstone") {
		t.Errorf("a nil value gave %s", got)
	}
	if got := m.message(Message{Value: make([]byte, route.MaxRecord+1)}); !matches(got, "!too large") {
		t.Errorf("a huge value gave %s", got)
	}
}

func TestMissingAndRedactedSpellings(t *testing.T) {
	schema := fields("n:number n:any s:string :document")
	schema.Fields[2].Redacted = []string{"***"}
	newMessages(t, spec.Input{Missing: []string{"n/a", "-999"}}, schema).expect(
		`{"n":-999,"s":"n/a","z":["n/a"]}`, `null|null|null|{"n":null,"s":null,"z":[null]}`,
		`{"n":-999.0,"s":"***"}`, `null|null|redacted|{"n":null,"s":"***"}`,
		`{"n":"__debezium_unavailable_value","s":""}`, `redacted|redacted||{"n":"__debezium_unavailable_value","s":""}`,
	)
}

func TestMetadata(t *testing.T) {
	m := newMessages(t, spec.Input{}, fields("$key:string $key.id:number $topic:string $partition:number $headers.trace.id:string $id:number"))
	if !m.NeedsHeaders() || newMessages(t, spec.Input{}, fields("$topic:string")).NeedsHeaders() {
		t.Error("only keys and headers need metadata")
	}
	value := []byte(`{"$id":9,"$topic":"forged"}`)
	expectRows(t, []string{
		m.message(Message{Topic: "t", Partition: 3, Key: []byte(`{"id":4}`), Value: value, Headers: []Header{{[]byte("trace.id"), []byte("x")}}}),
		m.message(Message{Topic: "u", Value: value}),
		m.message(Message{Topic: "u", Key: []byte(`{"id":4`), Value: value}),
	}, `{"id":4}|4|t|3|x|9`, "null|null|u|0|-|9", `{"id":4|-|u|0|-|9`)
}

func TestKeysPastThoseRememberedAreStillRead(t *testing.T) {
	m := newMessages(t, spec.Input{}, fields("a:number"))
	for i := range 20000 {
		m.expect(fmt.Sprintf(`{"k%d":0,"a":%[1]d,"%s":0}`, i, strings.Repeat("k", i%300)), fmt.Sprint(i))
	}
}

const oracleFields = "a:number a:string b:any b.a:string b.b:boolean c[1]:number c[0].a:number"

// naiveRow is what the oracle's generic value gives the columns.
func naiveRow(record any, schema *column.Schema) string {
	b := column.NewBatch(schema)
	for i, field := range schema.Fields {
		value, found := record, true
		for _, step := range field.Path {
			object, _ := value.(map[string]any)
			array, _ := value.([]any)
			switch {
			case value == nil:
			case !step.Element:
				value, found = object[step.Key]
			case step.Index < len(array):
				value = array[step.Index]
			default:
				value, found = nil, false
			}
		}
		w := column.NewWriter(field, nil)
		w.Column = &b.Columns[i]
		switch value := value.(type) {
		case nil:
			if found {
				w.Column.States[0] = column.Null
			}
		case bool:
			w.Bool(0, value)
		case string:
			w.String(0, []byte(value))
		case json.Number:
			w.Decimal(0, []byte(value))
		default:
			w.Opaque(0)
		}
	}
	return describe(b, 0)
}

// checkJSON compares the decoder with encoding/json. Earlier records leave their guesses behind.
func checkJSON(t interface{ Fatalf(string, ...any) }, m messages, data []byte) {
	got := m.value(string(data))
	var record map[string]any
	oracle := json.NewDecoder(bytes.NewReader(data))
	oracle.UseNumber()
	valid := json.Valid(data) && utf8.Valid(data) && oracle.Decode(&record) == nil && record != nil
	switch {
	case bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity")):
	case framed(data) || strings.HasPrefix(got, "!"+route.TooDeep):
	case valid == (got[0] == '!'):
		t.Fatalf("%q: got %s, but encoding/json says valid=%v", data, got, valid)
	case valid && !slices.ContainsFunc([]string{"b.a", "b.b", "c[1]", "c[0].a"}, func(flat string) bool { _, ok := record[flat]; return ok }):
		if want := naiveRow(record, fields(oracleFields)); got != want {
			t.Fatalf("%q:\n got %s\nwant %s", data, got, want)
		}
	}
}

func jsonText(t *rapid.T, depth int) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", "", " ", "\n\t"}).Draw(t, "space") }
	kind := rapid.IntRange(0, 3).Draw(t, "kind")
	if depth > 0 && (kind > 1 || depth > 2) {
		return rapid.SampledFrom([]string{"0", "-0", "1", "-1234567", "12345678", "1.5", "2E3", "9007199254740993", "null", "true", "false",
			`""`, `"yes"`, `"12"`, `"a longer text, é"`, `"\"\\\u00e9\ud800x"`}).Draw(t, "scalar")
	}
	items := make([]string, rapid.IntRange(0, 4).Draw(t, "items"))
	object := depth == 0 || kind == 0
	for i := range items {
		items[i] = space() + jsonText(t, depth+1) + space()
		if object {
			items[i] = fmt.Sprintf("%s%q%s:%s", space(), rapid.SampledFrom([]string{"a", "b", "c", "a rather longer key"}).Draw(t, "key"), space(), items[i])
		}
	}
	if object {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// damage changes, drops or keeps one byte.
func damage(t *rapid.T, data []byte, alphabet string) []byte {
	i := rapid.IntRange(0, len(data)-1).Draw(t, "at")
	return slices.Concat(data[:i], rapid.SliceOfN(rapid.SampledFrom([]byte(alphabet)), 0, 1).Draw(t, "byte"), data[i+1:])
}

func TestJSONAgreesWithEncodingJSON(t *testing.T) {
	m := newMessages(t, spec.Input{}, fields(oracleFields))
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(jsonText(t, 0))
		for _, data := range [][]byte{data, data, damage(t, data, "{}[],:\"\\0-.e \x01\xff"), data[:len(data)-1]} {
			checkJSON(t, m, data)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":-12,"b":{"a":"x\u00e9","b":true},"c":[{"a":1e3},2.5]}`), []byte(`{"a":-12, "c":null,"b":{"a":0}}`))
	m, wrapped := newMessages(f, spec.Input{}, fields(oracleFields)), newMessages(f, spec.Input{Envelope: spec.Debezium}, fields(":document"))
	f.Add([]byte(`{"schema":{"fields":[{"field":"after","items":`+connectSchema+`}]},"payload":{"op":"c","after":{"a":{"price":"BNI=","rates":[{"scale":3,"value":"ew=="}]}}}}`), []byte(`{"op":"u","before":{},"after":{}}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		checkJSON(t, m, first)
		checkJSON(t, m, second)
		for _, data := range [][]byte{first, second} {
			if got := wrapped.value(string(data)); got[0] != '!' && !json.Valid([]byte(got)) {
				t.Fatalf("%q has the document %q", data, got)
			}
		}
	})
}

func TestJSONFiles(t *testing.T) {
	for contents, want := range map[string][]string{
		"{\"a\":1}\r\n\r\n{\"a\":2}":                        {"1", "2"},
		"\ufeff[{\"a\":1},\n {\"a\":2,\"s\":\"]\\\"\"}]\n":  {"1", "2"},
		`[{"a":1},{"a":2}]`:                                 {"1", "2"},
		"{\n \"a\": 1\n}\n{\n \"a\": x\n}{\n \"a\": 2\n}\n": {"1", "!4: malformed JSON", "2"},
		`{"a":1}{"a":2}`:                                    {"1", "2"},
		"{\"a\":\n{\"a\":1}\n{\"a\":2}\n":                   {"!1: malformed JSON", "1", "2"},
		"[1]\n{\"a\":1}\n":                                  {"!1: not an object", "1"},
		"[\n{\"a\":1},\n7]":                                 {"1", "!3: not an object"},
		"[{\"a\":1},\n{\"a\":":                              {"!f.json:2: the JSON that starts here is cut short"},
		`[{"a":1},`:                                         {"!f.json:1: the JSON array is never closed"},
		"[]":                                                nil,
		"":                                                  nil,
	} {
		expectRows(t, readFile("f.json", contents, spec.Input{}, fields("a:number")), want...)
	}
}
