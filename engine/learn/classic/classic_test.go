package classic

import (
	"math"
	"math/bits"
	"strings"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
)

const atoms = 10

var families = []struct {
	name    string
	learner learn.Learner[learn.Row]
	target  learntest.Target
	want    string
}{
	{"conjunction", CNF{learntest.Atoms(atoms), 1}, func(x uint64) bool { return x&7 == 5 }, "not x2 and x1 and x3"},
	{"cnf", CNF{learntest.Atoms(atoms), 2}, func(x uint64) bool { return x&3 != 0 && x&12 != 4 }, "(x1 or x2) and (not x3 or x4)"},
	{"tree", Tree{learntest.Atoms(atoms), 8}, func(x uint64) bool { return x&3 == 3 || x&5 == 4 }, "(x1 and x2) or (not x1 and x3)"},
	{"halfspace", Halfspace{learntest.Atoms(atoms)}, func(x uint64) bool { return 2*int(x&1)+bits.OnesCount64((x^2)&14) >= 3 }, "at_least(3, x1, x1, not x2, x3, x4)"},
}

func TestRecoversTheTarget(t *testing.T) {
	for _, f := range families {
		for name, source := range map[string]learntest.Source{"clean": {}, "masked": {Mask: 0.25}, "noisy": {Noise: 0.05}} {
			source.Target, source.Bits = f.target, atoms
			examples, _ := source.Draw(learntest.Seeded(1), 3000)
			h, err := f.learner.Learn(t.Context(), examples)
			if err != nil {
				t.Fatal(err)
			}
			if source.Error(h.Classify, nil) > 0 || name == "clean" && len(h.String()) != len(f.want) {
				t.Errorf("%s, %s: got %s, want %s", f.name, name, h, f.want)
			}
			if score := learn.Test(h.Classify, examples); name == "masked" && (score.Wrong > 0 || score.Abstained == 0) {
				t.Errorf("%s: on masked examples it must abstain and never err, but scores %+v", f.name, score)
			}
		}
	}
}

func TestOneSidedExamplesGiveAConstant(t *testing.T) {
	for _, f := range families {
		for want, target := range map[string]learntest.Target{"true": learntest.Monotone(0), "false": learntest.Monotone()} {
			examples, _ := learntest.Source{Target: target, Bits: atoms}.Draw(learntest.Seeded(1), 50)
			if h, err := f.learner.Learn(t.Context(), examples); err != nil || h.String() != want {
				t.Errorf("%s: got %v, %v, want %s", f.name, h, err, want)
			}
		}
	}
}

func TestClassSizes(t *testing.T) {
	examples := learntest.TruthTable(learntest.Monotone(3), 4)
	for width, want := range map[int]float64{1: 82, 2: 1 << (8 + 24)} {
		h, err := CNF{learntest.Atoms(4), width}.Learn(t.Context(), examples)
		if err != nil || math.Abs(h.LogClass()-math.Log(want)) > 1e-9 {
			t.Errorf("width %d: |C| = %g, want %g (%v)", width, math.Exp(h.LogClass()), want, err)
		}
	}
}

func TestRefusesTooManyClauses(t *testing.T) {
	if _, err := (CNF{learntest.Atoms(300), 4}).Learn(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "lower the width") {
		t.Errorf("error %v", err)
	}
}

// With few examples the learners often miss the target, so the promise is put to the test.
func TestOccamsPromiseIsKeptOver200Runs(t *testing.T) {
	const runs, delta = 200, 0.05
	for _, f := range families {
		broken, missed, promised := 0, 0, 0.0
		for seed := range runs {
			source := learntest.Source{Target: f.target, Bits: atoms, Noise: 0.04 * float64(seed%2)}
			examples, _ := source.Draw(learntest.Seeded(seed), 20+seed)
			h, err := f.learner.Learn(t.Context(), examples)
			if err != nil {
				t.Fatal(err)
			}
			off := source.Error(h.Classify, nil)
			promise := learn.Promise(h.LogClass(), learn.Test(h.Classify, examples), delta)
			promised += promise / runs
			if off*(1-source.Noise)+(1-off)*source.Noise > promise {
				broken++
			}
			if off > 0 {
				missed++
			}
		}
		if broken > delta*runs || missed == 0 || promised > 0.8 {
			t.Errorf("%s: %d promises broken, %d targets missed, mean promise %f", f.name, broken, missed, promised)
		}
	}
}
