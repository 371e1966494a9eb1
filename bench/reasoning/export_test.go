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

var (
	exportPath    = flag.String("export", "", "where a BenchmarkExport writes")
	exportRecords = flag.Int("records", 10_000_000, "about how many records BenchmarkExportArithmetic judges")
)

// sample is what one side cost and counted, as the harness in the folder above reads it.
type sample struct {
	CPU, Records int
	Counts       map[string]map[string]int
}

func newSample(cpu float64, records int, all []counts) sample {
	s := sample{int(cpu), records, map[string]map[string]int{}}
	for i, c := range all {
		s.Counts[strconv.Itoa(i)] = map[string]int{"proved": c.proved, "refuted": c.refuted}
	}
	return s
}

func export[T any](b *testing.B, value T) {
	text, err := json.Marshal(value)
	if err == nil {
		err = os.WriteFile(*exportPath, text, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkExportClauses serves the harness. It writes what both sides cost and counted, and the workload, for solvers
// outside Go.
func BenchmarkExportClauses(b *testing.B) {
	if *exportPath == "" {
		b.Skip("needs -export")
	}
	w := newWorkload(banded, 4*column.MaxRows)
	var ours, theirs []counts
	judge, batches := w.prepare(b)
	oursEach := measure(b, len(w.records), func() { ours = count(judge, batches, banded.rules) })
	giniAll := cpuTime(func() { theirs = w.countWithGini() })
	export(b, struct {
		Ours, Gini       sample
		Knowledge, Rules [][]int
		Records          []record
	}{newSample(oursEach*float64(len(w.records)), len(w.records), ours), newSample(giniAll, len(w.records), theirs), w.knowledge, w.rules, w.records})
}

// BenchmarkExportArithmetic serves the harness too. Our time is for a fresh program, so it includes every elimination.
// Z3 is given only the first records, and the counts are of those.
func BenchmarkExportArithmetic(b *testing.B) {
	if *exportPath == "" {
		b.Skip("needs -export")
	}
	const different, shared = 32 * column.MaxRows, column.MaxRows
	invoices := newInvoices(different)
	var first []counts
	var judged int
	var cpu float64
	for b.Loop() {
		judge, batches := invoices.prepare(b, invoiceKnowledge, invoiceRules)
		cpu = cpuTime(func() {
			first, judged = count(judge, batches[:shared/column.MaxRows], len(invoiceRules)), shared
			for ; judged < *exportRecords; judged += different {
				count(judge, batches, len(invoiceRules))
			}
		})
	}
	export(b, struct {
		Ours             sample
		Knowledge, Rules []string
		Fields           []string
		Records          []map[string]float64
	}{newSample(cpu, judged, first), invoiceKnowledge, invoiceRules, invoiceFields, invoices[:shared]})
}
