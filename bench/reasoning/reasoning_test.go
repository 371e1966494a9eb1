//go:build unix

package reasoning

import (
	"fmt"
	"slices"
	"testing"

	"pacstream/engine/column"
)

var (
	banded  = shape{fields: 64, clauses: 100, rules: 50, narrowest: 2, window: 8}
	tangled = shape{fields: 300, clauses: 900, rules: 20, narrowest: 3, window: 300}
)

func settled(all []counts) (total float64) {
	for _, c := range all {
		total += float64(c.proved + c.refuted)
	}
	return total
}

// race measures both sides on the same records. If exact, their counts must be the same.
func race(b *testing.B, s shape, records int, exact bool) {
	w := newWorkload(s, records)
	var ours, theirs []counts
	judge, batches := w.prepare(b)
	compiling := cpuTime(func() { compile(b, spell(w.knowledge), spell(w.rules)) })
	giniEach := cpuTime(func() { theirs = w.countWithGini() }) / float64(len(w.records))
	each := measure(b, len(w.records), func() { ours = count(judge, batches, s.rules) })
	for i := range ours {
		if ours[i].proved > theirs[i].proved || ours[i].refuted > theirs[i].refuted || exact && !slices.Equal(ours, theirs) {
			b.Fatalf("the counts differ:\n%v\n%v", ours, theirs)
		}
	}
	b.ReportMetric(compiling/1e6, "ms/compile")
	b.ReportMetric(giniEach, "gini-ns/record")
	b.ReportMetric(giniEach/each, "times-gini")
	b.ReportMetric(100*settled(ours)/settled(theirs), "%-settled")
}

func BenchmarkReasoning(b *testing.B) { race(b, banded, column.MaxRows, true) }

// BenchmarkTangled has knowledge that cannot be compiled, so units are propagated.
func BenchmarkTangled(b *testing.B) { race(b, tangled, 2048, false) }

func BenchmarkGrowth(b *testing.B) {
	for _, s := range []shape{
		{64, 100, 1000, 2, 8}, {640, 1000, 50, 2, 8}, {640, 1000, 500, 2, 8}, {1000, 1000, 1000, 2, 8}, {1000, 1000, 1000, 3, 8},
	} {
		b.Run(fmt.Sprintf("fields=%d,clauses=%d,rules=%d,narrowest=%d", s.fields, s.clauses, s.rules, s.narrowest), func(b *testing.B) { race(b, s, 512, true) })
	}
}
