package circuit

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"pacstream/engine/bitmap"
)

// Loss is the semantic loss of a constraint: minus the logarithm of the probability that independent outputs satisfy
// it (Xu, Zhang, Friedman, Liang and Van den Broeck, "A Semantic Loss Function for Deep Learning with Symbolic
// Knowledge", 2018). It is immutable and does not refer to its manager.
//
// A variable's two weights sum to 1, so the circuit needs no smoothing.
type Loss struct {
	vars  int
	terms []term // children first; those of one decision are adjacent
	root  uint32
	// Values are kept in slots: the constants and literals at their Node, then the decisions. The derivative of the
	// root by the value in slot i is kept in slot slots+i.
	slots    uint32
	up, down []bitmap.Step
}

// term adds prime·sub to a decision.
type term struct{ decision, prime, sub uint32 }

// ErrUnsatisfiable says that a constraint has no model.
var ErrUnsatisfiable = errors.New("nothing satisfies the constraint")

// Loss returns the semantic loss of n, for outputs that are the variables from 1 up to the highest of the vtree.
func (m *Manager) Loss(n Node) (*Loss, error) {
	if n == False {
		return nil, ErrUnsatisfiable
	}
	l := &Loss{vars: len(m.vtree.leaf) - 1, slots: uint32(2 * len(m.vtree.leaf))}
	order, place := m.reachable([]Node{n}, false)
	slot := make([]uint32, len(order))
	for i, n := range order {
		slot[i] = uint32(n)
		if m.isDecision(n) {
			slot[i], l.slots = l.slots, l.slots+1
		}
		for prime, sub := range m.cases(n) {
			if sub != False {
				l.terms = append(l.terms, term{slot[i], slot[place[prime]], slot[place[sub]]})
			}
		}
	}
	l.root = slot[place[n]]

	begun := make([]bool, 2*l.slots)
	add := func(steps []bitmap.Step, to, a, b uint32) []bitmap.Step {
		sum := zero
		if begun[to] {
			sum = to
		}
		begun[to] = true
		return append(steps, bitmap.NewStep(to, a, b, sum))
	}
	for _, t := range l.terms {
		l.up = add(l.up, t.decision, t.prime, t.sub)
	}
	l.down = add(l.down, l.slots+l.root, one, one)
	for _, t := range slices.Backward(l.terms) {
		l.down = add(l.down, l.slots+t.prime, l.slots+t.decision, t.sub)
		if t.sub != one {
			l.down = add(l.down, l.slots+t.sub, l.slots+t.decision, t.prime)
		}
	}
	return l, nil
}

// Vars returns the number of outputs in a row.
func (l *Loss) Vars() int { return l.vars }

// Scale says what the outputs of a model stand for.
type Scale bool

// The scales of outputs.
const (
	Probabilities Scale = false // from 0 to 1
	Logits        Scale = true  // inputs to a sigmoid
)

// Range returns the least and the greatest output. That of logits keeps every sum of losses far from overflow.
func (s Scale) Range() (low, high float64) {
	if s == Logits {
		return -1e6, 1e6
	}
	return 0, 1
}

// leastProbability stands in for 0 when nothing else would satisfy the constraint, so that losses stay finite.
const leastProbability = 1e-300

// weights returns the probabilities of true and of false.
func (s Scale) weights(output float64) (yes, no float64) {
	if s == Probabilities {
		return output, 1 - output
	}
	odds := math.Exp(-math.Abs(output))
	likely, unlikely := 1/(1+odds), odds/(1+odds)
	if output < 0 {
		return unlikely, likely
	}
	return likely, unlikely
}

func (s Scale) logWeights(output float64) (yes, no float64) {
	if s == Probabilities {
		return math.Log(max(output, leastProbability)), math.Log(max(1-output, leastProbability))
	}
	return -LogAdd(0, -output), -LogAdd(0, output)
}

// LogAdd returns log(exp(a) + exp(b)).
func LogAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if math.IsInf(b, -1) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}

// Scorer computes a Loss. It is for one goroutine at a time, and allocates nothing.
type Scorer struct {
	*Loss
	scale Scale
	lanes []bitmap.Lanes
	logs  []float64
}

// NewScorer returns a scorer for outputs on the given scale.
func (l *Loss) NewScorer(scale Scale) *Scorer {
	s := &Scorer{l, scale, make([]bitmap.Lanes, 2*l.slots), make([]float64, 2*l.slots)}
	for lane := range s.lanes[one] {
		s.lanes[one][lane] = 1
	}
	return s
}

// leastDirect is the probability down to which plain arithmetic is as good as logarithms. No derivative exceeds 1, so
// whatever underflows on the way is far below the last digit of such a result.
const leastDirect = 1e-250

// Score computes the loss of each row of outputs, which follow one another. Unless gradient is nil, it stores there
// the derivative of each row's loss by each of its outputs.
func (s *Scorer) Score(outputs, losses, gradient []float64) {
	const width = len(bitmap.Lanes{})
	row := func(of []float64, i int) []float64 {
		if of == nil {
			return nil
		}
		return of[i*s.vars : (i+1)*s.vars]
	}
	for first := 0; first < len(losses); first += width {
		rows := min(width, len(losses)-first)
		for lane := range rows {
			for i, output := range row(outputs, first+lane) {
				s.lanes[2*i+2][lane], s.lanes[2*i+3][lane] = s.scale.weights(output)
			}
		}
		bitmap.MultiplyAdd(s.up, s.lanes)
		if gradient != nil {
			bitmap.MultiplyAdd(s.down, s.lanes)
		}
		for lane := range rows {
			i := first + lane
			if s.lanes[s.root][lane] >= leastDirect {
				losses[i] = s.direct(lane, row(gradient, i))
			} else {
				losses[i] = s.inLogs(row(outputs, i), row(gradient, i))
			}
		}
	}
}

func (s *Scorer) direct(lane int, gradient []float64) (loss float64) {
	probability, derivatives := s.lanes[s.root][lane], s.lanes[s.slots:]
	for i := range gradient {
		gradient[i] = (derivatives[2*i+3][lane] - derivatives[2*i+2][lane]) / probability
		if s.scale == Logits {
			gradient[i] *= s.lanes[2*i+2][lane] * s.lanes[2*i+3][lane]
		}
	}
	return max(-math.Log(probability), 0)
}

// resetLogs sets the logarithms of the constants and literals, and of an empty sum in every other slot.
func (s *Scorer) resetLogs(outputs []float64) {
	for i := range s.logs {
		s.logs[i] = math.Inf(-1)
	}
	s.logs[one] = 0
	for i, output := range outputs {
		s.logs[2*i+2], s.logs[2*i+3] = s.scale.logWeights(output)
	}
}

func (s *Scorer) inLogs(outputs, gradient []float64) (loss float64) {
	s.resetLogs(outputs)
	values, derivatives := s.logs[:s.slots], s.logs[s.slots:]
	for _, t := range s.terms {
		values[t.decision] = LogAdd(values[t.decision], values[t.prime]+values[t.sub])
	}
	loss = max(-values[s.root], 0)
	if gradient == nil {
		return loss
	}
	derivatives[s.root] = loss
	for _, t := range slices.Backward(s.terms) {
		derivatives[t.prime] = LogAdd(derivatives[t.prime], derivatives[t.decision]+values[t.sub])
		derivatives[t.sub] = LogAdd(derivatives[t.sub], derivatives[t.decision]+values[t.prime])
	}
	for i := range gradient {
		slope := 0.0
		if s.scale == Logits {
			slope = values[2*i+2] + values[2*i+3]
		}
		gradient[i] = math.Exp(derivatives[2*i+3]+slope) - math.Exp(derivatives[2*i+2]+slope)
	}
	return loss
}

// Decode stores in best the most probable assignment that satisfies the constraint, for one row of outputs.
func (s *Scorer) Decode(outputs []float64, best []bool) {
	s.resetLogs(outputs)
	// With each variable's likelier literal scaled to 1, a node that skips the variable has chosen that literal.
	for i := range best {
		yes, no := s.logs[2*i+2], s.logs[2*i+3]
		best[i], s.logs[2*i+2], s.logs[2*i+3] = yes > no, min(yes-no, 0), min(no-yes, 0)
	}
	for _, t := range s.terms {
		s.logs[t.decision] = max(s.logs[t.decision], s.logs[t.prime]+s.logs[t.sub])
	}
	const chosen = 0
	marks := s.logs[s.slots:]
	marks[s.root] = chosen
	for _, t := range slices.Backward(s.terms) {
		if marks[t.decision] == chosen && s.logs[t.decision] == s.logs[t.prime]+s.logs[t.sub] {
			marks[t.decision], marks[t.prime], marks[t.sub] = math.Inf(-1), chosen, chosen
		}
	}
	for i := range best {
		best[i] = marks[2*i+2] == chosen || best[i] && marks[2*i+3] != chosen
	}
}

// DecodeString is Decode, spelled in 0s and 1s. It allocates.
func (s *Scorer) DecodeString(outputs []float64) string {
	best, text := make([]bool, s.vars), bytes.Repeat([]byte{'0'}, s.vars)
	s.Decode(outputs, best)
	for i, set := range best {
		if set {
			text[i] = '1'
		}
	}
	return string(text)
}
