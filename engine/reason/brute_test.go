package reason

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// The naive twin: conditions are interpreted on every completion of a record over a few small domains.

// domains has a value in every gap between the constants that random conditions use.
var domains = map[string][]string{
	"a": {"false", "true"}, "b": {"false", "true"}, "c": {"false", "true"},
	"x": {"0.5", "1", "1.5", "2", "2.25", "2.5", "2.75"},
	"n": {"0", "1", "2", "3"},
	"s": {"a", "p", "pp", "q", "z"},
}

var fieldNames = []string{"a", "b", "c", "x", "n", "s"}

// record holds a value for each field that it shows.
type record map[string]string

type interpreter struct {
	shown      record
	completion [6]string // in the order of fieldNames
}

func (in interpreter) field(name string) string { return in.completion[strings.Index("abcxns", name)] }

func (in interpreter) number(e *lang.Expr) *big.Rat {
	switch {
	case e.Op == lang.Number:
		return e.Value
	case e.Op == lang.Negate:
		return new(big.Rat).Neg(in.number(e.Args[0]))
	case e.Op.Arithmetic():
		return lang.Apply(e.Op, in.number(e.Args[0]), in.number(e.Args[1]))
	case e.Op == lang.Field:
		if number, ok := numbers[in.field(e.Path[0].Key)]; ok {
			return number
		}
	}
	if in.holds(e) {
		return one
	}
	return new(big.Rat)
}

var numbers = func() map[string]*big.Rat {
	parsed := map[string]*big.Rat{}
	for _, text := range slices.Concat(domains["x"], domains["n"]) {
		parsed[text], _ = new(big.Rat).SetString(text)
	}
	return parsed
}()

func (in interpreter) order(a, b *lang.Expr) int {
	text := func(e *lang.Expr) string {
		if e.Op == lang.String {
			return e.Text
		}
		return in.field("s")
	}
	if a.Op == lang.String || b.Op == lang.String {
		return strings.Compare(text(a), text(b))
	}
	return in.number(a).Cmp(in.number(b))
}

func (in interpreter) count(conditions []*lang.Expr) (count int) {
	for _, e := range conditions {
		if in.holds(e) {
			count++
		}
	}
	return count
}

func (in interpreter) holds(e *lang.Expr) bool {
	switch args := e.Args; e.Op {
	case lang.True, lang.And:
		return in.count(args) == len(args)
	case lang.False, lang.Or:
		return in.count(args) > 0
	case lang.Not:
		return in.count(args) == 0
	case lang.Xor:
		return in.count(args)%2 == 1
	case lang.Iff:
		return in.count(args) != 1
	case lang.Implies:
		return !in.holds(args[0]) || in.holds(args[1])
	case lang.Field:
		return in.field(e.Path[0].Key) == "true"
	case lang.Has:
		return in.shown[args[0].Path[0].Key] != ""
	case lang.Matches:
		return regexp.MustCompile(args[1].Text).MatchString(in.field("s"))
	case lang.Exactly, lang.AtMost, lang.AtLeast:
		over := in.count(args[1:]) - int(args[0].Value.Num().Int64())
		return over == 0 || over < 0 && e.Op == lang.AtMost || over > 0 && e.Op == lang.AtLeast
	case lang.Equal, lang.In, lang.NotEqual, lang.NotIn:
		found := slices.ContainsFunc(args[1:], func(item *lang.Expr) bool { return in.order(args[0], item) == 0 })
		return found == (e.Op == lang.Equal || e.Op == lang.In)
	}
	order := in.order(e.Args[0], e.Args[1])
	if e.Op == lang.Less || e.Op == lang.LessEqual {
		order = -order
	}
	return order > 0 || order == 0 && (e.Op == lang.LessEqual || e.Op == lang.GreaterEqual)
}

// completions returns every way to fill in the record.
func (r record) completions() []interpreter {
	all := []interpreter{{shown: r}}
	for i, name := range fieldNames {
		var filled []interpreter
		for _, partial := range all {
			for _, value := range domains[name] {
				partial.completion[i] = value
				if r[name] == "" || r[name] == value {
					filled = append(filled, partial)
				}
			}
		}
		all = filled
	}
	return all
}

func satisfying(completions []interpreter, lines ...*lang.Expr) []interpreter {
	return slices.DeleteFunc(slices.Clone(completions), func(in interpreter) bool { return in.count(lines) < len(lines) })
}

// possible says whether some completion passes, fails and skips a rule.
type possible [3]bool

func possibleIn(completions []interpreter, r Rule) (p possible) {
	for _, in := range completions {
		switch {
		case r.When != nil && !in.holds(r.When):
			p[2] = true
		case in.holds(r.Expect):
			p[0] = true
		default:
			p[1] = true
		}
	}
	return p
}

func (o Outcome) at(row int) possible {
	return possible{o.CanPass.Get(row), o.CanFail.Get(row), o.CanSkip.Get(row)}
}

func (p possible) covers(q possible) bool {
	return (p[0] || !q[0]) && (p[1] || !q[1]) && (p[2] || !q[2])
}

// generator writes random conditions. With free set, some of their predicates are free propositions.
type generator struct {
	*rand.Rand
	free bool
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) predicate() string {
	op, number := g.pick("=", "!=", "<", "<=", ">", ">="), g.pick("1", "2", "2.5", "(3 - 1)", "5 / 2")
	field, text := g.pick("x", "n"), g.pick(`"p"`, `"q"`)
	if g.free && g.IntN(3) == 0 {
		return g.pick("x "+op+" n", "n "+op+" x", "x * 2 "+op+" n + 1", `matches(s, "^p")`, "n in (x, 2)")
	}
	return g.pick("a", "b", "c", "a = b", "c != true", "has("+g.pick(fieldNames...)+")", "1 "+op+" "+number,
		field+" "+op+" "+number, field+" "+op+" "+number, number+" "+op+" "+field, field+g.pick(" in", " not in")+" (1, "+number+")",
		"s "+op+" "+text, "s = "+text, "s"+g.pick(" in", " not in")+` ("p", `+text+")")
}

func (g generator) condition(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return "(" + g.predicate() + ")"
	}
	part := func() string { return g.condition(depth - 1) }
	switch g.IntN(9) {
	case 0:
		return "(not " + part() + ")"
	case 1:
		return fmt.Sprintf("%s(%d, %s, %s, %s)", g.pick("exactly", "at_most", "at_least"), g.IntN(4), part(), part(), part())
	case 2:
		return fmt.Sprintf("(%d * %s - 1.5 * %s + %s * (%s + 2) %s %d)", g.IntN(4), part(), part(), part(), part(), g.pick("=", "!=", "<", ">="), g.IntN(4))
	}
	return "(" + part() + g.pick(" and ", " or ", " or ", " -> ", " -> ", " xor ", " <-> ") + part() + ")"
}

func (g generator) record() record {
	r := record{}
	for _, name := range fieldNames {
		if g.IntN(5) > 1 {
			r[name] = g.pick(domains[name]...)
		}
	}
	return r
}

func batchOf(schema *column.Schema, records []record) *column.Batch {
	b := column.NewBatch(schema)
	for row, r := range records {
		for i := range b.Columns {
			c := &b.Columns[i]
			switch value := r[c.Path.String()]; {
			case value == "":
			case c.Kind == column.Text:
				c.PutText(row, []byte(value))
			case c.Kind.Numeric():
				number, _ := strconv.ParseFloat(value, 64)
				if len(value) >= 20 {
					c.PutLong(row, number, []byte(value))
				} else {
					c.PutNumber(row, number)
				}
			case value == "true":
				c.States[row] = column.True
			default:
				c.States[row] = column.Observed
			}
		}
		b.Accept(int64(row))
	}
	b.Seal()
	return b
}
