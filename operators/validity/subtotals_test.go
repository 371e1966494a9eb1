package validity

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

func TestSubtotalsMatchCountingRowByRow(t *testing.T) {
	const counters = 12
	random, s := rand.New(rand.NewPCG(1, 1)), newSubtotals()
	var schema column.Schema
	by := []int{schema.Add(column.Field{Path: column.Keys("g"), Kind: column.Text})}
	b, l := column.NewBatch(&schema), newLayout(0)
	l.add(1, counters)
	for _, groups := range []int{1, 2, 16, 100, 2000} {
		names := make([]string, column.MaxRows)
		for b.Reset(); !b.Full(); b.Accept(0) {
			if group := random.IntN(groups); group != 1 { // which is masked
				names[b.Len] = strings.Repeat("x", group%20) + fmt.Sprint(group)
				b.Columns[0].PutText(b.Len, []byte(names[b.Len]))
			}
		}
		for _, cuts := range [][]int{{0, column.MaxRows}, {5, 100, 3000, 5500, 8000}, {4100, 8191}} {
			s.reset()
			var firsts [][]int32
			for i := range cuts[1:] {
				span := operators.Span{From: cuts[i], To: cuts[i+1]}
				s.grouper.number(b, by, span)
				table := emptyTable(l, operators.Source{}, len(s.grouper.firsts))
				for _, row := range s.grouper.firsts {
					table.addGroup([]byte(names[row]), place{})
				}
				s.add(span, &table)
				firsts = append(firsts, append([]int32(nil), s.grouper.firsts...))
			}
			rows := bitmap.New(column.MaxRows)
			for counter, share := range [counters]float64{0.4, -1, 0, 0.002, -1, 0.05, 0.95, 0.999, 1, -1, 0, 0.5} {
				for row := 0; share >= 0 && row < column.MaxRows; row++ { // else the same rows again
					rows.Clear(row)
					if random.Float64() < share {
						rows.Set(row)
					}
				}
				s.count(sharedCounters+counter, rows)
				for i, p := range s.parts {
					want, last, gotLast := map[string]int64{}, map[string][]int{}, map[string][]int{}
					for _, row := range slices.Backward(slices.Collect(rows.Ones(p.From, p.To))) {
						want[names[row]]++
						if want[names[row]] <= verdict.MaxSamples {
							last[names[row]] = append(last[names[row]], row)
						}
					}
					for _, row := range s.lastRows(&p, sharedCounters+counter, rows) {
						gotLast[names[row]] = append(gotLast[names[row]], int(row))
					}
					if !maps.EqualFunc(gotLast, last, slices.Equal) {
						t.Fatalf("%d groups, %v, counter %d: the last rows are %v, not %v", groups, p.Span, counter, gotLast, last)
					}
					for group, row := range firsts[i] {
						if got := p.table.row(group)[sharedCounters+counter]; int64(got) != want[names[row]] {
							t.Fatalf("%d groups, %v, counter %d: %q has %d, not %d", groups, p.Span, counter, names[row], got, want[names[row]])
						}
					}
				}
			}
		}
	}
}
