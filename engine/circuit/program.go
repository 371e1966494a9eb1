package circuit

import (
	"math"

	"pacstream/engine/bitmap"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Program decides, for a block of partial assignments at once, which of some functions can still be true. It is
// immutable and does not refer to its manager.
type Program struct {
	inputs  []input
	gates   []bitmap.Gate
	outputs []uint32 // the slot of each root
	slots   int
}

type input struct {
	literal logic.Lit
	slot    uint32
}

// Program compiles the roots, sharing the work that they have in common.
func (m *Manager) Program(roots []Node) *Program { return m.netlist(roots).program() }

// program gives each wire a slot.
func (n *netlist) program() *Program {
	const forever = math.MaxInt
	lastUse := make([]int, len(n.gates))
	for w, g := range n.gates {
		lastUse[g[0][0]], lastUse[g[0][1]], lastUse[g[1][0]], lastUse[g[1][1]] = w, w, w, w
	}
	for _, w := range n.outputs {
		lastUse[w] = forever
	}
	lastUse[zero], lastUse[one] = forever, forever

	p := &Program{slots: 2}
	slot := make([]uint32, len(n.gates))
	slot[one] = one
	for w := 2; w < len(n.gates); w++ {
		if n.gates[w] == (gate{}) {
			slot[w] = uint32(p.slots)
			p.slots++
			p.inputs = append(p.inputs, input{n.inputs[wire(w)], slot[w]})
		}
	}
	// A slot is used again as soon as its value is dead, which keeps the working set in the nearest cache.
	var free []uint32
	for w, g := range n.gates {
		if g == (gate{}) {
			continue
		}
		for _, operand := range [...]wire{g[0][0], g[0][1], g[1][0], g[1][1]} {
			if lastUse[operand] == w {
				lastUse[operand], free = 0, append(free, slot[operand])
			}
		}
		if len(free) == 0 {
			free = append(free, uint32(p.slots))
			p.slots++
		}
		slot[w], free = free[len(free)-1], free[:len(free)-1]
		p.gates = append(p.gates, bitmap.NewGate(slot[w], slot[g[0][0]], slot[g[0][1]], slot[g[1][0]], slot[g[1][1]]))
	}
	p.outputs = lists.Map(n.outputs, func(w wire) uint32 { return slot[w] })
	return p
}

// Evaluator runs a Program. It is for one goroutine at a time.
type Evaluator struct {
	program *Program
	slots   []bitmap.Block
}

// NewEvaluator returns an evaluator with its own working memory.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{p, make([]bitmap.Block, p.slots)}
	for w := range e.slots[one] {
		e.slots[one][w] = math.MaxUint64
	}
	return e
}

// Satisfiable sets out[i] for the rows whose partial assignment extends to a model of root i, and clears it for the
// others. canBeTrue and canBeFalse are indexed by variable; in every row, each variable that a root depends on must
// have at least one of its two bits set. Bitmaps are at least bitmap.Words(rows) long. It allocates nothing.
func (e *Evaluator) Satisfiable(canBeTrue, canBeFalse []bitmap.Bitmap, rows int, out []bitmap.Bitmap) {
	for block := range bitmap.Words(rows) / bitmap.BlockWords {
		for _, in := range e.program.inputs {
			if in.literal > 0 {
				bitmap.Copy(&e.slots[in.slot], canBeTrue[in.literal].Block(block))
			} else {
				bitmap.Copy(&e.slots[in.slot], canBeFalse[-in.literal].Block(block))
			}
		}
		bitmap.Run(e.program.gates, e.slots)
		for i, slot := range e.program.outputs {
			bitmap.Copy(out[i].Block(block), &e.slots[slot])
		}
	}
}
