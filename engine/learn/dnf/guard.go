package dnf

import (
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Guard pairs an atom with the one that says whether its field is present: x > 5 with has(x).
type Guard struct{ Atom, Has int }

// guarded returns the two parts of the i-th guarded atom. Each guard gives two, as in `has(x) and x > 5` and
// `has(x) and x <= 5`. With their negations, these are the four ways to decide a test where its field is absent.
func guarded(guards []Guard, i int) learn.Term {
	test := learn.Is(guards[i/2].Atom)
	if i%2 == 1 {
		test = test.Not()
	}
	return learn.Term{learn.Is(guards[i/2].Has), test}
}

// withGuards appends the guarded atoms to those of the table.
func withGuards(t learn.Table, guards []Guard) learn.Table {
	t.Guarded = 2 * len(guards)
	t.Atoms += t.Guarded
	for _, c := range []*learn.Columns{&t.Positive, &t.Negative} {
		c.Shows = slices.Clip(c.Shows)
		for i := range t.Guarded {
			c.Shows = append(c.Shows, c.Proving(guarded(guards, i), c.All), c.Refuting(guarded(guards, i), c.All))
		}
	}
	return t
}

// parts returns the literals that spell one: all of them hold if it is affirmed, and any of them if it is negated.
func (l Learner) parts(literal logic.Code) learn.Term {
	if literal.Var() < len(l.Atoms) {
		return learn.Term{literal}
	}
	parts := guarded(l.Guards, literal.Var()-len(l.Atoms))
	if literal.Negative() {
		return learn.Term{parts[0].Not(), parts[1].Not()}
	}
	return parts
}

// test returns a literal without its guard.
func (l Learner) test(literal logic.Code) logic.Code {
	parts := l.parts(literal)
	return parts[len(parts)-1]
}

func (l Learner) unguarded(terms []learn.Term) []learn.Term {
	return lists.Map(terms, func(term learn.Term) learn.Term { return lists.Map(term, l.test) })
}

// formula spells the terms with each guard before its test, and has(x) at most once in a term.
func (l Learner) formula(terms []learn.Term) learn.Formula {
	f := learn.Formula{Op: learn.Or}
	for _, term := range terms {
		all, seen := learn.Formula{Op: learn.And}, map[logic.Code]bool{}
		for _, literal := range slices.SortedFunc(slices.Values(term), func(a, b logic.Code) int { return int(l.test(a) - l.test(b)) }) {
			parts := l.parts(literal)
			if len(parts) > 1 && literal.Negative() {
				all.Of = append(all.Of, learn.Join(learn.Or, parts))
				continue
			}
			for _, part := range parts {
				if !seen[part] {
					seen[part] = true
					all.Of = append(all.Of, learn.Formula{Literal: part})
				}
			}
		}
		f.Of = append(f.Of, all)
	}
	return f
}
