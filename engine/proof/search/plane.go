package search

import "slices"

// A plane says that a sum of variables, each times a coefficient, is at least a bound.
type plane struct {
	coefficients []coefficient // sorted by variable; none is zero
	bound        int64
}

type coefficient struct {
	variable lit // positive
	value    int64
}

// lit returns the literal that the coefficient favours.
func (c coefficient) lit() lit {
	if c.value < 0 {
		return c.variable.Not()
	}
	return c.variable
}

// resized returns the coefficient with the same sign and another magnitude.
func (c coefficient) resized(size int64) coefficient {
	if c.value < 0 {
		size = -size
	}
	return coefficient{c.variable, size}
}

// clausePlane returns the inequality of a clause.
func clausePlane(clause []lit) plane {
	p := plane{make([]coefficient, len(clause)), 1}
	for i, l := range clause {
		p.coefficients[i] = coefficient{l.Positive(), 1}
		if l.Negative() {
			p.coefficients[i].value = -1
			p.bound--
		}
	}
	return p
}

// alwaysTrue returns the strongest inequality with these coefficients that every assignment satisfies.
func alwaysTrue(coefficients []coefficient) plane {
	p := plane{coefficients: coefficients}
	for _, c := range coefficients {
		p.bound += min(c.value, 0)
	}
	return p
}

// weight is the sum of the magnitudes of the coefficients.
func (p plane) weight() (weight int64) {
	for _, c := range p.coefficients {
		weight += magnitude(c.value)
	}
	return weight
}

func (p plane) heaviest() (heaviest int64) {
	for _, c := range p.coefficients {
		heaviest = max(heaviest, magnitude(c.value))
	}
	return heaviest
}

// need is the weight that the true literals must reach: 1 in a clause, and 0 or less in a plane that is always true.
func (p plane) need() int64 { return p.bound - alwaysTrue(p.coefficients).bound }

// slack is the weight that the false literals may reach.
func (p plane) slack() int64 { return p.weight() - p.need() }

func (p plane) lits() []lit {
	lits := make([]lit, len(p.coefficients))
	for i, c := range p.coefficients {
		lits[i] = c.lit()
	}
	return lits
}

// plus returns the sum of two planes, built in the given space.
func (p plane) plus(q plane, space []coefficient) plane {
	a, b, sum := p.coefficients, q.coefficients, space[:0]
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].variable < b[0].variable:
			sum, a = append(sum, a[0]), a[1:]
		case a[0].variable > b[0].variable:
			sum, b = append(sum, b[0]), b[1:]
		default:
			if value := a[0].value + b[0].value; value != 0 {
				sum = append(sum, coefficient{a[0].variable, value})
			}
			a, b = a[1:], b[1:]
		}
	}
	return plane{append(append(sum, a...), b...), p.bound + q.bound}
}

// divisor is the greatest common divisor of the coefficients.
func (p plane) divisor() (divisor int64) {
	for _, c := range p.coefficients {
		for rest := magnitude(c.value); rest != 0; {
			divisor, rest = rest, divisor%rest
		}
	}
	return divisor
}

func (p plane) over(divisor int64) plane {
	q := plane{slices.Clone(p.coefficients), ceiling(p.bound, divisor)}
	for i := range q.coefficients {
		q.coefficients[i].value /= divisor
	}
	return q
}

// ceiling divides by a positive number and rounds up.
func ceiling(n, divisor int64) int64 {
	if n%divisor > 0 {
		return n/divisor + 1
	}
	return n / divisor
}

// change returns what must be added to the plane to give each coefficient the magnitude that resize names.
func (p plane) change(resize func(c coefficient) int64) plane {
	var change []coefficient
	for _, c := range p.coefficients {
		if by := resize(c) - magnitude(c.value); by != 0 {
			change = append(change, c.resized(by))
		}
	}
	return alwaysTrue(change)
}
