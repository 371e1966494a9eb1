package biasgap

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/decide"
)

// A Learner finds the narrow clauses of a distribution with a bias gap: given any conjunction of literals, a variable
// takes either both values with probability at least Beta, or one with probability at least 1-Eta. So a clause of k
// literals is false either at most Eta of the time or at least Beta^k. The solutions of parity equations have Beta ½
// and Eta 0.
type Learner struct {
	Vars      int
	Width     int // the most literals in a clause
	Beta, Eta float64
	Revealed  float64 // the chance that a value is shown, the same for each and independent of all else
	Delta     float64 // the allowed chance of learning a clause that is false more than Eta of the time
}

// maxWork bounds the clauses to try times the examples.
const maxWork = 1e12

// candidates counts the clauses of at most Width literals.
func (l Learner) candidates() float64 { return logic.CountClauses(l.Vars, l.Width) }

// often is the least rate at which a clause on the wrong side of the gap is false.
func (l Learner) often() float64 { return math.Pow(l.Beta, float64(l.Width)) }

// tolerated is the share of the examples that show a whole clause that may falsify it.
func (l Learner) tolerated() float64 {
	if l.Eta == 0 {
		return 0
	}
	return (l.Eta + l.often()) / 2
}

// showings is how many examples must be expected to show a whole clause, by a Chernoff bound over all the candidates.
// For Eta 0 it is ln(candidates/Delta) / Beta^Width.
func (l Learner) showings() float64 {
	t, p := l.tolerated(), l.often()
	return math.Log(l.candidates()/l.Delta) / (1 - math.Pow(p/t, t)*math.Pow((1-p)/(1-t), 1-t))
}

// Needed returns the number of examples that Learn needs, or what is wrong with the parameters.
func (l Learner) Needed() (int, error) {
	needed := math.Ceil(l.showings() / math.Pow(l.Revealed, float64(l.Width)))
	switch {
	case l.Vars < 1 || l.Width < 1:
		return 0, errors.New("the number of variables and the width must be positive")
	case !(l.Revealed > 0 && l.Revealed <= 1 && l.Delta > 0 && l.Delta < 1):
		return 0, errors.New("the share of values revealed and delta must be between 0 and 1")
	case !(l.Beta > 0 && l.Beta <= 0.5 && l.Eta >= 0 && l.Eta < l.often()):
		return 0, errors.New("a bias gap needs beta above 0 and at most 1/2, and eta from 0 to below beta^width")
	case !(needed*l.candidates() <= maxWork && needed <= math.MaxInt32):
		return 0, fmt.Errorf("width %d is too great: it needs %.3g clauses tried on %.3g records", l.Width, l.candidates(), needed)
	}
	return int(needed), nil
}

// Learn returns the clauses that hold, shortest first, without those that a shorter one subsumes.
func (l Learner) Learn(examples []proof.Assignment) ([]logic.Clause, error) {
	needed, err := l.Needed()
	if err != nil {
		return nil, err
	}
	if len(examples) < needed {
		return nil, fmt.Errorf("%w: learning needs %d, and there are %d", decide.ErrTooFew, needed, len(examples))
	}
	rows := func() bitmap.Bitmap { return bitmap.New(len(examples)) }
	s := enumeration{Learner: l, leastShown: l.showings() / 2, tolerance: l.tolerated()}
	for v := range logic.Lit(l.Vars) {
		shown, isTrue := rows(), rows()
		for i, example := range examples {
			if value := example.Of(v + 1); value != proof.Hidden {
				shown.Set(i)
				if value == proof.True {
					isTrue.Set(i)
				}
			}
		}
		s.shown, s.isTrue = append(s.shown, shown), append(s.isTrue, isTrue)
	}
	s.prefixes = []prefix{{rows(), rows()}}
	for i := range examples {
		s.prefixes[0].shown.Set(i)
		s.prefixes[0].falsified.Set(i)
	}
	for width := range min(l.Width, l.Vars) {
		s.prefixes = append(s.prefixes, prefix{rows(), rows()})
		s.extend(make(logic.Clause, width+1), 0, 0)
	}
	return s.learned, nil
}

// An enumeration tries every clause of one width after another.
type enumeration struct {
	Learner
	// A clause that is shown far less often than Revealed promises has not been put to the test.
	leastShown    float64
	tolerance     float64
	shown, isTrue []bitmap.Bitmap // by variable, from 0
	prefixes      []prefix        // by length, up to the width being tried
	known         Eliminator
	learned       []logic.Clause
}

// A prefix holds the examples that show, and those that falsify, the first literals of the clause being tried.
type prefix struct{ shown, falsified bitmap.Bitmap }

// extend tries each way to fill the clause, past the given length, with literals of the variables from the given one on.
func (s *enumeration) extend(clause logic.Clause, length, from int) {
	before, after := s.prefixes[length], s.prefixes[length+1]
	for v := from; v < s.Vars; v++ {
		for _, l := range []logic.Lit{logic.Lit(v + 1), logic.Lit(-v - 1)} {
			var flip uint64
			if l > 0 {
				flip = math.MaxUint64
			}
			shown, falsified := 0, 0
			for w, word := range s.shown[v] {
				after.shown[w] = before.shown[w] & word
				after.falsified[w] = before.falsified[w] & word & (s.isTrue[v][w] ^ flip)
				shown += bits.OnesCount64(after.shown[w])
				falsified += bits.OnesCount64(after.falsified[w])
			}
			clause[length] = l
			switch longer := clause[:length+1]; {
			case float64(shown) < s.leastShown:
			case len(longer) < len(clause):
				if !s.known.Subsumes(longer) {
					s.extend(clause, length+1, v+1)
				}
			case float64(falsified) <= s.tolerance*float64(shown) && !s.known.Subsumes(longer):
				kept := slices.Clone(longer)
				s.known.Add(kept)
				s.learned = append(s.learned, kept)
			}
		}
	}
}
