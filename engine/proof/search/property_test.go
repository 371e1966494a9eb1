package search

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"pacstream/engine/proof"
	"pacstream/engine/proof/prooftest"
)

var smallSystems = []proof.System{
	space(1), space(2), space(3), space(4), width(1), width(2), width(3), kdnf(2, 2), kdnf(3, 2), kdnf(2, 3),
	planes(1, 3), planes(2, 5), degree(2), degree(3), pcr(3), parity(3),
}

// forRandomFormulas runs the property in each system. The walker is off, since it would answer for the search.
func forRandomFormulas(t *testing.T, property func(p verified, vars int, random *rand.Rand) (telling bool)) {
	for _, system := range smallSystems {
		t.Run(system.String(), func(t *testing.T) {
			random, telling := rand.New(rand.NewPCG(5, 5)), 0
			for range rounds {
				vars := 3 + random.IntN(4)
				if system.Terms*system.Width > 4 {
					vars = min(vars, 4)
				}
				p := newVerified(t, prooftest.Mixed(random, vars), system)
				p.walker = nil
				if property(p, vars, random) {
					telling++
				}
			}
			if telling < rounds/10 {
				t.Errorf("only %d of %d formulas put the property to the test", telling, rounds)
			}
		})
	}
}

const rounds = 70

func TestNoSystemRefutesASatisfiableFormula(t *testing.T) {
	forRandomFormulas(t, func(p verified, vars int, random *rand.Rand) bool {
		given := prooftest.Reveal(random, nil, vars, random.IntN(3))
		satisfiable := prooftest.Satisfiable(p.formula, given)
		if p.refutes(given) && satisfiable {
			p.t.Fatalf("refuted %v given %v", p.formula, given)
		}
		return satisfiable
	})
}

func TestARefutationSurvivesRestriction(t *testing.T) {
	forRandomFormulas(t, func(p verified, vars int, random *rand.Rand) bool {
		var given proof.Assignment
		survived, refuted := 0, p.refutes(nil)
		for range vars + 2 {
			more := prooftest.Reveal(random, given, vars, 1)
			still := p.refutes(more)
			if refuted && !still {
				p.t.Fatalf("%v is refuted given %v, but not given %v", p.formula, given, more)
			}
			if refuted {
				survived++
			}
			given, refuted = more, still
		}
		return survived > 0
	})
}

func TestTheWalkerChangesNoOutcome(t *testing.T) {
	forRandomFormulas(t, func(p verified, vars int, random *rand.Rand) bool {
		given := prooftest.Reveal(random, nil, vars, random.IntN(2))
		alone := p.refutes(given)
		p.walker = newWalker(p.problem, p.meter.budget)
		if p.refutes(given) != alone || p.meter.satisfiable && !prooftest.Satisfiable(p.formula, given) {
			p.t.Fatalf("the walker found a model of %v given %v", p.formula, given)
		}
		return p.meter.satisfiable || p.system.Kind == proof.Treelike
	})
}

func TestResultsDoNotDependOnEarlierCalls(t *testing.T) {
	forRandomFormulas(t, func(p verified, vars int, random *rand.Rand) bool {
		used, fresh := newVerified(p.t, p.formula, p.system), newVerified(p.t, p.formula, p.system)
		for range 3 {
			used.Refute(prooftest.Reveal(random, nil, vars, random.IntN(vars)))
			used.Proof()
		}
		given := prooftest.Reveal(random, nil, vars, 2)
		outcome := fresh.Refute(given)
		if used.Refute(given) != outcome || !reflect.DeepEqual(used.Proof(), fresh.Proof()) || used.Spent() != fresh.Spent() {
			p.t.Fatalf("%v given %v: spent %v, then %v", p.formula, given, fresh.Spent(), used.Spent())
		}
		return outcome == proof.Refuted
	})
}
