package search

import (
	"encoding/binary"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/proof"
)

// cuttingPlanes saturates under addition and division, keeping the strongest line for each set of coefficients.
//
// Nearly all lines within the bounds are mere weakenings, so each line is taken up twice. At once, it takes part in the
// inferences that make progress (sharpen). Only when no such work is left does it take part in all the others (exhaust),
// which makes the search complete.
type cuttingPlanes struct {
	*problem
	*meter
	width      int
	norm       int64
	noDivision bool // lets tests show what division adds

	lines     []planeLine
	strongest map[string]int32 // the lines within the bounds, by their coefficients
	mentioned []lit            // the variables of the inputs
	refuted   bool             // the last line is false
	key       []byte           // scratch
	space     []coefficient    // scratch

	sharpening
	unexhausted queue
	exhausted   postings // by variable, and by size under anyTerm
	longest     int
}

type planeLine struct {
	plane
	origin
	outdone bool  // another line has the same coefficients and a greater bound
	retired bool  // sharpen has no more use for it
	met     int32 // the line that it was last added to, plus 1
}

func (c *cuttingPlanes) refute() bool {
	c.lines, c.mentioned, c.strongest = c.lines[:0], c.mentioned[:0], emptied(c.strongest)
	c.refuted, c.longest = false, 0
	c.forgetSharpening(len(c.known))
	c.unexhausted.reset()
	c.exhausted.reset()
	for i := range c.inputs {
		c.addInput(int32(i))
	}
	c.mentioned = lists.SortedSet(c.mentioned)
	for line := range c.unexhausted.drain(c.meter) {
		c.sharpenAll()
		if c.refuted {
			break
		}
		if !c.lines[line].outdone {
			c.exhaust(line)
		}
	}
	return c.refuted
}

func (c *cuttingPlanes) addInput(index int32) {
	in := &c.inputs[index]
	add := func(p plane, rule inference) {
		for _, k := range p.coefficients {
			c.mentioned = append(c.mentioned, k.variable)
		}
		c.add(p, origin{rule: rule, from: [2]int32{index}})
	}
	if !in.linear {
		c.clauses(in, len(in.mentions), c.meter, func(clause []lit) { add(clausePlane(clause), byRewriting) })
		return
	}
	for _, side := range in.sides {
		s := c.restricted(side, c.meter)
		p := plane{make([]coefficient, len(s.terms)), s.bound}
		for i, t := range s.terms {
			p.coefficients[i] = coefficient{t.lits[0], t.weight}
		}
		add(p, byInput)
	}
}

func (c *cuttingPlanes) fits(p plane) bool {
	return len(p.coefficients) <= c.width && p.weight()+magnitude(p.bound) <= c.norm
}

// derive adds a conclusion if it is within the bounds, or can be brought within them by lowering its bound.
func (c *cuttingPlanes) derive(p plane, o origin) int32 {
	c.spend(2 + len(p.coefficients))
	if len(p.coefficients) > c.width {
		return -1
	}
	p.bound = min(p.bound, c.norm-p.weight())
	if !c.fits(p) {
		return -1
	}
	return c.add(p, o)
}

// add queues a line. It returns that or a line at least as strong, or -1 for a line that is always true.
func (c *cuttingPlanes) add(p plane, o origin) int32 {
	if c.refuted || p.need() <= 0 {
		return -1
	}
	line := int32(len(c.lines))
	if c.fits(p) {
		c.spend(2*lookupSteps + len(p.coefficients))
		c.key = c.key[:0]
		for _, k := range p.coefficients {
			c.key = binary.AppendVarint(binary.AppendUvarint(c.key, uint64(k.variable)), k.value)
		}
		if rival, ok := c.strongest[string(c.key)]; ok {
			if c.lines[rival].bound >= p.bound {
				return rival
			}
			c.lines[rival].outdone = true
		}
		c.strongest[string(c.key)] = line
	}
	p.coefficients = slices.Clone(p.coefficients)
	c.lines = append(c.lines, planeLine{plane: p, origin: o})
	c.spend(4 * lookupSteps)
	c.keep(160 + 20*len(p.coefficients))
	c.unsharpened.push(line, urgency(p))
	c.unexhausted.push(line, len(p.coefficients))
	c.refuted = len(p.coefficients) == 0
	return line
}

func (c *cuttingPlanes) sum(a, b int32) int32 {
	p := c.lines[a].plus(c.lines[b].plane, c.space)
	c.space = p.coefficients
	c.spend(len(c.lines[a].coefficients))
	return c.derive(p, origin{rule: byAddition, from: [2]int32{a, b}})
}

// weaken adds an axiom to a line. The axiom is not kept, since it is the difference between the line and the result.
func (c *cuttingPlanes) weaken(line int32, axiom plane) int32 {
	if len(axiom.coefficients) == 0 {
		return line
	}
	p := c.lines[line].plus(axiom, c.space)
	c.space = p.coefficients
	c.spend(len(axiom.coefficients))
	return c.derive(p, origin{rule: byWeakening, from: [2]int32{line}})
}

func (c *cuttingPlanes) divide(line int32) int32 {
	if line < 0 || c.noDivision || c.lines[line].divisor() <= 1 {
		return line
	}
	p := c.lines[line].plane
	return c.derive(p.over(p.divisor()), origin{rule: byDivision, from: [2]int32{line}})
}

// exhaust makes every inference from the line and those exhausted before. Multiples come of adding a line to itself.
func (c *cuttingPlanes) exhaust(line int32) {
	p := c.lines[line].plane
	c.divide(line)
	if c.fits(p) {
		// Between two lines within the bounds, steps of 1 stay within them if they shrink coefficients before growing any.
		for _, v := range c.mentioned {
			if c.stopped() {
				return
			}
			c.weaken(line, alwaysTrue([]coefficient{{v, 1}}))
			c.weaken(line, alwaysTrue([]coefficient{{v, -1}}))
		}
	} else {
		c.shrink(line, p.coefficients, nil, p.slack(), p.heaviest())
	}
	size := len(p.coefficients)
	c.longest = max(c.longest, size)
	c.exhausted.add(keyOf(anyTerm, size), line, c.meter)
	for _, k := range p.coefficients {
		c.exhausted.add(keyOf(k.variable, 0), line, c.meter)
	}
	addTo := func(partners []int32) {
		for _, partner := range partners {
			if other := &c.lines[partner]; other.met != line+1 && !other.outdone && !c.stopped() {
				other.met = line + 1
				c.sum(line, partner)
			}
		}
	}
	for _, k := range p.coefficients {
		addTo(c.exhausted.under(keyOf(k.variable, 0), c.meter))
	}
	for other := 1; other <= min(c.width-size, c.longest); other++ {
		addTo(c.exhausted.under(keyOf(anyTerm, other), c.meter))
	}
}

// shrink weakens an input that is out of bounds in every way that moves coefficients toward zero: it keeps some of the
// rest, whole or in part, besides those kept. That leaves the slack as it was, so what is kept must outweigh it.
func (c *cuttingPlanes) shrink(line int32, rest, kept []coefficient, slack, heaviest int64) {
	p := alwaysTrue(kept)
	weight, room := p.weight(), int64(c.width-len(kept))
	p.bound += weight - slack
	c.derive(p, origin{rule: byWeakening, from: [2]int32{line}})
	if room == 0 || min(weight+room*min(heaviest, c.norm), c.norm) <= slack {
		return
	}
	for i, k := range rest {
		c.spend(1)
		for size := min(magnitude(k.value), c.norm-weight); size > 0 && !c.stopped(); size-- {
			c.shrink(line, rest[i+1:], append(kept, k.resized(size)), slack, heaviest)
		}
	}
}

func (c *cuttingPlanes) write(b *builder) { c.writeLine(b, int32(len(c.lines)-1)) }

func (c *cuttingPlanes) writeLine(b *builder, index int32) int {
	return b.once(index, func() int {
		line := c.lines[index]
		step := proof.Step{Line: b.inequality(line.plane), Rule: proof.Add, Factors: []int64{1, 1}}
		switch first := line.from[0]; line.rule {
		case byInput:
			return b.input(first, step.Line)
		case byRewriting:
			return b.rewritten(first, line.lits(), step.Line)
		case byAddition:
			step.From = []int{c.writeLine(b, first), c.writeLine(b, line.from[1])}
		case byWeakening:
			axiom := alwaysTrue(line.plus(c.lines[first].over(-1), nil).coefficients)
			step.From = []int{c.writeLine(b, first), b.add(proof.Step{Line: b.inequality(axiom), Rule: proof.Axiom})}
		case byDivision:
			step.Rule, step.From, step.Factors = proof.Divide, []int{c.writeLine(b, first)}, []int64{c.lines[first].divisor()}
		}
		return b.add(step)
	})
}

func (b *builder) inequality(p plane) proof.Inequality {
	terms := lists.Map(p.coefficients, func(c coefficient) term { return term{c.value, []lit{c.variable}} })
	return proof.Inequality{Terms: b.published(terms), Bound: p.bound}
}
