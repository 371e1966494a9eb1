package search

// sharpening is the state of the cutting planes inferences that make progress: using units, rounding, and additions
// that cancel a variable. It may pass over anything, since exhaust does not.
type sharpening struct {
	unsharpened queue
	favouring   postings // the lines in use, by literal
	clauseLines trie
	unit        []int32 // by lit: the line that says so, plus 1
}

func (s *sharpening) forgetSharpening(lits int) {
	s.unsharpened.reset()
	s.favouring.reset()
	s.clauseLines.reset()
	s.unit = append(s.unit[:0], make([]int32, lits)...)
}

// urgency ranks lines that are nearer to false first, and then shorter ones. Among clauses that is shortest first.
func urgency(p plane) int {
	const levels = 32
	return levels*int(min(max(p.slack()+1, 0), levels)) + min(len(p.coefficients), levels-1)
}

func (c *cuttingPlanes) sharpenAll() {
	for line := range c.unsharpened.drain(c.meter) {
		if c.refuted {
			return
		}
		if !c.lines[line].outdone && !c.simplify(line) {
			c.cancel(line)
		}
	}
}

// simplify derives what the line says in simpler terms, and reports whether that leaves the line itself of no use.
func (c *cuttingPlanes) simplify(line int32) bool {
	p := c.lines[line].plane
	c.spend(4 * len(p.coefficients))
	replaced := func(by int32) bool { return by >= 0 && by != line }
	reshape := func(resize func(coefficient) int64) int32 { return c.divide(c.weaken(line, p.change(resize))) }
	slack, need := p.slack(), p.need()
	if slack < 0 {
		return replaced(reshape(func(coefficient) int64 { return 0 }))
	}
	if replaced(c.divide(line)) {
		return true
	}
	for _, k := range p.coefficients {
		if c.stopped() {
			return true
		}
		if c.unit[k.lit().Not()] > 0 && replaced(c.sum(line, c.unit[k.lit().Not()]-1)) {
			return true
		}
		if c.unit[k.lit()] > 0 {
			without := c.weaken(line, alwaysTrue([]coefficient{{k.variable, -k.value}}))
			if magnitude(k.value) >= need || replaced(without) {
				return true
			}
		}
		if magnitude(k.value) > slack { // forced
			alone := alwaysTrue([]coefficient{k})
			alone.bound += magnitude(k.value) - slack
			c.divide(c.derive(alone, origin{rule: byWeakening, from: [2]int32{line}}))
		}
	}
	// Rounding every coefficient up to the greatest turns the sum of two clauses into their resolvent.
	heaviest := p.heaviest()
	if heaviest > 1 && heaviest <= c.norm && replaced(reshape(func(coefficient) int64 { return heaviest })) && need == 1 {
		return true
	}
	if need > 1 || len(p.coefficients) > c.width {
		return false
	}
	clause := p.lits()
	if c.clauseLines.hasSubset(0, clause, len(clause), c.meter) {
		return true
	}
	c.clauseLines.add(clause, c.meter)
	return false
}

// cancel adds the line to each line in use that has one of its variables with the other sign.
func (c *cuttingPlanes) cancel(line int32) {
	lits := c.lines[line].lits()
	for _, l := range lits {
		for _, partner := range c.favouring.under(keyOf(l.Not(), 0), c.meter) {
			if other := &c.lines[partner]; !other.retired && !other.outdone && !c.stopped() {
				if c.sum(line, partner) >= 0 && len(lits) == 1 {
					c.lines[partner].retired = true
				}
			}
		}
		c.favouring.add(keyOf(l, 0), line, c.meter)
	}
	if len(lits) == 1 && c.lines[line].weight() == 1 {
		c.unit[lits[0]] = line + 1
	}
	if c.lines[line].need() > 1 {
		return
	}
	for _, other := range c.favouring.under(keyOf(lits[0], 0), c.meter) {
		if p := c.lines[other].plane; other != line && p.need() == 1 && isSubset(lits, p.lits()) {
			c.lines[other].retired = true
		}
	}
}
