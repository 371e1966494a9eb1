package derive_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/lang"
	"pacstream/engine/reason"
)

// The records and all their elements have the same members: the numbers x and y, the text s, the Boolean b and the array a.
type generator struct{ *rand.Rand }

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

var (
	plainNumbers   = strings.Fields("0 1 2 3 0.5 0.1 0.2 0.3 2.5 19.99 1.005")
	awkwardNumbers = strings.Fields("0.30000000000000004 9007199254740991 9007199254740993 123456789.123456 1e-20 1e30 4503599627370497.5")
	texts          = []string{"", "a", "A", " a", "ab", "Größe", "a text that is too long for its cell", "A TEXT THAT IS TOO LONG FOR ITS CELL"}
)

func (g generator) member(key string, depth int) value {
	switch key {
	case "s":
		return g.pick(texts...)
	case "b":
		return g.IntN(2) == 0
	case "a":
		elements := array{}
		for range g.IntN(4) * min(depth, 1) {
			elements = append(elements, g.object(depth-1))
		}
		return elements
	}
	sign := map[string]string{"y": g.pick("", "-")}[key] // the knowledge has x at 0 or more
	if g.IntN(12) == 0 {
		return number(sign + g.pick(awkwardNumbers...))
	}
	return number(sign + g.pick(plainNumbers...))
}

var keys = []string{"x", "y", "s", "b", "a"}

func (g generator) object(depth int) object {
	o := object{}
	for _, key := range keys {
		o[key] = g.member(key, depth)
	}
	return o
}

// rewrite copies an object, with the members that change has a new value for.
func rewrite(o object, change func(key string, v value) (value, bool)) object {
	copied := object{}
	for _, key := range keys {
		v, changed := change(key, o[key])
		if elements, ok := o[key].(array); ok && !changed {
			list := array{}
			for _, element := range elements {
				list = append(list, rewrite(element.(object), change))
			}
			v = list
		} else if !changed {
			v = o[key]
		}
		copied[key] = v
	}
	return copied
}

func (g generator) masked(o object, oneIn int) object {
	return rewrite(o, func(string, value) (value, bool) { return []value{nil, redacted}[g.IntN(2)], g.IntN(oneIn) == 0 })
}

func (g generator) completed(o object) object {
	return rewrite(o, func(key string, v value) (value, bool) { return g.member(key, 1), v == nil || v == redacted })
}

// scope lists the prefixes of the fields that can be named: "" for the record, and then "v1." and so on.
type scope []string

func (g generator) field(in scope, key string) string {
	return g.pick(in[len(in)-1], g.pick(in...)) + key
}

func (g generator) over(in scope, quantifier string, body func(scope) string) string {
	variable := fmt.Sprint("v", len(in))
	return fmt.Sprintf("%s(%s in %s, %s)", quantifier, variable, g.field(in[:min(len(in), 2)], "a"), body(append(slices.Clip(in), variable+".")))
}

func (g generator) text(in scope) string {
	return fmt.Sprintf(g.pick("%s", "%s", "lower(%s)", "upper(trim(%s))", `coalesce(%s, "a")`), g.field(in, "s"))
}

func (g generator) number(in scope, depth int) string {
	if depth == 0 {
		return g.field(in, g.pick("x", "y"))
	}
	x, y := g.number(in, depth-1), g.pick(g.number(in, g.IntN(depth)), g.pick(plainNumbers...))
	switch g.IntN(9) {
	case 0, 1:
		return g.over(in, "sum", func(in scope) string { return g.number(in, depth-1) })
	case 2:
		return g.over(in, "count", func(in scope) string { return g.condition(in, depth-1) })
	case 3:
		return fmt.Sprintf(g.pick("abs(%s)", "floor(%s)", "ceil(%s)", "round(%s)", "round(%s, 2)", "round(%s / 3, 1)", "-(%s)"), x)
	case 4:
		return g.pick("len("+g.text(in)+")", "len("+g.field(in, "a")+")", "coalesce("+g.field(in, "x")+", 0.5)")
	case 5:
		return fmt.Sprintf(g.pick("min(%s, %s)", "max(%s, %s)", "(%s %% 0.3 + %s)"), x, y)
	}
	return fmt.Sprintf(g.pick("(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s / 4 + %s)"), x, y)
}

func (g generator) condition(in scope, depth int) string {
	comparison := g.pick(" < ", " <= ", " = ", " != ", " > ", " >= ")
	switch choice := g.IntN(4 + 7*min(depth, 1)); choice {
	case 0:
		return g.pick(g.field(in, "b"), fmt.Sprintf("%s(%s)", g.pick("has", "shown", "redacted"), g.field(in, g.pick(keys...))))
	case 1:
		return fmt.Sprintf(g.pick("starts_with(%s, %s)", "ends_with(%s, %s)", "contains(%s, %s)", "%s = %s", `matches(%[1]s, "^[a-z ]+$")`), g.text(in), g.pick(g.text(in), `"a"`))
	case 2, 3, 4, 5:
		return g.number(in, depth) + comparison + g.pick(g.number(in, g.IntN(depth+1)), g.pick(plainNumbers...))
	case 6:
		return fmt.Sprintf(g.pick("(%s and %s)", "(%s or not %s)"), g.condition(in, depth-1), g.condition(in, depth-1))
	case 7:
		return g.over(in, "distinct", func(in scope) string { return g.pick(g.text(in), g.field(in, "x"), g.field(in, "b")) })
	}
	return g.over(in, g.pick("forall", "exists"), func(in scope) string { return g.condition(in, depth-1) })
}

func declarations() (declared []lang.Declaration) {
	for _, prefix := range []string{"", "a[].", "a[].a[]."} {
		declared = append(declared, declare(prefix+"x", "number", "0"), declare(prefix+"y", "number"),
			declare(prefix+"s", "string"), declare(prefix+"b", "boolean"), declare(prefix+"a", "array"))
	}
	return declared
}

// An outcome must be true of every completion that is tried, and must be settled wherever three-valued logic is.
func TestOutcomesAgreeWithANaiveEvaluator(t *testing.T) {
	var settledByReasoning, settledByKnowledge int
	for seed := range uint64(40) {
		g := generator{rand.New(rand.NewPCG(seed, 15))}
		var rules []string
		for range 8 {
			rules = append(rules, g.condition(scope{""}, 1+g.IntN(3)))
		}
		records, completions := make([]object, 70), make([][]object, 70)
		for row := range records {
			original := g.object(2)
			records[row] = g.masked(original, []int{4, 20, 1000}[row%3])
			completions[row] = []object{original, g.completed(records[row]), g.completed(records[row]), g.completed(records[row])}
		}
		j := newJudge(t, declarations(), nil, rules)
		j.read(records[:30]) // whose leavings must not show
		j.read(records)
		if j.Contradictions().Any(0, len(records)) {
			t.Fatalf("seed %d: a record contradicts the knowledge", seed)
		}
		for i, rule := range j.rules {
			for row, record := range records {
				informed, bare := j.Outcome(i).At(row), j.WithoutKnowledge(i).At(row)
				plain := naive{record: record, completion: record}.eval(rule)
				if plain != nil && bare != map[value]reason.Result{true: reason.Proved, false: reason.Refuted}[plain] || bare != reason.Unknown && informed != bare {
					t.Fatalf("seed %d: %s is %v, and %v with knowledge, but plainly %v in %s", seed, rule, bare, informed, plain, show(record))
				}
				for _, completion := range completions[row] {
					if truth := (naive{record: record, completion: completion}).eval(rule); informed != reason.Unknown && truth != (informed == reason.Proved) {
						t.Fatalf("seed %d: %s is %v in %s, but %v in %s", seed, rule, informed, show(record), truth, show(completion))
					}
				}
				if plain == nil && bare != reason.Unknown {
					settledByReasoning++
				} else if bare != informed {
					settledByKnowledge++
				}
				if row < 6 {
					for _, o := range observed(j.Explain(i, row)) {
						j.Evidence(o, j.batch, row)
					}
				}
			}
		}
	}
	if settledByReasoning < 100 || settledByKnowledge < 20 {
		t.Errorf("reasoning settled only %d, and knowledge %d", settledByReasoning, settledByKnowledge)
	}
}

func observed(x reason.Explanation) (derived []*lang.Expr) {
	if x.Argument == nil {
		return nil
	}
	for _, o := range x.Argument.Observed {
		if o.Derived != nil {
			derived = append(derived, o.Derived)
		}
	}
	return derived
}

func TestPartsOfTimesAgreeWithANaiveEvaluator(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 15))}
	var rules []string
	for _, part := range []string{"year", "month", "day", "hour", "weekday"} {
		for _, rest := range []string{"", ` + 90m, "Europe/Berlin"`, `, "Asia/Kathmandu"`} {
			rules = append(rules, fmt.Sprintf("%s(t%s) %% 5 = 2", part, rest))
		}
	}
	records := make([]object, 500)
	for row := range records {
		const hour, hoursTo9999 = 3_600_000_000, 70_000_000
		start := (g.Int64N(hoursTo9999) >> g.IntN(9)) - 100_000
		records[row] = object{"t": number(fmt.Sprint(start*hour-g.Int64N(2), g.pick("", ".999")))}
	}
	j := newJudge(t, []lang.Declaration{{Name: lang.Source{Text: "t"}, Unit: time.Microsecond}}, nil, rules)
	j.read(records)
	for i, rule := range j.rules {
		for row, record := range records {
			if got := j.Outcome(i).At(row); got == reason.Unknown || (naive{record: record, completion: record}).eval(rule) != (got == reason.Proved) {
				t.Fatalf("%s is %v in %s", rule, got, show(record))
			}
		}
	}
}
