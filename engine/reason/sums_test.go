package reason

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"pacstream/engine/lang"
)

// Random arithmetic is written three ways at once, so that neither twin depends on the parser.

// valuation gives each field a number. A Boolean is 0 or 1.
type valuation map[string]*big.Rat

// written is a value or a condition in the rule language, in SMT-LIB, and as a function.
type written struct {
	text, smt string
	at        func(valuation) *big.Rat
}

func (w written) holds(v valuation) bool { return w.at(v).Sign() != 0 }

func truthValue(condition bool) *big.Rat {
	if condition {
		return one
	}
	return zero
}

var (
	realFields    = []string{"u", "v", "w", "x", "y"}
	booleanFields = []string{"a", "b"}
)

// sums writes random arithmetic.
type sums struct {
	*rand.Rand
	factors  []string // the fields that a value may be multiplied by
	integers map[string]bool
	defined  []definedField
}

// definedField is one that an equation of the knowledge gives.
type definedField struct {
	name  string
	value written
}

func smtNumber(x *big.Rat) string {
	if x.Sign() < 0 {
		return "(- " + smtNumber(new(big.Rat).Neg(x)) + ")"
	}
	return fmt.Sprintf("(/ %s.0 %s.0)", x.Num(), x.Denom())
}

// number is from a small set, so that ties are common.
func (g sums) number() *big.Rat {
	if g.IntN(5) == 0 {
		return big.NewRat(int64(g.IntN(41)-15), 10)
	}
	return big.NewRat(int64(g.IntN(8)-2), 1)
}

func constant(x *big.Rat) written {
	return written{"(" + lang.Decimal(x) + ")", smtNumber(x), func(valuation) *big.Rat { return x }}
}

func (g sums) field() written { return field(realFields[g.IntN(len(realFields))]) }

func field(name string) written {
	return written{name, name, func(v valuation) *big.Rat { return v[name] }}
}

func combine(text, smt string, a, b written, apply func(x, y *big.Rat) *big.Rat) written {
	return written{fmt.Sprintf(text, a.text, b.text), fmt.Sprintf(smt, a.smt, b.smt), func(v valuation) *big.Rat { return apply(a.at(v), b.at(v)) }}
}

func plus(x, y *big.Rat) *big.Rat  { return new(big.Rat).Add(x, y) }
func minus(x, y *big.Rat) *big.Rat { return new(big.Rat).Sub(x, y) }
func times(x, y *big.Rat) *big.Rat { return new(big.Rat).Mul(x, y) }

func extreme(sign int) func(x, y *big.Rat) *big.Rat {
	return func(x, y *big.Rat) *big.Rat {
		if x.Cmp(y) == sign {
			return x
		}
		return y
	}
}

func (g sums) value(depth int) written {
	if depth == 0 || g.IntN(4) == 0 {
		return g.field()
	}
	a, b := g.value(depth-1), g.value(depth-1)
	if g.IntN(4) == 0 {
		b = constant(g.number())
	}
	switch choice := g.IntN(12); {
	case choice == 0:
		return combine("abs(%s - %s)", "(magnitude (- %s %s))", a, b, func(x, y *big.Rat) *big.Rat { return new(big.Rat).Abs(minus(x, y)) })
	case choice == 1:
		return combine("min(%s, %s)", "(lesser %s %s)", a, b, extreme(-1))
	case choice == 2:
		return combine("max(%s, %s)", "(greater %s %s)", a, b, extreme(1))
	case choice == 3:
		divisor := constant(big.NewRat(int64([]int{-2, 3, 4}[g.IntN(3)]), 1))
		return combine("(%s / %s)", "(/ %s %s)", a, divisor, func(x, y *big.Rat) *big.Rat { return new(big.Rat).Quo(x, y) })
	case choice <= 5:
		b = constant(g.number())
		if g.factors != nil {
			b = field(g.factors[g.IntN(len(g.factors))])
		}
		return combine("(%s * %s)", "(* %s %s)", a, b, times)
	case choice <= 8:
		return combine("(%s - %s)", "(- %s %s)", a, b, minus)
	}
	return combine("(%s + %s)", "(+ %s %s)", a, b, plus)
}

func (g sums) comparison() written {
	left, right := g.value(g.IntN(3)), constant(g.number())
	if g.IntN(2) == 0 {
		right = g.value(1)
	}
	i := g.IntN(6)
	op, smt := []string{"<", "<=", "=", "!=", ">=", ">"}[i], []string{"<", "<=", "=", "distinct", ">=", ">"}[i]
	return combine("(%s "+op+" %s)", "("+smt+" %s %s)", left, right, func(x, y *big.Rat) *big.Rat {
		order := x.Cmp(y)
		return truthValue([]bool{order < 0, order <= 0, order == 0, order != 0, order >= 0, order > 0}[i])
	})
}

func (g sums) condition(depth int) written {
	switch {
	case depth > 0 && g.IntN(4) > 0:
	case g.IntN(7) == 0:
		return field(booleanFields[g.IntN(len(booleanFields))])
	default:
		return g.comparison()
	}
	a, b, i := g.condition(depth-1), g.condition(depth-1), g.IntN(9)
	if i == 8 {
		c := g.condition(0)
		return written{
			fmt.Sprintf("exactly(2, %s, %s, %s)", a.text, b.text, c.text), fmt.Sprintf("(= 2 (+ (ite %s 1 0) (ite %s 1 0) (ite %s 1 0)))", a.smt, b.smt, c.smt),
			func(v valuation) *big.Rat {
				return truthValue(plus(a.at(v), plus(b.at(v), c.at(v))).Cmp(big.NewRat(2, 1)) == 0)
			},
		}
	}
	i = []int{0, 0, 1, 1, 2, 3, 4, 5}[i]
	text := []string{"(%s and %s)", "(%s or %s)", "(%s -> %s)", "(%s xor %s)", "(%s <-> %s)", "(not (%s or %s))"}[i]
	smt := []string{"(and %s %s)", "(or %s %s)", "(=> %s %s)", "(xor %s %s)", "(= %s %s)", "(not (or %s %s))"}[i]
	return combine(text, smt, a, b, func(x, y *big.Rat) *big.Rat {
		p, q := x.Sign() != 0, y.Sign() != 0
		return truthValue([]bool{p && q, p || q, !p || q, p != q, p == q, !p && !q}[i])
	})
}

// sumsCase is knowledge, rules and records.
type sumsCase struct {
	sums
	knowledge, whens, expects []written
	records                   []record
}

func (g sums) valuation() valuation {
	v := valuation{}
	for _, name := range realFields {
		v[name] = g.number()
		if g.integers[name] {
			v[name] = big.NewRat(int64(g.IntN(8)-2), 1)
		}
	}
	for _, name := range booleanFields {
		v[name] = truthValue(g.IntN(2) == 0)
	}
	for _, d := range g.defined {
		v[d.name] = d.value.at(v)
	}
	return v
}

func allHold(conditions []written, v valuation) bool {
	for _, c := range conditions {
		if !c.holds(v) {
			return false
		}
	}
	return true
}

// newSumsCase has knowledge that some values satisfy. Most of its records were such values before they were masked.
func newSumsCase(seed uint64, factors []string, integers bool, rules, records int) sumsCase {
	c := sumsCase{sums: sums{rand.New(rand.NewPCG(seed, 7)), factors, map[string]bool{}, nil}}
	for _, name := range realFields {
		c.integers[name] = integers && c.IntN(2) == 0
	}
	// Random values seldom satisfy an equation, so up to two fields are worked out from earlier ones.
	for _, last := range []int{3, 4} {
		if name := realFields[last]; c.IntN(3) == 0 && !c.integers[name] {
			term := combine("%s * %s", "(* %s %s)", constant(c.number()), field(realFields[c.IntN(last)]), times)
			value := combine("%s + %s", "(+ %s %s)", field(realFields[c.IntN(last)]), term, plus)
			c.defined = append(c.defined, definedField{name, value})
			c.knowledge = append(c.knowledge, combine("%s = %s", "(= %s %s)", field(name), value, func(x, y *big.Rat) *big.Rat { return truthValue(x.Cmp(y) == 0) }))
		}
	}
	planted := c.valuation()
	for lines := c.IntN(6); len(c.knowledge) < lines; {
		if line := c.condition(c.IntN(2)); line.holds(planted) {
			c.knowledge = append(c.knowledge, line)
		}
	}
	for range rules {
		when := written{"true", "true", func(valuation) *big.Rat { return one }}
		if c.IntN(3) == 0 {
			when = c.condition(1)
		}
		c.whens, c.expects = append(c.whens, when), append(c.expects, c.condition(c.IntN(3)))
	}
	for range records {
		v, r, masked := c.valuation(), record{}, 0.15+0.6*c.Float64()
		for tries := c.IntN(40); tries > 0 && !allHold(c.knowledge, v); tries-- {
			v = c.valuation()
		}
		for _, name := range realFields {
			if c.Float64() > masked {
				r[name] = lang.Decimal(v[name])
			}
		}
		for _, name := range booleanFields {
			if c.Float64() > masked {
				r[name] = fmt.Sprint(v[name].Sign() != 0)
			}
		}
		c.records = append(c.records, r)
	}
	return c
}

func (c sumsCase) problem(t testing.TB) problem {
	var declared []lang.Declaration
	for _, name := range realFields {
		declared = append(declared, lang.Declaration{Name: source(0, name), Type: map[bool]string{false: "number", true: "integer"}[c.integers[name]]})
	}
	for _, name := range booleanFields {
		declared = append(declared, lang.Declaration{Name: source(0, name), Type: "boolean"})
	}
	var knowledge, rules []string
	for _, line := range c.knowledge {
		knowledge = append(knowledge, line.text)
	}
	for i, expect := range c.expects {
		rules = append(rules, c.whens[i].text+"=>"+expect.text)
	}
	return newProblem(t, declared, knowledge, rules)
}

func (c sumsCase) describe(rule, row int) string {
	var text strings.Builder
	for _, line := range c.knowledge {
		fmt.Fprintln(&text, "  knowledge:", line.text)
	}
	fmt.Fprintf(&text, "  when: %s\n  expect: %s\n  record: %v, integers: %v", c.whens[rule].text, c.expects[rule].text, c.records[row], c.integers)
	return text.String()
}
