package derive_test

import (
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"pacstream/engine/lang"
)

// naive evaluates an expression on one record by walking both, in three-valued logic: nil is unknown. It reads values
// in the completion, and asks the record itself what is absent or redacted.
type naive struct {
	record, completion value
	bound              map[*lang.Variable][2]value // in the record, and in the completion
}

func (n naive) locate(e *lang.Expr) (sent, completed value) {
	roots := [2]value{n.record, n.completion}
	if e.Op == lang.Element {
		roots = n.bound[e.Variable]
	}
	return lookUp(roots[0], e.Path), lookUp(roots[1], e.Path)
}

func count(v value) value {
	if holds, ok := v.(bool); ok {
		return map[bool]*big.Rat{false: new(big.Rat), true: big.NewRat(1, 1)}[holds]
	}
	return v
}

func order(a, b value) int {
	if text, ok := a.(string); ok {
		return strings.Compare(text, b.(string))
	}
	return count(a).(*big.Rat).Cmp(count(b).(*big.Rat))
}

// some is Kleene's or, for a witness of true, and his and, for one of false.
func some(values []value, witness bool) value {
	if slices.Contains(values, value(witness)) {
		return witness
	}
	if slices.Contains(values, nil) {
		return nil
	}
	return !witness
}

func (n naive) eval(e *lang.Expr) value {
	switch {
	case e.Value != nil:
		return e.Value
	case e.Op == lang.String:
		return e.Text
	case e.Op == lang.Field || e.Op == lang.Element:
		if _, v := n.locate(e); v != redacted {
			return v
		}
		return nil
	case e.Op.Quantifier():
		return n.quantify(e)
	case e.Op == lang.Has || e.Calls("shown", "redacted", "coalesce"):
		sent, _ := n.locate(e.Args[0])
		if e.Calls("coalesce") {
			return n.eval(e.Args[map[bool]int{true: 1}[sent == nil]])
		}
		return map[string]bool{"has": sent != nil, "shown": sent != nil && sent != redacted, "redacted": sent == redacted}[e.Function.Name]
	}
	var args []value
	for _, arg := range e.Args {
		args = append(args, n.eval(arg))
	}
	switch {
	case e.Op == lang.And || e.Op == lang.Or:
		return some(args, e.Op == lang.Or)
	case slices.Contains(args, nil):
		return nil
	case e.Op == lang.Not:
		return !args[0].(bool)
	case e.Op.Comparison():
		return slices.ContainsFunc(args[1:], func(other value) bool { return e.Op.Accepts(order(args[0], other)) }) != e.Op.Negative()
	case e.Op == lang.Negate:
		return new(big.Rat).Neg(args[0].(*big.Rat))
	case e.Op.Arithmetic():
		if result := lang.Apply(e.Op, count(args[0]).(*big.Rat), count(args[1]).(*big.Rat)); result != nil {
			return result
		}
		return nil
	}
	return call(e.Function.Name, args)
}

func (n naive) quantify(e *lang.Expr) value {
	sent, completed := n.locate(e.Args[0])
	elements, ok := completed.(array)
	if !ok {
		return nil
	}
	originals, ok := sent.(array)
	if !ok {
		originals = elements
	}
	var values []value
	inner := naive{n.record, n.completion, map[*lang.Variable][2]value{}}
	maps.Copy(inner.bound, n.bound)
	for i, element := range elements {
		inner.bound[e.Variable] = [2]value{originals[i], element}
		values = append(values, inner.eval(e.Body[0]))
	}
	switch e.Op {
	case lang.Forall, lang.Exists:
		return some(values, e.Op == lang.Exists)
	case lang.Distinct:
		var differences []value
		for i, a := range values {
			for _, b := range values[:i] {
				differences = append(differences, nil)
				if a != nil && b != nil {
					differences[len(differences)-1] = order(a, b) != 0
				}
			}
		}
		return some(differences, false)
	}
	sum := new(big.Rat)
	for _, v := range values {
		if v == nil {
			return nil
		}
		sum.Add(sum, count(v).(*big.Rat))
	}
	return sum
}

func floor(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

func call(name string, args []value) value {
	text, _ := args[0].(string)
	x, _ := args[0].(*big.Rat)
	last := args[len(args)-1]
	switch name {
	case "len":
		if elements, ok := args[0].(array); ok {
			return big.NewRat(int64(len(elements)), 1)
		}
		return big.NewRat(int64(len([]rune(text))), 1)
	case "lower", "upper", "trim":
		return map[string]string{"lower": strings.ToLower(text), "upper": strings.ToUpper(text), "trim": strings.TrimSpace(text)}[name]
	case "starts_with":
		return strings.HasPrefix(text, last.(string))
	case "ends_with":
		return strings.HasSuffix(text, last.(string))
	case "contains":
		return strings.Contains(text, last.(string))
	case "matches":
		return regexp.MustCompile(last.(string)).MatchString(text)
	case "abs":
		return new(big.Rat).Abs(x)
	case "min":
		return slices.MinFunc(args, order)
	case "max":
		return slices.MaxFunc(args, order)
	case "floor":
		return floor(x)
	case "ceil":
		return new(big.Rat).Neg(floor(new(big.Rat).Neg(x)))
	case "round":
		digits := 0
		if len(args) > 1 {
			digits = int(last.(*big.Rat).Num().Int64())
		}
		return number(x.FloatString(digits)) // which takes halves away from zero
	case "%":
		y := last.(*big.Rat)
		if y.Sign() == 0 {
			return nil
		}
		quotient := new(big.Rat).Quo(x, y)
		return new(big.Rat).Sub(x, quotient.Mul(y, new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))))
	}
	zone, _ := last.(string)
	location, _ := time.LoadLocation(zone)
	t := time.UnixMicro(floor(x).Num().Int64()).In(location)
	parts := map[string]int{"year": t.Year(), "month": int(t.Month()), "day": t.Day(), "hour": t.Hour(), "weekday": []int{7, 1, 2, 3, 4, 5, 6}[t.Weekday()]}
	return big.NewRat(int64(parts[name]), 1)
}
