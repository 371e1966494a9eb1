package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/jsonrec"
)

const sweptOrderFields = "id:string at:timestamp at:any ms:timestamp total:number count:string scaled:number note:string meta:any items:array items[].price:number items[].sku:string items[].gift:boolean items[].size.cm:number spare:any"

// sweptOrder has long texts, times, decimals, arrays, and objects in which nothing is read.
func sweptOrder(random *rand.Rand) string {
	amount := func() string {
		return pick(random, fmt.Sprintf("%.2f", random.NormFloat64()*500), fmt.Sprint(random.Float64()), "12345678.1234567", "-0.0", "7", `"1234"`, "null")
	}
	object := pick(random, `{"x":1,"y":{"z":"a text of over sixteen bytes"}}`, `{"x":1.5}`, "{}", "null", fmt.Sprintf(`{"k%d":[]}`, random.IntN(100)),
		fmt.Sprintf("{%q:%[1]q}", column.Unavailable))
	items := make([]string, random.IntN(5))
	for i := range items {
		items[i] = fmt.Sprintf(`{"sku":%q,"price":%s,"gift":%t}`, someText(random), amount(), i%2 == 0)
		if random.IntN(3) == 0 {
			items[i] = fmt.Sprintf(`{"size":{"cm":%d,"of":{}},"sku":"{x}","price":%s}`, i, amount())
		}
		if random.IntN(30) == 0 {
			items[i] = pick(random, object, "7", `{"sku":"{"}`, `{"sku":"},{"}`, `{"price":1,"tags":[{"a":1}]}`, ` {"price":2} `)
		}
	}
	return fmt.Sprintf(`{"id":%q,"at":%s,"ms":%d,"unread":%s,"meta":%[4]s,"items":[%s],"spare":[%[5]s],"skipped":[%[5]s],"total":%s,"count":%s,"scaled":"AQI=","note":%q}`,
		pick(random, "b68a35a7-17ad-35b3-af2a-ae46edb4545a", fmt.Sprintf("%036x", random.Uint64())),
		pick(random, `"2026-03-01T12:34:56.789Z"`, `"2026-02-30"`, `"13 May 2024"`, "null"), 1.7e12+random.Int64N(1e9), object,
		strings.Join(items, ","), amount(), amount(), someText(random))
}

// shuffledOrder has its members in any order, and some twice.
func shuffledOrder(random *rand.Rand) string {
	var members []string
	for _, rarity := range []int{1, 10} {
		for key, value := range jsonrec.Members([]byte(sweptOrder(random))) {
			if random.IntN(rarity) == 0 {
				members = append(members, string(key)+":"+string(value))
			}
		}
	}
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, ",") + "}"
}

func indentedOrder(random *rand.Rand) string {
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(sweptOrder(random)), "", " ")
	return text.String()
}

func sweptEvent(random *rand.Rand) string {
	op, after := pick(random, `"c"`, `"u"`, `"r"`), sweptOrder(random)
	switch random.IntN(60) {
	case 0:
		op = pick(random, `"d"`, `"t"`, `"m"`, `"x"`, "null", `"c","op":"d"`, `"d","op":"c"`)
	case 2, 3:
		op, after = `"d"`, "null"
	case 1:
		after = pick(random, "null", "{}", "[]", fmt.Sprintf("%q", `{"total":2}`), `"{"`)
	}
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"db":"shop","lsn":%d},"op":%s}`, pick(random, "null", sweptOrder(random)), after, random.Int64(), op)
}

func TestSweptEnvelopesEqualThoseReadAlone(t *testing.T) {
	const (
		row   = `{"fields":[{"field":"scaled","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},{"field":"count","name":"io.debezium.time.Date"}]`
		event = `{"fields":[` + row + `,"field":"after"}]}`
	)
	for name, given := range map[string]struct {
		envelope       spec.Envelope
		schema, others string
		record         func(*rand.Rand) string
	}{
		"none":             {spec.NoEnvelope, "", "", sweptOrder},
		"shuffled":         {spec.NoEnvelope, "", "", shuffledOrder},
		"indented":         {spec.NoEnvelope, "", "", indentedOrder},
		"connect":          {spec.Connect, row + "}", "", sweptOrder},
		"connect, bare":    {spec.Connect, "", "", sweptOrder},
		"debezium":         {spec.Debezium, "", "", sweptEvent},
		"debezium, before": {spec.Debezium, "", " before.total:number $op:string $source.db:string", sweptEvent},
		"debezium, schema": {spec.Debezium, event, "", sweptEvent},
	} {
		t.Run(name, func(t *testing.T) {
			twins := newSweepTwins(t, spec.Input{Envelope: given.envelope}, fields(sweptOrderFields+given.others))
			twins.check(t, jsonAlphabet, func(random *rand.Rand) Message {
				schema, text := given.schema, given.record(random)
				if random.IntN(200) == 0 {
					schema = pick(random, "", "null", row+"}", event)
				}
				if schema != "" {
					text = `{"schema":` + schema + `,"payload":` + text + pick(random, "}", "}", " }\r\n")
				}
				return Message{Value: []byte(text)}
			})
		})
	}
}

func TestSweptRemovalsAreKeptAsThoseReadAlone(t *testing.T) {
	schema, random := fields("total:number before.total:number before.items[].sku:string $op:string"), rand.New(rand.NewPCG(1, 2))
	schema.Removals = true
	twins := newSweepTwins(t, spec.Input{Envelope: spec.Debezium}, schema)
	for range 8 {
		run := make([]Message, RunRecords)
		for i := range run {
			run[i].Value = []byte(sweptEvent(random))
		}
		twins.compare(t, run, "")
	}
	got, want := twins.sweeping.batch.Removals, twins.plain.batch.Removals
	if got.Len != want.Len || want.Len < 50 {
		t.Fatalf("%d removals are kept, and %d when read alone", got.Len, want.Len)
	}
	for row := range want.Len {
		if describe(got, row) != describe(want, row) {
			t.Fatalf("removal %d is %s, not %s", row, describe(got, row), describe(want, row))
		}
	}
}

func TestSweptValuesOfAFileEqualMessages(t *testing.T) {
	random, schema := rand.New(rand.NewPCG(3, 4)), fields(sweptOrderFields)
	m, line := newMessages(t, spec.Input{}, schema), 1
	var values, want []string
	for range 1000 {
		text := indentedOrder(random)
		if random.IntN(40) == 0 {
			text = pick(random, "[]", `{"total":01}`, "{}")
		}
		values, want = append(values, text), append(want, strings.Replace(m.value(text), "!", fmt.Sprintf("!%d: ", line), 1))
		line += strings.Count(text, "\n") + 1
	}
	expectRows(t, readFile("f.json", "["+strings.Join(values, ",\n")+"]", spec.Input{}, schema), want...)
}
