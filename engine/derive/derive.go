// Package derive fills the derived columns of a batch: the values of functions, and of quantifiers over arrays.
// Reasoning treats such a column as a field, which is masked wherever the record leaves its value in doubt.
package derive

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/pattern"
)

// A Prover compiles a condition that lies within a function or a quantifier, given some knowledge. Its result makes the
// Judge of one worker, and adds the fields that it reads to the schema.
type Prover func(types *lang.Types, knowledge []*lang.Expr, condition *lang.Expr) (func(*column.Schema) Judge, error)

// Judge applies one condition to batches.
type Judge interface {
	// Truth returns the rows of a sealed batch in which some completion makes the condition true, and false.
	Truth(b *column.Batch) (canBeTrue, canBeFalse bitmap.Bitmap)
	// Evidence is Evaluator.Evidence for the condition, in the last batch.
	Evidence(b *column.Batch, row int) []string
}

// Program holds what the evaluators of all workers share. It is immutable once all its values are prepared.
type Program struct {
	Types *lang.Types

	prove     Prover
	knowledge *knowledge // that values may rest on

	// By spelling.
	prepared   map[string]bool
	conditions map[string]func(*column.Schema) Judge
	bodies     map[string]*body
	patterns   map[string]*pattern.Pattern

	// informed is the same with the knowledge. It is nil unless there are to be Shortcuts.
	informed *Program
}

// body is a quantifier's body, as a program over batches in which each row is an element.
type body struct {
	*Program
	key    string // under which such a row has the element
	values []*lang.Expr
	used   []*lang.Expr // the lines of the enclosing program's knowledge from which its own come
}

// New returns a program whose values rest on no knowledge.
func New(types *lang.Types, prove Prover) *Program { return newProgram(types, prove, nil) }

func newProgram(types *lang.Types, prove Prover, lines []*lang.Expr) *Program {
	return &Program{
		Types: types, prove: prove, knowledge: &knowledge{types: types, lines: lines}, prepared: map[string]bool{},
		conditions: map[string]func(*column.Schema) Judge{}, bodies: map[string]*body{}, patterns: map[string]*pattern.Pattern{},
	}
}

// Prepare compiles what evaluators need for a value, and for all those within it.
func (p *Program) Prepare(e *lang.Expr) (err error) {
	if e.Op.Constant() || e.Op == lang.Field {
		return nil
	}
	if e.Op.Arithmetic() {
		return p.prepareAll(e.Args)
	}
	name := e.String()
	if p.prepared[name] {
		return nil
	}
	p.prepared[name] = true
	switch {
	case e.Op == lang.Surely || e.Op == lang.SurelyKnowing: // Shortcuts has prepared it
		return nil
	case e.Op.Quantifier():
		return p.prepareBody(e)
	case !e.Op.Column():
		p.conditions[name], err = p.prove(p.Types.WithoutKnowledge(), p.knowledge.about(e), e)
		return err
	case e.Op == lang.Matches:
		p.patterns[name] = pattern.MustCompile(e.Args[1].Text)
	}
	return p.prepareAll(e.Args)
}

func (p *Program) prepareAll(values []*lang.Expr) error {
	for _, e := range values {
		if err := p.Prepare(e); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) prepareBody(e *lang.Expr) error {
	types, key := p.Types.Within(e)
	lines, used := p.knowledge.within(e, key)
	b := &body{newProgram(types, p.prove, lines), key, e.BodyUnder(key), used}
	// A lone Boolean or call is judged as a condition too, so that the knowledge applies to it.
	if e.Op != lang.Distinct && types.IsCondition(b.values[0]) {
		b.values[0] = b.values[0].Combine(lang.Not, b.values[0].Combine(lang.Not, b.values[0]))
	}
	p.bodies[e.String()] = b
	return b.prepareAll(b.values)
}

// Evaluator fills derived columns for one goroutine.
type Evaluator struct {
	*Program
	schema  *column.Schema
	columns map[string]int // by spelling
	steps   []func(*column.Batch)
	wanted  bitmap.Bitmap // if not nil, quantifiers are worked out only in these rows

	judges      map[string]*judged
	quantifiers map[string]*quantifier
	settlements map[string]*settlement
	layouts     map[layoutKey]*layout
}

// judged is a condition with its outcome in the batch at hand.
type judged struct {
	Judge
	canBeTrue, canBeFalse bitmap.Bitmap
}

// NewEvaluator returns an evaluator with no columns.
func (p *Program) NewEvaluator(schema *column.Schema) *Evaluator {
	return &Evaluator{
		Program: p, schema: schema, columns: map[string]int{}, layouts: map[layoutKey]*layout{},
		judges: map[string]*judged{}, quantifiers: map[string]*quantifier{}, settlements: map[string]*settlement{},
	}
}

// Fill works out the derived columns of a sealed batch.
func (ev *Evaluator) Fill(b *column.Batch) {
	for _, step := range ev.steps {
		step(b)
	}
}

// Column returns the index of the column that holds a field or a prepared value, and adds to the schema all that it needs.
func (ev *Evaluator) Column(e *lang.Expr) int {
	name := e.String()
	index, ok := ev.columns[name]
	if !ok {
		index = ev.newColumn(e)
		ev.columns[name] = index
	}
	return index
}

// A kernel writes the rows of a derived column that have a value. It finds them all masked.
type kernel func(b *column.Batch, out *column.Column)

func (ev *Evaluator) newColumn(e *lang.Expr) int {
	if field, ok := ev.Types.Inspected(e); ok {
		return ev.schema.Add(field)
	}
	if e.Op == lang.Field {
		return ev.schema.Add(ev.Types.Column(e))
	}
	fill := ev.kernel(e)
	index := ev.schema.Add(ev.Types.Column(e))
	ev.steps = append(ev.steps, func(b *column.Batch) {
		out := &b.Columns[index]
		out.Clear(b.Len)
		fill(b, out)
		out.Seal(b.Len)
	})
	return index
}

func (ev *Evaluator) kernel(e *lang.Expr) kernel {
	switch {
	case e.Op.Quantifier():
		return ev.newQuantifier(e).fill
	case e.Op == lang.Surely || e.Op == lang.SurelyKnowing:
		return ev.surely(e)
	case e.IsConstraint():
		return ev.constraint(e)
	case e.Function != nil && kernels[e.Function.Name] != nil:
		return kernels[e.Function.Name](ev, e)
	case e.Op == lang.String || e.Op == lang.True || e.Op == lang.False:
		return constantKernel(e)
	case ev.Types.IsCondition(e):
		return ev.judge(e).store
	}
	return ev.newTerm(e).store
}

func (ev *Evaluator) judge(e *lang.Expr) *judged {
	name := e.String()
	j := ev.judges[name]
	if j == nil {
		j = &judged{Judge: ev.conditions[name](ev.schema)}
		ev.judges[name] = j
		ev.steps = append(ev.steps, func(b *column.Batch) { j.canBeTrue, j.canBeFalse = j.Truth(b) })
	}
	return j
}

func (j *judged) store(b *column.Batch, out *column.Column) {
	for row := range b.Len {
		out.States[row] = settled(j.canBeTrue.Get(row), j.canBeFalse.Get(row))
	}
}

// settled is the state of a Boolean that can have the given values.
func settled(canBeTrue, canBeFalse bool) column.State {
	if canBeTrue == canBeFalse {
		return column.Unnamed
	}
	return column.Truth(canBeTrue)
}

func constantKernel(e *lang.Expr) kernel {
	text := []byte(e.Text)
	return func(b *column.Batch, out *column.Column) {
		switch {
		case b.Len == 0:
		case e.Op == lang.String:
			out.PutText(0, text)
		default:
			out.States[0] = column.Truth(e.Op == lang.True)
		}
		out.Repeat(0, b.Len, out, 0)
	}
}
