package decode

import (
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// A second column on the same field closes the short way that a lone Boolean takes.
func TestALoneBooleanReadsAsAnyOther(t *testing.T) {
	cells := strings.Fields(`0 1 * 2 t T f F y Y n N true false TRUE "false" no NA truth ?`)
	files := map[string]string{
		"x.csv":   "a,b\n" + strings.Join(cells, ",x\n") + ",x\n",
		"x.jsonl": `{"a":true} {"a":false} {"a":null} {"a":"true"} {"a":0}`,
	}
	for name, contents := range files {
		for _, missing := range [][]string{nil, {"0"}, {"false", "t"}} {
			read := func(words string) (states []column.State) {
				schema := fields(words)
				file := must.Get(Open(name, strings.NewReader(contents), spec.Input{Missing: missing}))
				reader, batch := must.Get(file.NewReader(schema)), column.NewBatch(schema)
				for chunk := new(Chunk); file.Next(chunk) == nil; batch.Reset() {
					reader.Start(chunk)
					if _, _, err := reader.Read(batch); err != nil {
						t.Fatal(err)
					}
					states = append(states, batch.Columns[0].States[:batch.Len]...)
				}
				return states
			}
			if short, long := read("a:boolean"), read("a:boolean a:any"); len(short) < 5 || string(short) != string(long) {
				t.Errorf("%s, missing %q: %v, want %v", name, missing, short, long)
			}
		}
	}
}
