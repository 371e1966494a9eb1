package decode

import (
	"slices"
	"strings"
	"testing"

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
