// Package learn is the operator for `learn`: it learns a rule for a target, has the monitor hold that rule to account
// on later records, and learns again when it breaks.
//
// Each entry goes round four stages. Counters survey the fields, for atoms; they send a bounded sample of labelled
// records; a job learns from it; and counters test the hypothesis, until it is violated. A hypothesis reaches the counters
// only after its sample has left them, so none of the records that certify it were among those that it learned from.
package learn

import (
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/knowledge"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

const (
	operatorName = "learn"
	// maxArity is the most fields that `instance` takes.
	maxArity = 4
)

// Operator holds the entries of the `learn` block.
type Operator struct {
	operators.Places
	monitor string
	entries []*entry
}

// New compiles the entries.
func New(background *operators.Background) (*Operator, error) {
	entries, err := lists.TryMap(background.Rules.Learn, func(settings spec.Learn) (*entry, error) { return newEntry(background, settings) })
	if err != nil {
		return nil, err
	}
	o := &Operator{operators.Places{}, background.Rules.Name, entries}
	for _, t := range entries {
		o.AddConditions(slices.Concat(t.label.Conditions(), t.given))
		o.AddFields(lists.Map(t.instance, func(f column.Field) column.Path { return f.Path }), t.Instance)
	}
	return o, nil
}

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	return operators.Traits{Name: operatorName, Coarse: true, Idle: len(o.entries) == 0}
}

// NewTally returns the tally of no records.
func (*Operator) NewTally() *Tally { return &Tally{} }

// entry is one item of the block, compiled. It is safe to share.
type entry struct {
	spec.Learn
	background *operators.Background
	label      reason.Rule    // `when` and the target
	given      []*lang.Expr   // the listed atoms
	instance   []column.Field // those that name nodes or positions
	chooser    profile.Chooser
	domain     domain
	definition uint64

	survey   profile.Survey
	compiled *lru.Cache[uint64, *vocabulary] // all workers need the same ones at the same time
}

func newEntry(background *operators.Background, settings spec.Learn) (t *entry, err error) {
	t = &entry{Learn: settings, background: background}
	t.compiled, _ = lru.New[uint64, *vocabulary](4) // only a size below 1 is an error
	t.label, err = operators.ParseRule(settings.When, settings.Target, operators.ParseFormula)
	if err != nil {
		return nil, err
	}
	if len(settings.Numbers) > 0 && len(settings.Atoms) > 0 {
		return nil, settings.Numbers[0].Errorf("numbers and atoms ask for different kinds of rule; keep one")
	}
	atoms, err := numberAtoms(settings.Numbers)
	if err != nil {
		return nil, err
	}
	for _, text := range append(atoms, settings.Atoms...) {
		atom, err := operators.ParseFormula(spec.Formula{Text: text})
		if err != nil {
			return nil, err
		}
		t.given = append(t.given, atom)
	}
	t.chooser, err = profile.NewChooser(background, slices.Concat(t.label.Conditions(), t.given), settings.Ignore, settings.MaxAtoms)
	if err != nil {
		return nil, err
	}
	t.chooser.Ignore = append(t.chooser.Ignore, t.label.Expect.Fields()...)
	for _, name := range settings.Instance {
		path, err := operators.ParseField(name)
		if err != nil {
			return nil, err
		}
		field := background.AsText(path)
		if settings.With == schemas.String {
			field.Kind, field.Integer = column.Number, true
		}
		t.instance = append(t.instance, field)
	}
	t.domain, err = t.newDomain()
	if err != nil {
		return nil, err
	}
	v, err := t.vocabulary(t.listed())
	if err != nil {
		return nil, err
	}
	t.definition = t.hash(v)
	return t, nil
}

func (t *entry) listed() []string {
	return lists.Map(t.given, (*lang.Expr).String)
}

// surveys reports whether the atoms come from the data.
func (t *entry) surveys() bool { return len(t.given) == 0 && len(t.instance) == 0 }

// hash covers all that a hypothesis or its evidence depends on. Any declared field may come to be an atom.
func (t *entry) hash(v *vocabulary) uint64 {
	parts := []string{t.Name.Value, t.domain.digest(), fmt.Sprintf("%s %v %v %q %q", t.With, t.Validity, t.Confidence, t.listed(), t.chooser.Ignore)}
	parts = append(parts, lists.Map(t.label.Conditions(), (*lang.Expr).String)...)
	for _, field := range t.instance {
		parts = append(parts, field.Path.String())
	}
	return t.background.Hash(slices.Concat(parts, v.program.Lines(), t.background.ReadingOfDeclared())...)
}

// vocabulary is the label and some atoms, compiled. The program's first rule is the label.
type vocabulary struct {
	atoms     []*lang.Expr
	types     *lang.Types
	program   *reason.Program
	knowledge bool // whether it can change any answer
	lines     *knowledge.Lines
	rests     knowledge.Rests
	fields    []column.Field // whose masking can leave a record unknown
}

// vocabulary compiles the atoms. The further ones only say what types the fields have.
func (t *entry) vocabulary(atoms []string, typing ...string) (*vocabulary, error) {
	key := operators.Hash(slices.Concat(atoms, []string{""}, typing)...)
	if v, found := t.compiled.Get(key); found {
		return v, nil
	}
	parsed, err := lang.ParseAll(slices.Concat(atoms, typing))
	if err != nil {
		return nil, err
	}
	v, rules := &vocabulary{atoms: parsed[:len(atoms)], fields: slices.Clone(t.instance)}, []reason.Rule{t.label}
	for _, atom := range v.atoms {
		rules = append(rules, reason.Rule{Expect: atom})
	}
	conditions := slices.Concat(t.label.Conditions(), v.atoms)
	v.types, err = t.background.Types(slices.Concat(t.label.Conditions(), parsed))
	if err != nil {
		return nil, err
	}
	var withLines []reason.Rule
	v.lines, withLines = knowledge.New(v.types, t.background.Knowledge, rules)
	v.program, err = reason.Compile(v.types, t.background.Knowledge, withLines)
	if err != nil {
		return nil, err
	}
	var lines []int
	for i := range rules {
		v.knowledge, lines = v.knowledge || v.program.UsesKnowledge(i), append(lines, v.program.LinesOf(i)...)
	}
	for _, condition := range conditions {
		for _, path := range condition.Fields() {
			if condition.Op != lang.Has && !slices.ContainsFunc(v.fields, func(f column.Field) bool { return slices.Equal(f.Path, path) }) {
				v.fields = append(v.fields, v.types.Field(path))
			}
		}
	}
	v.rests = v.lines.Add(0, t.label.When, lines, v.fieldNames())
	v.lines.Seal()
	t.compiled.Add(key, v)
	return v, nil
}

func (v *vocabulary) fieldNames() []string {
	return lists.Map(v.fields, func(field column.Field) string { return field.Path.String() })
}

// typing returns an atom for each field that fewer atoms only ask has() of, and so would read differently.
func (v *vocabulary) typing(fewer *vocabulary) (atoms []string) {
	for _, path := range lang.FieldsOf(fewer.atoms) {
		i := slices.IndexFunc(v.atoms, func(e *lang.Expr) bool { return e.Op != lang.Has && slices.ContainsFunc(e.Fields(), path.Equal) })
		if i >= 0 && fewer.types.Field(path).Kind != v.types.Field(path).Kind {
			atoms = append(atoms, v.atoms[i].String())
		}
	}
	return atoms
}

// Names lists the entries.
func (o *Operator) Names() []spec.Text {
	return lists.Map(o.entries, func(t *entry) spec.Text { return t.Name })
}
