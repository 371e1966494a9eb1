package decode

import (
	"slices"
	"testing"

	"pacstream/schemas/spec"
)

const connectSchema = `{"type":"struct","fields":[
	{"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
	{"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date"},
	{"field":"rates","type":"array","items":{"type":"struct","name":"io.debezium.data.VariableScaleDecimal"}}]}`

func TestConnect(t *testing.T) {
	const payload = `{"price":"BNI=","day":19856,"rates":[{"scale":3,"value":"ew=="}]}`
	const row = `12.34|2024-05-13T00:00:00Z|0.123|{"price":12.34,"day":"2024-05-13","rates":[0.123]}`
	wrap := func(payload string) string { return `{"schema":` + connectSchema + `,"payload":` + payload + `}` }
	newMessages(t, spec.Input{Envelope: spec.Connect}, fields("price:number day:timestamp rates[0]:number :document")).expect(
		wrap(payload), row,
		`{"price":"1234"}`, `1234|-|-|{"price":"1234"}`,
		wrap(payload), row,
		`{"payload": `+payload+`, "schema": `+connectSchema+"}\n", row,
		wrap(`{"price":1.5,"day":null,"rates":[7]}`), `1.5|null|7|{"price":1.5,"day":null,"rates":[7]}`,
		wrap(`{"price":"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="}`), `redacted|-|-|{"price":"__debezium_unavailable_value"}`,
		`{"payload":1,"price":2}`, `2|-|-|{"payload":1,"price":2}`,
		wrap(`null`), "!tombstone",
		wrap(`"text"`), "!not an object",
		wrap(payload)+"}", "!malformed JSON",
		wrap(`{"price":`), "!malformed JSON",
	)
}

func TestDebezium(t *testing.T) {
	const words = "id:number note:string before.id:number $op:string $source.table:string"
	const update = `{"before":{"id":1},"after":{"id":2,"note":"__debezium_unavailable_value"},"source":{"table":"t"},"op":"u","ts_ms":5}`
	input := spec.Input{Envelope: spec.Debezium}
	newMessages(t, input, fields(words)).expect(
		update, "2|redacted|1|u|t",
		`{"schema":{},"payload":`+update+`}`, "2|redacted|1|u|t",
		`{"op":"c","before":null,"after":{"id":3}}`, "3|-|null|c|-",
		`{"op":"d","before":{"id":3},"after":null}`, "!delete",
		`{"id":3}`, "!not a change event",
	)
	newMessages(t, input, fields(":document")).expect(update, `{"before":{"id":1},"id":2,"note":"__debezium_unavailable_value","$op":"u"}`)
	roundTrip(t, "-", update, input, words)

	input.Format = spec.Avro
	input.Schema = nullable(`before:` + record(`"int"`) + ` after:R op:string`)
	newMessages(t, input, fields("v:number before.v:number")).expect(
		encode(t, input.Schema, `{"before":{"R":{"v":1}},"after":{"R":{"v":2}},"op":{"string":"u"}}`), "2|1",
		encode(t, input.Schema, `{"before":{"R":{"v":1}},"after":null,"op":{"string":"d"}}`), "!delete")
	roundTrip(t, "-", `{"before":null,"after":{"v":2},"op":"c"}`, input, "v:number before.v:number $op:string")
}

func TestDebeziumSamples(t *testing.T) {
	input := spec.Input{Envelope: spec.Debezium}
	for name, want := range map[string]string{"with-schema": "1004|null|c", "without-schema": "1004|null|c", "update": "1004|Anne-Marie|u", "unwrapped": "!1: not a change event"} {
		expectRows(t, readFile("-", sample(t, "debezium/serde-"+name+".json"), input, fields("id:number before.first_name:string $op:string")), want)
	}
	products := sample(t, "debezium/mysql-products.jsonl")
	ops := readFile("-", products, input, fields("$op:string"))
	slices.Sort(ops)
	expectRows(t, ops, slices.Concat([]string{"!16: delete"}, slices.Repeat([]string{"c"}, 11), slices.Repeat([]string{"u"}, 4))...)
	roundTrip(t, "-", products, input, "weight:number before.weight:number $op:string")
}
