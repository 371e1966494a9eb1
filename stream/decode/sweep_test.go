package decode

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

// newRun lays the values out in one buffer, as Kafka does, with the given bytes behind each.
func newRun(messages []Message, between string) *Run {
	messages = slices.Clone(messages)
	run := &Run{Message: func(i int) *Message { return &messages[i] }}
	for _, m := range messages {
		from := uint32(len(run.Data))
		run.Data = append(run.Data, m.Value...)
		if m.Value == nil {
			from++
		}
		run.From, run.To, run.Offsets = append(run.From, from), append(run.To, uint32(len(run.Data))), append(run.Offsets, m.Offset)
		run.Data, run.HasHeaders = append(run.Data, between...), run.HasHeaders || len(m.Headers) > 0
	}
	run.Data = slices.Clip(run.Data)
	for i := range messages {
		if messages[i].Value != nil {
			messages[i].Value = run.Data[run.From[i]:run.To[i]]
		}
	}
	return run
}

// sweepTwins are two decoders of one input, of which one sweeps and the other takes a message at a time.
type sweepTwins struct {
	sweeping, plain messages
	total, alone    int
}

func newSweepTwins(t testing.TB, input spec.Input, schema *column.Schema) *sweepTwins {
	return &sweepTwins{sweeping: newMessages(t, input, schema), plain: newMessages(t, input, schema)}
}

func (w *sweepTwins) compare(t testing.TB, run []Message, between string) {
	t.Helper()
	m, b := w.sweeping, w.sweeping.batch
	if b.Room() < len(run) {
		b.Reset()
	}
	for i := range run {
		run[i].Offset = int64(i)
	}
	first, got := b.Len, make([]string, len(run))
	m.Sweep(newRun(run, between), b, func(i int) bool {
		if skip := must.Get(m.Decode(t.Context(), &run[i], b)); skip != nil {
			got[i] = "!" + skip.Kind + ": " + skip.Detail
		}
		w.alone++
		return true
	})
	for row := first; row < b.Len; row++ {
		got[b.Offsets[row]] += describe(b, row)
	}
	for i, message := range run {
		if want := w.plain.message(message); got[i] != want {
			t.Fatalf("message %d, %q:\n got %s\nwant %s", i, message.Value, got[i], want)
		}
	}
	expectUnwritten(t, b)
	w.total += len(run)
}

func expectUnwritten(t testing.TB, b *column.Batch) {
	t.Helper()
	for _, c := range b.Columns {
		if slices.ContainsFunc(c.States[b.Len:min(b.Len+RunRecords, len(c.States))], func(s column.State) bool { return s != column.Unnamed }) {
			t.Fatalf("%s has a state past the last row", c.Path)
		}
	}
}

// check compares runs of the given messages, a few of them spoiled, and demands that most are swept.
func (w *sweepTwins) check(t *testing.T, alphabet string, next func(*rand.Rand) Message) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range 120 {
		run := make([]Message, 1+random.IntN(RunRecords))
		for i := range run {
			run[i] = next(random)
			value, at := run[i].Value, random.IntN(len(run[i].Value))
			switch other := []byte{alphabet[random.IntN(len(alphabet))]}; random.IntN(50) {
			case 0:
				run[i].Value = nil
			case 1:
				run[i].Value = value[:at]
			case 2:
				run[i].Value = slices.Concat(value[:at], other, value[at+1:])
			case 3:
				run[i].Value = slices.Concat(value[:at+1], other, value[at+1:])
			case 4:
				run[i].Value = slices.Concat(value[:at], value[at+1:], []byte{})
			}
		}
		w.compare(t, run, pick(random, "", "\x00\x02", "}", "1}", `"}`, strings.Repeat("\x02", 24)))
	}
	if 3*w.alone > w.total {
		t.Errorf("%d of %d messages were decoded alone", w.alone, w.total)
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func someInteger(random *rand.Rand) int64 {
	return (int64(1)<<random.IntN(30) - random.Int64N(3)) * pick[int64](random, 1, 1, -1)
}

func someText(random *rand.Rand) string {
	return pick(random, "NA", "12", "é\\", column.Unavailable, strings.Repeat("x", 70), "abcdefghijklmnopqrstuvwxyz"[:random.IntN(18)], "JFK", "LGA")
}

const (
	sweptSchema = `{"type":"record","name":"R","fields":[{"name":"a","type":["null","int"]}, {"name":"b","type":["long","null"]},
		{"name":"unread","type":"long"}, {"name":"s","type":["null","string"]}, {"name":"d","type":"double"}, {"name":"f","type":"boolean"},
		{"name":"g","type":["null","boolean"]}, {"name":"h","type":["boolean","null"]},
		{"name":"t","type":"string"}, {"name":"skipped","type":["null","string"]}, {"name":"u","type":["null","string"]},
		{"name":"n","type":["null",{"type":"record","name":"N","fields":[{"name":"k","type":"int"}]}]}, {"name":"z","type":"int"},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}, {"name":"e","type":{"type":"enum","name":"E","symbols":["x","y"]}},
		{"name":"in","type":{"type":"record","name":"In","fields":[{"name":"k","type":"int"}, {"name":"s","type":"string"}]}}]}`
	sweptFields = "a:number a:any b:number s:string s:any d:number f:boolean g:boolean t:string u:any n.k:number n:any z:string at:timestamp e:string in.s:string $key:string"
)

func sweptAvro() func(*rand.Rand) []byte {
	codec := must.Get(goavro.NewCodec(sweptSchema))
	return func(random *rand.Rand) []byte {
		maybe := func(branch string, value any) any {
			if random.IntN(8) == 0 {
				return nil
			}
			return goavro.Union(branch, value)
		}
		return must.Get(codec.BinaryFromNative(nil, map[string]any{
			"a": maybe("int", someInteger(random)), "b": maybe("long", someInteger(random)<<random.IntN(30)), "unread": someInteger(random),
			"s": maybe("string", someText(random)), "d": random.NormFloat64(), "f": random.IntN(2) == 0, "t": someText(random),
			"g": maybe("boolean", random.IntN(2) == 0), "h": maybe("boolean", true),
			"skipped": maybe("string", someText(random)), "u": maybe("string", someText(random)),
			"n": maybe("N", map[string]any{"k": someInteger(random)}), "z": someInteger(random),
			"at": someInteger(random), "e": pick(random, "x", "y"), "in": map[string]any{"k": 1, "s": someText(random)},
		}))

	}
}

func TestSweptAvroEqualsAvroReadAlone(t *testing.T) {
	server, registered := startRegistry(t)
	server.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: sweptSchema})
	server.SeedSchema("orders-value", 2, 2, sr.Schema{Schema: strings.Replace(sweptSchema, `"name":"b"`, `"name":"renamed"`, 1)})
	own, spelled, both := avroInput(sweptSchema), avroInput(sweptSchema), registered
	spelled.Missing, both.Schema = []string{"NA", "", "-1"}, sweptSchema
	single := singleMarker + string(binary.LittleEndian.AppendUint64(nil, must.Get(goavro.NewCodec(sweptSchema)).Rabin))
	framings := []struct{ prefix, header string }{{}, {prefix: single}, {prefix: frame(1)}, {prefix: frame(2)}, {header: frame(1)}, {header: frame(2)}}
	value := sweptAvro()
	for name, given := range map[string]struct {
		input spec.Input
		usual int
	}{
		"bare": {own, 0}, "spellings": {spelled, 0}, "single object": {own, 1}, "framed": {registered, 2}, "in a header": {registered, 4},
		"framed, with a schema": {both, 3}, "bare, with a registry": {both, 0},
	} {
		t.Run(name, func(t *testing.T) {
			newSweepTwins(t, given.input, fields(sweptFields)).check(t, "\x00\x01\x02\x04\x7f\x80\xff", func(random *rand.Rand) Message {
				framing := framings[given.usual]
				if random.IntN(100) == 0 {
					framing = pick(random, framings...)
				}
				m := Message{Key: []byte(someText(random)), Value: append([]byte(framing.prefix), value(random)...)}
				if framing.header != "" {
					m.Headers = []Header{{[]byte(valueSchemaHeader), []byte(framing.header)}}
				}
				return m
			})
		})
	}
}

// sweptJSON has its keys in one order, some left out, and values that are mostly of the key's own type.
func sweptJSON(random *rand.Rand, comma, colon string, depth int) string {
	var members []string
	for _, key := range []string{"a", "unread", "s", "a key of over sixteen bytes", "n", "k", "skipped", "u", "f", "h", "b", "a"} {
		value := fmt.Sprint(someInteger(random))
		switch {
		case random.IntN(10) == 0 || key == "n" && depth > 0:
			continue
		case random.IntN(400) == 0:
			key = pick(random, "n.k", `\u0061`, "t", "z")
		case random.IntN(10) == 0:
			value = pick(random, "null", "true", "1.5", "2E3", "-0", " 7", `"\u00e9"`, "{}", "[1]", `{"k":1}`, `"12"`, "3")
		case key == "n":
			value = sweptJSON(random, comma, colon, depth+1)
		case key == "f" || key == "h":
			value = pick(random, "true", "false", "null")
		case key[0] == 's' || key == "u":
			value = fmt.Sprintf("%q", someText(random))
		}
		members = append(members, `"`+key+`"`+colon+value)
	}
	return "{" + strings.Join(members, comma) + "}"
}

const jsonAlphabet = "{}[],:\"\\0-.e \x01\xff"

func TestSweptJSONEqualsJSONReadAlone(t *testing.T) {
	for name, given := range map[string]struct {
		missing                      []string
		prefix, comma, colon, suffix string
	}{
		"compact": {nil, "", ",", ":", ""}, "spaced": {[]string{"NA", ""}, "", ", ", ": ", "\r\n"}, "framed": {[]string{"-1"}, frame(7), ",", ":", ""},
	} {
		t.Run(name, func(t *testing.T) {
			twins := newSweepTwins(t, spec.Input{Missing: given.missing}, fields(sweptFields+" a+key+of+over+sixteen+bytes:number n.s:string"))
			twins.check(t, jsonAlphabet, func(random *rand.Rand) Message {
				return Message{Value: []byte(given.prefix + sweptJSON(random, given.comma, given.colon, 0) + given.suffix)}
			})
		})
	}
}

func TestSweptLinesEqualMessages(t *testing.T) {
	random, schema := rand.New(rand.NewPCG(3, 4)), fields("a:number s:string n.k:number")
	m := newMessages(t, spec.Input{}, schema)
	var lines, want []string
	for line := range 3000 {
		text := sweptJSON(random, ",", ":", 0)
		if line > 0 && random.IntN(40) == 0 {
			text = pick(random, "", " ", text[:len(text)-1], "[]")
		}
		lines = append(lines, text)
		if strings.TrimSpace(text) != "" {
			want = append(want, strings.Replace(m.value(text), "!", fmt.Sprintf("!%d: ", line+1), 1))
		}
	}
	expectRows(t, readFile("f.jsonl", strings.Join(lines, "\n"), spec.Input{}, schema), want...)
}

func TestAnAmbiguousDateAmongSweptLinesIsPlaced(t *testing.T) {
	usual := strings.Repeat(`{"day":"2024-01-02"}`+"\n", 1000)
	got := readFile("f.jsonl", usual+`{"day":"01/02/2024"}`+"\n"+usual, spec.Input{}, fields("day:timestamp"))
	if last := got[len(got)-1]; !strings.Contains(last, "1001") || !strings.Contains(last, "give the field a layout") {
		t.Errorf("the file ended with %q", last)
	}
}

func TestGivingUpOnARunLeavesNoRowsBehind(t *testing.T) {
	m := newMessages(t, avroInput(record(`"int"`)), fields("v:number"))
	run := slices.Repeat([]Message{{Value: []byte{2}}}, 100)
	run[40].Value = []byte{2, 2}
	m.Sweep(newRun(run, "\x00"), m.batch, func(int) bool { return false })
	if m.batch.Len != 40 {
		t.Errorf("%d rows were accepted", m.batch.Len)
	}
	expectUnwritten(t, m.batch)
}

func FuzzSweep(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	f.Add(sweptAvro()(random), sweptAvro()(random), "\x02")
	f.Add([]byte(sweptJSON(random, ",", ":", 0)), []byte(sweptJSON(random, ",", ":", 0)), "}")
	twins := []*sweepTwins{newSweepTwins(f, avroInput(sweptSchema), fields(sweptFields)), newSweepTwins(f, spec.Input{}, fields(sweptFields))}
	f.Fuzz(func(t *testing.T, first, second []byte, between string) {
		for _, w := range twins {
			for range 3 { // JSON's order is learned from one run for the next
				w.sweeping.sweeper.Backoff = route.Backoff{}
				w.compare(t, slices.Repeat([]Message{{Value: first}, {Value: second}}, 9), between)
			}
		}
	})
}
