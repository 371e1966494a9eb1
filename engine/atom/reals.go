package atom

import (
	"cmp"
	"math/big"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reals"
)

// Numeric reports whether the variable's class depends on a number alone: its Subject, less what that is Against.
func (v *Variable) Numeric(types *lang.Types) bool {
	if v.scale == nil && v.Against == nil {
		return false
	}
	return types.Kind(v.Subject).Numeric()
}

// Intervals returns the values of a Numeric variable's number that put it in the wanted classes.
func (v *Variable) Intervals(wanted func(class int) bool) (intervals []reals.Interval) {
	points, classOf := []value{{number: new(big.Rat)}}, []int32{less, equal, greater}
	if v.scale != nil {
		points, classOf = v.scale.points, v.scale.classOf
	}
	for cell, class := range classOf {
		if !wanted(int(class)) {
			continue
		}
		var low, high reals.End
		gap := cell%2 == 0
		if cell > 0 {
			low = reals.End{Value: points[(cell-1)/2].number, Open: gap}
		}
		if cell/2 < len(points) {
			high = reals.End{Value: points[cell/2].number, Open: gap}
		}
		if cell == 0 || !wanted(int(classOf[cell-1])) {
			intervals = append(intervals, reals.Interval{Low: low})
		}
		intervals[len(intervals)-1].High = high
	}
	return intervals
}

// Column returns the index of the column that holds a value.
func (r *Reader) Column(e *lang.Expr) int { return r.column(e) }

// Compare gives the exact order of a sum and a number. The sum's variables index columns that are finite in the row.
func (r *Reader) Compare(sum reals.Polynomial, number *big.Rat, columns []*column.Column, row int) int {
	if difference := r.smallDifference(sum, number, columns, row); difference != tooLarge {
		return cmp.Compare(difference.numerator, 0)
	}
	total := new(big.Rat)
	for _, t := range sum {
		product := new(big.Rat).Set(t.Coefficient)
		for _, v := range t.Factors {
			product.Mul(product, columns[v].Exact(row))
		}
		total.Add(total, product)
	}
	return total.Cmp(number)
}

func (r *Reader) smallDifference(sum reals.Polynomial, number *big.Rat, columns []*column.Column, row int) fraction {
	var c checked
	total := smallFraction(number)
	total.numerator = c.multiply(total.numerator, -1)
	for _, t := range sum {
		product := smallFraction(t.Coefficient)
		for _, v := range t.Factors {
			factor := r.fractionOf(columns[v], row)
			product = fraction{c.multiply(product.numerator, factor.numerator), c.multiply(product.denominator, factor.denominator)}
		}
		if c.overflowed || product.denominator == 0 || total.denominator == 0 {
			return tooLarge
		}
		total = c.sum(total, product)
	}
	if c.overflowed {
		return tooLarge
	}
	return total
}

func smallFraction(number *big.Rat) fraction {
	switch {
	case !number.Num().IsInt64():
		return tooLarge
	case number.IsInt():
		return fraction{number.Num().Int64(), 1}
	case !number.Denom().IsInt64():
		return tooLarge
	}
	return fraction{number.Num().Int64(), number.Denom().Int64()}
}
