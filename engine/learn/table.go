package learn

import (
	"cmp"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
)

// Columns holds rows as one bitmap for each literal. Bits past Len are zero.
type Columns struct {
	Len   int
	Shows []bitmap.Bitmap // by literal: the rows in which it is known to be true
	All   bitmap.Bitmap
}

// Transpose turns the rows of the examples that keep accepts into columns.
func Transpose(examples []Example[Row], atoms int, keep func(label bool) bool) Columns {
	var rows []Row
	for _, e := range examples {
		if keep(e.Label) {
			rows = append(rows, e.Instance)
		}
	}
	words := (len(rows) + 63) / 64
	c := Columns{Len: len(rows), Shows: make([]bitmap.Bitmap, 2*atoms), All: make(bitmap.Bitmap, words)}
	for l := range c.Shows {
		c.Shows[l] = make(bitmap.Bitmap, words)
	}
	for i, row := range rows {
		c.All.Set(i)
		for atom, answer := range row {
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
			term = append(term, Literal(l))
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

// Common counts the rows that are in both a and b.
func Common(a, b bitmap.Bitmap) int {
	b = b[:len(a)]
	n := 0
	for w, word := range a {
		n += bits.OnesCount64(word & b[w])
	}
	return n
}

// Count counts the rows in a.
func Count(a bitmap.Bitmap) int { return Common(a, a) }

// Table holds the positive and the negative examples apart.
type Table struct {
	Atoms              int
	Positive, Negative Columns
}

// NewTable sorts examples into a table.
func NewTable(examples []Example[Row], atoms int) Table {
	return Table{
		Atoms:    atoms,
		Positive: Transpose(examples, atoms, func(label bool) bool { return label }),
		Negative: Transpose(examples, atoms, func(label bool) bool { return !label }),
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
func (t Table) Cost(terms []Term) float64 { return Cost(AnyOf(terms).Length(t.Atoms), t.Score(terms)) }

// Either keeps the examples of both labels.
func Either(bool) bool { return true }

// tolerance is how many more mistakes, in proportion, are worth a shorter rule.
const tolerance = 1.05

// Choose returns the shortest of the disjunctions that err about as little as the one of least Cost.
func (t Table) Choose(candidates [][]Term) []Term {
	best := slices.MinFunc(candidates, func(a, b []Term) int { return cmp.Compare(t.Cost(a), t.Cost(b)) })
	allowed := tolerance * t.Score(best).ErrorRate()
	for _, terms := range candidates {
		if t.Score(terms).ErrorRate() <= allowed && AnyOf(terms).Length(t.Atoms) < AnyOf(best).Length(t.Atoms) {
			best = terms
		}
	}
	return best
}
