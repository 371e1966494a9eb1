package live

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/sharedtest"
)

// avroRecord spells a schema whose fields are all nullable, from pairs of a name and a type.
func avroRecord(name string, pairs ...string) string {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		kind := pairs[i+1]
		if !strings.HasPrefix(kind, "{") {
			kind = `"` + kind + `"`
		}
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":["null",%s],"default":null}`, pairs[i], kind))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

// Avro names have no spaces, so for Avro the birdstrikes' columns are renamed, in the data and the rules alike.
var avroNames = strings.NewReplacer(
	"Phase of flight", "phase", "Speed IAS in knots", "speed", "Aircraft Airline Operator", "operator",
	"Effect Amount of damage", "damage", "Wildlife Size", "size",
)

var cases = []struct{ name, data, schema string }{
	{"birdstrikes", "tables/birdstrikes.csv", avroRecord("Strike", "phase", "string", "speed", "int", "operator", "string", "damage", "string", "size", "string")},
	{"penguins", "tables/penguins.csv", avroRecord("Penguin", "species", "string", "body_mass_g", "long", "sex", "string")},
	{"flights", "tables/flights.csv.gz", avroRecord("Flight",
		"dep_time", "int", "dep_delay", "int", "arr_delay", "double", "carrier", "string", "origin", "string", "air_time", "float", "distance", "long")},
	{"earthquakes", "events/earthquakes.jsonl", avroRecord("Quake",
		"properties", avroRecord("Properties", "mag", "double", "felt", "int", "cdi", "float", "alert", "string", "status", "string", "gap", "double", "nst", "int"),
		"geometry", avroRecord("Geometry", "coordinates", `{"type":"array","items":"double"}`))},
}

type totals struct {
	Records, Contradictions int64
	Rules                   []struct {
		Name  string
		Group schemas.Group
		schemas.Outcomes
	}
}

func wantTotals(t *testing.T, expected string, status *schemas.Status) {
	t.Helper()
	var got, want totals
	must.Pass(t, json.Unmarshal([]byte(expected), &want))
	must.Pass(t, json.Unmarshal(schemas.Marshal(status), &got))
	if diff := cmp.Diff(want, got); diff != "" || status.Rejected > 0 || len(status.TypeErrors) > 0 {
		t.Errorf("%d rejected, type errors %v\n%s", status.Rejected, status.TypeErrors, diff)
	}
}

func TestReferenceCases(t *testing.T) {
	for _, reference := range cases {
		rules, expected := sharedtest.Read(t, "cases/"+reference.name+".yaml"), sharedtest.Read(t, "cases/"+reference.name+".expected.json")
		files := onDisk(sharedtest.Path(t, "data/"+reference.data))
		for _, files.Ticks = range []bool{false, true} {
			wantTotals(t, expected, must.Get(files.Decide(t.Context(), compile(t, rules))).Report(operators.Whole))
		}
		if !strings.Contains(rules, "input:\n") {
			rules += "input:\n"
		}
		for _, format := range []string{"json", "avro"} {
			input := "input:\n  topics: NAME\n"
			if format == "avro" {
				input += "  format: avro\n  schema: " + tempFile(t, "schema.avsc", reference.schema) + "\n"
				rules, expected = avroNames.Replace(rules), avroNames.Replace(expected)
				if reference.name == "birdstrikes" {
					files = inMemory("renamed.csv", avroNames.Replace(sharedtest.Read(t, "data/"+reference.data)))
				}
			}
			rules := strings.Replace(rules, "input:\n", input, 1)
			for _, partitions := range []int32{1, 4} {
				t.Run(fmt.Sprint(reference.name, "-", format, "-", partitions), func(t *testing.T) {
					if testing.Short() && reference.name == "flights" {
						t.Skip("long")
					}
					c := newCluster(t, partitions)
					records := must.Get(files.Produce(t.Context(), c.compile(rules)))
					wantTotals(t, expected, c.start(rules).awaitRecords(records))
				})
			}
		}
	}
}
