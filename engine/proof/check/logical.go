package check

import (
	"fmt"
	"maps"
	"slices"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

type set[T comparable] map[T]bool

func setOf[T comparable](items []T) set[T] {
	s := set[T]{}
	for _, item := range items {
		s[item] = true
	}
	return s
}

func byResolution(s proof.Step, premises []proof.Line) bool {
	conclusion, ok := s.Line.(proof.Clause)
	if !ok || len(premises) != len(s.On)+1 {
		return false
	}
	resolvent := set[logic.Lit]{}
	for i, premise := range premises {
		clause, ok := premise.(proof.Clause)
		if !ok {
			return false
		}
		lits := setOf(clause)
		if i > 0 {
			on := s.On[i-1]
			if !lits[on] || !resolvent[-on] {
				return false
			}
			delete(lits, on)
			delete(resolvent, -on)
		}
		maps.Copy(resolvent, lits)
	}
	return maps.Equal(resolvent, setOf(conclusion))
}

// terms is a set of conjunctions, each sorted, under its text.
type terms map[string][]logic.Lit

func termsOf(line proof.Line) (terms, bool) {
	switch line := line.(type) {
	case proof.Clause:
		return union(slices.Collect(slices.Chunk([]logic.Lit(line), 1))), true
	case proof.DNF:
		return union(line), true
	}
	return nil, false
}

func union(conjunctions [][]logic.Lit, others ...terms) terms {
	all := terms{}
	for _, c := range conjunctions {
		c = slices.Compact(slices.Sorted(slices.Values(c)))
		all[fmt.Sprint(c)] = c
	}
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}

func (t terms) without(conjunctions ...[]logic.Lit) terms {
	rest := maps.Clone(t)
	for text := range union(conjunctions) {
		delete(rest, text)
	}
	return rest
}

func byKDNF(s proof.Step, premises []proof.Line) bool {
	conclusion, ok := termsOf(s.Line)
	from := make([]terms, len(premises))
	for i, premise := range premises {
		from[i], _ = termsOf(premise) // an earlier step, so a line of this system
	}
	gives := func(added [][]logic.Lit, kept ...terms) bool {
		return ok && maps.EqualFunc(conclusion, union(added, kept...), slices.Equal)
	}
	switch {
	case s.Rule == proof.Axiom:
		for _, t := range conclusion {
			return len(t) == 1 && len(conclusion) == 2 && gives([][]logic.Lit{t, {-t[0]}})
		}
	case s.Rule == proof.Cut && len(from) == 2:
		var negations [][]logic.Lit
		for _, l := range s.On {
			negations = append(negations, []logic.Lit{-l})
		}
		return gives(nil, from[0].without(s.On), from[1].without(negations...))
	case s.Rule == proof.Introduce && len(from) == 2:
		for _, t := range from[0] {
			for _, u := range from[1] {
				if gives([][]logic.Lit{slices.Concat(t, u)}, from[0].without(t), from[1].without(u)) {
					return true
				}
			}
		}
	case s.Rule == proof.Eliminate && len(from) == 1:
		for _, t := range from[0] {
			for i := range t {
				if gives([][]logic.Lit{slices.Concat(t[:i], t[i+1:])}, from[0].without(t)) {
					return true
				}
			}
		}
	}
	return false
}
