package circuit

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// workload is knowledge, as clauses and fields of exclusive values, and rules to be proved from it.
type workload struct {
	vars             int
	knowledge, rules []logic.Clause
	exclusive        [][]int
	ordered          [][]int
}

func (w workload) compile(budget int) (*Manager, []Node) {
	groups := slices.Concat(w.exclusive, w.ordered, variablesOf(w.knowledge), variablesOf(w.rules))
	m := NewManager(AutoVtree(w.vars, groups), budget)
	var parts []Node
	for _, c := range w.knowledge {
		parts = append(parts, m.Clause(c))
	}
	for _, values := range w.exclusive {
		parts = append(parts, m.Between(0, 1, m.Variables(values)))
	}
	for _, thresholds := range w.ordered {
		for i, v := range thresholds[1:] {
			parts = append(parts, m.Clause(logic.Clause{logic.Lit(thresholds[i]), -logic.Lit(v)}))
		}
	}
	knowledge := m.AndAll(parts)
	roots := []Node{knowledge}
	for _, rule := range w.rules {
		roots = append(roots, m.And(knowledge, m.Clause(rule)), m.And(knowledge, m.Not(m.Clause(rule))))
	}
	return m, roots
}

// chain has satisfiable clauses, each within 8 neighbouring variables, and numbers the variables at random.
func chain(vars, knowledge, rules int) workload {
	random := rand.New(rand.NewPCG(1, 1))
	names := random.Perm(vars)
	clause := func(width int) (c logic.Clause) {
		from := random.IntN(vars - 7)
		for _, i := range random.Perm(8)[:width] {
			c = append(c, logic.Lit((names[from+i]+1)*(1-2*random.IntN(2))))
		}
		return c
	}
	w := workload{vars: vars}
	for len(w.knowledge) < knowledge {
		if c := clause(2 + random.IntN(2)); slices.Max(c) > 0 {
			w.knowledge = append(w.knowledge, c)
		}
	}
	for range rules {
		w.rules = append(w.rules, clause(3))
	}
	return w
}

// fields has fields of many atoms, where each atom implies one of the next field.
func fields(count, atoms int, ordered bool) workload {
	random := rand.New(rand.NewPCG(1, 2))
	w := workload{vars: count * atoms}
	all := slices.Collect(slices.Chunk(lists.Indexes(w.vars + 1)[1:], atoms))
	for f, field := range all[1:] {
		for i, v := range field {
			if !ordered {
				i = random.IntN(atoms)
			}
			w.knowledge = append(w.knowledge, logic.Clause{-logic.Lit(v), logic.Lit(all[f][i])})
		}
	}
	w.exclusive = all
	if ordered {
		w.exclusive, w.ordered = nil, all
	}
	return w
}

// tree has each variable imply its parent.
func tree(vars int) workload {
	random := rand.New(rand.NewPCG(1, 3))
	w := workload{vars: vars}
	for v := 2; v <= vars; v++ {
		w.knowledge = append(w.knowledge, logic.Clause{-logic.Lit(v), logic.Lit(1 + random.IntN(v-1))})
	}
	return w
}

func islands(count int) workload {
	w := workload{vars: 3 * count}
	for i := range logic.Lit(count) {
		a, b, c := i+1, i+1+logic.Lit(count), i+1+2*logic.Lit(count)
		w.knowledge, w.rules = append(w.knowledge, logic.Clause{-a, b}, logic.Clause{-b, c}), append(w.rules, logic.Clause{a, c})
	}
	return w
}

func TestAutoVtreeKeepsCommonShapesSmall(t *testing.T) {
	for name, c := range map[string]struct {
		workload
		budget int
	}{
		"no variables":      {workload{}, 1},
		"short chain":       {chain(64, 100, 50), 20_000},
		"long chain":        {chain(1000, 1000, 50), 25_000},
		"tied thresholds":   {fields(4, 300, true), 90_000},
		"tied values":       {fields(3, 300, false), 30_000},
		"many tied fields":  {fields(30, 20, false), 110_000},
		"many small fields": {fields(30, 10, false), 10_000},
		"tree":              {tree(3000), 20_000},
		"islands":           {islands(1000), 60_000},
	} {
		m, _ := c.compile(c.budget)
		if m.Err() != nil || m.vtree.Vars() != c.vars {
			t.Errorf("%s: %d variables, %v", name, m.vtree.Vars(), m.Err())
		}
	}
}

func TestProgramSharesTheCopiesOfTheKnowledge(t *testing.T) {
	m, roots := chain(64, 100, 50).compile(1 << 20)
	nodes, _ := m.reachable(roots, false)
	if gates := len(m.Program(roots).gates); gates > len(nodes)/4 {
		t.Errorf("%d gates for %d nodes", gates, len(nodes))
	}
}

func BenchmarkCompile(b *testing.B) {
	for name, w := range map[string]workload{"tiny": islands(1), "64 fields": chain(64, 100, 50), "1000 fields": chain(1000, 1000, 1000)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m, roots := w.compile(1 << 23)
				m.Program(roots)
			}
		})
	}
}

func BenchmarkSatisfiable(b *testing.B) {
	const rows = 8192
	m, roots := chain(64, 100, 50).compile(1 << 20)
	e := m.Program(roots).NewEvaluator()
	canBeTrue, canBeFalse, out := bitmaps(65, rows), bitmaps(65, rows), bitmaps(len(roots), rows)
	b.ReportAllocs()
	for b.Loop() {
		e.Satisfiable(canBeTrue, canBeFalse, rows, out)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/record")
}
