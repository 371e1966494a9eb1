package density

import (
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/atom"
	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/psdd"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

// space says how records become rows. A field's values fall into the classes that its declared values, the listed
// conditions, the queries and the knowledge tell apart, and a row spells each class in binary.
type space struct {
	psdd.Space
	conditions *reason.Conditions
	all        []*lang.Expr
	fields     []field
	definition []string
}

// field is a variable of the table that stands for a field's value.
type field struct {
	*atom.Variable
	name   string
	labels []string // by class
}

func newSpace(background *operators.Background, settings spec.Density, asked []*lang.Expr) (*space, error) {
	listed, bound, err := parseListed(settings)
	if err != nil {
		return nil, err
	}
	types, own, err := typeListed(background, listed, asked)
	if err != nil {
		return nil, err
	}
	// The listed fields come first, so that those of a constraint get the bits that it numbers.
	own = append(own, asked...)
	known := bearingOn(slices.Concat(listed, asked), slices.Concat(background.Knowledge, types.Knowledge()))
	s := &space{all: slices.Concat(own, known), definition: []string{bound.Definition, fmt.Sprint(len(known))}}
	s.conditions, err = reason.Lower(types, s.all)
	if err != nil {
		return nil, err
	}
	s.definition = append(s.definition, lists.Map(s.all, (*lang.Expr).String)...)
	if err := s.findFields(); err != nil {
		return nil, err
	}
	for i, e := range listed {
		at := slices.IndexFunc(s.fields, func(f field) bool { return slices.Equal(f.Subject.Path, e.Path) })
		switch {
		case i < bound.Vars && (at != i || s.fields[at].FirstBit != i+1 || types.Field(e.Path).Kind != column.Boolean):
			return nil, fmt.Errorf("%s: %s is a variable of the constraint, so it must be a Boolean", e.Place(), e)
		case e.Op == lang.Field && at < 0:
			return nil, fmt.Errorf("%s: nothing tells the values of %s apart; declare them under fields, or list conditions on it such as %[2]s > 10", e.Place(), e)
		}
	}
	s.Knowledge = s.knowledge(known, bound.Formula)
	return s, nil
}

// parseListed returns the entries of `fields`, with the variables of any constraint first.
func parseListed(settings spec.Density) (listed []*lang.Expr, bound operators.Bound, err error) {
	named := func(path column.Path, at spec.Text) (*lang.Expr, error) {
		return lang.Parse(lang.Source{Text: lang.FieldName(path), Locate: func(int) string { return at.Locate(0) }})
	}
	if settings.Constraint != nil {
		bound, err = operators.Bind(*settings.Constraint, settings.Fields)
		listed = make([]*lang.Expr, len(bound.Fields))
		for i := 0; i < len(listed) && err == nil; i++ {
			listed[i], err = named(bound.Fields[i], settings.Fields[min(i, len(settings.Fields)-1)])
		}
		return listed, bound, err
	}
	for _, text := range settings.Fields {
		e, err := operators.ParseFormula(spec.Formula{Text: text})
		isCondition := strings.ContainsAny(text.Value, "<=>") || err == nil && !e.Op.Arithmetic()
		if path, notField := operators.ParseField(text); !isCondition && notField == nil {
			e, err = named(path, text) // a plain name, such as Wildlife Size
		}
		if err != nil {
			return nil, bound, err
		}
		listed = append(listed, e)
	}
	return listed, bound, nil
}

// typeListed turns the entries into conditions. A field with declared values gets one for each, and a field of which
// nothing is known is a Boolean, as anywhere in the language.
func typeListed(background *operators.Background, listed, asked []*lang.Expr) (types *lang.Types, conditions []*lang.Expr, err error) {
	isField := func(e *lang.Expr) bool { return e.Op == lang.Field }
	types, err = background.Types(append(lists.Without(listed, isField), asked...))
	if err != nil {
		return nil, nil, err
	}
	conditions = lists.Without(listed, func(e *lang.Expr) bool {
		return isField(e) && types.Field(e.Path).Kind != column.Presence && types.Field(e.Path).Kind != column.Boolean
	})
	types, err = background.Types(slices.Concat(conditions, asked))
	if err != nil {
		return nil, nil, err
	}
	for _, line := range types.Knowledge() {
		named := line.Args[0]
		if line.Op == lang.In && types.Field(named.Path).Kind != column.Boolean &&
			slices.ContainsFunc(listed, func(e *lang.Expr) bool { return slices.Equal(e.Path, named.Path) }) {
			for _, value := range line.Args[1:] {
				conditions = append(conditions, &lang.Expr{Op: lang.Equal, Args: []*lang.Expr{named, value}})
			}
		}
	}
	return types, conditions, nil
}

// bearingOn returns the lines of knowledge that a chain of shared fields ties to the conditions.
func bearingOn(conditions, knowledge []*lang.Expr) []*lang.Expr {
	naming := map[string][]int{}
	for i, line := range knowledge {
		for _, path := range line.Fields() {
			naming[path.String()] = append(naming[path.String()], i)
		}
	}
	reached, taken := slices.Clone(conditions), make([]bool, len(knowledge))
	for next := 0; next < len(reached); next++ {
		for _, path := range reached[next].Fields() {
			for _, i := range naming[path.String()] {
				if !taken[i] {
					taken[i], reached = true, append(reached, knowledge[i])
				}
			}
			delete(naming, path.String())
		}
	}
	return reached[len(conditions):]
}

func (s *space) findFields() error {
	labels := labelClasses(s.conditions.Table, s.all)
	for i, v := range s.conditions.Table.Variables {
		switch {
		case v.Bits() == 0:
			continue
		case v.Bits() > psdd.MaxFieldBits:
			return fmt.Errorf("%s: %s has %d kinds of value, but a model takes at most %d", v.Subject.Place(), v.Subject.Brief(), v.Classes, 1<<psdd.MaxFieldBits)
		case v.Subject.Op == lang.Field && v.Against == nil:
			s.fields = append(s.fields, field{v, v.Subject.Path.String(), labels[i]})
		}
		bits := make([]int, v.Bits())
		for j := range bits {
			bits[j] = v.FirstBit + j
		}
		s.Fields = append(s.Fields, bits)
	}
	return nil
}

// knowledge conjoins the lines, the constraint if there is one, and that every field's bits spell one of its classes.
func (s *space) knowledge(lines []*lang.Expr, constraint circuit.Formula) circuit.Formula {
	known := s.conditions.Formula(lines...)
	f := circuit.Formula{Vars: known.Vars, Vtree: constraint.Vtree, Groups: slices.Concat(known.Groups, constraint.Groups)}
	f.Build = func(m *circuit.Manager) circuit.Node {
		parts := []circuit.Node{known.Build(m)}
		if constraint.Build != nil {
			parts = append(parts, constraint.Build(m))
		}
		for _, v := range s.conditions.Table.Variables {
			if v.Classes < 1<<v.Bits() {
				parts = append(parts, m.Not(m.AtLeast(v.FirstBit, v.Bits(), v.Classes)))
			}
		}
		return m.AndAll(parts)
	}
	return f
}

// class reads a field from a row, or returns atom.Masked.
func (f field) class(row psdd.Row) (class int) {
	for _, bit := range row[f.FirstBit-1:][:f.Bits()] {
		if bit == psdd.Masked {
			return atom.Masked
		}
		class = 2*class + int(bit)
	}
	return class
}
