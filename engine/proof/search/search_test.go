package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/prooftest"
)

func everySystem(test func(proof.System)) {
	for _, kind := range proof.Kinds() {
		test(proof.System{Kind: proof.Kind(kind)})
	}
}

func TestAProofNamesOnlyWhatItUses(t *testing.T) {
	f := proof.Formula{
		proof.Clause{7, 8},
		proof.Clause{-1000000, 2},
		proof.Clause{5, -5},
		proof.Inequality{Terms: prooftest.Sum(-1, 2, 3, 4), Bound: -1},
		proof.Clause{1000000, 6},
	}
	given := proof.Assignment{3: proof.True, 6: proof.False, 7: proof.False}
	everySystem(func(system proof.System) {
		p := newVerified(t, f, system)
		if !p.refutes(given) || !slices.Equal(p.Proof().Inputs(), []int{1, 3, 4}) || !slices.Equal(givenIn(p.Proof()), []logic.Lit{3, -6}) {
			t.Errorf("%v: %+v", system, p.Proof())
		}
		if p.refutes(nil) || p.Proof() != nil {
			t.Errorf("%v: refuted with nothing given", system)
		}
	})
}

func TestEmptyFormulasAndConstraints(t *testing.T) {
	everySystem(func(system proof.System) {
		expect(t, nil, system, false)
		expect(t, proof.Formula{proof.Inequality{}, proof.Equation{}}, system, false)
		for _, c := range []proof.Constraint{proof.Clause{}, proof.Inequality{Bound: 1000}, proof.Equation{Value: -1}} {
			expect(t, proof.Formula{c}, system, true)
		}
	})
}

func TestHugeCoefficientsDoNotOverflow(t *testing.T) {
	const huge = 1 << 58
	f := proof.Formula{
		proof.Inequality{Terms: prooftest.Sum(huge-1, 1, 2), Bound: huge},
		proof.Equation{Terms: prooftest.Sum(huge, 1, 2), Value: huge},
	}
	everySystem(func(system proof.System) {
		expect(t, f, system, true)
		expect(t, f[1:], system, false)
	})
}

func TestOverBudgetIsNotNotRefuted(t *testing.T) {
	for _, system := range []proof.System{space(9), width(9), kdnf(2, 3), planes(9, 20), degree(9)} {
		for _, budget := range []proof.Budget{{Steps: 5000}, {Bytes: 5000}} {
			p, err := New(prooftest.Pigeonhole(6), system, budget)
			if err != nil {
				t.Fatal(err)
			}
			outcome, spent := p.Refute(nil), p.Spent()
			if outcome != proof.OverBudget || budget.Steps > 0 && spent.Steps > 2*budget.Steps || budget.Bytes > 0 && spent.Bytes > 8*budget.Bytes {
				t.Errorf("%v with %+v: %v after %+v", system, budget, outcome, spent)
			}
		}
	}
}

func TestAnInputOfExponentiallyManyClausesStaysWithinTheBudget(t *testing.T) {
	lits := make([]logic.Lit, 200)
	for i := range lits {
		lits[i] = logic.Lit(i + 1)
	}
	f, budget := proof.Formula{proof.Equation{Terms: prooftest.Sum(2, lits...), Value: 201}}, proof.Budget{Steps: 1e6, Bytes: 1e6}
	for _, system := range []proof.System{space(200), width(200), kdnf(200, 200), degree(200)} {
		p, _ := New(f, system, budget)
		if outcome := p.Refute(nil); outcome != proof.OverBudget || p.Spent().Steps > 1.1e6 || p.Spent().Bytes > 1.1e6 {
			t.Errorf("%v: %v after %+v", system, outcome, p.Spent())
		}
	}
}

func TestASmallBudgetNeverGivesAWrongAnswer(t *testing.T) {
	forRandomFormulas(t, func(p verified, _ int, random *rand.Rand) bool {
		want := p.Refute(nil)
		for _, budget := range []proof.Budget{
			{Steps: 1 + random.Int64N(1+p.Spent().Steps)}, {Bytes: 1 + random.Int64N(1+p.Spent().Bytes)},
		} {
			p.Prover, _ = New(p.formula, p.system, budget)
			if got := p.Refute(nil); got != proof.OverBudget && p.refutes(nil) != (want == proof.Refuted) {
				p.t.Fatalf("%v with %+v: %v", p.formula, budget, got)
			}
		}
		return true
	})
}

func TestTreelikePropagatesOverAWideInequality(t *testing.T) {
	var lits []logic.Lit
	given := make(proof.Assignment, 201)
	for v := range logic.Lit(200) {
		lits = append(lits, v+1)
		if v < 100 {
			given.Set(-v - 1)
		}
	}
	f := proof.Formula{proof.Inequality{Terms: prooftest.Sum(1, lits...), Bound: 100}, proof.Clause{-199, -200}}
	if p := newVerified(t, f, space(2)); !p.refutes(given) || p.refutes(nil) {
		t.Error("100 of 200, with 100 false, needs all the rest")
	}
}

func TestKeysTellApartTheVariablesOfTheFormulaAlone(t *testing.T) {
	p := newVerified(t, proof.Formula{proof.Clause{1, 2, 3, 4, -6}}, space(2))
	keys := map[string]bool{}
	for point := range 729 {
		given := make(proof.Assignment, 7)
		for v := 1; v <= 6; v, point = v+1, point/3 {
			given[v] = proof.Value(point%3 - 1)
		}
		keys[string(p.AppendKey(nil, given))] = true
	}
	if len(keys) != 243 {
		t.Errorf("%d keys for 3^5 restrictions", len(keys))
	}
}

func TestNewNamesTheFault(t *testing.T) {
	for want, c := range map[string]struct {
		constraint proof.Constraint
		system     proof.System
	}{
		"constraint 1: 0 is not a literal": {proof.Clause{0}, space(2)},
		"constraint 1: not a clause":       {nil, space(2)},
		"constraint 1: the magnitudes":     {proof.Equation{Value: math.MinInt64}, space(2)},
		`unknown proof system "magic"`:     {proof.Clause{1}, proof.System{Kind: "magic"}},
		"space must be from 1":             {proof.Clause{1}, space(-1)},
		"space is not a bound":             {proof.Clause{1}, proof.System{Kind: proof.PCR, Space: 2}},
		"modulus must be a prime":          {proof.Clause{1}, proof.System{Kind: proof.PCR, Modulus: 4}},
	} {
		if _, err := New(proof.Formula{c.constraint}, c.system, proof.Budget{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// BenchmarkRefute is one record against 900 random clauses of width 3 over 300 variables, with 30% of the record masked.
// The query is a literal on a masked variable.
func BenchmarkRefute(b *testing.B) {
	const vars = 300
	random := rand.New(rand.NewPCG(8, 8))
	point := prooftest.Reveal(random, nil, vars, 100*vars)
	var f proof.Formula
	for len(f) < 900 {
		if c := (proof.Formula{proof.Clause(prooftest.Lits(random, vars, 3))}); prooftest.Satisfiable(c, point) {
			f = append(f, c...)
		}
	}
	records := make([]proof.Assignment, 256)
	for i := range records {
		records[i] = slices.Clone(point)
		masked := random.Perm(vars)[:vars*3/10]
		for _, v := range masked {
			records[i][v+1] = proof.Hidden
		}
		records[i][masked[0]+1] = -point[masked[0]+1]
	}
	for _, system := range []proof.System{space(2), space(3), space(4), width(3), kdnf(2, 3), planes(64, 128), pcr(4)} {
		b.Run(system.String(), func(b *testing.B) {
			p, refuted, steps := newVerified(b, f, system), 0, int64(0)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if p.Refute(records[i%len(records)]) == proof.Refuted {
					refuted++
				}
				steps += p.Spent().Steps
			}
			b.ReportMetric(float64(refuted)/float64(b.N), "refuted/op")
			b.ReportMetric(float64(steps)/float64(b.N), "steps/op")
		})
	}
}

// givenIn returns the literals of the assignment that a proof uses, in order of variable.
func givenIn(p proof.Proof) []logic.Lit {
	given := lists.FlatMap(p, func(s proof.Step) []logic.Lit { return s.Given })
	slices.SortFunc(given, func(a, b logic.Lit) int { return a.Var() - b.Var() })
	return slices.Compact(given)
}
