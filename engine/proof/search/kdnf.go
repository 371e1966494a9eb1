package search

import (
	"slices"

	"pacstream/engine/lists"
)

// conjunctions numbers the terms of two or more literals.
type conjunctions struct {
	first     lit         // the number of the first
	literals  [][]lit     // of each term, sorted; starts with the terms of one literal
	extension map[key]lit // a term, and a literal after all of its own, make this term
}

func (c *conjunctions) forgetTerms(lits int) {
	c.first, c.extension = lit(lits), emptied(c.extension)
	for len(c.literals) < lits {
		c.literals = append(c.literals, []lit{lit(len(c.literals))})
	}
	c.literals = c.literals[:lits]
}

func (c *conjunctions) isLiteral(t lit) bool { return t < c.first }
func (c *conjunctions) litsOf(t lit) []lit   { return c.literals[t] }

// weight counts the literals of a line.
func (c *conjunctions) weight(terms []lit) (literals int) {
	for _, t := range terms {
		literals += len(c.literals[t])
	}
	return literals
}

// termFor returns the number of a sorted set of literals.
func (c *conjunctions) termFor(lits []lit, m *meter) lit {
	t := lits[0]
	for i, l := range lits[1:] {
		m.spend(lookupSteps)
		longer, ok := c.extension[keyOf(t, l)]
		if !ok {
			longer = lit(len(c.literals))
			c.extension[keyOf(t, l)] = longer
			c.literals = append(c.literals, slices.Clone(lits[:i+2]))
			m.keep(64 + 4*len(lits))
		}
		t = longer
	}
	return t
}

// addAxioms adds l or not l for the variables of the lines so far.
func (r *resolution) addAxioms() {
	for _, l := range r.terms {
		r.add([]lit{l.Positive(), l.Positive().Not()}, origin{rule: byAxiom})
	}
}

// inferWithTerms applies the rules that use terms of several literals.
func (r *resolution) inferWithTerms(line int32) {
	terms := r.termsOf(line)
	for i, t := range terms {
		if r.isLiteral(t) {
			r.cutLiterals(line, []lit{t}, t.Not(), terms[i+1:])
			continue
		}
		rest := appendWithout(nil, terms, terms[i:i+1])
		r.eliminate(line, rest, t)
		r.cutTerm(line, rest, t)
	}
}

// join applies and-introduction to the line and those joined before.
func (r *resolution) join(line int32) {
	if r.lines[line].subsumed {
		return
	}
	terms := r.termsOf(line)
	r.lines[line].joined = true
	r.bySize.add(keyOf(anyTerm, len(terms)), line, r.meter)
	for i, t := range terms {
		if len(r.litsOf(t)) < r.k && !r.stopped() {
			r.introduce(line, appendWithout(nil, terms, terms[i:i+1]), t)
		}
	}
}

func (r *resolution) eliminate(line int32, rest []lit, t lit) {
	lits := r.litsOf(t)
	for i := range lits {
		shorter := r.termFor(appendWithout(nil, lits, lits[i:i+1]), r.meter)
		if result := lists.SortedSet(append(slices.Clone(rest), shorter)); !r.tautology(result) {
			r.add(result, origin{rule: byElimination, from: [2]int32{line}})
		}
	}
}

// cutTerm cuts a term of the line against the lines that have the negations of all its literals.
func (r *resolution) cutTerm(line int32, rest []lit, t lit) {
	lost := negations(r.litsOf(t))
	for _, partner := range r.withPair(lost[0], lost[1]) {
		if isSubset(lost, r.termsOf(partner)) {
			r.combine(rest, partner, lost, origin{byCut, [2]int32{line, partner}, t})
		}
	}
}

// cutLiterals cuts the line against each term that extends the opposite of the lost literals by negations of later ones.
func (r *resolution) cutLiterals(line int32, lost []lit, opposite lit, later []lit) {
	for i, l := range later {
		if !r.isLiteral(l) || r.stopped() {
			return
		}
		r.spend(lookupSteps)
		if t, ok := r.extension[keyOf(opposite, l.Not())]; ok {
			more := append(slices.Clip(lost), l)
			r.cutWith(line, more, t)
			r.cutLiterals(line, more, t, later[i+1:])
		}
	}
}

// introduce joins a term of the line to each term of each line that leaves the result within the width.
func (r *resolution) introduce(line int32, rest []lit, t lit) {
	if len(rest) >= r.width {
		return
	}
	// A partner of up to this size always fits. It must share a term with the rest for each that it has beyond.
	fits := r.width - len(rest)
	for size := 1; size <= min(fits, r.longest); size++ {
		for _, partner := range r.bySize.under(keyOf(anyTerm, size), r.meter) {
			r.introduceWith(line, rest, t, partner)
		}
	}
	for i, shared := range rest {
		for _, partner := range r.bySize.under(keyOf(shared, fits+1), r.meter) {
			r.introduceWith(line, rest, t, partner)
		}
		if r.stopped() {
			return
		}
		for _, second := range rest[i+1:] {
			for _, partner := range r.withPair(shared, second) {
				if len(r.termsOf(partner)) > fits+1 {
					r.introduceWith(line, rest, t, partner)
				}
			}
		}
	}
}

func (r *resolution) introduceWith(line int32, rest []lit, t lit, partner int32) {
	if other := r.lines[partner]; other.subsumed || !other.joined || r.stopped() {
		return
	}
	var litSpace, termSpace [8]lit
	terms := r.termsOf(partner)
	for i, u := range terms {
		r.spend(2 * (len(r.litsOf(t)) + len(r.litsOf(u))))
		both := lists.SortedSet(append(append(litSpace[:0], r.litsOf(t)...), r.litsOf(u)...))
		if len(both) > r.k || len(both) == max(len(r.litsOf(t)), len(r.litsOf(u))) || clashes(both) {
			continue
		}
		joined := lists.SortedSet(append(append(termSpace[:0], rest...), r.termFor(both, r.meter)))
		r.combine(joined, partner, terms[i:i+1], origin{rule: byIntroduction, from: [2]int32{line, partner}})
	}
}
