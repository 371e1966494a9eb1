package decode

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// sealedRow decodes a message, and shows its row as rules see it.
func (m messages) sealedRow(message Message) string {
	if got := m.message(message); strings.HasPrefix(got, "!") {
		return got
	}
	m.batch.Seal()
	return describe(m.batch, m.batch.Len-1)
}

func TestMessagesMatchWhateverEncodesTheirAccents(t *testing.T) {
	const document = `{"cité":"Zürich","tags":["été","Saint-Étienne-du-Rouvray"],"by":{"größe":"payé"}}`
	const words, want = "cité:string tags[]:string by.größe:string $headers.clé:string $key:string", "Zürich|there|[été][Saint-Étienne-du-Rouvray]|payé|à|né"
	for _, input := range []spec.Input{
		{Format: spec.JSON},
		{Format: spec.Avro, Schema: nullable(`cité:string tags:{"type":"array","items":"string"} by:{"type":"map","values":"string"}`)},
		protobufInput(`message M { string city = 1 [json_name = "cité"]; repeated string tags = 2; map<string, string> by = 3; }`),
	} {
		for _, forms := range [][2]norm.Form{{norm.NFC, norm.NFC}, {norm.NFC, norm.NFD}, {norm.NFD, norm.NFC}, {norm.NFD, norm.NFD}} {
			form := forms[1]
			input.Schema = forms[0].String(input.Schema)
			value := must.Get(must.Get(must.Get(NewFormat(input)).NewEncoder()).Encode(nil, form.Bytes([]byte(document)), nil))
			message := Message{Value: value, Key: form.Bytes([]byte("né")), Headers: []Header{{form.Bytes([]byte("clé")), form.Bytes([]byte("à"))}}}
			if got := newMessages(t, input, fields(words)).sealedRow(message); got != want {
				t.Errorf("%s in the forms %d: got %q", input.Format, forms, got)
			}
		}
	}
}

// Each text has more bytes than characters, and more characters decomposed than composed.
var accented = []string{"été", "Saint-Étienne-du-Rouvray", strings.Repeat("x", 63) + "é", strings.Repeat("x", 64) + "é", "한글", strings.Repeat("ü", 100)}

// sizedTexts returns a run of decomposed texts among plain ones, with the length that each has when composed.
func sizedTexts() (texts, lengths []string) {
	for i := range RunRecords {
		text := "plain"
		if i%16 == 0 {
			text = accented[i/16%len(accented)]
		}
		texts, lengths = append(texts, norm.NFD.String(text)), append(lengths, strconv.Itoa(utf8.RuneCountInString(text)))
	}
	return texts, lengths
}

func TestSweptMessagesMeasureTextComposed(t *testing.T) {
	const row = `{"s":"TEXT","items":[{"s":"TEXT"}]}`
	texts, lengths := sizedTexts()
	for name, input := range map[string]spec.Input{
		"JSON":     {Format: spec.JSON},
		"Debezium": {Format: spec.JSON, Envelope: spec.Debezium},
		"Avro":     {Format: spec.Avro, Schema: nullable(`s:string items:{"type":"array","items":{"type":"record","name":"I","fields":[{"name":"s","type":"string"}]}}`)},
		"Protobuf": protobufInput(`message M { string s = 1; repeated M items = 2; }`),
	} {
		encoder, m := must.Get(must.Get(NewFormat(input)).NewEncoder()), newMessages(t, input, fields("s:size items[].s:size"))
		var run []Message
		for _, text := range texts {
			run = append(run, Message{Value: must.Get(encoder.Encode(nil, []byte(strings.ReplaceAll(row, "TEXT", text)), nil))})
		}
		alone := 0
		for range 5 { // JSON's order is learned from one run for the next
			alone = 0
			m.batch.Reset()
			m.Sweep(newRun(run, strings.Repeat("\x00", 2*column.Padding)), m.batch, func(i int) bool {
				alone++
				return must.Get(m.Decode(t.Context(), &run[i], m.batch)) == nil
			})
		}
		for i, length := range lengths {
			if got, want := describe(m.batch, i), length+"|-|["+length+"]"; got != want || alone > 0 {
				t.Fatalf("%s, %+q: got %s, want %s, with %d read alone", name, texts[i], got, want, alone)
			}
		}
	}
}

func TestFilesMeasureTextComposed(t *testing.T) {
	type row struct {
		Plain  string `parquet:"s,plain"`
		Listed string `parquet:"d,dict"`
	}
	texts, lengths := sizedTexts()
	var objects, cells, want []string
	var rows []row
	var natives []any
	for i, text := range slices.Repeat(texts, 4) { // JSON's order is learned from one run for the next
		objects, cells = append(objects, `{"s":"`+text+`","d":"`+text+`"}`), append(cells, text+`,"`+text+`"`)
		rows, natives = append(rows, row{text, text}), append(natives, map[string]any{"s": text, "d": text})
		want = append(want, lengths[i%len(texts)]+"|"+lengths[i%len(texts)])
	}
	for name, contents := range map[string]string{
		"f.jsonl":   strings.Join(objects, "\n"),
		"f.json":    "[" + strings.Join(objects, ",") + "]",
		"f.csv":     "s,d\n" + strings.Join(cells, "\n"),
		"f.avro":    container(t, "null", `{"type":"record","name":"R","fields":[{"name":"s","type":"string"},{"name":"d","type":"string"}]}`, natives),
		"f.parquet": string(parquetOf(t, rows)),
	} {
		t.Run(name, func(t *testing.T) {
			expectRows(t, readFile(name, contents, spec.Input{}, fields("s:size d:size")), want...)
		})
	}
}

func TestAConnectSchemaTypesADecomposedName(t *testing.T) {
	const wrapped = `{"schema":{"fields":[{"field":"né","type":"int32","name":"io.debezium.time.Date"}]},"payload":{"né":1}}`
	newMessages(t, spec.Input{Envelope: spec.Connect}, fields("né:timestamp")).expect(norm.NFD.String(wrapped), "1970-01-02T00:00:00Z")
}

func TestWholeRecordsKeepTheirAccentsAsSent(t *testing.T) {
	record := norm.NFD.String(`{"cité":"Zürich"}`)
	if got := newMessages(t, spec.Input{}, fields(":document")).sealedRow(Message{Value: []byte(record)}); got != record {
		t.Errorf("got %q", got)
	}
}

func TestADoubtfulNoBreakSpaceIsATypeErrorWithItsCause(t *testing.T) {
	var schema column.Schema
	schema.Add(column.Field{Path: column.Keys("town"), Kind: column.Text, Spaces: column.KeySpaces})
	for setting, want := range map[spec.NoBreakSpaces]string{"": "wrong", spec.PlainSpaces: "La Paz", spec.DistinctSpaces: "La\u00a0Paz"} {
		format := must.Get(NewFormat(spec.Input{NoBreakSpaces: setting}))
		var notes []string
		format.notes.tell = func(note string) { notes = append(notes, note) }
		m := messages{t, must.Get(format.NewDecoder(&schema)), column.NewBatch(&schema)}
		got := m.sealedRow(Message{Value: []byte(`{"town":"La\u00a0Paz"}`)})
		if told := slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "input.no_break_spaces") }); got != want || told != (setting == "") {
			t.Errorf("with %q: got %q and the notes %q", setting, got, notes)
		}
	}
}
