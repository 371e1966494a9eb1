package dnf

import (
	"context"
	"errors"
	"math/bits"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
	"pacstream/engine/learn/parity"
	"pacstream/engine/logic"
)

type trial struct {
	name         string
	terms, width int // no terms: the tree
	repeat       float64
	noise        float64
	examples     int
}

var trials = []trial{
	{name: "tree", examples: 10_000},
	{name: "20x4", terms: 20, width: 4, examples: 10_000},
	{name: "20x4,repeat=0.25", terms: 20, width: 4, repeat: 0.25, examples: 10_000},
	{name: "20x4,repeat=0.5", terms: 20, width: 4, repeat: 0.5, examples: 10_000},
	{name: "20x4,noise=0.05", terms: 20, width: 4, noise: 0.05, examples: 10_000},
	{name: "256x6", terms: 256, width: 6, examples: 40_000},
	{name: "256x8", terms: 256, width: 8, examples: 40_000},
}

func (tr trial) draw(seed int) (learntest.Source, []learn.Example[learn.Row], map[uint64]bool) {
	random := learntest.Seeded(seed)
	source := learntest.Source{Target: learntest.Tree, Bits: 16, Noise: tr.noise}
	if tr.terms > 0 {
		source.Target = learntest.Random(random, tr.terms, tr.width, tr.repeat)
	}
	examples, seen := source.Draw(random, tr.examples)
	return source, examples, seen
}

func mustLearn(tb testing.TB, examples []learn.Example[learn.Row]) learn.Rule {
	h, err := Learner{Atoms: learntest.Atoms(len(examples[0].Instance)), Epsilon: 0.05}.Learn(tb.Context(), examples)
	if err != nil {
		tb.Fatal(err)
	}
	return h.(learn.Rule)
}

func TestErrsOnFewUnseenInputs(t *testing.T) {
	for _, tr := range trials {
		t.Run(tr.name, func(t *testing.T) {
			source, examples, seen := tr.draw(0)
			if unseen := source.Error(mustLearn(t, examples).Classify, seen); unseen > 0.05 {
				t.Errorf("error %f", unseen)
			}
		})
	}
}

// BenchmarkLearn draws a new target each time, and reports the worst error on inputs that were not among the examples.
func BenchmarkLearn(b *testing.B) {
	for _, tr := range trials {
		b.Run(tr.name, func(b *testing.B) {
			worst := 0.0
			for seed := 1; b.Loop(); seed++ {
				b.StopTimer()
				source, examples, seen := tr.draw(seed)
				b.StartTimer()
				rule := mustLearn(b, examples)
				b.StopTimer()
				worst = max(worst, source.Error(rule.Classify, seen))
				b.StartTimer()
			}
			b.ReportMetric(worst, "worst-error")
		})
	}
}

func TestCoverCheckValues(t *testing.T) {
	for _, want := range []struct {
		trial
		error                    float64
		terms, parities, roughly int
	}{
		{trial: trials[0], terms: 8, parities: 97},
		{trial: trials[1]},
		{trial: trials[5], error: 0.009, parities: 3900, roughly: 400},
		{trial: trials[6], error: 0.027, parities: 13_500, roughly: 1400},
	} {
		t.Run(want.name, func(t *testing.T) {
			source, examples, _ := want.draw(1)
			terms, _ := monotoneCover(t.Context(), learn.NewTable(examples, 16))
			f := learn.AnyOf(terms)
			sum, err := parity.Expand(f)
			if err != nil {
				t.Fatal(err)
			}
			got, off := source.Error(f.Classify, nil), len(sum.Weights)-want.parities
			if got > want.error || want.terms > 0 && len(terms) != want.terms || want.parities > 0 && max(off, -off) > want.roughly {
				t.Errorf("error %f with %d terms and %d parities", got, len(terms), len(sum.Weights))
			}
		})
	}
}

func TestRecoversTermsWithNegations(t *testing.T) {
	target := func(x uint64) bool { return x&7 == 5 || x>>4&3 == 0 }
	for name, source := range map[string]learntest.Source{
		"clean": {}, "noisy": {Noise: 0.1}, "masked": {Mask: 0.3}, "both": {Noise: 0.05, Mask: 0.2},
	} {
		source.Target, source.Bits = target, 12
		examples, _ := source.Draw(learntest.Seeded(1), 3000)
		if got, want := mustLearn(t, examples).String(), "(not x5 and not x6) or (x1 and not x2 and x3)"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestVotesWhenNoShortListOfTermsWillDo(t *testing.T) {
	source := learntest.Source{Target: func(x uint64) bool { return bits.OnesCount64(x) > 6 }, Bits: 13}
	examples, _ := source.Draw(learntest.Seeded(1), 2000)
	if rule := mustLearn(t, examples); rule.Op != learn.AtLeast || source.Error(rule.Classify, nil) > 0 {
		t.Errorf("got %s, want a majority", rule)
	}
}

func TestFindsNothingInNoise(t *testing.T) {
	examples, _ := learntest.Source{Target: learntest.Monotone(), Bits: 12, Noise: 0.3}.Draw(learntest.Seeded(1), 1000)
	if got := mustLearn(t, examples).String(); got != "false" {
		t.Errorf("got %s", got)
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, examples, _ := trials[0].draw(1)
	if _, err := (Learner{Atoms: learntest.Atoms(16)}).Learn(ctx, examples); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

// The first atom is has(x), and the second a test of x, which errs more often where it answers than false does overall.
func TestGuardsATermThatMostlyAbstains(t *testing.T) {
	var examples []learn.Example[learn.Row]
	for i := range 4000 {
		row, label := learn.Row{learn.No, learn.Unknown}, false
		if i%5 == 0 {
			large := i%10 == 0
			row, label = learn.Row{learn.Yes, learn.Known(large)}, large != (i/10%5 == 0)
		}
		examples = append(examples, learn.Example[learn.Row]{Instance: row, Label: label})
	}
	rule := mustLearn(t, examples)
	if score := learn.Test(rule.Classify, examples); score != (learn.Score{Right: 3840, Wrong: 160}) {
		t.Errorf("%s scores %+v", rule, score)
	}
}

// The atoms are four tests and then has() of each. The target is the first two, which are absent in a share of the records.
func withAbsentFields(absent, noise float64) (Learner, []learn.Example[learn.Row]) {
	random := learntest.Seeded(1)
	examples, _ := learntest.Source{Target: func(x uint64) bool { return x&3 != 0 }, Bits: 4, Noise: noise, Mask: absent}.Draw(random, 2000)
	l := Learner{Atoms: learntest.Atoms(4), Epsilon: 0.05}
	for atom := range 4 {
		has := "has(" + l.Atoms[atom].True + ")"
		l.Atoms, l.Guards = append(l.Atoms, learn.Atom{True: has, False: "not " + has}), append(l.Guards, Guard{atom, 4 + atom})
		for i, e := range examples {
			examples[i].Instance = append(examples[i].Instance, learn.Known(e.Instance[atom] != learn.Unknown))
		}
	}
	return l, examples
}

func TestDecidesAbsentFieldsUnlessTheRuleIsExactWithout(t *testing.T) {
	for _, c := range []struct {
		absent, noise float64
		abstains      bool
	}{{0.3, 0, false}, {0.03, 0.1, false}, {0.03, 0, true}} {
		l, examples := withAbsentFields(c.absent, c.noise)
		h, err := l.Learn(t.Context(), examples)
		if err != nil {
			t.Fatal(err)
		}
		rule, score := h.(learn.Rule), learn.Test(h.Classify, examples)
		_, read := rule.Compact()
		if score.Abstained > 0 != c.abstains || len(rule.Of) != 2 || len(read) > 4 || float64(score.Wrong) > 2000*(1.2*c.noise+c.absent/2) {
			t.Errorf("%+v: %s scores %+v", c, h, score)
		}
	}
}

func TestGuardedTermsScoreAsTheirFormulaAndItsParitiesDo(t *testing.T) {
	l, examples := withAbsentFields(0.3, 0.1)
	random, table := learntest.Seeded(2), withGuards(learn.NewTable(examples[:200], len(l.Atoms)), l.Guards)
	for range 200 {
		terms := make([]learn.Term, random.IntN(4))
		for i := range terms {
			for range random.IntN(4) {
				terms[i] = terms[i].With(logic.Code(random.IntN(2 * table.Atoms)))
			}
		}
		f := l.formula(terms)
		want := learn.Test(f.Classify, examples[:200])
		if got, strict := table.Score(terms), table.Strict().Score(terms); got != want || strict != (learn.Score{Right: want.Right, Wrong: 200 - want.Right}) {
			t.Fatalf("%s scores %+v, and strictly %+v; want %+v", f.Text(l.Atoms), got, strict, want)
		}
		sum, err := parity.Expand(f)
		if err != nil {
			t.Fatal(err)
		}
		row := learntest.Row(random.Uint64N(256), 8)
		total := 0
		for mask, weight := range sum.Weights {
			if learn.Join(learn.Xor, sum.Literals(mask)).Classify(row) == learn.Yes {
				weight = -weight
			}
			total += weight
		}
		if learn.Known(total > 0) != f.Classify(row) {
			t.Fatalf("the parities of %s sum to %d on %v", f.Text(l.Atoms), total, row)
		}
	}
}

func TestGainsNothingByAbstainingOnNoise(t *testing.T) {
	examples, _ := learntest.Source{Target: learntest.Monotone(), Bits: 40, Noise: 0.3, Mask: 0.4}.Draw(learntest.Seeded(1), 600)
	if got := mustLearn(t, examples).String(); got != "false" {
		t.Errorf("got %s", got)
	}
}
