package decode

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// nullable returns the Avro schema of a record with the given name:type fields.
func nullable(words string) string {
	var fields []string
	for word := range strings.FieldsSeq(words) {
		name, kind, _ := strings.Cut(word, ":")
		if kind[0] != '{' {
			kind = `"` + kind + `"`
		}
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":["null",%s]}`, name, kind))
	}
	return `{"type":"record","name":"Row","fields":[` + strings.Join(fields, ",") + `]}`
}

var flightsSchema = nullable(`year:int month:int day:int dep_time:int dep_delay:int arr_time:int arr_delay:int carrier:string
	tailnum:string flight:int origin:string dest:string air_time:int distance:int hour:int minute:int`)

const flightsFields = `month:number dep_time:any dep_delay:number arr_delay:number arr_delay:any carrier:string origin:string
	dest:string air_time:number distance:number hour:number`

func flights(t testing.TB, rows int) string {
	all := must.Get(io.ReadAll(io.LimitReader(must.Get(gzip.NewReader(strings.NewReader(sample(t, "tables/flights.csv.gz")))), int64(rows)*60)))
	return string(all[:bytes.LastIndexByte(all, '\n')+1])
}

func TestFormatsGiveTheSameColumns(t *testing.T) {
	const table = `id,price,ok,at,code,p.mag,NOTE
228930314431312345,1.25,yes,2024-05-01T10:00:00.5Z,007,4.5,"say ""hi"""
-3,NA,0,2024-05-01,42,,
0,-1e-2,,,1.5,-1,n/a
`
	const words = "id:number id:string price:number price:any ok:boolean at:timestamp code:string p.mag:number note:string"
	input := spec.Input{Missing: []string{"n/a"}}
	expectRows(t, readFile("t.csv", table, input, fields(words)),
		`228930314431312345|228930314431312345|1.25|there|true|2024-05-01T10:00:00.5Z|007|4.5|say "hi"`,
		"-3|-3|null|null|false|2024-05-01T00:00:00Z|42|null|null",
		"0|0|-0.01|there|null|null|1.5|-1|null")
	for _, input.Envelope = range []spec.Envelope{spec.NoEnvelope, spec.Connect, spec.Debezium} {
		roundTrip(t, "t.csv", table, input, words)
	}
	input.Format, input.Envelope = spec.Avro, spec.NoEnvelope
	input.Schema = nullable(`id:long price:{"type":"bytes","logicalType":"decimal","precision":9,"scale":2} ok:boolean
		at:{"type":"long","logicalType":"timestamp-micros"} code:string note:string
		p:{"type":"record","name":"P","fields":[{"name":"mag","type":["float","null"]}]}`)
	roundTrip(t, "t.csv", table, input, words)
}

func TestRealDataRoundTrips(t *testing.T) {
	table := flights(t, 2000)
	roundTrip(t, "f.csv", table, spec.Input{}, flightsFields)
	roundTrip(t, "f.csv", table, spec.Input{Format: spec.Avro, Schema: flightsSchema}, flightsFields)
	roundTrip(t, "-", sample(t, "events/earthquakes.jsonl"), spec.Input{}, quakeFields)
	roundTrip(t, "-", sample(t, "tables/penguins_raw.csv"), spec.Input{Missing: []string{"NA"}}, "Stage:string Date+Egg:timestamp Body+Mass+(g):number Sex:string")
}

const quakeFields = `properties.mag:number properties.felt:number properties.cdi:number properties.alert:any properties.status:string
	properties.gap:number properties.nst:number properties.time:timestamp geometry.coordinates[2]:number`

func TestEncoderHidesLeaves(t *testing.T) {
	document := []byte(`{"a":{"b":1,"c":[2,{"d":3}]},"e.f":4,"g":null}`)
	leaves := must.Get(Leaves(document))
	if got := fmt.Sprint(leaves); got != "[a.b a.c[0] a.c[1].d e.f g]" {
		t.Errorf("leaves: %s", got)
	}
	encoder := must.Get(must.Get(NewFormat(spec.Input{})).NewEncoder())
	got := must.Get(encoder.Encode([]byte("kept"), document, []column.Path{leaves[0], leaves[2], column.Keys("e", "f")}))
	if want := `kept{"a":{"b":null,"c":[2,{"d":null}]},"e.f":null,"g":null}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEncoderNamesTheFieldThatDoesNotFit(t *testing.T) {
	input := spec.Input{Format: spec.Avro, Schema: `{"type":"record","name":"R","fields":[{"name":"n","type":"int"}]}`}
	encoder := must.Get(must.Get(NewFormat(input)).NewEncoder())
	for _, document := range []string{`{"n":1.5}`, `{"n":3000000000}`, `{"n":"secret"}`, `{}`} {
		if _, err := encoder.Encode(nil, []byte(document), nil); err == nil || !strings.Contains(err.Error(), "field n: it") {
			t.Errorf("%s: %v", document, err)
		}
	}
}

func TestVectors(t *testing.T) {
	input := spec.Input{Format: spec.Vector}
	const words, row = "x1:boolean x2:number x3:boolean x4:boolean x9:boolean", "false|1|null|true|-"
	const avro = "\x08\x02\x00\x02\x01\x00\x02\x01\x00"
	newMessages(t, input, fields(words)).expect("01*1", row, `"01*1"`, row, "[0, true, null, 1]\n", row, avro, row,
		"01x1", "!malformed vector: x3 is not", "[0,2]", "!malformed vector: x2 is not", "[0,1", "!malformed JSON", "", "!malformed vector")
	for _, file := range []string{"01*1\r\n\n01*1", "[0,1,null,1]\n[0,1,null,1]\n", `[[0,1,null,1], "01*1"]`} {
		expectRows(t, readFile("v.txt", file, input, fields(words)), row, row)
	}
	roundTrip(t, "v.txt", "01*1\n*\n", input, words)
	input = spec.Input{Format: spec.Avro, Schema: schemas.MaskedExample}
	newMessages(t, input, fields(words+" :document")).expect(avro, row+`|{"x1":0,"x2":1,"x3":null,"x4":1}`)
	roundTrip(t, "v.csv", "x1,x2,x3,x4\n0,1,*,1\n", input, words)
}

func FuzzVector(f *testing.F) {
	for _, seed := range []string{"01*1", `[0,null,true]`, "\x02\x02\x01\x00"} {
		f.Add([]byte(seed))
	}
	m := newMessages(f, spec.Input{Format: spec.Vector}, fields(":document"))
	f.Fuzz(func(t *testing.T, value []byte) {
		m.t = t
		if document := m.value(string(value)); document[0] != '!' && document != "{}" {
			m.expect(string(must.Get(appendVector(nil, []byte(document)))), document)
		}
	})
}
