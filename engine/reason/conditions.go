package reason

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"pacstream/engine/atom"
	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Conditions holds conditions in propositional form, for callers that count or weigh their models.
type Conditions struct {
	// Table gives the variables of each Formula: they are its bits.
	Table *atom.Table

	formulas *formulas
	refs     map[*lang.Expr]ref
	vars     int
	firstBit map[int]int
}

// Lower prepares conditions on which the types have been checked.
func Lower(types *lang.Types, conditions []*lang.Expr) (*Conditions, error) {
	table, err := newPlainTable(types, conditions)
	if err != nil {
		return nil, err
	}
	c := &Conditions{table, newFormulas(table), map[*lang.Expr]ref{}, table.Bits, map[int]int{}}
	l := &lowerer{formulas: c.formulas, types: types, refs: c.refs}
	l.lowerAll(conditions)
	for i, v := range table.Variables {
		c.firstBit[i] = v.FirstBit
	}
	return c, l.err
}

// Formula returns the conjunction of some of the conditions.
func (c *Conditions) Formula(conditions ...*lang.Expr) circuit.Formula {
	parts := lists.FlatMap(conditions, func(e *lang.Expr) []ref { return c.formulas.conjuncts(c.refs[e]) })
	grouper := &compiler{formulas: c.formulas, firstBit: c.firstBit}
	for _, part := range parts {
		grouper.group(c.formulas.support(part))
	}
	return circuit.Formula{Vars: c.vars, Groups: grouper.groups, Build: func(m *circuit.Manager) circuit.Node {
		builder := &compiler{formulas: c.formulas, m: m, firstBit: c.firstBit, nodes: map[ref]circuit.Node{}, steps: math.MaxInt}
		return m.AndAll(lists.Map(parts, builder.node))
	}}
}

// VectorIndex returns i for the field xi of a masked vector, and otherwise 0.
func VectorIndex(field column.Path) int {
	i, _ := strconv.Atoi(strings.TrimPrefix(field.String(), "x"))
	if i < 1 || i > logic.MaxVars || field.String() != "x"+strconv.Itoa(i) {
		return 0
	}
	return i
}

// OverBooleans returns a condition on Boolean fields as a formula over the variables that the caller gives them. A
// field that gets 0 is an error, which says what was expected instead.
func OverBooleans(e *lang.Expr, expected string, variable func(column.Path) int) (circuit.Formula, error) {
	types, err := lang.Check(nil, []*lang.Expr{e})
	if err != nil {
		return circuit.Formula{}, err
	}
	c, err := Lower(types, []*lang.Expr{e})
	if err != nil {
		return circuit.Formula{}, err
	}
	c.vars = 0
	for i, v := range c.Table.Variables {
		if v.Subject == nil {
			continue
		}
		c.firstBit[i] = variable(v.Subject.Path)
		c.vars = max(c.vars, c.firstBit[i])
		if c.firstBit[i] == 0 || v.Subject.Op != lang.Field || v.Against != nil || types.Field(v.Subject.Path).Kind != column.Boolean {
			return circuit.Formula{}, fmt.Errorf("%s: expected only %s, as Booleans; found %s", v.Subject.Place(), expected, v.Subject.Brief())
		}
	}
	return c.Formula(e), nil
}
