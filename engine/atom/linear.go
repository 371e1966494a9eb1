package atom

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// linear is a sum of columns with coefficients, and of a constant.
type linear map[int]*big.Rat

// constantColumn stands for a column of ones.
const constantColumn = -1

func (l linear) constant() (value *big.Rat, only bool) {
	return l[constantColumn], len(l) == 1 && l[constantColumn] != nil
}

func (l linear) scaled(by *big.Rat) linear {
	scaled := linear{}
	for index, coefficient := range l {
		scaled[index] = new(big.Rat).Mul(coefficient, by)
	}
	return scaled
}

// linear multiplies the term out, or returns nil if it multiplies fields or divides by one.
func (t *term) linear() linear {
	switch t.op {
	case lang.Number:
		return linear{constantColumn: t.constant.number}
	case lang.Field:
		return linear{t.column: big.NewRat(1, 1)}
	}
	left, right := t.left.linear(), t.right.linear()
	if left == nil || right == nil {
		return nil
	}
	if _, only := left.constant(); only && t.op == lang.Multiply {
		left, right = right, left
	}
	switch factor, only := right.constant(); {
	case t.op == lang.Multiply && only:
		return left.scaled(factor)
	case t.op == lang.Divide && only && factor.Sign() != 0:
		return left.scaled(new(big.Rat).Inv(factor))
	case t.op == lang.Multiply || t.op == lang.Divide:
		return nil
	}
	for index, coefficient := range right {
		if left[index] == nil {
			left[index] = new(big.Rat)
		}
		left[index] = lang.Apply(t.op, left[index], coefficient)
	}
	return left
}

// A signFunc sets, for each row, whether a term's estimate is positive and whether that is sure.
type signFunc func(b *column.Batch, positive, sure bitmap.Bitmap)

// signs returns nil unless the sum has a column, and its coefficients are in the range that the kernel allows for.
func (l linear) signs() signFunc {
	rounded := map[int]float64{}
	for index, coefficient := range l {
		rounded[index], _ = coefficient.Float64()
		if size := math.Abs(rounded[index]); coefficient.Sign() != 0 && (size < 0x1p-200 || size > 0x1p200) {
			return nil
		}
	}
	constant := rounded[constantColumn]
	delete(rounded, constantColumn)
	if len(rounded) == 0 {
		return nil
	}
	columns, terms := slices.Sorted(maps.Keys(rounded)), make([]bitmap.Term, len(rounded))
	return func(b *column.Batch, positive, sure bitmap.Bitmap) {
		for i, index := range columns {
			terms[i] = bitmap.NewTerm(rounded[index], b.Columns[index].Numbers[:b.Len])
		}
		bitmap.Signs(constant, terms, positive, sure)
	}
}

// manyTies is how many rows of a word repay a look at all of them.
const manyTies = 12

// amountSum is a sum with small whole coefficients, such as that of total = subtotal + tax. Where its columns hold whole
// hundredths, floats compute it exactly.
type amountSum struct {
	columns      []int
	coefficients []float64
	constant     float64 // in hundredths
}

// amounts returns nil for any other sum.
func (l linear) amounts() *amountSum {
	const mostWeight = 1 << 12 // times the most hundredths, that is below 2⁵³
	s, weight := &amountSum{}, 0.0
	for index, coefficient := range l {
		whole, _ := coefficient.Float64()
		weight += math.Abs(whole)
		switch {
		case !coefficient.IsInt() || weight > mostWeight:
			return nil
		case index == constantColumn:
			s.constant = 100 * whole
		default:
			s.columns, s.coefficients = append(s.columns, index), append(s.coefficients, whole)
		}
	}
	if len(s.columns) == 0 {
		return nil
	}
	return s
}

// zeros returns rows of a word in which the sum is surely zero.
func (s *amountSum) zeros(b *column.Batch, w int) uint64 {
	var sums, hundredths [64]float64
	exact := ^uint64(0)
	for i, index := range s.columns {
		exact &= b.Columns[index].Scaled(w, 100, &hundredths)
		for row, coefficient := 0, s.coefficients[i]; row < len(sums); row++ {
			sums[row] += coefficient * hundredths[row]
		}
	}
	var below, atMost [1]uint64 // The sums are whole.
	bitmap.Below(sums[:], -s.constant, below[:])
	bitmap.Below(sums[:], 1-s.constant, atMost[:])
	return atMost[0] &^ below[0] & exact
}
