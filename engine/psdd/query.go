package psdd

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"pacstream/engine/circuit"
)

// Evaluator answers questions about one row at a time. It visits only the nodes that the row leaves possible, so a
// complete row costs little more than one path. It is for one goroutine at a time.
type Evaluator struct {
	*PSDD
	logs     []float64 // by node, NaN until visited
	flows    []float64 // by node
	visited  []id      // children first
	maximise bool
}

// NewEvaluator returns an evaluator with its own working memory.
func (p *PSDD) NewEvaluator() *Evaluator {
	e := &Evaluator{PSDD: p, logs: slices.Repeat([]float64{math.NaN()}, len(p.nodes)), flows: make([]float64, len(p.nodes))}
	e.logs[nothing] = 0
	return e
}

func (e *Evaluator) upward(row Row, maximise bool) float64 {
	for _, n := range e.visited {
		e.logs[n] = math.NaN()
	}
	e.visited, e.maximise = e.visited[:0], maximise
	for i, value := range row {
		e.logs[2*i+2], e.logs[2*i+3] = 0, 0
		if value != Masked {
			e.logs[2*i+2+int(value)] = impossible
		}
	}
	return e.log(e.root)
}

func (e *Evaluator) log(n id) float64 {
	if known := e.logs[n]; !math.IsNaN(known) {
		return known
	}
	return e.visit(n)
}

func (e *Evaluator) visit(n id) float64 {
	total := impossible
	for _, c := range e.cases(n) {
		prime := e.log(c.prime)
		if prime == impossible {
			continue
		}
		if term := c.logWeight + prime + e.log(c.sub); e.maximise || total == impossible {
			total = max(total, term)
		} else {
			total = circuit.LogAdd(total, term)
		}
	}
	e.logs[n], e.visited = total, append(e.visited, n)
	return total
}

// share returns the part of a visited decision's value that is due to one of its elements.
func (e *Evaluator) share(n id, c element) float64 {
	if e.logs[c.prime] == impossible {
		return 0
	}
	if difference := c.logWeight + e.logs[c.prime] + e.logs[c.sub] - e.logs[n]; difference != 0 {
		return math.Exp(difference)
	}
	return 1
}

// LogProbability returns the logarithm of the probability of what the row shows: -Inf if that is impossible.
func (e *Evaluator) LogProbability(row Row) float64 { return e.upward(row, false) }

// Complete gives all the masked variables of the row their jointly most probable values, and returns the logarithm of
// the completed row's probability. An impossible row stays as it is.
func (e *Evaluator) Complete(row Row) float64 {
	best := e.upward(row, true)
	if best != impossible {
		e.descend(e.root, row, nil)
	}
	return best
}

// Sample draws the masked variables of the row given the others, and reports whether the row is possible.
func (e *Evaluator) Sample(row Row, random *rand.Rand) bool {
	possible := e.upward(row, false) != impossible
	if possible {
		e.descend(e.root, row, random)
	}
	return possible
}

// descend follows one element of each decision: a random one by its share, or without random the largest.
func (e *Evaluator) descend(n id, row Row, random *rand.Rand) {
	if !e.isDecision(n) {
		if n != nothing {
			row[n/2-1] = n.value()
		}
		return
	}
	var chosen element
	var largest, sum float64
	for _, c := range e.cases(n) {
		share := e.share(n, c)
		sum += share
		if random == nil && share > largest || random != nil && random.Float64()*sum < share {
			chosen, largest = c, share
		}
	}
	e.descend(chosen.prime, row, random)
	e.descend(chosen.sub, row, random)
}

// downward follows upward on a possible row. It leaves in flows the probability, given the row, of each literal, and
// adds that of each element to counts unless it is nil.
func (e *Evaluator) downward(counts []float64) {
	clear(e.flows[:2*e.Vars()+2])
	e.flows[e.root] = 1
	for _, n := range slices.Backward(e.visited) {
		flow := e.flows[n]
		if flow == 0 {
			continue
		}
		e.flows[n] = 0
		for i, c := range e.cases(n) {
			part := flow * e.share(n, c)
			e.flows[c.prime] += part
			e.flows[c.sub] += part
			if counts != nil {
				counts[int(e.nodes[n].from)+i] += part
			}
		}
	}
}

// ErrImpossible says that a probability was asked for given something that has none.
var ErrImpossible = errors.New("the condition has probability 0")

// Marginals returns, for each variable, the probability that it is true given the row.
func (e *Evaluator) Marginals(row Row) ([]float64, error) {
	if e.upward(row, false) == impossible {
		return nil, ErrImpossible
	}
	e.downward(nil)
	marginals := make([]float64, len(row))
	for i := range marginals {
		marginals[i] = min(e.flows[2*i+2], 1)
	}
	return marginals, nil
}

// Probability returns the probability of one event given another, compiling both within the budget. Its errors are
// ErrImpossible and circuit.ErrBudget.
func (p *PSDD) Probability(event, given circuit.Formula, budget int) (float64, error) {
	m := circuit.NewManager(p.vtree, budget)
	condition := given.Build(m)
	both := m.And(condition, event.Build(m))
	type question struct {
		n id
		f circuit.Node
	}
	answers := map[question]float64{}
	var logProbability func(n id, f circuit.Node) float64
	logProbability = func(n id, f circuit.Node) float64 {
		switch {
		case f == circuit.True || !p.isDecision(n) && f == m.Literal(n.literal()):
			return 0
		case f == circuit.False || !p.isDecision(n) || len(answers) > budget:
			return impossible
		}
		total, ok := answers[question{n, f}]
		if ok {
			return total
		}
		total = impossible
		parts := []circuit.Element{{Prime: f, Sub: circuit.True}}
		if v := p.nodes[n].vnode; p.vtree.Variable(v) == 0 {
			parts = m.Elements(f, v)
		}
		for _, c := range p.cases(n) {
			for _, part := range parts {
				if prime := logProbability(c.prime, part.Prime); prime != impossible {
					total = circuit.LogAdd(total, c.logWeight+prime+logProbability(c.sub, part.Sub))
				}
			}
		}
		answers[question{n, f}] = total
		return total
	}
	joint, whole := logProbability(p.root, both), logProbability(p.root, condition)
	switch {
	case m.Err() != nil || len(answers) > budget:
		return 0, circuit.ErrBudget
	case whole == impossible:
		return 0, ErrImpossible
	}
	return min(math.Exp(joint-whole), 1), nil
}
