package derive

import (
	"math"
	"math/big"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// tile is how many rows a term works out at once.
const tile = 256

// noRow stands for a row that masks everything.
const noRow = -1

// term is a number that is computed from columns.
type term struct {
	// fractions writes the values of a tile of rows, from the given one on. They are invalid where that cannot be done.
	fractions func(b *column.Batch, from int, out []fraction)
	// bounds is exact in any one row, and much slower.
	bounds func(b *column.Batch, row int) interval

	values []fraction // of the tile at hand, for a term that is no operand
}

// operation is one step of arithmetic, on many fractions and on one pair of intervals. Some use only x.
type operation struct {
	fractions func(x, y []fraction)
	bounds    func(x, y interval) interval
}

// eachPair is for the operations whose speed matters least. The others have a loop of their own.
func eachPair(f func(x, y fraction) fraction) func(x, y []fraction) {
	return func(x, y []fraction) {
		for i := range x {
			x[i] = f(x[i], y[i])
		}
	}
}

// rising is an operation on one number that keeps the order of numbers.
func rising(small func(fraction) fraction, general func(number) number) operation {
	return operation{
		eachPair(func(x, _ fraction) fraction { return small(x) }),
		func(x, _ interval) interval { return interval{general(x.low), general(x.high)} },
	}
}

var (
	add = operation{func(x, y []fraction) {
		for i := range x {
			x[i] = x[i].plus(y[i])
		}
	}, interval.plus}
	multiply = operation{multiplyAll, interval.times}
	negate   = operation{eachPair(func(x, _ fraction) fraction { return x.negated() }), func(x, _ interval) interval { return x.negated() }}
	divide   = operation{eachPair(func(x, y fraction) fraction { return x.times(y.inverse()) }), interval.over}
	size     = operation{
		eachPair(func(x, _ fraction) fraction { return fraction{math.Abs(x.numerator), x.denominator} }),
		func(x, _ interval) interval { return x.size() },
	}
	least     = operation{eachPair(fraction.lesser), func(x, y interval) interval { return interval{lesser(x.low, y.low), lesser(x.high, y.high)} }}
	remainder = operation{
		eachPair(func(x, y fraction) fraction { return x.plus(y.times(x.times(y.inverse()).truncated()).negated()) }),
		interval.remainder,
	}
	floor = rising(fraction.floor, number.floor)
	round = rising(fraction.rounded, number.rounded)
)

// newOperation takes one operand or two.
func newOperation(op operation, operands ...*term) *term {
	x := operands[0]
	if len(operands) == 1 {
		return &term{
			fractions: func(b *column.Batch, from int, out []fraction) {
				x.fractions(b, from, out)
				op.fractions(out, out)
			},
			bounds: func(b *column.Batch, row int) interval { return op.bounds(x.bounds(b, row), interval{}) },
		}
	}
	y := operands[1]
	return &term{
		fractions: func(b *column.Batch, from int, out []fraction) {
			x.fractions(b, from, out)
			op.fractions(out, y.tile(b, from, len(out)))
		},
		bounds: func(b *column.Batch, row int) interval { return op.bounds(x.bounds(b, row), y.bounds(b, row)) },
	}
}

// tile returns the fractions of some rows, which are valid until the next call.
func (t *term) tile(b *column.Batch, from, rows int) []fraction {
	if t.values == nil {
		t.values = make([]fraction, tile)
	}
	t.fractions(b, from, t.values[:rows])
	return t.values[:rows]
}

func (ev *Evaluator) newTerm(e *lang.Expr) *term {
	switch {
	case e.Value != nil:
		return constantTerm(e.Value)
	case e.Op.Arithmetic() || e.PiecewiseLinear() || e.Calls("round", "floor", "ceil", "%"):
		return ev.arithmetic(e)
	case e.Op.Column() || e.Op.Constant():
		return ev.columnTerm(e)
	}
	return conditionTerm(ev.judge(e))
}

func (ev *Evaluator) arithmetic(e *lang.Expr) *term {
	negated := func(t *term) *term { return newOperation(negate, t) }
	x := ev.newTerm(e.Args[0])
	switch {
	case e.Op == lang.Negate:
		return negated(x)
	case e.Calls("abs"):
		return newOperation(size, x)
	case e.Calls("floor"):
		return newOperation(floor, x)
	case e.Calls("ceil"):
		return negated(newOperation(floor, negated(x)))
	case e.Calls("round") && len(e.Args) == 1:
		return newOperation(round, x)
	case e.Calls("round"):
		scale, _ := new(big.Rat).SetString("1e" + e.Args[1].String())
		return newOperation(divide, newOperation(round, newOperation(multiply, x, constantTerm(scale))), constantTerm(scale))
	}
	for _, arg := range e.Args[1:] {
		switch y := ev.newTerm(arg); {
		case e.Op == lang.Add:
			x = newOperation(add, x, y)
		case e.Op == lang.Subtract:
			x = newOperation(add, x, negated(y))
		case e.Op == lang.Multiply:
			x = newOperation(multiply, x, y)
		case e.Op == lang.Divide:
			x = newOperation(divide, x, y)
		case e.Calls("min"):
			x = newOperation(least, x, y)
		case e.Calls("max"):
			x = negated(newOperation(least, negated(x), negated(y)))
		default:
			x = newOperation(remainder, x, y)
		}
	}
	return x
}

func wholeTerm(n int64) *term { return constantTerm(big.NewRat(n, 1)) }

func constantTerm(value *big.Rat) *term {
	n := numberOf(value)
	small := n.small
	if n.large != nil {
		small = noFraction
	}
	return &term{
		fractions: func(_ *column.Batch, _ int, out []fraction) {
			for i := range out {
				out[i] = small
			}
		},
		bounds: func(*column.Batch, int) interval { return point(n) },
	}
}

var zeroOrOne = interval{wholeNumber(0), wholeNumber(1)}

// truthTerm counts a Boolean as 1 or 0, given its state in each row.
func truthTerm(state func(b *column.Batch, row int) column.State) *term {
	at := func(b *column.Batch, row int) fraction {
		switch state(b, row) {
		case column.True:
			return fraction{1, 1}
		case column.Observed:
			return fraction{0, 1}
		}
		return noFraction
	}
	return &term{
		fractions: func(b *column.Batch, from int, out []fraction) {
			for i := range out {
				out[i] = at(b, from+i)
			}
		},
		bounds: func(b *column.Batch, row int) interval {
			if row == noRow || !at(b, row).valid() {
				return zeroOrOne
			}
			return point(number{small: at(b, row)})
		},
	}
}

func conditionTerm(j *judged) *term {
	return truthTerm(func(_ *column.Batch, row int) column.State {
		return settled(j.canBeTrue.Get(row), j.canBeFalse.Get(row))
	})
}

func (ev *Evaluator) columnTerm(e *lang.Expr) *term {
	index := ev.Column(e)
	if ev.Types.IsCondition(e) {
		return truthTerm(func(b *column.Batch, row int) column.State { return b.Columns[index].States[row] })
	}
	masked := anyNumber.within(ev.Types.Range(e))
	for _, line := range ev.knowledge.boundsOf(e) {
		masked = masked.within(line.low, line.high)
	}
	sum := ev.quantifiers[e.String()]
	reader := fractionReader{denominator: 1}
	return &term{
		fractions: func(b *column.Batch, from int, out []fraction) { reader.read(&b.Columns[index], from, out) },
		bounds: func(b *column.Batch, row int) interval {
			if row == noRow || !b.Columns[index].Observed.Get(row) {
				if sum != nil {
					return sum.bounds(row)
				}
				return masked
			}
			c := &b.Columns[index]
			if f := fractionOf(c.Numbers[row]); f.valid() && c.States[row] == column.Observed {
				return point(number{small: f})
			}
			if exact := c.Exact(row); exact != nil {
				return point(numberOf(exact))
			}
			return anyNumber // arithmetic on an infinity is undefined
		},
	}
}

// each visits the rows in which the term has one value.
func (t *term) each(b *column.Batch, visit func(row int, value number)) {
	for from := 0; from < b.Len; from += tile {
		for i, f := range t.tile(b, from, min(tile, b.Len-from)) {
			if f.valid() {
				visit(from+i, number{small: f})
			} else if bounds := t.bounds(b, from+i); bounds.isPoint() {
				visit(from+i, bounds.low)
			}
		}
	}
}

func (t *term) store(b *column.Batch, out *column.Column) {
	t.each(b, func(row int, value number) { value.store(out, row) })
}
