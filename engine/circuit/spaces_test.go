package circuit

import (
	"math/big"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/must"
)

func cornerPaths(side int) Formula {
	return must.Get(must.Get(Grid(side, side)).Path("0", strconv.Itoa(side*side-1)))
}

// course is (P∨L) ∧ (A→P) ∧ (K→A∨L), over L, K, P and A.
var course = CNF(logic.CNF{Vars: 4, Clauses: []logic.Clause{{3, 1}, {-4, 3}, {-2, 4, 1}}})

func TestKnownCounts(t *testing.T) {
	for name, c := range map[string]struct {
		Formula
		models int64
	}{
		"corner paths, 3×3": {cornerPaths(3), 12},
		"corner paths, 4×4": {cornerPaths(4), 184},
		"corner paths, 5×5": {cornerPaths(5), 8512},
		"corner paths, 8×8": {cornerPaths(8), 789360053252},
		"all paths, 4×4":    {must.Get(must.Get(Grid(4, 4)).Path("", "")), 14248},
		"rankings of 4":     {must.Get(Ranking(4)), 24},
		"rankings of 10":    {must.Get(Ranking(10)), 3628800},
		"one of 1000":       {must.Get(ExactlyOne(1000)), 1000},
		"course":            {course, 9},
		"no variables":      {CNF(logic.CNF{}), 1},
		"terms":             {DNF(logic.CNF{Vars: 4, Clauses: []logic.Clause{{1, 2}, {2, 3}, {3, 4}}}), 8},
	} {
		if m, n := compiled(t, c.Formula); m.Count(n).Cmp(big.NewInt(c.models)) != 0 {
			t.Errorf("%s: %v models, want %d", name, m.Count(n), c.models)
		}
	}
}

func TestPathsOfTheFourByFourGrid(t *testing.T) {
	m, paths := compiled(t, cornerPaths(4))
	if invalid := m.Count(m.Not(paths)).Int64(); invalid != 16_777_032 {
		t.Errorf("%d invalid assignments", invalid)
	}
	for length, want := range map[int]int64{6: 20, 8: 36, 10: 48, 12: 48, 14: 32} {
		if got := m.Count(m.And(paths, m.Between(length, length, m.Variables(lists.Indexes(25)[1:])))).Int64(); got != want {
			t.Errorf("%d paths of %d edges, want %d", got, length, want)
		}
	}
	var edgesOf [16][]int
	for e, edge := range must.Get(Grid(4, 4)).Edges {
		edgesOf[edge[0]], edgesOf[edge[1]] = append(edgesOf[edge[0]], e+1), append(edgesOf[edge[1]], e+1)
	}
	degrees := True
	for vertex, edges := range edgesOf {
		degree := func(d int) Node { return m.Between(d, d, m.Variables(edges)) }
		if vertex == 0 || vertex == 15 {
			degrees = m.And(degrees, degree(1))
		} else {
			degrees = m.And(degrees, m.Or(degree(0), degree(2)))
		}
	}
	if m.Count(degrees).Int64() != 322 || !m.implies(paths, degrees) || m.implies(degrees, paths) {
		t.Errorf("degrees alone admit %v assignments, want 322 with the paths among them", m.Count(degrees))
	}
}

func TestOpenPathsAreThePublishedGridCircuit(t *testing.T) {
	theirs := must.Get(ReadSDD(published(t, "semantic-loss/4-grid-all-pairs-sd.sdd"), nil))
	if _, nodes, err := Compile(1<<22, must.Get(must.Get(Grid(4, 4)).Path("", "")), theirs); err != nil || nodes[0] != nodes[1] {
		t.Errorf("nodes %v, %v", nodes, err)
	}
}

func TestPathsAgreeWithDepthFirstSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 200 {
		g := Graph{Vertices: strings.Split("abcdefgh"[:2+random.IntN(7)], "")}
		for range 1 + random.IntN(14) {
			g.Edges = append(g.Edges, [2]int(random.Perm(len(g.Vertices))))
		}
		m, n := compiled(t, must.Get(g.Path("a", "b")))
		var search func(at, visited, used int) (found int64)
		search = func(at, visited, used int) (found int64) {
			if at == 1 && m.holds(n, used) {
				return 1
			} else if at == 1 {
				t.Fatalf("%v: the path %b is missing", g, used)
			}
			for e, edge := range g.Edges {
				if next := edge[0] + edge[1] - at; (edge[0] == at || edge[1] == at) && visited>>next&1 == 0 {
					found += search(next, visited|1<<next, used|1<<e)
				}
			}
			return found
		}
		if want := search(0, 1, 0); m.Count(n).Int64() != want {
			t.Fatalf("%v: %v paths, want %d", g, m.Count(n), want)
		}
	}
}

func TestCountsAndModelsAgreeWithTruthTables(t *testing.T) {
	weight := func(l logic.Lit) float64 { return float64(l+5) * float64(l+5) } // zero for one literal
	for seed := range uint64(30) {
		m, nodes, tables := randomFunctions(seed)
		for i, n := range nodes {
			want := tables[i].weigh(weight)
			if got, _ := m.Models(n).WeightedCount(weight).Float64(); !near(got, want, 1e-12) {
				t.Fatalf("seed %d: weighted count %v, want %v", seed, got, want)
			}
			if m.Count(n).Int64() != int64(bits.OnesCount64(uint64(tables[i]))) {
				t.Fatalf("seed %d: %v models of %x", seed, m.Count(n), tables[i])
			}
			model, ok := m.Model(n)
			term := True
			for _, l := range model {
				term = m.And(term, m.Literal(l))
			}
			if ok != (tables[i] != 0) || ok && (term == False || !m.implies(term, n)) {
				t.Fatalf("seed %d: %v is no model of %x", seed, model, tables[i])
			}
		}
	}
}

func (m *Manager) implies(a, b Node) bool { return m.And(a, m.Not(b)) == False }
