package atom

import (
	"math/big"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// Example returns a condition that puts the variable in the class: for a field, a value that it could have.
func (v *Variable) Example(class int) string {
	switch {
	case v.scale != nil:
		return v.scale.example(v.Subject, class)
	case v.Against != nil:
		return v.Subject.String() + [...]string{less: " < ", equal: " = ", greater: " > "}[class] + v.Against.String()
	case class == 0:
		return v.Subject.Negation().String()
	}
	return v.Subject.String()
}

func (s *scale) example(field *lang.Expr, class int) string {
	gap := 0
	for cell := len(s.classOf) - 1; cell >= 0; cell-- {
		switch {
		case int(s.classOf[cell]) != class || s.empty(cell):
		case cell%2 == 1:
			return field.String() + " = " + s.spell(s.points[cell/2])
		default:
			gap = cell / 2
		}
	}
	switch {
	case s.field.Kind != column.Text:
		return field.String() + " = " + s.spell(value{number: s.within(gap)})
	case !s.ordered:
		return field.String() + " = any value not named"
	case gap == 0:
		return field.String() + " just before " + s.spell(s.points[0])
	}
	return field.String() + " just after " + s.spell(s.points[gap-1])
}

// within returns a round number in the gap below a point, or above the last.
func (s *scale) within(gap int) *big.Rat {
	step := big.NewRat(1, 1)
	if s.field.Kind != column.Number {
		step.SetInt64(1e6)
	}
	roundAbove := func(x *big.Rat) *big.Rat {
		return lang.Apply(lang.Multiply, nextInteger(lang.Apply(lang.Divide, x, step)), step)
	}
	if gap == 0 {
		below := roundAbove(new(big.Rat).Neg(s.points[0].number))
		return below.Neg(below)
	}
	low := s.points[gap-1].number
	if round := roundAbove(low); gap == len(s.points) || round.Cmp(s.points[gap].number) < 0 {
		return round
	}
	return lang.Apply(lang.Divide, lang.Apply(lang.Add, low, s.points[gap].number), big.NewRat(2, 1))
}

func (s *scale) spell(v value) string {
	if v.number == nil {
		return lang.Quote(v.text)
	}
	return lang.Constant(s.field.Kind, v.number)
}
