package circuit

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/logic"
	"pacstream/engine/must"
)

// randomCNF has some clauses that repeat a variable, and some variables in no clause.
func randomCNF(random *rand.Rand, vars, clauses int) logic.CNF {
	cnf := logic.CNF{Vars: vars + 2, Clauses: make([]logic.Clause, clauses)}
	for i := range cnf.Clauses {
		for range min(1+random.IntN(12), 3) {
			cnf.Clauses[i] = append(cnf.Clauses[i], logic.Lit((1+random.IntN(vars))*(1-2*random.IntN(2))))
		}
	}
	return cnf
}

func TestTopDownCountsWhatBottomUpDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	weight := func(l logic.Lit) float64 { return float64((l+100)%7+1) / 4 }
	for range 400 {
		vars := 1 + random.IntN(22)
		cnf := randomCNF(random, vars, random.IntN(3*vars))
		m, n := compiled(t, CNF(cnf))
		s := newSearch(cnf, 1<<20)
		got := s.models(s.compile(logic.CNF{}), cnf.Vars)
		weighed, _ := got.WeightedCount(weight).Float64()
		want, _ := m.Models(n).WeightedCount(weight).Float64()
		if got.Count().Cmp(m.Count(n)) != 0 || !near(weighed, want, 1e-9*want) {
			t.Fatalf("%v: %v models of weight %v, want %v of %v", cnf, got.Count(), weighed, m.Count(n), want)
		}
	}
}

func TestConjunctionsAnswerAsConjoinedNodesDo(t *testing.T) {
	const rows = 729 // every partial assignment
	canBeTrue, canBeFalse := bitmaps(tableVars+1, rows), bitmaps(tableVars+1, rows)
	for row := range rows {
		for v, digits := 1, row; v <= tableVars; v, digits = v+1, digits/3 {
			if digits%3 != 0 {
				canBeTrue[v].Set(row)
			}
			if digits%3 != 1 {
				canBeFalse[v].Set(row)
			}
		}
	}
	named := 0
	for seed := range uint64(60) {
		m, nodes, _ := randomFunctions(seed)
		base := nodes[len(nodes)-1-int(seed%2):][:1]
		base = append(slices.Clone(base), nodes[40+seed%30])
		c := m.NewConjunctions(base, 1<<20)
		named += len(c.base.names)
		var roots []Node
		for i, n := range nodes {
			root := m.AndAll(append([]Node{n, nodes[len(nodes)-1-i/2]}, base...))
			if satisfiable, err := c.Add(n, nodes[len(nodes)-1-i/2]); err != nil || satisfiable != (root != False) {
				t.Fatalf("seed %d, root %d: %v, %v", seed, i, satisfiable, err)
			}
			roots = append(roots, root)
		}
		got, want := bitmaps(len(roots), rows), bitmaps(len(roots), rows)
		c.Program(len(roots)).NewEvaluator().Satisfiable(canBeTrue, canBeFalse, rows, got)
		m.Program(roots).NewEvaluator().Satisfiable(canBeTrue, canBeFalse, rows, want)
		for i := range roots {
			if !slices.Equal(slices.Collect(got[i].Ones(0, rows)), slices.Collect(want[i].Ones(0, rows))) {
				t.Fatalf("seed %d: root %d differs", seed, i)
			}
		}
	}
	if named == 0 {
		t.Error("no part was large enough for a variable of its own")
	}
}

func TestCountsHardCircuits(t *testing.T) {
	for name, want := range map[string]string{"s953": "35184372088832", "s1423": "2475880078570760549798248448"} {
		cnf := must.Get(logic.ReadDIMACS(published(t, "hard/"+name+".scan.cnf")))
		if got := must.Get(CompileModels(1<<20, cnf, nil)).Count(); got.String() != want {
			t.Errorf("%s has %v models, want %s", name, got, want)
		}
		if _, err := CompileModels(1000, cnf, nil); !errors.Is(err, ErrBudget) {
			t.Errorf("%s within a small budget: %v", name, err)
		}
	}
}
