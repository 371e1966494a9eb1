package psdd

import (
	"math"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/circuit"
)

const lanes = len(bitmap.Lanes{})

// densePass counts the expected uses of each element for several rows at once. Unlike an Evaluator it visits every node, but
// with no branches and no logarithms: every so many variables, it scales the nodes of a vtree node to a sum of 1.
type densePass struct {
	*PSDD
	// slots has each node's value and then its derivative, each element's weight and then its count, and scratch.
	slots  []bitmap.Lanes
	stages []stage
	down   []bitmap.Step
}

// stage is steps that leave a sum in a slot, where its reciprocal must stand before the next.
type stage struct {
	steps []bitmap.Step
	sum   uint32
}

// The slots of the constants, as nodes.
const zero, one = 0, uint32(nothing)

func (s *densePass) derivative(n id) uint32 { return uint32(len(s.nodes)) + uint32(n) }
func (s *densePass) weight(e int32) uint32  { return uint32(2*len(s.nodes)) + uint32(e) }
func (s *densePass) counted(e int32) uint32 { return s.weight(e) + uint32(len(s.elements)) }

func (s *densePass) newSlot() uint32 {
	s.slots = append(s.slots, bitmap.Lanes{})
	return uint32(len(s.slots) - 1)
}

func everyLane(value float64) (l bitmap.Lanes) {
	for i := range l {
		l[i] = value
	}
	return l
}

func (p *PSDD) newDensePass() *densePass {
	const scaleEvery = 16 // variables
	s := &densePass{PSDD: p, slots: make([]bitmap.Lanes, 2*len(p.nodes)+2*len(p.elements))}
	s.slots[one] = everyLane(1)
	for i, e := range p.elements {
		s.slots[s.weight(int32(i))] = everyLane(math.Exp(e.logWeight))
	}
	decisions := map[circuit.Vnode][]id{}
	for n := id(2*p.Vars() + 2); int(n) < len(p.nodes); n++ {
		decisions[p.nodes[n].vnode] = append(decisions[p.nodes[n].vnode], n)
	}
	var up, down []bitmap.Step // down is written backwards
	first, second := s.newSlot(), s.newSlot()
	var compile func(v circuit.Vnode) (unscaled int)
	compile = func(v circuit.Vnode) int {
		unscaled := 1
		if p.vtree.Variable(v) == 0 {
			left, right := p.vtree.Children(v)
			unscaled = compile(left) + compile(right)
		}
		for _, n := range decisions[v] {
			up, down = s.decide(n, up, down, first, second)
		}
		if unscaled < scaleEvery && v != p.vtree.Root() {
			return unscaled
		}
		if v == p.vtree.Root() {
			decisions[v] = []id{p.root} // so that the last sum is the row's probability
		}
		sum, scaling := s.newSlot(), []bitmap.Step{}
		up = append(up, bitmap.NewStep(sum, zero, zero, zero))
		for _, n := range decisions[v] {
			up, scaling = append(up, bitmap.NewStep(sum, uint32(n), one, sum)), append(scaling, bitmap.NewStep(uint32(n), uint32(n), sum, zero))
			down = append(down, bitmap.NewStep(s.derivative(n), s.derivative(n), sum, zero))
		}
		s.stages, up = append(s.stages, stage{up, sum}), scaling
		return 0
	}
	compile(p.vtree.Root())
	slices.Reverse(down)
	s.down = down
	return s
}

// decide appends the steps of a decision, given two slots for scratch.
func (s *densePass) decide(n id, up, down []bitmap.Step, first, second uint32) (_, _ []bitmap.Step) {
	sum := uint32(zero)
	for i := s.nodes[n].from; i < s.nodes[n].to; i++ {
		e := s.elements[i]
		prime, sub := uint32(e.prime), uint32(e.sub)
		up, sum = append(up, bitmap.NewStep(first, s.weight(i), prime, zero), bitmap.NewStep(uint32(n), first, sub, sum)), uint32(n)
		if s.isDecision(e.prime) {
			down = append(down, bitmap.NewStep(s.derivative(e.prime), second, one, s.derivative(e.prime)))
		}
		if s.isDecision(e.sub) {
			down = append(down, bitmap.NewStep(s.derivative(e.sub), first, prime, s.derivative(e.sub)))
		}
		down = append(down, bitmap.NewStep(s.counted(i), second, prime, s.counted(i)),
			bitmap.NewStep(second, first, sub, zero), bitmap.NewStep(first, s.derivative(n), s.weight(i), zero))
	}
	return up, down
}

// add counts a row in each lane, and returns their log-probabilities. It passes over a row, and gives it as impossible,
// if it is that or too improbable for plain arithmetic.
func (s *densePass) add(rows *[lanes]Row) (logProbabilities bitmap.Lanes) {
	const leastSum = 1e-200
	allows := [4][2]float64{False: {0, 1}, True: {1, 0}, Masked: {1, 1}} // true, and false
	for lane, row := range rows {
		literals := s.slots[2:][:2*len(row)]
		for i, value := range row {
			literals[2*i][lane], literals[2*i+1][lane] = allows[value&3][0], allows[value&3][1]
		}
	}
	for _, stage := range s.stages {
		bitmap.MultiplyAdd(stage.steps, s.slots)
		for lane, sum := range s.slots[stage.sum] {
			if sum < leastSum {
				logProbabilities[lane], s.slots[stage.sum][lane] = impossible, 0
			} else {
				logProbabilities[lane], s.slots[stage.sum][lane] = logProbabilities[lane]+math.Log(sum), 1/sum
			}
		}
	}
	clear(s.slots[s.derivative(0):s.weight(0)])
	s.slots[s.derivative(s.root)] = everyLane(1)
	bitmap.MultiplyAdd(s.down, s.slots)
	return logProbabilities
}

// addTo adds the counts of all rows so far.
func (s *densePass) addTo(counts []float64) {
	for i := range counts {
		for _, count := range s.slots[s.counted(int32(i))] {
			counts[i] += count
		}
	}
}

// densePassPays reports whether a row reaches so much of the model that visiting all of it is the cheaper way.
func (e *Evaluator) densePassPays(rows []Row) bool {
	const dearer, mostElements = 10, 1 << 17 // an element of an Evaluator against one of a dense pass; some 50 MB
	if len(rows) < 8*lanes || len(e.elements) > mostElements {
		return false
	}
	reached := 0
	for lane := range lanes {
		e.upward(rows[lane*len(rows)/lanes], false)
		for _, n := range e.visited {
			reached += len(e.cases(n))
		}
	}
	return dearer*reached >= lanes*len(e.elements)
}
