// Package learn says what a learner is, and holds what the families of learners share: masked examples, formulas
// that abstain when they cannot tell, and Occam's bound (Valiant 1984; Blumer, Ehrenfeucht, Haussler and Warmuth 1987).
package learn

import "context"

// Answer is a truth value that may be hidden.
type Answer uint8

// The answers. A hypothesis that answers Unknown abstains.
const (
	Unknown Answer = iota
	No
	Yes
)

// Known returns the answer for a truth value in plain sight.
func Known(truth bool) Answer {
	if truth {
		return Yes
	}
	return No
}

// Not swaps Yes and No.
func (a Answer) Not() Answer { return [...]Answer{Unknown, Yes, No}[a] }

// Example is an instance with its label. An instance is a Row, a tuple of nodes or a tuple of positions.
type Example[X any] struct {
	Instance X
	Label    bool
}

// Hypothesis is a learned rule.
type Hypothesis[X any] interface {
	Classify(X) Answer
	String() string
	// LogClass is ln |C| for a finite class C that holds the hypothesis. Where the class depends on the length of the
	// hypothesis, it includes the price of that choice, so Occam's bound applies as it stands.
	LogClass() float64
}

// Learner finds a hypothesis. The same examples in the same order always give the same one.
type Learner[X any] interface {
	Learn(ctx context.Context, examples []Example[X]) (Hypothesis[X], error)
}

// Score counts how a hypothesis did on some examples.
type Score struct{ Right, Wrong, Abstained int }

// Total is the number of examples.
func (s Score) Total() int { return s.Right + s.Wrong + s.Abstained }

// Loss counts the mistakes, and an abstention as half of one, as a coin toss in its place would be. At any lower charge
// a rule could gain by abstaining wherever it is hard to be right.
func (s Score) Loss() float64 { return float64(s.Wrong) + float64(s.Abstained)/2 }

// Test scores a way of classifying.
func Test[X any](classify func(X) Answer, examples []Example[X]) Score {
	var s Score
	for _, e := range examples {
		switch classify(e.Instance) {
		case Unknown:
			s.Abstained++
		case Known(e.Label):
			s.Right++
		default:
			s.Wrong++
		}
	}
	return s
}
