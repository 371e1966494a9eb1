package search

import (
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/proof"
)

// clauses yields the clauses of at most limit literals that the restricted input stands for. Each is sorted, and valid
// only during the call.
func (p *problem) clauses(in *input, limit int, m *meter, yield func([]lit)) {
	if in.sides == nil {
		m.spend(len(in.mentions))
		var open bool
		p.clause, open = p.appendHidden(p.clause[:0], in.mentions, proof.True)
		if open && len(p.clause) <= limit {
			yield(p.clause)
		}
		return
	}
	for _, side := range in.sides {
		s := p.restricted(side, m)
		slices.SortStableFunc(s.terms, heavierFirst)
		e := expansion{meter: m, terms: s.terms, limit: limit, yield: yield}
		e.within = make([]int64, len(s.terms)+1)
		for i, t := range s.terms {
			e.within[i+1] = e.within[i] + magnitude(t.weight)
		}
		e.spoil(0, min(limit, len(s.terms))*in.shared, s.slack(), nil)
	}
}

// An expansion lists the least ways to spoil enough terms of a sum that it cannot reach its bound. A term of positive
// weight is spoiled by one false literal, and one of negative weight when all are true. Each way is forbidden by a clause.
type expansion struct {
	*meter
	terms  []term  // heaviest first
	within []int64 // the total weight of the first i terms
	limit  int
	yield  func([]lit)
}

// spoil extends the clause, whose literals are taken as false, to spoil up to most of the terms from the given one on.
func (e *expansion) spoil(from, most int, slack int64, clause []lit) {
	if slack < 0 {
		e.yield(clause)
		return
	}
	for i := from; i < len(e.terms) && !e.stopped(); i++ {
		if e.within[min(i+most, len(e.terms))]-e.within[i] <= slack {
			return
		}
		t := e.terms[i]
		for _, way := range t.spoilers() {
			e.spend(len(clause) + len(t.lits))
			longer := lists.SortedSet(slices.Concat(clause, way))
			if len(longer) > e.limit || clashes(longer) {
				continue
			}
			size := 4 * len(longer)
			e.keep(size)
			e.spoil(i+1, most-1, slack-magnitude(t.weight), longer)
			e.keep(-size)
			if len(longer) == len(clause) { // spoiled already, so there is no way round this term
				return
			}
		}
	}
}

// spoilers returns the sets of literals whose falsehood spoils the term.
func (t term) spoilers() [][]lit {
	if t.weight > 0 {
		return slices.Collect(slices.Chunk(t.lits, 1))
	}
	return [][]lit{negations(t.lits)}
}

func negations(lits []lit) []lit {
	opposite := make([]lit, len(lits))
	for i, l := range lits {
		opposite[i] = l.Not()
	}
	return opposite
}
