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
