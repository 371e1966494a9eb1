package circuit

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"testing"

	"pacstream/engine/bitmap"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// table is the naive twin of a Node: a function of six variables, with bit i for the assignment whose bits spell i.
type table uint64

const tableVars = 6

func tableOf(holds func(assignment int) bool) (t table) {
	for assignment := range 1 << tableVars {
		if holds(assignment) {
			t |= 1 << assignment
		}
	}
	return t
}

func (m *Manager) holds(n Node, assignment int) bool {
	for prime, sub := range m.cases(n) {
		if m.holds(prime, assignment) {
			return m.holds(sub, assignment)
		}
	}
	return n == True || n != False && (assignment>>(n.literal().Var()-1)&1 != 0) == (n.literal() > 0)
}

func randomShape(random *rand.Rand, variables []int) *Shape {
	if len(variables) == 1 {
		return &Shape{Variable: variables[0] + 1}
	}
	split := 1 + random.IntN(len(variables)-1)
	return pair(randomShape(random, variables[:split]), randomShape(random, variables[split:]))
}

// randomFunctions builds functions with every operation, on a random vtree, beside their tables.
func randomFunctions(seed uint64) (*Manager, []Node, []table) {
	random := rand.New(rand.NewPCG(seed, 0))
	m := NewManager(NewVtree(randomShape(random, random.Perm(tableVars))), 1<<20)
	nodes, tables := []Node{False}, []table{0}
	add := func(n Node, t table) { nodes, tables = append(nodes, n, m.Not(n)), append(tables, t, ^t) }
	for v := range tableVars {
		add(m.Literal(logic.Lit(v+1)), tableOf(func(a int) bool { return a>>v&1 != 0 }))
	}
	for range 40 {
		var some []Node
		var of []table
		for range 2 + random.IntN(4) {
			i := random.IntN(len(nodes))
			some, of = append(some, nodes[i]), append(of, tables[i])
		}
		between := func(low, high int) table {
			return tableOf(func(a int) bool {
				count := 0
				for _, t := range of {
					count += int(t >> a & 1)
				}
				return low <= count && count <= high
			})
		}
		switch random.IntN(7) {
		case 0:
			add(m.And(some[0], some[1]), of[0]&of[1])
		case 1:
			add(m.Or(some[0], some[1]), of[0]|of[1])
		case 2:
			add(m.Xor(some[0], some[1]), of[0]^of[1])
		case 3:
			add(m.AndAll(some), between(len(of), len(of)))
		case 4:
			add(m.OrAll(some), between(1, len(of)))
		case 5:
			low, high := random.IntN(5)-1, random.IntN(7)
			add(m.Between(low, high, some), between(low, high))
		case 6:
			bound := random.IntN(8)
			add(m.AtLeast(2, 3, bound), tableOf(func(a int) bool { return a<<1&4|a>>1&2|a>>3&1 >= bound }))
		}
	}
	return m, nodes, tables
}

// agreeing returns the assignments that equal the given one outside the masked variables.
func agreeing(assignment, masked int) table {
	return tableOf(func(other int) bool { return (other^assignment)&^masked == 0 })
}

func TestOperationsAgreeWithTruthTablesAndAreCanonical(t *testing.T) {
	for seed := range uint64(300) {
		m, nodes, tables := randomFunctions(seed)
		canonical := map[table]Node{}
		for i, n := range nodes {
			if got := tableOf(func(a int) bool { return m.holds(n, a) }); got != tables[i] {
				t.Fatalf("seed %d, function %d: got %x, want %x", seed, i, got, tables[i])
			}
			if other, ok := canonical[tables[i]]; ok && other != n {
				t.Fatalf("seed %d: nodes %d and %d are the same function", seed, n, other)
			}
			canonical[tables[i]] = n
		}
	}
}

func bitmaps(count, rows int) []bitmap.Bitmap {
	all := make([]bitmap.Bitmap, count)
	for i := range all {
		all[i] = bitmap.New(rows)
	}
	return all
}

func TestSatisfiableAgreesWithEveryCompletion(t *testing.T) {
	var completions []table
	canBeTrue, canBeFalse := bitmaps(tableVars+1, 729), bitmaps(tableVars+1, 729)
	for i := range 1 << (2 * tableVars) {
		assignment, masked := i%64, i/64
		if assignment&masked != 0 {
			continue
		}
		for v := range tableVars {
			if (assignment|masked)>>v&1 != 0 {
				canBeTrue[v+1].Set(len(completions))
			}
			if assignment>>v&1 == 0 {
				canBeFalse[v+1].Set(len(completions))
			}
		}
		completions = append(completions, agreeing(assignment, masked))
	}
	for seed := range uint64(200) {
		m, nodes, tables := randomFunctions(seed)
		from := int(seed) % len(nodes)
		roots, tables := nodes[from:], tables[from:]
		own, downward := m.ownership(roots), m.newTranslator()
		for _, root := range roots {
			downward.outputs = append(downward.outputs, downward.down(root, own))
		}
		for _, p := range []*Program{m.Program(roots), downward.program()} {
			out := bitmaps(len(roots), len(completions))
			p.NewEvaluator().Satisfiable(canBeTrue, canBeFalse, len(completions), out)
			for i := range roots {
				for row, open := range completions {
					if out[i].Get(row) != (tables[i]&open != 0) {
						t.Fatalf("seed %d, root %d, row %d with %d completions", seed, i, row, bits.OnesCount64(uint64(open)))
					}
				}
			}
		}
	}
}

func TestBudgetStopsAnExponentialCompilation(t *testing.T) {
	const pairs = 40
	order := lists.Indexes(2*pairs + 1)[1:]
	for _, vtree := range []*Vtree{RightLinear(order), NewVtree(pair(balancedOver(order[:pairs]), balancedOver(order[pairs:])))} {
		m := NewManager(vtree, 5000)
		var differences []Node
		for v := range logic.Lit(pairs) {
			differences = append(differences, m.Xor(m.Literal(v+1), m.Literal(v+1+pairs)))
		}
		m.Between(3, 9, append(differences, m.AndAll(differences)))
		if !errors.Is(m.Err(), ErrBudget) || len(m.elements) > 10000 {
			t.Errorf("error %v with %d elements", m.Err(), len(m.elements))
		}
	}
}

func balancedOver(variables []int) *Shape {
	leaves := make([]*Shape, len(variables))
	for i, v := range variables {
		leaves[i] = &Shape{Variable: v}
	}
	return balanced(leaves)
}
