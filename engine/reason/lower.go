package reason

import (
	"math/big"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
)

// lowerer turns conditions into formulas, and keeps its first error.
type lowerer struct {
	*formulas
	types *lang.Types
	refs  map[*lang.Expr]ref // of each condition, and each within one
	err   error
}

func (l *lowerer) lower(e *lang.Expr) ref {
	r, ok := l.refs[e]
	if !ok {
		r = l.withShortcuts(e, l.condition(e))
		l.refs[e] = r
	}
	return r
}

func (l *lowerer) lowerAll(conditions []*lang.Expr) []ref {
	return lists.Map(conditions, l.lower)
}

func (l *lowerer) condition(e *lang.Expr) ref {
	switch {
	case e.Op.Negative():
		return l.predicate(e).not()
	case e.Op.Comparison() || l.table.Tests(e) != nil:
		return l.predicate(e)
	case e.Op.Cardinality():
		return l.count(e)
	}
	args := l.lowerAll(e.Args)
	switch e.Op {
	case lang.True, lang.And:
		return l.and(args...)
	case lang.False, lang.Or:
		return l.or(args...)
	case lang.Not:
		return args[0].not()
	case lang.Implies:
		return l.or(args[0].not(), args[1])
	case lang.Iff:
		return l.xor(args[0], args[1]).not()
	}
	return l.parity(args)
}

func (l *lowerer) parity(args []ref) ref {
	if len(args) == 1 {
		return args[0]
	}
	return l.xor(l.parity(args[:len(args)/2]), l.parity(args[len(args)/2:]))
}

// predicate reads != and not in as their opposites.
func (l *lowerer) predicate(e *lang.Expr) ref {
	var cases []ref
	tests := l.table.Tests(e)
	for _, test := range tests {
		for _, r := range test.Ranges {
			cases = append(cases, l.and(l.cut(test.Variable, r.From), l.cut(test.Variable, r.To).not()))
		}
	}
	if tests != nil {
		return l.or(cases...)
	}
	left := l.polynomial(e.Args[0])
	for _, right := range e.Args[1:] {
		if l.types.IsCondition(e.Args[0]) && l.types.IsCondition(right) {
			cases = append(cases, l.xor(l.lower(e.Args[0]), l.lower(right)).not())
		} else {
			cases = append(cases, l.compare(e, e.Op, append(l.polynomial(right).times(big.NewRat(-1, 1)), left...)))
		}
	}
	return l.or(cases...)
}

func (l *lowerer) count(e *lang.Expr) ref {
	count := e.Args[0].Value
	if beyond := big.NewRat(int64(len(e.Args)), 1); count.Cmp(beyond) > 0 {
		count = beyond
	}
	sum := polynomial{{truth, new(big.Rat).Neg(count)}}
	for _, arg := range e.Args[1:] {
		sum = append(sum, monomial{l.lower(arg), one})
	}
	return l.compare(e, map[lang.Op]lang.Op{lang.Exactly: lang.Equal, lang.AtMost: lang.LessEqual, lang.AtLeast: lang.GreaterEqual}[e.Op], sum)
}
