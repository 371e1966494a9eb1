package dnf

import (
	"context"
	"errors"
	"math/bits"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
	"pacstream/engine/learn/parity"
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
