// Package atom turns typed columns into bits that a circuit can read.
//
// The values of a field fall into classes that no predicate tells apart, and a record's class is written in binary.
// Every pattern of those bits stands for a class, so the order of thresholds and the exclusivity of values hold
// without any axiom, and a field with a thousand constants costs ten bits.
package atom

import (
	"cmp"
	"fmt"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lang"
)

// Variable is something that each record either shows or hides as a whole: a field or a value derived from
// fields, the presence of a field, or the outcome of a predicate that is treated as a free proposition.
type Variable struct {
	Subject  *lang.Expr // the field or the predicate; for a comparison, its left side
	Against  *lang.Expr // the right side of a comparison, whose classes are less, equal and greater
	Classes  int
	FirstBit int // the most significant; bits are numbered from 1. Patterns past the last class stand for it too.

	scale *scale
}

// Bits is the number of bits that the variable takes.
func (v *Variable) Bits() int { return bits.Len(uint(v.Classes - 1)) }

// Range is the classes From..To-1.
type Range struct{ From, To int }

// Test is true where a variable's class is in one of the ranges.
type Test struct {
	Variable int
	Ranges   []Range
}

// The classes of a comparison.
const (
	less = iota
	equal
	greater
)

// constant is the variable with a single class, on which tests are always true or always false.
const constant = 0

// accepted gives the classes of a comparison in which an operator holds, or the opposite of a negative one.
func accepted(op lang.Op) Range {
	r := Range{greater, less}
	for class := range greater + 1 {
		if op.Accepts(class - equal) {
			r = Range{min(r.From, class), class + 1}
		}
	}
	return r
}

func (r Range) mirrored() Range { return Range{greater + 1 - r.To, greater + 1 - r.From} }

// Table holds the variables that some conditions need. It is immutable.
type Table struct {
	Variables []*Variable
	Bits      int

	types     *lang.Types
	derived   *derive.Program
	byName    map[string]int
	tests     map[*lang.Expr][]*Test
	shortcuts map[*lang.Expr][]derive.Shortcut
}

// NewTable finds the predicates within some lines of knowledge and other conditions, and prepares their derived values.
func NewTable(derived *derive.Program, lines, conditions []*lang.Expr) (*Table, error) {
	t := &Table{
		Variables: []*Variable{constant: {Classes: 1}}, types: derived.Types, derived: derived,
		byName: map[string]int{}, tests: map[*lang.Expr][]*Test{}, shortcuts: map[*lang.Expr][]derive.Shortcut{},
	}
	for i, e := range slices.Concat(lines, conditions) {
		if err := t.add(e, i < len(lines)); err != nil {
			return nil, err
		}
	}
	for _, v := range t.Variables {
		if v.scale != nil {
			v.Classes = v.scale.classify()
		}
		v.FirstBit = t.Bits + 1
		t.Bits += v.Bits()
	}
	return t, nil
}

// Tests returns the tests of which one must hold for a predicate to be true or, for != and not in, false. It returns
// nil for a condition that is made of other conditions.
func (t *Table) Tests(e *lang.Expr) []*Test { return t.tests[e] }

// Shortcuts returns what can settle a predicate while its own tests cannot.
func (t *Table) Shortcuts(e *lang.Expr) []derive.Shortcut { return t.shortcuts[e] }

func (t *Table) variable(name string, v Variable) int {
	index, ok := t.byName[name]
	if !ok {
		index = len(t.Variables)
		t.byName[name], t.Variables = index, append(t.Variables, &v)
	}
	return index
}

func (t *Table) add(e *lang.Expr, inKnowledge bool) (err error) {
	parts := e.Args
	switch {
	case t.tests[e] != nil:
		return nil
	case e.Op == lang.Has || e.Op.Column():
		t.tests[e] = []*Test{{t.variable(e.String(), Variable{Subject: e, Classes: 2}), []Range{{1, 2}}}}
		parts, err = t.prepare(e, inKnowledge)
	case e.Op.Comparison() && !t.types.ComparesConditions(e):
		parts, err = t.prepare(e, inKnowledge)
		err = cmp.Or(err, t.addComparison(e))
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = t.add(parts[i], inKnowledge)
	}
	return err
}

// prepare compiles a predicate's derived values, and returns the conditions that its shortcuts add.
func (t *Table) prepare(e *lang.Expr, inKnowledge bool) (added []*lang.Expr, err error) {
	values := e.Args
	if e.Op.Column() {
		values = []*lang.Expr{e}
	}
	for _, value := range values {
		if err := t.derived.Prepare(value); err != nil {
			return nil, err
		}
	}
	shortcuts, err := t.derived.Shortcuts(e, inKnowledge)
	for _, s := range shortcuts {
		t.shortcuts[e], added = append(t.shortcuts[e], s), append(added, s.True, s.False)
	}
	return added, err
}

// hasScale reports whether a value's comparisons with constants divide a column into classes.
func hasScale(e *lang.Expr) bool { return e.Op.Column() && !e.PiecewiseLinear() }

func (t *Table) addComparison(e *lang.Expr) error {
	left := e.Args[0]
	leftValue, err := valueOf(left)
	if err != nil {
		return err
	}
	var listed []value
	for _, right := range e.Args[1:] {
		rightValue, err := valueOf(right)
		if err != nil {
			return err
		}
		var test *Test
		switch wanted := accepted(e.Op); {
		case leftValue != nil && rightValue != nil:
			test = &Test{Variable: constant}
			if e.Op.Accepts(leftValue.compare(*rightValue)) {
				test.Ranges = []Range{{0, 1}}
			}
		case hasScale(left) && rightValue != nil:
			listed = append(listed, *rightValue)
			continue
		case hasScale(right) && leftValue != nil:
			test = t.onScale(right, wanted.mirrored(), []value{*leftValue})
		default:
			test = t.free(left, right, wanted)
		}
		t.tests[e] = append(t.tests[e], test)
	}
	if listed != nil {
		t.tests[e] = append(t.tests[e], t.onScale(left, accepted(e.Op), listed))
	}
	return nil
}

// onScale returns the test of a field against constants. Its ranges are filled in once all constants are known.
func (t *Table) onScale(field *lang.Expr, wanted Range, constants []value) *Test {
	test := &Test{Variable: t.variable(field.String(), Variable{Subject: field})}
	v := t.Variables[test.Variable]
	if v.scale == nil {
		v.scale = &scale{field: t.types.Column(field)}
		v.scale.low, v.scale.high = t.types.Range(field)
	}
	v.scale.uses = append(v.scale.uses, use{test, wanted, constants})
	return test
}

// free gives all comparisons of the same two values one variable, so that a < b excludes b <= a.
func (t *Table) free(left, right *lang.Expr, wanted Range) *Test {
	if left.Op.Constant() || !right.Op.Constant() && left.String() > right.String() {
		left, right, wanted = right, left, wanted.mirrored()
	}
	name := fmt.Sprintf("%s ? %s", left, right)
	return &Test{t.variable(name, Variable{Subject: left, Against: right, Classes: greater + 1}), []Range{wanted}}
}

// valueOf returns the value of a constant expression, and nil for any other.
func valueOf(e *lang.Expr) (*value, error) {
	if e.Op == lang.String {
		return &value{text: e.Text}, nil
	}
	number, err := e.Fold()
	if number == nil {
		return nil, err
	}
	return newNumber(number), nil
}

// value is a constant: a number, or else a text.
type value struct {
	number  *big.Rat
	nearest float64
	text    string
}

func newNumber(number *big.Rat) *value {
	nearest, _ := number.Float64()
	return &value{number: number, nearest: nearest}
}

func (v value) compare(other value) int {
	if v.number == nil {
		return strings.Compare(v.text, other.text)
	}
	if v.nearest != other.nearest {
		return cmp.Compare(v.nearest, other.nearest)
	}
	return v.number.Cmp(other.number)
}

// Derived returns the variable as one expression if it rests on a derived value, and otherwise nil.
func (v *Variable) Derived() *lang.Expr {
	e := v.Subject
	if v.Against != nil {
		e = e.Combine(lang.Equal, e, v.Against)
	}
	if !e.Contains(func(part *lang.Expr) bool {
		return part.Op.Column() && part.Op != lang.Field && part.Op != lang.Matches
	}) {
		return nil
	}
	return e
}

// Fields returns the fields whose values decide the variable.
func (v *Variable) Fields() []column.Path {
	if v.Against != nil {
		return append(v.Subject.Fields(), v.Against.Fields()...)
	}
	return v.Subject.Fields()
}
