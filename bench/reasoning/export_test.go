//go:build unix

package reasoning

import (
	"encoding/json"
	"flag"
	"os"
	"strconv"
	"testing"

	"pacstream/engine/column"
)

var exportPath = flag.String("export", "", "where BenchmarkExport writes")

// BenchmarkExport serves the harness in the folder above. It writes what both sides cost and counted, and the workload,
// for solvers outside Go.
func BenchmarkExport(b *testing.B) {
	if *exportPath == "" {
		b.Skip("needs -export")
	}
	type sample struct {
		CPU, Records int
		Counts       map[string]map[string]int
	}
	w := newWorkload(banded, 4*column.MaxRows)
	describe := func(cpu float64, all []counts) sample {
		s := sample{int(cpu), len(w.records), map[string]map[string]int{}}
		for i, c := range all {
			s.Counts[strconv.Itoa(i)] = map[string]int{"proved": c.proved, "refuted": c.refuted}
		}
		return s
	}
	var ours, theirs []counts
	judge, batches := w.prepare(b)
	oursEach := measure(b, len(w.records), func() { ours = count(judge, batches, banded.rules) })
	giniAll := cpuTime(func() { theirs = w.countWithGini() })
	text, err := json.Marshal(struct {
		Ours, Gini       sample
		Knowledge, Rules [][]int
		Records          []record
	}{describe(oursEach*float64(len(w.records)), ours), describe(giniAll, theirs), w.knowledge, w.rules, w.records})
	if err == nil {
		err = os.WriteFile(*exportPath, text, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}
