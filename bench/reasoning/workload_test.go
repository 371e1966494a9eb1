//go:build unix

// Package reasoning compares the reasoning engine with gini, an incremental SAT solver:
//
//	go test -C bench ./reasoning -bench .
package reasoning

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
)

// shape describes random clauses over Boolean fields.
type shape struct {
	fields, clauses, rules int
	narrowest              int // knowledge has this many literals or more, up to 3; rules have 3
	window                 int // the fields of a clause are within this many neighbours
}

// A record holds 1, -1 or 0 (masked) for each field, from index 1.
type record []int

func (r record) value(literal int) int {
	if literal < 0 {
		return -r[-literal]
	}
	return r[literal]
}

// best is the three-valued truth of a clause.
func (r record) best(clause []int) int {
	best := -1
	for _, literal := range clause {
		best = max(best, r.value(literal))
	}
	return best
}

type workload struct {
	knowledge, rules [][]int
	records          []record
}

// newWorkload plants one model, so that the knowledge is satisfiable. Records are the steps of a random walk through its
// models, with 30% of their values masked.
func newWorkload(s shape, records int) workload {
	random := rand.New(rand.NewPCG(1, 2))
	clause := func(width int) []int {
		literals, first := random.Perm(s.window)[:width], 1+random.IntN(s.fields-s.window+1)
		for i := range literals {
			literals[i] = (first + literals[i]) * (1 - 2*random.IntN(2))
		}
		return literals
	}
	model := make(record, s.fields+1)
	for field := range model {
		model[field] = 1 - 2*random.IntN(2)
	}
	var w workload
	mentions := make([][][]int, s.fields+1)
	for len(w.knowledge) < s.clauses {
		if c := clause(s.narrowest + random.IntN(4-s.narrowest)); model.best(c) > 0 {
			w.knowledge = append(w.knowledge, c)
			for _, literal := range c {
				mentions[max(literal, -literal)] = append(mentions[max(literal, -literal)], c)
			}
		}
	}
	for range s.rules {
		w.rules = append(w.rules, clause(3))
	}
	for range records {
		for range 4 * s.fields {
			field := 1 + random.IntN(s.fields)
			model[field] *= -1
			if slices.ContainsFunc(mentions[field], func(c []int) bool { return model.best(c) < 0 }) {
				model[field] *= -1
			}
		}
		masked := slices.Clone(model)
		for field := range masked {
			if random.Float64() < 0.3 {
				masked[field] = 0
			}
		}
		w.records = append(w.records, masked)
	}
	return w
}

func spell(clauses [][]int) []string {
	lines := make([]string, len(clauses))
	for i, clause := range clauses {
		var literals []string
		for _, literal := range clause {
			literals = append(literals, strings.Replace(fmt.Sprintf("x%d", literal), "x-", "not x", 1))
		}
		lines[i] = strings.Join(literals, " or ")
	}
	return lines
}

// compile reads each rule as "expect" or "when => expect".
func compile(t testing.TB, knowledge, rules []string) *reason.Program {
	t.Helper()
	var conditions []*lang.Expr
	parse := func(text string) *lang.Expr {
		e, err := lang.Parse(lang.Source{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		conditions = append(conditions, e)
		return e
	}
	for _, line := range knowledge {
		parse(line)
	}
	parsed := make([]reason.Rule, len(rules))
	for i, rule := range rules {
		if when, expect, scoped := strings.Cut(rule, "=>"); scoped {
			parsed[i].When, rule = parse(when), expect
		}
		parsed[i].Expect = parse(rule)
	}
	types, err := lang.Check(nil, conditions)
	if err != nil {
		t.Fatal(err)
	}
	program, err := reason.Compile(types, conditions[:len(knowledge)], parsed)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// fill calls put for each cell of each record.
func fill(schema *column.Schema, records int, put func(c *column.Column, row, record int)) (batches []*column.Batch) {
	for record := 0; record < records; {
		b := column.NewBatch(schema)
		for ; record < records && !b.Full(); record++ {
			for i := range b.Columns {
				put(&b.Columns[i], b.Len, record)
			}
			b.Accept(int64(record))
		}
		b.Seal()
		batches = append(batches, b)
	}
	return batches
}

func (w workload) prepare(t testing.TB) (*reason.Judge, []*column.Batch) {
	var schema column.Schema
	judge := compile(t, spell(w.knowledge), spell(w.rules)).NewJudge(&schema)
	fields := map[string]int{}
	for field := range w.records[0] {
		fields[fmt.Sprintf("x%d", field)] = field
	}
	return judge, fill(&schema, len(w.records), func(c *column.Column, row, record int) {
		c.States[row] = [...]column.State{column.Observed, column.Null, column.True}[1+w.records[record][fields[c.Path[0].Key]]]
	})
}

type counts struct{ proved, refuted int }

func count(judge *reason.Judge, batches []*column.Batch, rules int) []counts {
	all := make([]counts, rules)
	without := func(can bitmap.Bitmap, rows int) int { return rows - can.Count(0, rows) }
	for _, b := range batches {
		judge.Judge(b)
		for i := range all {
			all[i].proved += without(judge.Outcome(i).CanFail, b.Len)
			all[i].refuted += without(judge.Outcome(i).CanPass, b.Len)
		}
	}
	return all
}

// countWithGini asks the solver only where three-valued logic cannot tell, and not even then if a model that it has
// already found for the record answers. Each record's values are propagated once, for all its questions.
func (w workload) countWithGini() []counts {
	solver := gini.New()
	for _, clause := range w.knowledge {
		for _, literal := range clause {
			solver.Add(z.Dimacs2Lit(literal))
		}
		solver.Add(z.LitNull)
	}
	for field := 1; field < len(w.records[0]); field++ {
		solver.Add(z.Dimacs2Lit(field))
		solver.Add(z.Dimacs2Lit(-field))
		solver.Add(z.LitNull)
	}
	all := make([]counts, len(w.rules))
	canPass, canFail := make([]bool, len(w.rules)), make([]bool, len(w.rules))
	possible := func(sign int, literals ...int) bool {
		for _, literal := range literals {
			solver.Assume(z.Dimacs2Lit(sign * literal))
		}
		if solver.Solve() != 1 {
			return false
		}
		for i, rule := range w.rules {
			if canPass[i] && canFail[i] {
				continue
			}
			passes := slices.ContainsFunc(rule, func(literal int) bool { return solver.Value(z.Dimacs2Lit(literal)) })
			canPass[i], canFail[i] = canPass[i] || passes, canFail[i] || !passes
		}
		return true
	}
	for _, r := range w.records {
		for field := 1; field < len(r); field++ {
			if r[field] != 0 {
				solver.Assume(z.Dimacs2Lit(field * r[field]))
			}
		}
		solver.Test(nil)
		clear(canPass)
		clear(canFail)
		for i, rule := range w.rules {
			switch best := r.best(rule); {
			case best > 0 || best == 0 && !canFail[i] && !possible(-1, rule...):
				all[i].proved++
			case best < 0 || !canPass[i] && !slices.ContainsFunc(rule, func(literal int) bool { return r.value(literal) == 0 && possible(1, literal) }):
				all[i].refuted++
			}
		}
		solver.Untest()
	}
	return all
}

// cpuTime is steadier than the clock on a busy machine.
func cpuTime(work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return float64(used() - before)
}

// measure returns the nanoseconds of CPU that each record takes.
func measure(b *testing.B, records int, work func()) float64 {
	total := cpuTime(func() {
		for b.Loop() {
			work()
		}
	})
	each := total / float64(b.N*records)
	b.ReportMetric(each, "ns/record")
	return each
}
