package output

import (
	"encoding/json"
	"testing"

	"github.com/linkedin/goavro/v2"

	"pacstream/engine/must"
	"pacstream/schemas"
)

func TestAvroOfEveryReleaseIsReadInBothFramings(t *testing.T) {
	want := schemas.Verdict{
		Type: "verdict", ID: "abc", Rule: "r", Group: "{}", State: schemas.Violated, Previous: schemas.Pending, Reason: schemas.Silence,
		Incident: &schemas.Incident{ID: "abc", Open: true}, Summary: "it failed", Labels: map[string]string{"a": "b"},
		Samples: []schemas.Sample{}, BlockedBy: []string{}, Assumes: []string{},
	}
	all := append(schemas.EarlierAvroSchemas(want), want.AvroSchema())
	if len(all) < 2 {
		t.Fatal("there is no earlier schema")
	}
	for i, schema := range all {
		for _, prefix := range [][]byte{nil, {0, 0, 0, 0, 7}} {
			f := format{codec: must.Get(goavro.NewCodecForStandardJSONFull(schema)), prefix: prefix}
			var got schemas.Verdict
			must.Pass(t, json.Unmarshal(must.Get(JSONReader(want)(must.Get(f.encode(onlyFieldsOf(t, schema, want))))), &got))
			if got.ID != want.ID || got.State != want.State || got.Summary != want.Summary || !got.Incident.Open || got.Labels["a"] != "b" {
				t.Errorf("schema %d, prefix %v: %+v", i, prefix, got)
			}
		}
	}
	if _, err := JSONReader(want)([]byte("\x00\x00\x00\x00\x07other")); err == nil {
		t.Error("foreign bytes were read")
	}
}

// onlyFieldsOf returns the JSON of a record, without the fields that a schema lacks.
func onlyFieldsOf(t *testing.T, schema string, record schemas.Published) []byte {
	var known struct{ Fields []struct{ Name string } }
	var fields map[string]json.RawMessage
	must.Pass(t, json.Unmarshal([]byte(schema), &known))
	must.Pass(t, json.Unmarshal(schemas.Marshal(record), &fields))
	kept := map[string]json.RawMessage{}
	for _, field := range known.Fields {
		if value := fields[field.Name]; value != nil {
			kept[field.Name] = value
		}
	}
	return schemas.Marshal(kept)
}
