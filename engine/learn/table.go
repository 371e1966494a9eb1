package learn

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Columns holds rows as one bitmap for each literal. Bits past Len are zero.
type Columns struct {
	Len   int
	Shows []bitmap.Bitmap // by literal: the rows in which it is known to be true
	All   bitmap.Bitmap
}

// Transpose turns the rows of the examples into columns.
func Transpose(examples []Example[Row], atoms int) Columns {
	words := (len(examples) + 63) / 64
	c := Columns{Len: len(examples), Shows: make([]bitmap.Bitmap, 2*atoms), All: make(bitmap.Bitmap, words)}
	for l := range c.Shows {
		c.Shows[l] = make(bitmap.Bitmap, words)
	}
	for i, e := range examples {
		c.All.Set(i)
		for atom, answer := range e.Instance {
			switch answer {
			case Yes:
				c.Shows[Is(atom)].Set(i)
			case No:
				c.Shows[Is(atom).Not()].Set(i)
			}
		}
	}
	return c
}

// Shown lists the literals that a row is known to satisfy.
func (c Columns) Shown(row int) Term {
	var term Term
	for l, rows := range c.Shows {
		if rows.Get(row) {
			term = append(term, logic.Code(l))
		}
	}
	return term
}

// Proving returns those of the given rows in which the whole term is known to be true.
func (c Columns) Proving(term Term, among bitmap.Bitmap) bitmap.Bitmap {
	rows := slices.Clone(among)
	for _, l := range term {
		Intersect(rows, rows, c.Shows[l])
	}
	return rows
}

// Refuting returns those of the given rows in which the term is known to be false.
func (c Columns) Refuting(term Term, among bitmap.Bitmap) bitmap.Bitmap {
	rows := make(bitmap.Bitmap, len(among))
	for _, l := range term {
		for w, word := range c.Shows[l.Not()] {
			rows[w] |= word & among[w]
		}
	}
	return rows
}

// Sparing returns those of the given rows in which the term is not known to be true.
func (c Columns) Sparing(term Term, among bitmap.Bitmap) bitmap.Bitmap {
	rows := c.Proving(term, among)
	for w := range rows {
		rows[w] ^= among[w]
	}
	return rows
}

// Intersect sets dst to the rows that are in both a and b.
func Intersect(dst, a, b bitmap.Bitmap) {
	a, b = a[:len(dst)], b[:len(dst)]
	for w := range dst {
		dst[w] = a[w] & b[w]
	}
}

// Meet reports whether some row is in both a and b.
func Meet(a, b bitmap.Bitmap) bool {
	for w, word := range a {
		if word&b[w] != 0 {
			return true
		}
	}
	return false
}

// Count counts the rows in a.
func Count(a bitmap.Bitmap) int { return bitmap.Common(a, a) }

// Table holds the positive and the negative examples apart.
type Table struct {
	Atoms              int
	Positive, Negative Columns
	// Guarded is how many of the atoms, at the end, take two literals to write.
	Guarded int
	strict  bool
}

// Strict returns the table on which an abstention is a mistake. Its negatives show each literal that they do not refute.
func (t Table) Strict() Table {
	possible := make([]bitmap.Bitmap, len(t.Negative.Shows))
	for l := range possible {
		possible[l] = t.Negative.Sparing(Term{logic.Code(l).Not()}, t.Negative.All)
	}
	t.Negative.Shows, t.strict = possible, true
	return t
}

// Missing returns those of the given positives on which the term alone would be wrong.
func (t Table) Missing(term Term, among bitmap.Bitmap) bitmap.Bitmap {
	if t.strict {
		return t.Positive.Sparing(term, among)
	}
	return t.Positive.Refuting(term, among)
}

// IsGuarded reports whether the literal takes two to write.
func (t Table) IsGuarded(l logic.Code) bool { return l.Var() >= t.Atoms-t.Guarded }

// HasGaps reports whether any atom is masked in any example.
func (t Table) HasGaps() bool {
	shown := 0
	for l := range t.Positive.Shows {
		shown += Count(t.Positive.Shows[l]) + Count(t.Negative.Shows[l])
	}
	return shown < t.Atoms*t.Len()
}

// NewTable sorts examples into a table.
func NewTable(examples []Example[Row], atoms int) Table {
	return Table{
		Atoms:    atoms,
		Positive: Transpose(lists.Without(examples, func(e Example[Row]) bool { return !e.Label }), atoms),
		Negative: Transpose(lists.Without(examples, func(e Example[Row]) bool { return e.Label }), atoms),
	}
}

// Len is the number of examples.
func (t Table) Len() int { return t.Positive.Len + t.Negative.Len }

// Score is that of the disjunction of the terms.
func (t Table) Score(terms []Term) Score {
	tally := func(c Columns) (yes, no int) {
		unproved, refuted := c.All, c.All
		for _, term := range terms {
			unproved, refuted = c.Sparing(term, unproved), c.Refuting(term, refuted)
		}
		return c.Len - Count(unproved), Count(refuted)
	}
	found, missed := tally(t.Positive)
	mistaken, cleared := tally(t.Negative)
	if t.strict {
		missed, cleared = t.Positive.Len-found, t.Negative.Len-mistaken
	}
	right, wrong := found+cleared, missed+mistaken
	return Score{Right: right, Wrong: wrong, Abstained: t.Len() - right - wrong}
}

// Shorten drops, from the last, the literals that keep out no further negative example, such as x > 3 beside x > 5.
func (t Table) Shorten(term Term) Term {
	mistakes := func(term Term) int { return Count(t.Negative.Proving(term, t.Negative.All)) }
	allowed := mistakes(term)
	for i := range slices.Backward(term) {
		if shorter := term.Without(i); mistakes(shorter) == allowed {
			term = shorter
		}
	}
	return term
}

// Cost is that of the disjunction of the terms.
func (t Table) Cost(terms []Term) float64 {
	const perGuard = 2 * math.Ln2 // which of the four ways to decide an absent field
	guards := t.literals(terms) - len(slices.Concat(terms...))
	return Cost(AnyOf(terms).Length(t.Atoms-t.Guarded)+perGuard*float64(guards), t.Score(terms))
}

// Choose returns, of the disjunctions that are no longer than the one of least Cost, the one that best trades mistakes
// for length. Cost alone would let many examples justify a page of terms that each put a few of them right.
func (t Table) Choose(candidates [][]Term) []Term {
	// At ten literals one more must cut the mistakes by about 1%. A long rule must cut them by a sixth to double.
	const short = 20
	burden := func(terms []Term) float64 {
		return t.Score(terms).Loss() * math.Pow(1+float64(t.literals(terms))/short, 0.25)
	}
	best := slices.MinFunc(candidates, func(a, b []Term) int { return cmp.Compare(t.Cost(a), t.Cost(b)) })
	for _, terms := range candidates {
		if t.literals(terms) < t.literals(best) && burden(terms) <= burden(best) {
			best = terms
		}
	}
	return best
}

// literals counts those that it takes to write the terms.
func (t Table) literals(terms []Term) (count int) {
	for _, l := range slices.Concat(terms...) {
		count++
		if t.IsGuarded(l) {
			count++
		}
	}
	return count
}
