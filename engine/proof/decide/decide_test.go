package decide

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pacstream/engine/proof"
	"pacstream/engine/proof/prooftest"
)

var test = Test{Epsilon: 0.1, Gamma: 0.05, Delta: 0.05}

func TestGammaAndDeltaOf5PercentNeed600Examples(t *testing.T) {
	if needed, err := test.Needed(); needed != 600 || err != nil {
		t.Errorf("needs %d, %v", needed, err)
	}
}

func TestAllowedFailuresAreNotLostToRounding(t *testing.T) {
	for percent := range 100 {
		if got := (Test{Epsilon: float64(percent) / 100}).Allowed(100); got != percent {
			t.Errorf("%d%% of 100 is %d", percent, got)
		}
	}
}

func TestImpossibleTestsAreRefused(t *testing.T) {
	for _, bad := range []Test{{1, 0.1, 0.1}, {0.1, 0, 0.1}, {0.1, 0.1, 0}, {0.1, math.NaN(), 0.1}, {0.1, 1e-9, 0.1}} {
		if needed, err := bad.Needed(); err == nil {
			t.Errorf("%+v needs %d", bad, needed)
		}
	}
}

// Birds that eat seed (x1) fly (x2), and no bird eats both seed and fish (x3).
var flies = Query{
	Background: proof.Formula{proof.Clause{-1, 2}, proof.Clause{-1, -3}},
	Negation:   proof.Formula{proof.Clause{-2}},
	System:     proof.System{Kind: proof.Treelike, Space: 2},
}

var seedEater = proof.Assignment{1: proof.True}

func run(t *testing.T, q Query, odd proof.Assignment, count int) Decision {
	t.Helper()
	examples := append(slices.Repeat([]proof.Assignment{odd}, count), slices.Repeat([]proof.Assignment{seedEater}, 1000)...)
	d, err := test.Run(q, slices.Values(examples))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAcceptsUpToEpsilonOfFailures(t *testing.T) {
	for failures, accepted := range map[int]bool{0: true, 60: true, 61: false} {
		if got, want := run(t, flies, nil, failures), (Decision{Accepted: accepted, Examples: 600, Allowed: 60, Failed: failures}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestContradictionsProveNothing(t *testing.T) {
	if d := run(t, flies, proof.Assignment{1: proof.True, 3: proof.True}, 100); d.Accepted || d.Contradictions != 100 || d.Failed != 100 {
		t.Errorf("unseen flight: %+v", d)
	}
	if d := run(t, flies, proof.Assignment{0, proof.True, proof.True, proof.True}, 100); d.Contradictions != 100 || d.Failed != 0 {
		t.Errorf("seen flight: %+v", d)
	}
}

func TestOverrunsFailAndAreReportedApart(t *testing.T) {
	hard := Query{Negation: prooftest.Pigeonhole(5), System: proof.System{Kind: proof.Treelike, Space: 9}, Budget: proof.Budget{Steps: 1000}}
	if d := run(t, hard, nil, 0); d.Accepted || d.OverBudget != 600 || d.Failed != 600 {
		t.Errorf("%+v", d)
	}
}

func TestTooFewExamplesDecideNothing(t *testing.T) {
	d, err := test.Run(flies, slices.Values(slices.Repeat([]proof.Assignment{seedEater}, 599)))
	if d.Accepted || !errors.Is(err, ErrTooFew) {
		t.Errorf("%+v, %v", d, err)
	}
}
