package jsonrec

import (
	"fmt"
	"slices"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

func TestOneWideObjectDoesNotSlowThoseAfterIt(t *testing.T) {
	var schema column.Schema
	field, tree := column.Field{Path: column.Keys("a"), Kind: column.Number}, route.NewTree(nil)
	root := tree.Root()
	root.Add(field.Path, schema.Add(field), field)
	tree.Bind(column.NewBatch(&schema))
	r := NewReader(root, false)
	sweep := func(records []string) (left int) {
		var data []byte
		var from, to []uint32
		for _, record := range records {
			from, data = append(from, uint32(len(data))), append(data, record...)
			to = append(to, uint32(len(data)))
		}
		var run route.Run
		run.Start(slices.Grow(data, column.Padding), from, to, 0)
		r.Sweep(&run)
		return run.Left.Count(0, len(records))
	}
	wide, usual := `{"a":1`, slices.Repeat([]string{`{"a":1,"b":2}`}, 100)
	for key := range 1000 {
		wide += fmt.Sprintf(`,"k%d":1`, key)
	}
	mixed := append([]string{wide + "}"}, usual...)
	for i := range 3 * sweepsPerReview {
		if left := sweep([][]string{mixed, usual}[i%2]); left > 0 && i > 0 {
			t.Fatalf("while wide objects recur, sweep %d left %d", i, left)
		}
	}
	for range 2 * sweepsPerReview {
		if left := sweep(usual); left > 0 {
			t.Fatalf("%d usual objects were left", left)
		}
	}
	if o := &r.root.order; len(o.firsts) != 1 || len(o.others) != 1 || len(o.byLead) != 2 {
		t.Errorf("the order has %d turns for two keys", len(o.firsts)+len(o.others))
	}
}
