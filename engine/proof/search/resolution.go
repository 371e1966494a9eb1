package search

import (
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// resolution saturates under k-DNF resolution of bounded width, which for k = 1 is plain resolution. A line is a sorted
// set of terms. A term of one literal is that lit, and longer ones are numbered on from the last lit.
//
// Lines are taken up lightest first and combined with those taken up before, which indexes narrow to the few that
// could give a result within the width. A line is dropped when another subsumes it. And-introduction, which can
// combine any two lines, waits until nothing else is left to do.
type resolution struct {
	*problem
	*meter
	width, k int
	conjunctions

	lines    []disjunction
	terms    []lit
	kept     trie
	waiting  queue
	unjoined queue    // the lines taken up that await and-introduction
	bySize   postings // the lines taken up, by term and size
	byPair   postings // the same, by two terms
	longest  int
	result   []lit // scratch
	rest     []lit // scratch
	refuted  bool  // the last line is empty
}

type disjunction struct {
	terms span
	origin
	subsumed, joined bool
}

// anyTerm is the key under which an index files all its lines by size.
const anyTerm lit = -1

func newResolution(p *problem, m *meter, width, k int) *resolution {
	most := len(p.variables)
	k = min(k, max(most, 1))
	if k == 1 {
		width = min(width, most)
	}
	return &resolution{problem: p, meter: m, width: width, k: k}
}

func (r *resolution) termsOf(line int32) []lit { return within(r.terms, r.lines[line].terms) }

func (r *resolution) refute() bool {
	r.lines, r.terms, r.longest, r.refuted = r.lines[:0], r.terms[:0], 0, false
	r.forgetTerms(len(r.known))
	r.kept.reset()
	r.waiting.reset()
	r.unjoined.reset()
	r.bySize.reset()
	r.byPair.reset()
	for i := 0; i < len(r.inputs) && !r.refuted; i++ {
		// A cut takes at most k terms out of a premise, so a longer input is of no use.
		r.clauses(&r.inputs[i], r.width+r.k, r.meter, func(clause []lit) {
			r.add(clause, origin{rule: byInput, from: [2]int32{int32(i)}})
		})
	}
	if r.k > 1 && r.width > 1 {
		r.addAxioms()
	}
	r.cutAll()
	for line := range r.unjoined.drain(r.meter) {
		if r.refuted {
			break
		}
		r.join(line)
		r.cutAll()
	}
	return r.refuted
}

func (r *resolution) cutAll() {
	for line := range r.waiting.drain(r.meter) {
		if r.refuted {
			return
		}
		if terms := r.termsOf(line); !r.kept.hasSubset(0, terms, len(terms)-1, r.meter) {
			r.takeUp(line)
		}
	}
}

// add queues a line unless it is subsumed.
func (r *resolution) add(terms []lit, o origin) {
	if r.refuted || r.kept.hasSubset(0, terms, len(terms), r.meter) || r.overrun {
		return
	}
	r.kept.add(terms, r.meter)
	start := len(r.terms)
	r.terms = append(r.terms, terms...)
	r.waiting.push(int32(len(r.lines)), r.weight(terms))
	r.lines = append(r.lines, disjunction{terms: spanFrom(r.terms, start), origin: o})
	r.keep(32 + 4*len(terms))
	r.refuted = len(terms) == 0
}

func (r *resolution) takeUp(line int32) {
	terms := r.termsOf(line)
	r.dropSubsumed(terms)
	r.longest = max(r.longest, len(terms))
	for i, t := range terms {
		r.bySize.add(keyOf(t, len(terms)), line, r.meter)
		for _, u := range terms[i+1:] {
			r.byPair.add(keyOf(t, u), line, r.meter)
		}
		if r.stopped() {
			return
		}
	}
	for i, t := range terms {
		if r.isLiteral(t) && !r.stopped() {
			r.cutWith(line, terms[i:i+1], t.Not())
		}
	}
	if r.k > 1 {
		r.inferWithTerms(line)
		r.unjoined.push(line, r.weight(terms))
	}
}

func (r *resolution) withPair(t, u lit) []int32 {
	return r.byPair.under(keyOf(min(t, u), max(t, u)), r.meter)
}

// dropSubsumed retires the lines taken up so far that have all of these terms.
func (r *resolution) dropSubsumed(terms []lit) {
	drop := func(lines []int32) {
		for _, line := range lines {
			if other := r.termsOf(line); len(other) > len(terms) && isSubset(terms, other) {
				r.lines[line].subsumed = true
			}
		}
	}
	if len(terms) > 1 {
		drop(r.withPair(terms[0], terms[1]))
		return
	}
	for size := 2; size <= r.longest; size++ {
		drop(r.bySize.under(keyOf(terms[0], size), r.meter))
	}
}

// cutWith cuts the line, which loses the given terms, against every line that has the opposite term.
func (r *resolution) cutWith(line int32, lost []lit, opposite lit) {
	r.rest = appendWithout(r.rest[:0], r.termsOf(line), lost)
	rest, anchor := r.rest, []lit{opposite}
	if len(rest) > r.width {
		return
	}
	// A partner of up to this size always fits. A longer one must share a term with the rest.
	fits := r.width - len(rest) + 1
	cut := func(partner int32) {
		r.combine(rest, partner, anchor, origin{byCut, [2]int32{partner, line}, opposite})
	}
	for size := 1; size <= min(fits, r.longest); size++ {
		for _, partner := range r.bySize.under(keyOf(opposite, size), r.meter) {
			cut(partner)
		}
	}
	for _, shared := range rest {
		for _, partner := range r.withPair(opposite, shared) {
			if len(r.termsOf(partner)) > fits {
				cut(partner)
			}
		}
	}
}

// combine adds the union of rest and what the partner has besides the lost terms, if that is within the width.
func (r *resolution) combine(rest []lit, partner int32, lost []lit, o origin) {
	if r.lines[partner].subsumed || r.stopped() {
		return
	}
	result, i := r.result[:0], 0
	for _, t := range r.termsOf(partner) {
		if len(lost) > 0 && t == lost[0] {
			lost = lost[1:]
			continue
		}
		for ; i < len(rest) && rest[i] <= t; i++ {
			if rest[i] < t {
				result = append(result, rest[i])
			}
		}
		result = append(result, t)
	}
	result = append(result, rest[i:]...)
	r.result = result
	r.spend(len(result))
	if len(result) <= r.width && !r.tautology(result) {
		r.add(result, o)
	}
}

// tautology says whether the line has a literal and its negation as terms.
func (r *resolution) tautology(terms []lit) bool {
	for len(terms) > 0 && !r.isLiteral(terms[len(terms)-1]) {
		terms = terms[:len(terms)-1]
	}
	return clashes(terms)
}

func appendWithout(dst, set, lost []lit) []lit {
	for _, t := range set {
		if !slices.Contains(lost, t) {
			dst = append(dst, t)
		}
	}
	return dst
}

// isSubset compares two sorted sets.
func isSubset(small, large []lit) bool {
	for _, t := range large {
		if len(small) > 0 && small[0] == t {
			small = small[1:]
		}
	}
	return len(small) == 0
}

func (r *resolution) write(b *builder) { r.writeLine(b, int32(len(r.lines)-1)) }

func (r *resolution) writeLine(b *builder, index int32) int {
	return b.once(index, func() int {
		line, terms := r.lines[index], r.termsOf(index)
		step := proof.Step{Line: r.published(terms)}
		premises := line.from[:]
		switch line.rule {
		case byInput:
			return b.input(line.from[0], step.Line)
		case byAxiom:
			step.Rule, premises = proof.Axiom, nil
		case byElimination:
			step.Rule, premises = proof.Eliminate, premises[:1]
		case byIntroduction:
			step.Rule = proof.Introduce
		case byCut:
			step.Rule, step.On = proof.Cut, r.names(r.litsOf(line.on))
			if r.k == 1 {
				step.Rule, step.On = proof.Resolve, []logic.Lit{r.name(line.on.Not())}
			}
		}
		for _, premise := range premises {
			step.From = append(step.From, r.writeLine(b, premise))
		}
		return b.add(step)
	})
}

// published returns the line as a clause if it is one.
func (r *resolution) published(terms []lit) proof.Line {
	if r.weight(terms) == len(terms) {
		return proof.Clause(r.names(terms))
	}
	return proof.DNF(lists.Map(terms, func(t lit) []logic.Lit { return r.names(r.litsOf(t)) }))
}
