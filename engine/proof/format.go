package proof

import (
	"fmt"
	"strconv"
	"strings"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Names gives the words for a literal.
type Names func(logic.Lit) string

// Numbered names literals as OPB files do: x1 and ~x1.
func Numbered(l logic.Lit) string {
	if l < 0 {
		return "~x" + strconv.Itoa(l.Var())
	}
	return "x" + strconv.Itoa(l.Var())
}

func join[T any](items []T, separator string, format func(T) string) string {
	return strings.Join(lists.Map(items, format), separator)
}

// Format implements Line.
func (c Clause) Format(name Names) string {
	if len(c) == 0 {
		return "false"
	}
	return join(c, " or ", name)
}

// Format implements Line.
func (d DNF) Format(name Names) string {
	if len(d) == 0 {
		return "false"
	}
	return join(d, " or ", func(term []logic.Lit) string {
		if len(term) == 1 {
			return name(term[0])
		}
		return "(" + join(term, " and ", name) + ")"
	})
}

// Format implements Line.
func (q Inequality) Format(name Names) string {
	return fmt.Sprintf("%s >= %d", formatSum(q.Terms, name), q.Bound)
}

// Format implements Line.
func (e Equation) Format(name Names) string {
	return fmt.Sprintf("%s = %d", formatSum(e.Terms, name), e.Value)
}

func formatSum(terms []logic.Term, name Names) string {
	if len(terms) == 0 {
		return "0"
	}
	var sum strings.Builder
	for i, t := range terms {
		size, negative := strings.CutPrefix(strconv.FormatInt(t.Coefficient, 10), "-")
		switch {
		case negative && i == 0:
			sum.WriteString("-")
		case negative:
			sum.WriteString(" - ")
		case i > 0:
			sum.WriteString(" + ")
		}
		if len(t.Lits) == 0 {
			sum.WriteString(size)
		} else if size != "1" {
			sum.WriteString(size + "*")
		}
		sum.WriteString(join(t.Lits, "*", name))
	}
	return sum.String()
}

// Reason words the step's justification, with steps numbered from 1 and constraints named by input.
func (s Step) Reason(name Names, input func(index int) string) string {
	from := join(s.From, ", ", func(i int) string { return strconv.Itoa(i + 1) })
	switch {
	case s.Rule == Input && len(s.Given) > 0:
		return input(s.Input) + ", given " + join(s.Given, ", ", name)
	case s.Rule == Input:
		return input(s.Input)
	case s.Rule == Axiom:
		return "always true"
	case s.Rule == Divide:
		return fmt.Sprintf("divide %s by %d", from, s.Factors[0])
	case s.Rule == Multiply:
		return fmt.Sprintf("multiply %s by %s", from, name(s.On[0]))
	case s.Rule == Add && len(s.From) == 1:
		return "a multiple of " + from
	case s.Rule == Add && isEquation(s.Line):
		return "add multiples of " + from
	case len(s.On) > 0:
		return fmt.Sprintf("%s %s on %s", s.Rule, from, join(s.On, ", ", name))
	}
	return fmt.Sprintf("%s %s", s.Rule, from)
}

func isEquation(l Line) bool {
	_, ok := l.(Equation)
	return ok
}
