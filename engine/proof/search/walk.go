package search

import (
	"math/rand/v2"

	"pacstream/engine/proof"
)

// A walker hunts for a model of the restricted problem, by UnitWalk (Hirsch and Kojevnikov 2005): it replays its last
// guess in a random order, and lets unit propagation overrule the guess.
type walker struct {
	propagator
	source rand.PCG
	random *rand.Rand
	guess  []lit // a literal for each variable that propagation leaves open
	begun  bool
	done   bool // walking on is of no use
}

func newWalker(p *problem, budget proof.Budget) *walker {
	share := proof.Budget{Steps: budget.Steps / 4, Bytes: budget.Bytes / 4}
	w := &walker{propagator: propagator{problem: p, meter: &meter{budget: share}}}
	w.random = rand.New(&w.source)
	return w
}

// start readies the walker for a new restriction, and returns the steps that the search may take before the first walk.
func (w *walker) start() int64 {
	w.meter.start(nil)
	w.source.Seed(1, 1)
	w.begun, w.done = false, false
	return int64(2 * w.size)
}

// walk makes one pass over the variables, and says whether it ended in a model.
func (w *walker) walk() (found bool, cost int64) {
	before := w.spent.Steps
	if w.begun || w.firstGuess() {
		found = w.pass()
	}
	w.done = w.done || found || w.stopped()
	// A walker that ran out of budget may have missed some rows.
	return found && !w.stopped(), w.spent.Steps - before
}

func (w *walker) firstGuess() bool {
	w.begun = true
	if w.begin() != none || w.propagate() != none {
		w.done = true
		return false
	}
	w.guess = w.guess[:0]
	for l := lit(0); int(l) < len(w.value); l += 2 {
		switch {
		case w.value[l] != proof.Hidden:
		case len(w.occurrencesOf(l)) > len(w.occurrencesOf(l.Not())):
			w.guess = append(w.guess, l)
		default:
			w.guess = append(w.guess, l.Not())
		}
	}
	return true
}

func (w *walker) pass() bool {
	forced := len(w.trail)
	w.spend(1 + len(w.guess))
	w.random.Shuffle(len(w.guess), func(i, j int) { w.guess[i], w.guess[j] = w.guess[j], w.guess[i] })
	model, changed := true, false
	for i, l := range w.guess {
		switch w.value[l] {
		case proof.False:
			w.guess[i], changed = l.Not(), true
		case proof.Hidden:
			w.assign(l, none)
			for w.propagate() != none {
				model = false
			}
		}
	}
	if !model && !changed {
		w.guess[0] = w.guess[0].Not()
	}
	w.undo(forced)
	return model
}
