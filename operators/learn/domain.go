package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/learn"
	"pacstream/engine/learn/classic"
	"pacstream/engine/learn/dnf"
	"pacstream/engine/learn/parity"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// instance is what a learner sees of a record: its atoms and perhaps its numbers, or the nodes or positions that it names.
type instance struct {
	row   learn.Row
	tuple []int
	point []float64
}

// domain is where instances come from: atoms, a graph or a string.
type domain interface {
	// digest covers the graph or the string, and how it is read.
	digest() string
	// find returns the node or position that a cell names, if there is one.
	find(c *column.Column, row int) (int, bool)
	learn(ctx context.Context, atoms []*lang.Expr, examples []example) (*hypothesis, error)
	classifier(model []byte) (func(instance) learn.Answer, error)
}

func (t *entry) newDomain() (domain, error) {
	switch t.With {
	case schemas.Graph:
		return t.newGraph()
	case schemas.String:
		return t.newString()
	}
	// The others take on all atoms at once, and near twins would only crowd them.
	t.chooser.Fine = slices.Contains([]schemas.Learner{schemas.DNF, schemas.Tree, schemas.Conjunction}, t.With)
	return atomDomain{t}, nil
}

// hypothesis is a learned rule, with what counters need to apply it.
type hypothesis struct {
	schemas.Hypothesis
	Atoms []string // those that the model reads
	// Typing holds atoms that the model does not read, but without which a field that it reads would have no type.
	Typing []string `json:",omitempty"`
	Model  json.RawMessage
}

// codeHypothesis writes or reads a hypothesis, which may be nil.
func codeHypothesis(c *wire.Codec, l **hypothesis) {
	text := schemas.Marshal(*l)
	wire.Text(c, &text)
	if c.Reading() {
		*l = nil
		c.Require(json.Unmarshal(text, l) == nil)
	}
}

// fit runs a learner, and describes its hypothesis as far as all have in common.
func fit[X any](ctx context.Context, t *entry, learner learn.Learner[X], examples []example, view func(instance) X) (*hypothesis, learn.Hypothesis[X], error) {
	viewed := make([]learn.Example[X], len(examples))
	for i, e := range examples {
		viewed[i] = learn.Example[X]{Instance: view(e.instance), Label: e.label}
	}
	h, err := learner.Learn(ctx, viewed)
	if err != nil {
		return nil, nil, err
	}
	score := learn.Test(h.Classify, viewed)
	l := &hypothesis{Hypothesis: schemas.Hypothesis{
		Name: t.Name.Value, With: t.With, Target: t.label.Expect.String(), Rule: h.String(),
		Training: schemas.Score{Right: int64(score.Right), Wrong: int64(score.Wrong), Abstained: int64(score.Abstained)},
	}}
	l.Occam = t.occam(h.LogClass(), l.Training)
	if t.label.When != nil {
		l.When = t.label.When.String()
	}
	return l, h, nil
}

// occam returns nil for a class that is not finite.
func (t *entry) occam(logClass float64, training schemas.Score) *schemas.Occam {
	if math.IsInf(logClass, 0) {
		return nil
	}
	delta := 1 - t.Confidence
	return &schemas.Occam{LogClass: logClass, Needed: int64(learn.Needed(logClass, 1-t.Validity, delta)), Promise: learn.Promise(logClass, scoreOf(training), delta)}
}

func scoreOf(s schemas.Score) learn.Score {
	return learn.Score{Right: int(s.Right), Wrong: int(s.Wrong), Abstained: int(s.Abstained)}
}

// atomDomain is the domain of the learners that read atoms.
type atomDomain struct{ *entry }

func (r atomDomain) digest() string {
	digest := fmt.Sprint(r.Width, r.Depth, r.FreezeConstant)
	if r.Ties != string(parity.First) {
		digest += fmt.Sprint(" ", r.Ties, " ", r.Seed)
	}
	if len(r.Numbers) > 0 {
		digest += " numbers"
	}
	return digest
}

func (atomDomain) find(*column.Column, int) (int, bool) { return 0, false }

func (r atomDomain) learner(conditions []*lang.Expr) learn.Learner[learn.Row] {
	atoms := lists.Map(conditions, func(e *lang.Expr) learn.Atom { return learn.Atom{True: operand(e), False: operand(e.Negated())} })
	var learner learn.Learner[learn.Row]
	switch r.With {
	case schemas.Conjunction:
		learner = classic.CNF{Atoms: atoms, Width: 1}
	case schemas.CNF:
		learner = classic.CNF{Atoms: atoms, Width: r.Width}
	case schemas.Tree:
		learner = classic.Tree{Atoms: atoms, Depth: r.Depth}
	case schemas.Halfspace:
		learner = classic.Halfspace{Atoms: atoms}
	case schemas.Parity:
		learner = parity.Learner{Atoms: atoms, Epsilon: 1 - r.Validity, FreezeConstant: r.FreezeConstant, Ties: parity.Ties(r.Ties), Seed: uint64(r.Seed)}
	default:
		return dnf.Learner{Atoms: atoms, Epsilon: 1 - r.Validity, Guards: guards(conditions)}
	}
	return learn.Wary{Learner: learner}
}

// guards pairs each test of one field with has() of that field, where that is an atom too.
func guards(atoms []*lang.Expr) (pairs []dnf.Guard) {
	has := map[string]int{}
	for i, atom := range atoms {
		if atom.Op == lang.Has && len(atom.Fields()) == 1 {
			has[lang.FieldName(atom.Fields()[0])] = i
		}
	}
	for i, atom := range atoms {
		if fields := atom.Fields(); atom.Op != lang.Has && len(fields) == 1 {
			if guard, found := has[lang.FieldName(fields[0])]; found {
				pairs = append(pairs, dnf.Guard{Atom: i, Has: guard})
			}
		}
	}
	return pairs
}

// operand spells a condition so that it can stand beside any connective.
func operand(e *lang.Expr) string {
	if e.Op.Connective() && e.Op != lang.Not {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func (r atomDomain) learn(ctx context.Context, conditions []*lang.Expr, examples []example) (*hypothesis, error) {
	if len(examples) > 0 && len(examples[0].point) > 0 {
		return r.learnHalfspace(ctx, conditions, examples)
	}
	return r.learnFormula(ctx, conditions, examples)
}

func (r atomDomain) learnFormula(ctx context.Context, conditions []*lang.Expr, examples []example) (*hypothesis, error) {
	l, h, err := fit(ctx, r.entry, r.learner(conditions), examples, func(x instance) learn.Row { return x.row })
	if err != nil {
		return nil, err
	}
	formula, used := h.(learn.Rule).Compact()
	l.Atoms = lists.Map(used, func(atom int) string { return conditions[atom].String() })
	l.Model, l.Expect = schemas.Marshal(formula), operand(r.label.Expect)+" <-> "+l.Rule
	return l, nil
}

func (atomDomain) classifier(model []byte) (func(instance) learn.Answer, error) {
	var formula learn.Formula
	err := json.Unmarshal(model, &formula)
	return func(x instance) learn.Answer { return formula.Classify(x.row) }, err
}
