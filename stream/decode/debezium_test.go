package decode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

var debezium = spec.Input{Envelope: spec.Debezium}

func created(after string) string { return `{"before":null,"after":` + after + `,"op":"c"}` }

func TestRemovalsAreKeptApartOnRequest(t *testing.T) {
	const words = "id:number before.id:number $op:string"
	events := []string{created(`{"id":1}`), `{"before":{"id":2},"after":null,"op":"d"}`, `{"op":"m"}`, `{"op":"t"}`}
	file := strings.Repeat(strings.Join(events, "\n")+"\n", column.MaxRows)
	asking := fields(words)
	asking.Removals = true
	if !slices.Equal(readFile("-", file, debezium, asking), readFile("-", file, debezium, fields(words))) {
		t.Error("asking for removals changed the other rows or the skips")
	}
	var kept []string
	err := eachBatch("-", []byte(file), debezium, asking, func(b *column.Batch, skips []Skip) {
		for _, skip := range skips {
			if skip.Kept {
				kept = append(kept, fmt.Sprint(b.Removals.Offsets[skip.Removal]%4, ":", describe(b.Removals, skip.Removal)))
			}
		}
	})
	expectRows(t, must.Get(kept, err), slices.Repeat([]string{"2:null|2|d", "0:-|-|t"}, column.MaxRows)...)

	input := avroInput(nullable(`before:` + record(`"int"`) + ` after:R op:string`))
	input.Envelope, asking = spec.Debezium, fields("before.v:number $key:string")
	asking.Removals = true
	m := newMessages(t, input, asking)
	deleted := Message{Key: []byte("k"), Value: []byte(encode(t, input.Schema, `{"before":{"R":{"v":1}},"after":null,"op":{"string":"d"}}`))}
	for !m.batch.Full() {
		m.message(deleted)
	}
	if removals := m.batch.Removals; m.batch.Len != 0 || !removals.Full() || describe(removals, removals.Len-1) != "1|k" {
		t.Errorf("%d rows and %d removals", m.batch.Len, removals.Len)
	}
}

func TestPlaceholdersAreRedactedWithAllBeneath(t *testing.T) {
	const words, hidden = "v:any v[0]:string v[40]:number v.k:any", "redacted|redacted|redacted|redacted"
	text := `"` + column.Unavailable + `"`
	numbers := strings.Join(strings.Fields(fmt.Sprintf("%d", []byte(column.Unavailable))), ",")
	for value, avroType := range map[string]string{
		text:                                    `"string"`,
		numbers:                                 `{"type":"array","items":"int"}`,
		strings.ReplaceAll(numbers, ",", ".0,"): `{"type":"array","items":"double"}`,
		"[" + text + "]":                        `{"type":"array","items":"string"}`,
		`["` + route.UnavailableUUID + `"]`:     `{"type":"array","items":"string"}`,
		"{" + text + ":" + text + "}":           `{"type":"map","values":"string"}`,
	} {
		row, input := `{"v":`+value+`}`, avroInput(record(avroType))
		newMessages(t, debezium, fields(words)).expect(created(row), hidden)
		newMessages(t, input, fields(words)).expect(encode(t, input.Schema, row), hidden)
		newMessages(t, spec.Input{}, fields(":document")).expect(row, `{"v":`+text+`}`)
		expectRows(t, readFile("f.jsonl", strings.Repeat(row+"\n", 2000), spec.Input{}, fields(words)), slices.Repeat([]string{hidden}, 2000)...)
	}
	newMessages(t, debezium, fields("v:string v[0]:number")).expect(
		created(`{"v":"`+route.UnavailableUUID+`"}`), "redacted|-", created(`{"v":`+strings.Replace(numbers, "100", "7", 1)+`}`), "wrong|95")
}

func TestMongoDB(t *testing.T) {
	inString := func(document string) string { return string(must.Get(json.Marshal(document))) }
	after := inString(`{"_id": {"$oid": "5f"}, "n": {"$numberLong": "1004"}, "at": {"$date": 1500}, "p": {"q": [{"$numberDecimal": "1.50"}, "{\"$oid\":1}"]},
		"old": {"$date": {"$numberLong": "-1000"}}, "code": "1234"}`)
	const words = "_id:string n:number at:timestamp p.q[0]:number p.q[1]:string old:timestamp code:number before.n:number"
	const row = `5f|1004|1970-01-01T00:00:01.5Z|1.5|{"$oid":1}|1969-12-31T23:59:59Z|1234|`
	newMessages(t, debezium, fields(words)).expect(
		created(after), row+"null",
		`{"before":`+inString(`{"n":{"$numberDouble":"-Infinity"}}`)+`,"after":`+after+`,"op":"u"}`, row+"-Inf",
		created(`"{\"n\":}"`), "!malformed JSON: in the text of \"after\": unexpected character at byte 6, in the field `n`",
		created(`"7"`), "!not an object",
		`{"after":null,"updateDescription":{},"op":"u"}`, `!not a change event: the event has no row in "after"`,
		`{"before":"{","after":null,"op":"d"}`, "!delete")
	roundTrip(t, "-", created(after), spec.Input{Envelope: spec.Debezium, NumericStrings: true}, words)

	input := avroInput(nullable("after:string op:string"))
	input.Envelope = spec.Debezium
	newMessages(t, input, fields(words)).expect(encode(t, input.Schema, `{"after":{"string":`+after+`},"op":{"string":"c"}}`), row+"-")
}

func TestBase64DecimalsAreNeverNumbers(t *testing.T) {
	amount := func(text string) string { return created(`{"v":"` + text + `"}`) }
	newMessages(t, debezium, fields("v:number v:string")).expect(
		amount("+999"), "wrong|+999", amount("1234"), "wrong|1234", amount("1e10"), "wrong|1e10", amount("12.5"), "12.5|12.5", amount("123"), "123|123",
		`{"schema":{"type":"struct"},"payload":`+amount("1234")+`}`, "1234|1234", `{"schema":null,"payload":`+amount("1234")+`}`, "wrong|1234")
	newMessages(t, spec.Input{Envelope: spec.Debezium, NumericStrings: true}, fields("v:number")).expect(amount("1234"), "1234")
}

func TestNaNAndInfinitiesInEveryFormat(t *testing.T) {
	const words = "a:number a:any b:number c:number"
	const row = "null|null|+Inf|-Inf"
	newMessages(t, spec.Input{}, fields(words)).expect(`{"a":NaN,"b":Infinity,"c":-Infinity,"z":[NaN]}`, row, `{"a":"NaN","b":"Infinity","c":"-Infinity"}`, row,
		`{"a":Nan}`, "!malformed JSON", `{"z":-Inf}`, "!malformed JSON")
	const table = "a,b,c\nNaN,inf,-inf\n"
	expectRows(t, readFile("t.csv", table, spec.Input{}, fields(words)), row)
	roundTrip(t, "t.csv", table, avroInput(nullable("a:double b:double c:float")), words)
	newMessages(t, avroInput(record(`{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}`)), fields("v:timestamp")).
		expect(varint(9223372036825200000), "+Inf", varint(-9223372036832400000), "-Inf")
}
