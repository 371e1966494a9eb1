package contract

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pacstream/stream/sharedtest"
)

func TestEveryExampleContractImports(t *testing.T) {
	for _, path := range sharedtest.Glob(t, "data/contracts/odcs/*.yaml") {
		contract, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if j := imported(t, string(contract)); j.Rules == 0 && bytes.Contains(contract, []byte("properties:")) {
			t.Errorf("%s gives no rule", path)
		}
	}
}

// underField puts a schema at the field v, since most of the suite's values are no objects, and so no records.
func underField(schema json.RawMessage) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(schema, &members) == nil && members["$id"] == nil {
		schema = append([]byte(`{"$id": "https://example.com/case",`), bytes.TrimSpace(schema)[1:]...)
	}
	return `{"$schema": "https://json-schema.org/draft/2020-12/schema", "properties": {"v": ` + string(schema) + `}}`
}

func TestTheOfficialSuite(t *testing.T) {
	cases, judged := 0, 0
	for _, path := range sharedtest.Glob(t, "data/contracts/json-schema/*.json") {
		var groups []struct {
			Description string
			Schema      json.RawMessage
			Tests       []struct {
				Data  json.RawMessage
				Valid bool
			}
		}
		contents, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(contents, &groups)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range groups {
			nested, whole := imported(t, underField(g.Schema)), imported(t, string(g.Schema))
			cases += len(g.Tests)
			if len(nested.Omitted) == 0 {
				judged += len(g.Tests)
			} else {
				t.Logf("%d cases of %q: %s", len(g.Tests), g.Description, nested.Omitted[0])
			}
			for _, test := range g.Tests {
				nested.agrees(`{"v": `+string(test.Data)+`}`, test.Valid)
				if test.Data[0] == '{' {
					whole.agrees(string(test.Data), test.Valid)
				}
			}
		}
	}
	t.Logf("%d of %d cases are judged", judged, cases)
	if 100*judged < 85*cases {
		t.Error("that is under 85%")
	}
}

// agrees demands that a valid record proves every rule, and, unless a check was left out, that an invalid one refutes some.
func (j judge) agrees(record string, valid bool) {
	j.t.Helper()
	failing := j.failing(record)
	if strings.Contains(failing, "?") || valid && failing != "" || !valid && failing == "" && len(j.Omitted) == 0 {
		j.t.Errorf("%s is valid: %t, and fails %q of\n%s", record, valid, failing, j.File)
	}
}
