package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/learn"
	"pacstream/engine/learn/parity"
	"pacstream/engine/spelling"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

const (
	// One record in this many is held out.
	holdOut = 4
	// fileSample is the default of `sample` for a file. With those held out, it covers a truth table of 16 atoms.
	fileSample = 50_000
)

// Passes goes through a finite input, each time with the same result.
type Passes struct {
	Profile func() (*profile.Summary, error)
	Run     func(operators.Operator[*Tally]) error
}

// pass is the operator that sums one duty over a finite input.
type pass struct {
	operators.Finite
	duty func(*column.Schema) (counter, error)
	sum  Tally
}

func (*pass) Traits() operators.Traits { return operators.Traits{Name: operatorName} }
func (*pass) NewTally() *Tally         { return &Tally{} }

func (p *pass) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[*Tally], error) {
	return p.duty(schema)
}

func (p *pass) NewDecider() operators.Decider[*Tally] { return p }

func (p *pass) Decide(_ operators.Tick, _ uint64, sum *Tally, _ *operators.Step) { p.sum.Merge(sum) }

// rank goes by a record's ordinal and not by its line, so that neither the format nor a blank line changes the split.
func rank(b *operators.Batch, row int) uint64 {
	return operators.Position{Offset: b.Ordinal + int64(row) + 1}.Rank()
}

func heldOut(rank uint64) bool { return rank%holdOut == 0 }

// Study learns the first entry's rule from a finite input, and bounds its error on the records that it held out.
// With parities, it also writes the rule as a sum of those.
func (o *Operator) Study(ctx context.Context, input Passes, parities bool) (*schemas.Learned, error) {
	t := o.tasks[0]
	learned := &schemas.Learned{Confidence: t.Confidence, Atoms: t.listed()}
	if t.surveys() {
		data, err := input.Profile()
		if err != nil {
			return nil, err
		}
		learned.Atoms, _ = t.chooser.Atoms(data)
	}
	s, labels, err := t.gather(input, learned.Atoms)
	if err != nil {
		return nil, err
	}
	learned.Strays = s.strays
	if learned.TruthTable = s.complete(len(learned.Atoms)); !learned.TruthTable {
		s.examples = slices.DeleteFunc(s.examples, func(e example) bool { return heldOut(e.rank) })
		s.examples = s.examples[:min(len(s.examples), t.fileSampleSize())]
	}
	switch {
	case len(s.examples) == 0 && s.strays > 0:
		return nil, t.Instance[0].Errorf("none of the %d labelled records names anything in the %s", s.strays, t.With)
	case len(s.examples) == 0:
		return nil, t.Target.Errorf("there is no record to learn from: none in scope shows whether the target is true")
	case labels != positive|negative:
		return nil, t.constantTarget(input, labels == positive)
	}
	l, err := t.lesson(ctx, learned.Atoms, s.examples)
	if err != nil {
		return nil, err
	}
	l.stamp(t, 1)
	if learned.Hypothesis = l.Hypothesis; parities {
		if learned.Parities, err = l.parities(); err != nil {
			return nil, err
		}
	}
	return learned, t.examine(input, l, learned)
}

func (t *task) fileSampleSize() int {
	if len(t.instance) > 0 {
		return t.sampleSize()
	}
	return cmp.Or(t.Sample, fileSample)
}

// gather samples the labelled records, those to be held out among them. It also returns the labels that the whole input
// has, since a sample may miss a rare one.
func (t *task) gather(input Passes, atoms []string) (*sample, truth, error) {
	const slack = 100 // for a sample that happens to have more than its share held out
	limit := t.fileSampleSize()*holdOut/(holdOut-1) + slack
	var labels atomic.Uint32
	p := &pass{duty: func(schema *column.Schema) (counter, error) {
		r, err := t.newReader(schema, atoms)
		return counter{func(b *operators.Batch, span operators.Span, into *Tally) {
			put(&into.samples, "", r.sample(b.Batch, span, limit, func(row int) uint64 { return rank(b, row) }))
			for row := span.From; row < span.To && truth(labels.Load()) != positive|negative; row++ {
				if label := r.label(row); label == positive || label == negative {
					labels.Or(uint32(label))
				}
			}
		}}, err
	}}
	err := input.Run(p)
	return cmp.Or(p.sum.samples[""], &sample{}), truth(labels.Load()), err
}

// constantTarget refuses a target that is the same for all records, most likely because a value in it is misspelled.
func (t *task) constantTarget(input Passes, met bool) error {
	data, err := input.Profile()
	if err != nil {
		return err
	}
	problem := "no record in scope meets the target"
	if met {
		problem = "every record in scope that shows the target meets it"
	}
	return t.Target.Errorf("%s, so there is nothing to learn%s", problem, suggestValue(t.label.Expect, data))
}

// suggestValue looks for a string that the condition compares a field with, and that is close to a value in the data.
func suggestValue(condition *lang.Expr, data *profile.Summary) string {
	for e := range condition.All() {
		field := slices.IndexFunc(e.Args, func(arg *lang.Expr) bool { return arg.Op == lang.Field })
		if !e.Op.Comparison() || field < 0 {
			continue
		}
		values := data.Values(e.Args[field].Path)
		for _, arg := range e.Args {
			if arg.Op != lang.String || slices.Contains(values, arg.Text) {
				continue
			}
			if nearest, ok := spelling.Nearest(arg.Text, values); ok {
				return "; did you mean " + lang.Quote(nearest) + "?"
			}
		}
	}
	return ""
}

// complete reports whether the sample is a truth table: every row of so many atoms, once, and no other record.
func (s *sample) complete(atoms int) bool {
	const most = 30
	if atoms == 0 || atoms > most || s.labelled != 1<<atoms {
		return false
	}
	rows := map[string]bool{}
	for _, e := range s.examples {
		if !slices.Contains(e.row, learn.Unknown) {
			rows[string(e.row)] = true
		}
	}
	return len(rows) == 1<<atoms
}

// examine tests the lesson, and takes one look at the result as `check` would.
func (t *task) examine(input Passes, l *lesson, learned *schemas.Learned) error {
	p := &pass{duty: func(schema *column.Schema) (counter, error) {
		tester, err := t.newTester(schema, l)
		return counter{func(b *operators.Batch, span operators.Span, into *Tally) {
			put(&into.tests, "", tester.test(b, span, func(row int) bool { return learned.TruthTable || heldOut(rank(b, row)) }))
		}}, err
	}}
	if err := input.Run(p); err != nil {
		return err
	}
	claim, err := t.claim(l, t.Confidence)
	if err != nil {
		return err
	}
	if learned.TruthTable { // An invariant speaks of these very records, so its bounds are plain shares.
		claim.Rule.Validity, learned.Confidence = 1, 1
	}
	result, ledger := p.sum.tests[""], verdict.NewLedger("", []verdict.Claim{claim})
	ledger.Weigh(0, &operators.Tick{Records: result.records, Total: result.records}, result.tallied(&claim), &operators.Step{})
	status := &schemas.Status{Records: result.records, Contradictions: result.contradictions}
	ledger.Report(status, operators.Whole)
	standing := status.Rules[0]
	learned.Error = schemas.Validity{Low: 1 - standing.Validity.High, High: 1 - standing.Validity.Low}
	if learned.Tested = result.with.tested(); standing.Reason == schemas.Contradicted {
		learned.Tested = result.without.tested()
	}
	return nil
}

func (l *lesson) parities() (terms []schemas.ParityTerm, err error) {
	var formula learn.Formula
	if err := json.Unmarshal(l.Model, &formula); err != nil {
		return nil, err
	}
	sum, err := parity.Expand(formula)
	for _, mask := range sum.Masks() {
		term := schemas.ParityTerm{Atoms: []string{}, Weight: sum.Weights[mask]}
		for _, literal := range sum.Literals(mask) {
			term.Atoms = append(term.Atoms, l.Atoms[literal.Atom()])
		}
		terms = append(terms, term)
	}
	return terms, err
}
