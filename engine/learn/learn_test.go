package learn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
	"pacstream/engine/logic"
)

func randomFormula(random *rand.Rand, depth int) learn.Formula {
	if depth == 0 {
		return learn.Formula{Literal: logic.Code(random.IntN(8))}
	}
	f := learn.Formula{Op: learn.Op(1 + random.IntN(4)), Need: random.IntN(5)}
	for range random.IntN(4) {
		f.Of, f.Weights = append(f.Of, randomFormula(random, random.IntN(depth))), append(f.Weights, 1+random.IntN(3))
	}
	return f
}

func TestAnAnswerHoldsInEveryCompletion(t *testing.T) {
	random := learntest.Seeded(1)
	for range 2000 {
		f, x, hidden := randomFormula(random, 3), random.Uint64N(16), random.Uint64N(16)
		row := learntest.Row(x, 4)
		for bit := range row {
			if hidden>>bit&1 == 1 {
				row[bit] = learn.Unknown
			}
		}
		for fill := range uint64(16) {
			whole := f.Classify(learntest.Row(x&^hidden|fill&hidden, 4))
			if answer := f.Classify(row); whole == learn.Unknown || answer != learn.Unknown && answer != whole {
				t.Fatalf("%s says %v of %v, but %v of a completion", f.Text(learntest.Atoms(4)), answer, row, whole)
			}
		}
	}
}

func TestTableScoresLikeTheFormula(t *testing.T) {
	random := learntest.Seeded(1)
	examples, _ := learntest.Source{Target: learntest.Monotone(3), Bits: 4, Noise: 0.2, Mask: 0.3}.Draw(random, 200)
	table := learn.NewTable(examples, 4)
	for range 200 {
		terms := make([]learn.Term, random.IntN(4))
		for i := range terms {
			for range random.IntN(4) {
				terms[i] = terms[i].With(logic.Code(random.IntN(8)))
			}
		}
		if got, want := table.Score(terms), learn.Test(learn.AnyOf(terms).Classify, examples); got != want {
			t.Fatalf("%v scores %+v, want %+v", terms, got, want)
		}
	}
}

func TestCoverDropsWhatLaterPicksMakeNeedless(t *testing.T) {
	var examples []learn.Example[learn.Row]
	for _, x := range []uint64{3, 3, 5, 5, 2, 4} {
		examples = append(examples, learn.Example[learn.Row]{Instance: learntest.Row(x, 3)})
	}
	got := learn.Cover(learn.Transpose(examples, 3), []learn.Term{{learn.Is(0)}, {learn.Is(1)}, {learn.Is(2)}})
	if !slices.EqualFunc(got, []learn.Term{{learn.Is(1)}, {learn.Is(2)}}, slices.Equal) {
		t.Errorf("got %v", got)
	}
}

func TestOccamsBound(t *testing.T) {
	logClass := 10 * math.Log(3) // conjunctions over ten atoms
	needed := learn.Needed(logClass, 0.1, 0.05)
	if needed != 140 {
		t.Errorf("%d examples needed, want 140", needed)
	}
	perfect := learn.Promise(logClass, learn.Score{Right: needed}, 0.05)
	if perfect > 0.1 || perfect < 0.09 {
		t.Errorf("those examples promise %f, want just under 0.1", perfect)
	}
	wrong := learn.Promise(logClass, learn.Score{Right: 130, Wrong: 10}, 0.05)
	if abstained := learn.Promise(logClass, learn.Score{Right: 130, Abstained: 10}, 0.05); wrong != abstained || wrong <= perfect {
		t.Errorf("ten mistakes promise %f and ten abstentions %f", wrong, abstained)
	}
}
