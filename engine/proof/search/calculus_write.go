package search

import (
	"pacstream/engine/lists"
	"pacstream/engine/proof"
)

func (c *calculus) write(b *builder) { c.writeLine(b, int32(len(c.basis)-1)) }

// writeLine writes a line times its denominator, so that people can read its coefficients.
func (c *calculus) writeLine(b *builder, index int32) int {
	return b.once(index, func() int {
		line := c.basis[index]
		shown := c.denominator(line.polynomial)
		scale := c.times(line.scale, shown)
		source, sourceShown := c.writeSource(b, line)
		step := proof.Step{Line: b.equation(c.shown(line.polynomial, shown)), Rule: proof.Add}
		use := func(premise int, factor, premiseShown int64) {
			step.From = append(step.From, premise)
			step.Factors = append(step.Factors, c.signed(c.times(c.times(scale, factor), c.inverse(premiseShown))))
		}
		use(source, 1, sourceShown)
		for _, s := range within(c.subtractions, line.subtractions) {
			use(c.writeLine(b, s.line), c.plus(0, -s.factor), c.denominator(c.basis[s.line].polynomial))
		}
		if len(step.From) == 1 && step.Factors[0] == 1 && line.polynomial[0].monomial != 0 {
			return source
		}
		return b.add(step)
	})
}

// writeSource returns the step for what the line was reduced from, and the factor that it is shown with.
func (c *calculus) writeSource(b *builder, line basisLine) (step int, shown int64) {
	from := line.from[0]
	switch line.rule {
	case byInput:
		s := c.restricted(c.inputs[from].sides[0], c.meter)
		return b.input(from, proof.Equation{Terms: b.published(s.terms), Value: s.bound}), 1
	case byRewriting:
		terms := []term{{1, negations(line.clause)}}
		if !c.twins {
			c.expand(1, nil, terms[0].lits)
			terms = c.shown(c.takeAll(), 1)
		}
		return b.rewritten(from, line.clause, b.equation(terms)), 1
	}
	p := c.basis[from].polynomial
	shown = c.denominator(p)
	premise := c.writeLine(b, from)
	c.multiply(p, line.on)
	product := b.equation(c.shown(c.takeAll(), shown))
	return b.add(proof.Step{Line: product, Rule: proof.Multiply, From: []int{premise}, On: c.names([]lit{line.on})}), shown
}

// takeAll returns the polynomial being reduced, as it is.
func (c *calculus) takeAll() (p polynomial) {
	for len(c.heap) > 0 {
		if t := c.takeGreatest(); t.value != 0 {
			p = append(p, t)
		}
	}
	return p
}

func (c *calculus) shown(p polynomial, factor int64) []term {
	return lists.Map(p, func(t addend) term { return term{c.signed(c.times(t.value, factor)), c.variablesOf(t.monomial)} })
}

// equation says that the terms add up to zero, with a constant moved to the right.
func (b *builder) equation(terms []term) proof.Equation {
	e := proof.Equation{Terms: b.published(terms)}
	if last := len(terms) - 1; last >= 0 && len(e.Terms[last].Lits) == 0 {
		e.Terms, e.Value = e.Terms[:last], -e.Terms[last].Coefficient
	}
	return e
}
