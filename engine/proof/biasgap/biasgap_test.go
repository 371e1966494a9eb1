package biasgap

import (
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/check"
	"pacstream/engine/proof/decide"
	"pacstream/engine/proof/prooftest"
	"pacstream/engine/proof/search"
)

var (
	affine     = Learner{Vars: 8, Width: 3, Beta: 0.5, Revealed: 0.3, Delta: 0.01}
	test       = decide.Test{Epsilon: 0.1, Gamma: 0.05, Delta: 0.05}
	resolution = proof.System{Kind: proof.Resolution, Width: 4}
	pcr        = proof.System{Kind: proof.PCR, Degree: 4}
)

// example shows part of one of the 8 solutions of x1^x2^x3 = 0, x3^x4^x5 = 0, x6 = x1, x7 = x2 and x8 = x4.
func example(point, mask int) proof.Assignment {
	x1, x2, x4 := point&1, point>>1&1, point>>2
	a := make(proof.Assignment, 9)
	for i, x := range []int{x1, x2, x1 ^ x2, x4, x1 ^ x2 ^ x4, x1, x2, x4} {
		a[i+1] = proof.Value((2*x - 1) * (mask >> i & 1))
	}
	return a
}

func draw(seed uint64, count int) []proof.Assignment {
	random := rand.New(rand.NewPCG(seed, 0))
	examples := make([]proof.Assignment, count)
	for i := range examples {
		mask := 0
		for v := range 8 {
			if random.Float64() < affine.Revealed {
				mask |= 1 << v
			}
		}
		examples[i] = example(random.IntN(8), mask)
	}
	return examples
}

// paddedParity says x1^x2^x4^x5 = parity, with each literal joined by that of its copy. It is always false for parity 1.
func paddedParity(parity int) proof.Formula {
	var f proof.Formula
	for point := range uint(16) {
		if bits.OnesCount(point)%2 == parity {
			continue
		}
		var c proof.Clause
		for i, copies := range [][]logic.Lit{{1, 6}, {2, 7}, {4, 8}, {5}} {
			for _, v := range copies {
				c = append(c, v*(1-2*logic.Lit(point>>i&1)))
			}
		}
		f = append(f, c)
	}
	return f
}

func learnAffine(t *testing.T) ([]logic.Clause, *Eliminator) {
	learned, err := affine.Learn(draw(1, 3300))
	if err != nil {
		t.Fatal(err)
	}
	var e Eliminator
	e.Add(learned...)
	return learned, &e
}

func TestAffineKeeps30Of576Clauses(t *testing.T) {
	learned, _ := learnAffine(t)
	byWidth := [4]int{}
	for _, c := range learned {
		byWidth[len(c)]++
	}
	if affine.candidates() != 576 || byWidth != [4]int{0, 0, 6, 24} {
		t.Errorf("kept %v by width, of %v", byWidth, affine.candidates())
	}
}

func TestAffineFormulaShrinksToWidth4(t *testing.T) {
	_, e := learnAffine(t)
	for _, c := range e.ShortenAll(paddedParity(1)) {
		if len(c.(proof.Clause)) != 4 {
			t.Errorf("shortened to %v", c)
		}
	}
}

func TestAffineLearningNeedsEnoughExamples(t *testing.T) {
	want := int(math.Ceil(8 / 0.027 * math.Log(576/0.01)))
	if got, err := affine.Needed(); got != want || err != nil {
		t.Errorf("needs %d, want %d: %v", got, want, err)
	}
	if _, err := affine.Learn(draw(1, want-1)); !errors.Is(err, decide.ErrTooFew) {
		t.Errorf("with one fewer: %v", err)
	}
	if _, err := Run(affine, test, decide.Query{System: pcr}, draw(1, want+599)); !errors.Is(err, decide.ErrTooFew) {
		t.Errorf("with one too few to learn and test: %v", err)
	}
}

// refutationRate is exact, over all points and masks. It verifies the proofs for one point.
func refutationRate(t *testing.T, f proof.Formula, system proof.System) (rate float64) {
	p, err := search.New(f, system, proof.Budget{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 8 * 256 {
		given, shown := example(i/256, i%256), float64(bits.OnesCount8(uint8(i)))
		if p.Refute(given) != proof.Refuted {
			continue
		}
		rate += math.Pow(0.3, shown) * math.Pow(0.7, 8-shown) / 8
		if i < 256 {
			if err := check.Refutation(f, given, system, p.Proof()); err != nil {
				t.Fatal(err)
			}
		}
	}
	return rate
}

func expectRates(t *testing.T, parity int, width int64, plain, learned, eliminated float64) {
	clauses, e := learnAffine(t)
	f, known := paddedParity(parity), proof.FromClauses(clauses)
	want := []float64{plain, learned, eliminated}
	for i, f := range []proof.Formula{f, slices.Concat(f, known), slices.Concat(e.ShortenAll(f), known)} {
		if got := refutationRate(t, f, proof.System{Kind: proof.Resolution, Width: width}); math.Abs(got-want[i]) > 1e-6 {
			t.Errorf("rate %d is %v, want %v", i, got, want[i])
		}
	}
}

func TestAffineRefutationRatesAtWidth4(t *testing.T) { expectRates(t, 1, 4, 0.0002187, 0.670583, 1) }

func TestAffineRefutationRatesAtWidth3(t *testing.T) {
	expectRates(t, 1, 3, 0.0002187, 0.35293, 0.942352)
}

func TestAffineControlIsNeverRefuted(t *testing.T) { expectRates(t, 0, 4, 0, 0, 0) }

func TestAffineIsAcceptedInEveryRunAndPlainInNone(t *testing.T) {
	q := decide.Query{Negation: paddedParity(1), System: resolution}
	for seed := range uint64(100) {
		examples := draw(seed, 3300+600)
		result, err := Run(affine, test, q, examples)
		plain, plainErr := test.Run(q, slices.Values(examples[3300:]))
		if !result.Accepted || plain.Accepted || err != nil || plainErr != nil {
			t.Fatalf("seed %d: %+v, %v; plain %+v, %v", seed, result, err, plain, plainErr)
		}
	}
}

func TestAffineWithPCR(t *testing.T) {
	for parity, want := range []bool{false, true} {
		// Each clause is a monomial that must be 0, and one equation can say so of them all.
		var equation proof.Equation
		for _, c := range paddedParity(parity) {
			equation.Terms = append(equation.Terms, logic.Term{Coefficient: 1, Lits: negated(c.(proof.Clause))})
		}
		for _, f := range []proof.Formula{paddedParity(parity), {equation}} {
			q, examples := decide.Query{Negation: f, System: pcr}, draw(2, 3900)
			result, err := Run(affine, test, q, examples)
			plain, _ := test.Run(q, slices.Values(examples))
			if result.Accepted != want || plain.Accepted || err != nil {
				t.Errorf("parity %d: %+v, %v; plain %+v", parity, result, err, plain)
			}
		}
	}
}

func TestNoisyClausesAreLearnedAndAddToTheError(t *testing.T) {
	noisy := Learner{Vars: 3, Width: 2, Beta: 0.5, Eta: 0.02, Revealed: 0.8, Delta: 0.01}
	random := rand.New(rand.NewPCG(3, 3))
	examples := make([]proof.Assignment, 2000)
	for i := range examples {
		x := proof.Value(2*random.IntN(2) - 1)
		examples[i] = proof.Assignment{0, x, x, proof.Value(2*random.IntN(2) - 1)}
		if random.Float64() < 0.02 {
			examples[i][2] = -x
		}
		for v := range examples[i] {
			if random.Float64() > 0.8 {
				examples[i][v] = proof.Hidden
			}
		}
	}
	differ := proof.Formula{proof.Clause{1, 2}, proof.Clause{-1, -2}}
	result, err := Run(noisy, test, decide.Query{Negation: differ, System: resolution}, examples)
	if err != nil || !result.Accepted || len(result.Learned) != 2 || math.Abs(result.Error-0.19) > 1e-9 || result.Contradictions == 0 {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestNothingIsLearnedOfAVariableThatIsNeverShown(t *testing.T) {
	wider := affine
	wider.Vars = 9
	if learned, err := wider.Learn(draw(1, 4000)); len(learned) != 30 || err != nil {
		t.Errorf("learned %v, %v", learned, err)
	}
}

func TestImpossibleLearnersAreRefused(t *testing.T) {
	for _, change := range []func(*Learner){
		func(l *Learner) { l.Width = 0 },
		func(l *Learner) { l.Revealed = 0 },
		func(l *Learner) { l.Eta = 0.125 },
		func(l *Learner) { l.Vars, l.Width = 1000, 9 },
	} {
		l := affine
		change(&l)
		if needed, err := l.Needed(); err == nil {
			t.Errorf("%+v needs %d", l, needed)
		}
	}
}

func TestEliminationKeepsTheMeaningWhereTheKnownClausesHold(t *testing.T) {
	const vars = 4
	random := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		known := []logic.Clause{prooftest.Lits(random, vars, 2), prooftest.Lits(random, vars, 2), prooftest.Lits(random, vars, 3)}
		var e Eliminator
		e.Add(known...)
		f := prooftest.Mixed(random, vars)
		short := e.ShortenAll(f)
		point := prooftest.Reveal(random, nil, vars, 100)
		for i := range f {
			if prooftest.Satisfiable(proof.FromClauses(known), point) &&
				prooftest.Satisfiable(f[i:i+1], point) != prooftest.Satisfiable(short[i:i+1], point) {
				t.Fatalf("knowing %v, %v became %v", known, f[i], short[i])
			}
		}
	}
}
