package parity

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
	"pacstream/engine/logic"
)

// classify is the definition of a sum's sign, for rows with nothing masked.
func (s Sum) classify() func(learn.Row) learn.Answer {
	cube := make([]float64, 1<<len(s.Atoms))
	var weights []float64
	for _, mask := range s.Masks() {
		weights = append(weights, float64(s.Weights[mask]))
	}
	through(cube, s.Masks(), weights, []uint32{}, nil)
	return func(row learn.Row) learn.Answer {
		x := 0
		for bit, atom := range s.Atoms {
			if row[atom] == learn.Yes {
				x |= 1 << bit
			}
		}
		return learn.Known(cube[x] > 0)
	}
}

// trace runs the original on a truth table until its error is at most epsilon, or for the given number of loops.
func trace(l Learner, target learntest.Target, loops int) (last Sum, errors []float64) {
	for sum, errorRate := range l.loops(learntest.TruthTable(target, len(l.Atoms))) {
		last, errors = sum, append(errors, errorRate)
		if errorRate <= l.Epsilon || len(errors) > loops {
			break
		}
	}
	return last, errors
}

func TestOriginalLearnsOneTermInSevenLoops(t *testing.T) {
	sum, errors := trace(Learner{Atoms: learntest.Atoms(3)}, learntest.Monotone(7), maxLoops)
	if want := []float64{.875, .375, .625, .125, .5, .25, .5, 0}; !slices.Equal(errors, want) {
		t.Errorf("errors %v, want %v", errors, want)
	}
	if want := (map[uint64]int{0: 1, 1: -2, 2: -2, 3: 2, 4: -2, 5: 2, 6: 2, 7: -2}); !maps.Equal(sum.Weights, want) {
		t.Errorf("weights %v, want %v", sum.Weights, want)
	}
}

func TestOriginalLearnsFourTermsInThirteenLoops(t *testing.T) {
	_, errors := trace(Learner{Atoms: learntest.Atoms(8)}, learntest.Monotone(0x03, 0x0c, 0x50, 0xa0), maxLoops)
	if len(errors) != 14 || errors[13] != 0 {
		t.Errorf("errors %v, want 0 at loop 13", errors)
	}
}

func TestOriginalStallsOnTheTree(t *testing.T) {
	_, errors := trace(Learner{Atoms: learntest.Atoms(16), Epsilon: 0.05}, learntest.Tree, 250)
	if loop := floats.MinIdx(errors); loop != 135 || math.Abs(errors[loop]-0.134216) > 5e-7 {
		t.Errorf("least error %f at loop %d, want 0.134216 at 135", errors[loop], loop)
	}
}

func TestFrozenConstantLearnsTheTree(t *testing.T) {
	_, errors := trace(Learner{Atoms: learntest.Atoms(16), Epsilon: 0.05, FreezeConstant: true}, learntest.Tree, maxLoops)
	if loop := len(errors) - 1; loop != 179 || math.Abs(errors[loop]-0.049088) > 5e-7 {
		t.Errorf("error %f at loop %d, want 0.049088 at 179", errors[loop], loop)
	}
}

func TestOriginalLearnsFromSamplesOfManyAtoms(t *testing.T) {
	source := learntest.Source{Target: learntest.Monotone(3, 3<<40), Bits: 50}
	examples, _ := source.Draw(learntest.Seeded(1), 4000)
	for i := range examples { // more atoms than a mask holds, with the telling ones last
		examples[i].Instance = append(learntest.Row(uint64(i)*0x9e3779b97f4a7c15>>30, 30), examples[i].Instance...)
	}
	h, err := Learner{Atoms: learntest.Atoms(80), Epsilon: 0.01}.Learn(t.Context(), examples[:3000])
	if score := learn.Test(h.Classify, examples[3000:]); err != nil || score.Right < 990 {
		t.Errorf("%v scores %+v, error %v", h, score, err)
	}
}

func TestTransformAgreesWithDirectSums(t *testing.T) {
	for bits := 1; bits <= 7; bits++ {
		random := learntest.Seeded(bits)
		examples, _ := learntest.Source{Target: learntest.Monotone(1), Bits: bits}.Draw(random, 150)
		s := newSample(examples, bits, telling(examples, bits))
		masks := s.around([]uint64{0, 1<<bits - 1})
		values := make([]float64, len(examples))
		for i := range values {
			values[i] = float64(random.IntN(9) - 4)
		}
		fast, slow := make([]float64, len(masks)), make([]float64, len(masks))
		spectrum{s, masks}.Correlate(values, fast)
		s.features(masks).Correlate(values, slow)
		fastSums, slowSums := make([]float64, len(examples)), make([]float64, len(examples))
		spectrum{s, masks}.Sum(fast, fastSums)
		s.features(masks).Sum(fast, slowSums)
		if !slices.Equal(fast, slow) || !slices.Equal(fastSums, slowSums) {
			t.Errorf("%d bits: the transform and direct sums differ", bits)
		}
	}
}

func TestFormulasAndSumsAgree(t *testing.T) {
	for seed := range 100 {
		random := learntest.Seeded(seed)
		sum := Sum{[]int{0, 1, 2, 3, 4}, map[uint64]int{0: 2*random.IntN(21) - 21}}
		var terms []learn.Term
		for range random.IntN(6) {
			sum.Weights[1+random.Uint64N(31)] = 2*random.IntN(7) - 6
			var term learn.Term
			for _, atom := range random.Perm(5)[:random.IntN(5)] {
				term = append(term, learn.Is(atom)+logic.Code(random.IntN(2)))
			}
			terms = append(terms, term)
		}
		same := func(f learn.Formula, s Sum) {
			classify := s.classify()
			for x := range uint64(32) {
				if row := learntest.Row(x, 5); f.Classify(row) != classify(row) {
					t.Fatalf("%s and %v differ at %05b", f.Text(learntest.Atoms(5)), s, x)
				}
			}
		}
		same(sum.Formula(), sum)
		for _, f := range []learn.Formula{sum.Formula(), learn.AnyOf(terms)} {
			expanded, err := Expand(f)
			if err != nil {
				t.Fatal(err)
			}
			same(f, expanded)
		}
	}
}

// logistic learns from m examples and a quarter as many for validation.
func logistic(tb testing.TB, target learntest.Target, m int) (overall, unseen float64, parities int) {
	source := learntest.Source{Target: target, Bits: 16}
	examples, seen := source.Draw(learntest.Seeded(1), m+m/4)
	sum, err := Logistic(tb.Context(), examples, 16, 0.05)
	if err != nil {
		tb.Fatal(err)
	}
	classify := sum.classify()
	return source.Error(classify, nil), source.Error(classify, seen), len(sum.Weights)
}

func TestLogisticLearnsTheTreeWith77Parities(t *testing.T) {
	if overall, unseen, parities := logistic(t, learntest.Tree, 10_000); overall > 0.031 || unseen > 0.05 || parities != 77 {
		t.Errorf("error %f, and %f on unseen inputs, with %d parities", overall, unseen, parities)
	}
}

// Rounds end at 120, 150 and 187 parities, and which of them suffices depends on the target.
func TestLogisticLearnsTwentyTerms(t *testing.T) {
	overall, _, parities := logistic(t, learntest.Random(learntest.Seeded(1), 20, 4, 0), 10_000)
	if overall > 0.038 || parities < 50 || parities > 187 {
		t.Errorf("error %f with %d parities", overall, parities)
	}
}

func TestTies(t *testing.T) {
	sum, tied := Sum{Weights: map[uint64]int{1: -4, 2: -2, 7: 0, 12: 0}}, []uint64{1, 2, 7, 12}
	if first, least := First.choose(tied, sum, nil), LeastWeight.choose(tied, sum, nil); first != 1 || least != 12 {
		t.Errorf("took %d as the first and %d by least weight", first, least)
	}
	// The target is symmetric, so most moves tie.
	examples, rules := learntest.TruthTable(learntest.Monotone(0x3, 0xc, 0x30), 6), map[string]bool{}
	for _, l := range []Learner{{Ties: LeastWeight}, {Ties: Random, Seed: 1}, {Ties: Random, Seed: 2}, {Ties: Random, Seed: 3}} {
		l.Atoms, l.Epsilon = learntest.Atoms(6), 0.25
		h, err := l.Learn(t.Context(), examples)
		again, _ := l.Learn(t.Context(), examples)
		if err != nil || h.String() != again.String() || learn.Test(h.Classify, examples).Wrong > 16 {
			t.Fatalf("%s, seed %d: %v and then %v, %v", l.Ties, l.Seed, h, again, err)
		}
		rules[h.String()] = true
	}
	if len(rules) < 3 {
		t.Errorf("ties make too little difference: %v", rules)
	}
}
