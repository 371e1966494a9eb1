package clauses

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"pacstream/engine/confidence"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

const longestQuestion = 16 << 10 // bytes

// snapshot is the running counts at one moment. It is for one goroutine at a time.
type snapshot struct {
	*Running
	plan    runningPlan
	totals  mining.Totals
	waiting *mining.Rows
	unread  int64
}

// inquiry is one question. Its bounds are true of all questions at once: of the chance of error δ, each clause gets
// δ/4M for each of three bounds, and the other conditions on a few atoms share the last quarter.
type inquiry struct {
	schemas.Reply
	*vocabulary
	totals    mining.Totals
	condition *lang.Expr
	alpha     float64
	// unbounded has the types of the fields, and nothing that the rules file claims of their values.
	unbounded   *lang.Types
	independent bool
}

// Answer counts a narrow condition. If it is wide, or its counts settle nothing, it looks for a proof.
func (s *snapshot) Answer(ctx context.Context, question schemas.Question) (*schemas.Reply, error) {
	q, err := s.newInquiry(question)
	if err != nil {
		return nil, err
	}
	if q.Records == 0 {
		q.State, q.Summary = schemas.Pending, "No record has been counted yet."
		return &q.Reply, nil
	}
	q.count()
	if q.State != schemas.Holds && q.State != schemas.Violated {
		err = q.prove(ctx)
	}
	q.summarise()
	return &q.Reply, err
}

func (s *snapshot) newInquiry(question schemas.Question) (_ *inquiry, err error) {
	o := s.atoms
	switch {
	case len(question.Condition) > longestQuestion:
		return nil, fmt.Errorf("the condition has %d bytes, and the limit is %d", len(question.Condition), longestQuestion)
	case !(question.Validity >= 0 && question.Validity < 1):
		return nil, errors.New("the validity must be above 0% and below 100%, which no sample can certify")
	case s.plan.settings == 0:
		return nil, errors.New("the monitor has not run with mine: {all: true}, so it has no counts")
	case s.follow(s.plan).settings != s.plan.settings:
		return nil, errors.New("the stored counts were kept under other settings of `mine` or `fields` than this rules file has")
	}
	q := &inquiry{independent: o.background.Rules.Masking == spec.Independent}
	q.condition, err = lang.Parse(lang.Source{Text: question.Condition})
	if err != nil {
		return nil, err
	}
	q.vocabulary, err = o.vocabulary(s.plan.atoms)
	if err != nil {
		return nil, err
	}
	types, err := o.background.Types(slices.Concat(o.conditions, q.exprs, []*lang.Expr{q.condition}))
	if err != nil {
		return nil, err
	}
	q.unbounded = types.WithoutKnowledge()
	if !q.Fits(s.totals, s.waiting) {
		return nil, fmt.Errorf("the counts of the clauses: %w", wire.ErrCorrupt)
	}
	s.totals, s.waiting = q.Sum(s.totals, s.waiting, mining.InTurn), &mining.Rows{}
	q.totals, q.alpha = s.totals, (1-o.settings.Confidence)/(4*q.Candidates())
	q.Reply = schemas.Reply{
		Condition: q.condition.String(), State: schemas.CannotTell, Method: schemas.Unanswered, Validity: schemas.Validity{High: 1},
		Target: cmp.Or(question.Validity, o.settings.Validity), Confidence: o.settings.Confidence,
		Records: s.totals.Records, Unread: s.unread, Atoms: append([]string{}, q.texts...),
	}
	return q, nil
}

// truthTable is a condition on some atoms. Bit i of an assignment says that the i-th of those is true.
type truthTable struct {
	literals map[string]logic.Lit
	atoms    []int
	foreign  bool // it has a part that is no atom
}

// holds finds the atoms as it goes, and looks at every part so that the first call finds them all.
func (t *truthTable) holds(e *lang.Expr, assignment int) bool {
	if l := t.literals[e.String()]; l != 0 {
		if !slices.Contains(t.atoms, l.Var()-1) {
			t.atoms = append(t.atoms, l.Var()-1)
		}
		return (assignment>>slices.Index(t.atoms, l.Var()-1)&1 != 0) == (l > 0)
	}
	parts := e.Args
	switch {
	case e.Op == lang.In || e.Op == lang.NotIn:
		parts = lists.Map(e.Args[1:], func(value *lang.Expr) *lang.Expr { return e.Combine(lang.Equal, e.Args[0], value) })
	case !e.Op.Connective():
		t.foreign = true
		return false
	}
	trues, first := 0, false
	for i, part := range parts {
		if t.holds(part, assignment) {
			trues, first = trues+1, first || i == 0
		}
	}
	switch e.Op {
	case lang.Not, lang.NotIn:
		return trues == 0
	case lang.And:
		return trues == len(parts)
	case lang.Xor:
		return trues%2 == 1
	case lang.Implies:
		return !first || trues == len(parts)
	case lang.Iff:
		return trues != 1
	}
	return trues > 0
}

// count answers from the condition's own counts, if it has no more atoms than the width.
func (q *inquiry) count() {
	t := truthTable{literals: map[string]logic.Lit{}}
	for code := 2; code < len(q.literals); code++ {
		t.literals[q.literals[code].text] = logic.Code(code).Lit()
	}
	t.holds(q.condition, 0)
	if t.foreign || len(t.atoms) > q.Width {
		return
	}
	table, falsifying := q.NewContingency(), 0
	table.Fill(q.totals, t.atoms)
	counts := table.Count(func(assignment int) bool {
		holds := t.holds(q.condition, assignment)
		if !holds {
			falsifying++
		}
		return holds
	})
	alpha := q.alpha
	if falsifying != 1 { // So it is no clause, but one of all the functions of its atoms.
		alpha = math.Ldexp(alpha, -(1 << len(t.atoms)))
	}
	atoms := lists.Map(t.atoms, func(atom int) logic.Lit { return logic.Lit(atom + 1) })
	observed, failed, unread := float64(counts.Observed), float64(counts.Violations), float64(q.Unread)
	evidence := confidence.Evidence{
		Refuted: confidence.Sample{N: observed + unread, K: failed}, Unproved: confidence.Sample{N: observed + unread, K: failed + unread},
	}
	q.Method, q.Fields, q.Observed, q.Violations = schemas.FromCounts, q.compared(atoms), counts.Observed, counts.Violations
	q.Validity.Low, q.Validity.High = evidence.Validity(alpha)
	q.State = map[confidence.Finding]schemas.State{
		confidence.Undecided: schemas.Pending, confidence.Holds: schemas.Holds, confidence.Violated: schemas.Violated, confidence.CannotTell: schemas.CannotTell,
	}[confidence.NewTest(1-q.Target).Look(evidence, alpha)]
}

func (q *inquiry) summarise() {
	low, high := wording.Bounds(q.Validity, q.Target)
	state := map[schemas.State]string{
		schemas.Holds: "holds", schemas.Violated: "is violated", schemas.Pending: "is pending", schemas.CannotTell: "cannot be told",
	}[q.State]
	grounds := fmt.Sprintf("it is %s to %s valid, where the target is %s.", low, high, wording.Percent(q.Target))
	switch q.Method {
	case schemas.FromCounts:
		grounds += fmt.Sprintf(" It failed on %s of the %s records", humanize.Comma(q.Violations), humanize.Comma(q.Observed))
		if q.Observed < q.Records {
			grounds += fmt.Sprintf(" that show %s. That says nothing of the other %s", strings.Join(q.Fields, " and "), humanize.Comma(q.Records-q.Observed))
		}
		grounds += "."
	case schemas.FromProof:
		grounds += fmt.Sprintf(" That is proved of all %s records, from %d certified clauses with their error charged", humanize.Comma(q.Records), len(q.Premises))
		if q.Assumes != nil {
			grounds += ", assuming " + strings.Join(q.Assumes, " and ")
		}
		grounds += "."
	case schemas.Unanswered:
		grounds = fmt.Sprintf("it is not made of up to %d counted atoms, and no proof from the certified clauses was found.", q.Width)
	}
	if q.Unread > 0 {
		grounds += fmt.Sprintf(" Any of %s rejected or lost records may have failed.", humanize.Comma(q.Unread))
	}
	q.Summary = fmt.Sprintf("%s %s: %s", q.Condition, state, grounds)
}
