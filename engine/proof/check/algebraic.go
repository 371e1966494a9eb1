package check

import (
	"fmt"
	"math/big"
	"slices"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// A sum is a polynomial in literals. A product of none is 1.
type sum []product

type product struct {
	factor *big.Int
	lits   []logic.Lit
}

// sidesOf returns the sums that the line says are at least 0: one for a clause or an inequality, two for an equation.
func sidesOf(line proof.Line) []sum {
	less := func(terms []logic.Term, constant int64) sum {
		s := sum{{big.NewInt(constant), nil}}.times(-1)
		for _, t := range terms {
			s = append(s, product{big.NewInt(t.Coefficient), t.Lits})
		}
		return s
	}
	switch line := line.(type) {
	case proof.Clause:
		s := less(nil, 1)
		for l := range setOf(line) {
			s = append(s, product{big.NewInt(1), []logic.Lit{l}})
		}
		return []sum{s}
	case proof.Inequality:
		return []sum{less(line.Terms, line.Bound)}
	case proof.Equation:
		s := less(line.Terms, line.Value)
		return []sum{s, s.times(-1)}
	}
	return nil
}

func (s sum) times(factor int64, lits ...logic.Lit) sum {
	var result sum
	for _, p := range s {
		result = append(result, product{new(big.Int).Mul(p.factor, big.NewInt(factor)), slices.Concat(p.lits, lits)})
	}
	return result
}

// under puts in the literals known to be true.
func (s sum) under(truths set[logic.Lit]) sum {
	var result sum
	for _, p := range s {
		if !slices.ContainsFunc(p.lits, func(l logic.Lit) bool { return truths[-l] || slices.Contains(p.lits, -l) }) {
			open := slices.DeleteFunc(slices.Sorted(slices.Values(p.lits)), func(l logic.Lit) bool { return truths[l] })
			result = append(result, product{p.factor, slices.Compact(open)})
		}
	}
	return result
}

// expanded returns the coefficient of each monomial, with 1-x for each negation and x·x = x. The constant's is under "[]".
func (s sum) expanded() map[string]*big.Int {
	coefficients := map[string]*big.Int{"[]": new(big.Int)}
	for work := slices.Clone(s); len(work) > 0; {
		p := work[len(work)-1]
		work = work[:len(work)-1]
		lits := slices.Compact(slices.Sorted(slices.Values(p.lits)))
		if len(lits) > 0 && lits[0] < 0 {
			rest := sum{{p.factor, lits[1:]}}
			work = append(append(work, rest...), rest.times(-1, -lits[0])...)
			continue
		}
		monomial := fmt.Sprint(lits)
		if coefficients[monomial] == nil {
			coefficients[monomial] = new(big.Int)
		}
		coefficients[monomial].Add(coefficients[monomial], p.factor)
	}
	return coefficients
}

// negative says whether the sum is below 0 even with each variable, and each longer product, at its best.
func (s sum) negative() bool {
	best := new(big.Int)
	var linear sum
	for _, p := range s {
		if len(p.lits) <= 1 {
			linear = append(linear, p)
		} else if p.factor.Sign() > 0 {
			best.Add(best, p.factor)
		}
	}
	for monomial, coefficient := range linear.expanded() {
		if monomial == "[]" || coefficient.Sign() > 0 {
			best.Add(best, coefficient)
		}
	}
	return best.Sign() < 0
}

// same says whether two sums are the same polynomial, modulo the modulus unless that is 0.
func same(a, b sum, modulus int64) bool {
	for _, coefficient := range append(b.times(-1), a...).expanded() {
		if modulus != 0 {
			coefficient.Mod(coefficient, big.NewInt(modulus))
		}
		if coefficient.Sign() != 0 {
			return false
		}
	}
	return true
}

// combination returns the sum of the premises times the factors, if all are lines of kind L.
func combination[L proof.Line](premises []proof.Line, factors []int64) (total sum, ok bool) {
	for i, premise := range premises {
		if _, ok := premise.(L); !ok || len(premises) != len(factors) {
			return nil, false
		}
		total = append(total, sidesOf(premise)[0].times(factors[i])...)
	}
	return total, len(premises) > 0
}

func byCuttingPlanes(s proof.Step, premises []proof.Line) bool {
	line, ok := s.Line.(proof.Inequality)
	if !ok || degreeOf(line) > 1 || slices.ContainsFunc(s.Factors, func(f int64) bool { return f <= 0 }) {
		return false
	}
	conclusion, one := sidesOf(line)[0], sum{{big.NewInt(1), nil}}
	// exceeds says whether a is b plus a constant of least or more.
	exceeds := func(a, b sum, least int64) bool {
		gap := append(b.times(-1), a...).expanded()["[]"]
		return gap.Cmp(big.NewInt(least)) >= 0 && same(a, append(sum{{gap, nil}}, b...), 0)
	}
	switch s.Rule {
	case proof.Rewrite:
		clause, ok := combination[proof.Clause](premises, []int64{1})
		return ok && same(conclusion, clause, 0)
	case proof.Axiom:
		return append(one, conclusion...).times(-1).negative()
	case proof.Add:
		total, ok := combination[proof.Inequality](premises, s.Factors)
		return ok && len(premises) <= 2 && exceeds(conclusion, total, 0)
	}
	// The divisor times the conclusion is above minus the divisor, so the conclusion, an integer, is at least 0.
	premise, ok := combination[proof.Inequality](premises, []int64{1})
	return ok && len(s.Factors) == 1 && exceeds(conclusion.times(s.Factors[0]), premise, 1-s.Factors[0])
}

func (c *checker) byCalculus(s proof.Step, premises []proof.Line) bool {
	if _, ok := s.Line.(proof.Equation); !ok || len(premises) == 0 {
		return false
	}
	var expected sum
	var ok bool
	switch s.Rule {
	case proof.Rewrite:
		var clause proof.Clause
		clause, ok = premises[0].(proof.Clause)
		expected = sum{{big.NewInt(1), nil}}
		for _, l := range clause {
			expected = expected.times(1, -l)
		}
	case proof.Add:
		expected, ok = combination[proof.Equation](premises, s.Factors)
	case proof.Multiply:
		expected, ok = combination[proof.Equation](premises, []int64{1})
		expected, ok = expected.times(1, s.On...), ok && len(s.On) == 1
	}
	return ok && same(sidesOf(s.Line)[0], expected, c.system.Modulus)
}

func sparse(line proof.Line, bounds proof.System) bool {
	side, norm := sidesOf(line)[0], new(big.Int)
	for _, p := range side {
		norm.Add(norm, new(big.Int).Abs(p.factor))
	}
	return !hasTwin(line) && int64(len(side)-1) <= bounds.Width && norm.Cmp(big.NewInt(bounds.Norm)) <= 0
}

func degreeOf(line proof.Line) (degree int64) {
	if clause, ok := line.(proof.Clause); ok {
		return int64(len(clause))
	}
	for _, p := range sidesOf(line)[0] {
		degree = max(degree, int64(len(p.lits)))
	}
	return degree
}

func hasTwin(line proof.Line) bool {
	return slices.ContainsFunc(sidesOf(line)[0], func(p product) bool { return len(p.lits) > 0 && slices.Min(p.lits) < 0 })
}
