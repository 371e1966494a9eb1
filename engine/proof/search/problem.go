package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// A lit is over the problem's own variables, which count from 0.
type lit = logic.Code

// A term is a weight times a product of literals, which are sorted and over distinct variables.
type term struct {
	weight int64
	lits   []lit
}

// A sum says that its terms add up to at least its bound.
type sum struct {
	terms []term
	bound int64
}

// An input is a constraint in normal form.
type input struct {
	index    int   // in the formula
	mentions []lit // sorted; for a clause, its literals
	// An inequality has one side, and an equation a second that is the first negated. A clause has none.
	// Their terms of one literal are positive, sorted and distinct.
	sides  []sum
	linear bool
	shared int // the most terms that have a variable in common
}

// A problem is a formula over densely numbered variables, with the assignment that now restricts it.
type problem struct {
	inputs    []input
	variables []logic.Lit   // the formula's name for each variable
	known     []proof.Value // by lit
	size      int           // the number of literals in the inputs
	clause    []lit         // scratch
}

func newProblem(f proof.Formula) (*problem, error) {
	p := &problem{inputs: make([]input, 0, len(f))}
	numbers := map[int]lit{}
	var trouble error
	number := func(lits []logic.Lit) []lit {
		numbered := make([]lit, len(lits))
		for i, l := range lits {
			if l == 0 || l == math.MinInt32 {
				trouble = fmt.Errorf("%d is not a literal", l)
			}
			n, ok := numbers[l.Var()]
			if !ok {
				n = lit(2 * len(p.variables))
				numbers[l.Var()] = n
				p.variables = append(p.variables, logic.Lit(l.Var()))
			}
			numbered[i] = n
			if l < 0 {
				numbered[i] = n.Not()
			}
		}
		p.size += len(lits)
		return lists.SortedSet(numbered)
	}
	for i, c := range f {
		in := input{index: i}
		var err error
		switch c := c.(type) {
		case proof.Clause:
			in.mentions = number(c)
			if clashes(in.mentions) {
				continue
			}
		case proof.Inequality:
			err = in.setSum(c.Terms, c.Bound, number)
		case proof.Equation:
			err = in.setSum(c.Terms, c.Value, number)
			if err == nil {
				in.sides = append(in.sides, in.sides[0].negated())
			}
		default:
			err = errors.New("not a clause, an inequality or an equation")
		}
		if err := cmp.Or(err, trouble); err != nil {
			return nil, fmt.Errorf("constraint %d: %w", i+1, err)
		}
		p.inputs = append(p.inputs, in)
	}
	p.known = make([]proof.Value, 2*len(p.variables))
	return p, trouble
}

func (in *input) setSum(terms []logic.Term, bound int64, number func([]logic.Lit) []lit) error {
	if err := logic.CheckMagnitude(terms, bound); err != nil {
		return err
	}
	s := sum{bound: bound}
	weights := map[lit]int64{}
	for _, t := range terms {
		lits := number(t.Lits)
		switch {
		case t.Coefficient == 0 || clashes(lits):
			continue
		case len(lits) == 0:
			s.bound -= t.Coefficient
		case len(lits) > 1:
			s.terms = append(s.terms, term{t.Coefficient, lits})
		case lits[0].Negative():
			s.bound -= t.Coefficient
			weights[lits[0].Not()] -= t.Coefficient
		default:
			weights[lits[0]] += t.Coefficient
		}
		for _, l := range lits {
			in.mentions = append(in.mentions, l.Positive())
		}
	}
	in.mentions = lists.SortedSet(in.mentions)
	in.linear = len(s.terms) == 0
	for i, l := range in.mentions {
		if weights[l] != 0 {
			s.terms = append(s.terms, term{weights[l], in.mentions[i : i+1]})
		}
	}
	uses := map[lit]int{}
	for _, t := range s.terms {
		for _, l := range t.lits {
			uses[l.Positive()]++
			in.shared = max(in.shared, uses[l.Positive()])
		}
	}
	in.sides = []sum{s}
	return nil
}

func (s sum) negated() sum {
	terms := slices.Clone(s.terms)
	for i := range terms {
		terms[i].weight = -terms[i].weight
	}
	return sum{terms, -s.bound}
}

// slack is how far the sum can at best exceed its bound.
func (s sum) slack() int64 {
	slack := -s.bound
	for _, t := range s.terms {
		slack += max(t.weight, 0)
	}
	return slack
}

// clashes says whether a sorted set holds a literal and its negation.
func clashes(lits []lit) bool {
	for i := 1; i < len(lits); i++ {
		if lits[i] == lits[i-1].Not() {
			return true
		}
	}
	return false
}

func magnitude(n int64) int64 { return max(n, -n) }

func heavierFirst(a, b term) int { return cmp.Compare(magnitude(b.weight), magnitude(a.weight)) }

func (p *problem) restrict(given proof.Assignment) {
	for i, v := range p.variables {
		value := given.Of(v)
		p.known[2*i], p.known[2*i+1] = value, -value
	}
}

// appendHidden appends the literals that have no value. It returns false if one of the others has the deciding value.
func (p *problem) appendHidden(hidden, lits []lit, deciding proof.Value) ([]lit, bool) {
	for _, l := range lits {
		switch p.known[l] {
		case deciding:
			return hidden, false
		case proof.Hidden:
			hidden = append(hidden, l)
		}
	}
	return hidden, true
}

// restricted returns a copy of the sum with the known values put in.
func (p *problem) restricted(s sum, m *meter) sum {
	r := sum{make([]term, 0, len(s.terms)), s.bound}
	lits := make([]lit, 0, len(s.terms))
	for _, t := range s.terms {
		m.spend(len(t.lits))
		start := len(lits)
		var alive bool
		lits, alive = p.appendHidden(lits, t.lits, proof.False)
		switch {
		case alive && len(lits) == start:
			r.bound -= t.weight
		case alive:
			r.terms = append(r.terms, term{t.weight, lits[start:]})
		}
	}
	return r
}

func (p *problem) name(l lit) logic.Lit {
	if l.Negative() {
		return p.variables[l/2].Not()
	}
	return p.variables[l/2]
}

// names returns the formula's literals, in order of variable.
func (p *problem) names(lits []lit) []logic.Lit {
	names := lists.Map(lits, p.name)
	slices.SortFunc(names, byVariable)
	return names
}

func byVariable(a, b logic.Lit) int { return a.Var() - b.Var() }
