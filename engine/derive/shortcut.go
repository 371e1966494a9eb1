package derive

import (
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// A Shortcut settles a predicate on a masked column from what the record still shows, such as the visible part of a
// sum. In any completion in which all of Given hold, the predicate is true if True is, and false if False is. Since
// the lines are named, a judgement without knowledge gains nothing from them.
type Shortcut struct {
	Given       []*lang.Expr // lines of the knowledge
	True, False *lang.Expr   // never masked
}

// Knowing lets the program offer Shortcuts, which may rest on the given lines.
func (p *Program) Knowing(lines []*lang.Expr) *Program {
	p.informed = newProgram(p.Types, p.prove, lines)
	return p
}

func isSum(e *lang.Expr) bool { return e.Op == lang.Count || e.Op == lang.Sum }

// Shortcuts prepares those for a comparison of values or a quantifier. One that lies in a line of the knowledge gets
// none that rest on the knowledge.
func (p *Program) Shortcuts(e *lang.Expr, inKnowledge bool) (shortcuts []Shortcut, err error) {
	sums := e.Op.Comparison() && e.Contains(isSum)
	if p.informed == nil || !sums && e.Op != lang.Forall && e.Op != lang.Exists {
		return nil, nil
	}
	offer := func(op lang.Op, given []*lang.Expr) {
		shortcuts = append(shortcuts, Shortcut{given, e.Combine(op, e), e.Combine(op, e.Combine(lang.Not, e))})
	}
	values := []*lang.Expr{e}
	if sums {
		values = e.Args
		offer(lang.Surely, nil)
	}
	if inKnowledge || len(p.informed.knowledge.about(e)) == 0 {
		return shortcuts, nil
	}
	if err := p.informed.prepareAll(values); err != nil {
		return nil, err
	}
	if given := p.informed.linesUsed(values); len(given) > 0 {
		offer(lang.SurelyKnowing, given)
	}
	return shortcuts, nil
}

// linesUsed returns the lines on which some prepared values rest.
func (p *Program) linesUsed(values []*lang.Expr) (lines []*lang.Expr) {
	for _, e := range values {
		var own []*lang.Expr
		switch {
		case e.Op.Quantifier():
			own = p.bodies[e.String()].used
		case e.Op == lang.Field:
			for _, b := range p.knowledge.boundsOf(e) {
				own = append(own, b.line)
			}
		case e.Op.Arithmetic() || e.Op.Column():
			own = p.linesUsed(e.Args)
		case !e.Op.Constant():
			own = p.knowledge.about(e)
		}
		for _, line := range own {
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// settlement judges a predicate by intervals, in the rows in which one of its quantifiers is masked.
type settlement struct {
	*lang.Expr
	by          *Evaluator
	quantifiers []int // columns
	doubted     bitmap.Bitmap
	states      []column.State // by row, where doubted

	sides  []*term // of a comparison
	column int     // of a forall or exists
}

func (ev *Evaluator) surely(e *lang.Expr) kernel {
	predicate, wanted := e.Args[0], column.True
	if predicate.Op == lang.Not {
		predicate, wanted = predicate.Args[0], column.Observed
	}
	s := ev.settlement(e.Op, predicate)
	return func(b *column.Batch, out *column.Column) {
		if b.Len > 0 {
			out.States[0] = column.Observed
			out.Repeat(0, b.Len, out, 0)
		}
		for row := range s.doubted.Ones(0, b.Len) {
			out.States[row] = column.Truth(s.states[row] == wanted)
		}
	}
}

func (ev *Evaluator) settlement(op lang.Op, predicate *lang.Expr) *settlement {
	name := predicate.Combine(op, predicate).String()
	if s := ev.settlements[name]; s != nil {
		return s
	}
	s := &settlement{Expr: predicate, by: ev, doubted: bitmap.New(column.MaxRows), states: make([]column.State, column.MaxRows)}
	for part := range predicate.All() {
		if part.Op.Quantifier() && (part == predicate || isSum(part)) && ev.prepared[part.String()] {
			s.quantifiers = append(s.quantifiers, ev.Column(part))
		}
	}
	if op == lang.SurelyKnowing {
		s.by = ev.informed.NewEvaluator(ev.schema)
		s.by.wanted = s.doubted
	}
	if predicate.Op.Quantifier() {
		s.column = s.by.Column(predicate)
	} else {
		for _, side := range predicate.Args {
			s.sides = append(s.sides, s.by.newTerm(side))
		}
	}
	ev.settlements[name], ev.steps = s, append(ev.steps, s.settle)
	return s
}

func (s *settlement) settle(b *column.Batch) {
	for w := range bitmap.Words(b.Len) {
		s.doubted[w] = 0
		for _, index := range s.quantifiers {
			s.doubted[w] |= ^b.Columns[index].Observed[w]
		}
	}
	if s.by.wanted != nil && s.doubted.Any(0, b.Len) {
		s.by.Fill(b)
	}
	for row := range s.doubted.Ones(0, b.Len) {
		if s.sides == nil {
			s.states[row] = b.Columns[s.column].States[row]
		} else {
			s.states[row] = s.compare(b, row)
		}
	}
}

func (s *settlement) compare(b *column.Batch, row int) column.State {
	left := s.sides[0].bounds(b, row)
	canBeTrue, canBeFalse := false, true
	for _, side := range s.sides[1:] {
		difference, canFail := left.plus(side.bounds(b, row).negated()), false
		for order := int(difference.low.sign()); order <= int(difference.high.sign()); order++ {
			canBeTrue, canFail = canBeTrue || s.Op.Accepts(order), canFail || !s.Op.Accepts(order)
		}
		canBeFalse = canBeFalse && canFail
	}
	if s.Op.Negative() {
		return settled(canBeFalse, canBeTrue)
	}
	return settled(canBeTrue, canBeFalse)
}
