package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/learn"
	"pacstream/engine/learn/parity"
	"pacstream/engine/lists"
	"pacstream/engine/spelling"
	"pacstream/operators"
	"pacstream/operators/copies"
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

// pass is the operator that sums one counter over a finite input.
type pass struct {
	newCounter func(*column.Schema) (counter, error)
	sum        Tally
	added      func() // if not nil, is called whenever the sum has grown
}

func (*pass) Traits() operators.Traits { return operators.Traits{Name: operatorName} }
func (*pass) NewTally() *Tally         { return &Tally{} }

func (p *pass) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[*Tally], error) {
	return p.newCounter(schema)
}

func (p *pass) NewDecider() (operators.Decider[*Tally], operators.Roles) { return p, operators.Roles{} }

func (p *pass) Decide(_ operators.Tick, _ uint64, sum *Tally, _ *operators.Step) {
	p.sum.Merge(sum)
	if p.added != nil {
		p.added()
	}
}

func heldOut(rank uint64) bool { return rank%holdOut == 0 }

// Options are the settings that only a finite input has.
type Options struct {
	EqualRecords copies.Assumption
	Parities     bool // also write the rule as a sum of parities
}

// LearnOffline learns the first entry's rule from a finite input, and bounds its error on the records that it held out.
func (o *Operator) LearnOffline(ctx context.Context, input Passes, options Options) (*schemas.Learned, error) {
	t := o.entries[0]
	data, err := input.Profile()
	if err != nil {
		return nil, err
	}
	chosen, _ := t.chooser.Atoms(data)
	learned := &schemas.Learned{Confidence: t.Confidence, Atoms: t.listed()}
	if t.surveys() {
		learned.Atoms = chosen
	}
	compared, err := t.comparedFields(learned.Atoms, chosen)
	if err != nil {
		return nil, err
	}
	finder := copies.NewFinder(withHeldOut(max(t.fileSampleSize(), fileSample)))
	s, labels, err := t.drawSample(input, learned.Atoms, finder, compared)
	if err != nil {
		return nil, err
	}
	originals, times := finder.Originals(options.EqualRecords), 1
	if originals != nil {
		learned.Copies, times = &schemas.Copies{Among: int64(originals.Seen), Distinct: int64(originals.Len())}, originals.Factor
	}
	examples := s.keep(originals.Has)
	learned.Strays = s.strays
	learned.TruthTable = s.labelled == int64(times*len(examples)) && isTruthTable(examples, len(learned.Atoms))
	if !learned.TruthTable {
		examples = s.keep(func(rank uint64) bool { return originals.Has(rank) && !heldOut(rank) })
		examples = lists.First(examples, t.fileSampleSize())
	}
	switch {
	case len(examples) == 0 && s.strays > 0:
		return nil, t.Instance[0].Errorf("none of the %d labelled records names anything in the %s", s.strays, t.With)
	case len(examples) == 0 && originals != nil:
		return nil, t.Target.Errorf("there is no record to learn from: of %d records only %d are distinct, and some must be held out", originals.Seen, originals.Len())
	case len(examples) == 0:
		return nil, t.Target.Errorf("there is no record to learn from: none in scope shows whether the target is true")
	case labels != positive|negative:
		return nil, t.constantTarget(data, labels == positive)
	}
	l, err := t.train(ctx, learned.Atoms, examples)
	if err != nil {
		return nil, err
	}
	l.stamp(t, 1)
	learned.Hypothesis = l.Hypothesis
	if options.Parities {
		learned.Parities, err = l.parities()
		if err != nil {
			return nil, err
		}
	}
	return learned, t.testHeldOut(input, l, originals, learned)
}

// comparedFields returns those in which a copy equals its original: all that name an instance, or that an atom in use
// or one chosen from the data tests. So a new identifier or time does not hide a copy.
func (t *entry) comparedFields(used, chosen []string) ([]column.Field, error) {
	atoms, err := lang.ParseAll(slices.Concat(used, chosen))
	if err != nil {
		return nil, err
	}
	fields, seen := slices.Clone(t.instance), map[string]bool{}
	for i, atom := range atoms {
		kind := column.Document // which takes any value, so a field that the rule does not read cannot be at fault
		if atom.Op == lang.Has {
			kind = column.Presence
		}
		for _, path := range atom.Fields() {
			if key := fmt.Sprint(kind, path); !seen[key] && (kind == column.Document || i < len(used)) {
				seen[key] = true
				fields = append(fields, column.Field{Path: path, Kind: kind})
			}
		}
	}
	return fields, nil
}

// keep returns the examples whose rank passes, lowest first.
func (s *sample) keep(passes func(rank uint64) bool) (examples []example) {
	for _, drawn := range s.examples.Draws() {
		if passes(drawn.Rank) {
			examples = append(examples, drawn.Item)
		}
	}
	return examples
}

// withHeldOut returns how many records to draw, so that the given number are left to learn from.
func withHeldOut(examples int) int {
	const slack = 100 // for a sample that happens to have more than its share held out
	return examples*holdOut/(holdOut-1) + slack
}

func (t *entry) fileSampleSize() int {
	if len(t.instance) > 0 {
		return t.sampleSize()
	}
	return cmp.Or(t.Sample, fileSample)
}

// drawSample samples the labelled records, those to be held out among them. It also returns the labels that the whole input
// has, since a sample may miss a rare one.
func (t *entry) drawSample(input Passes, atoms []string, finder *copies.Finder, compared []column.Field) (*sample, truth, error) {
	limit := withHeldOut(t.fileSampleSize())
	var labels atomic.Uint32
	var bar atomic.Uint64 // of the sample so far, which spares the workers most records
	bar.Store(math.MaxUint64)
	p := &pass{newCounter: func(schema *column.Schema) (counter, error) {
		r, err := t.newReader(schema, atoms)
		if err != nil {
			return nil, err
		}
		if t.With == schemas.Halfspace && len(t.Atoms) == 0 { // Nothing of a finite input is stored, so numbers need not be listed.
			r.keepNumbers(schema)
		}
		columns := lists.Map(compared, func(field column.Field) int { return schema.Add(r.asRead(field)) })
		return counter{func(b *operators.Batch, span operators.Span, into *Tally) {
			put(&into.samples, "", r.sample(b.Batch, span, limit, bar.Load(), func(row int) uint64 { return copies.Rank(b, row) }))
			finder.Add(b.Batch, span, columns, func(row int) (uint64, byte, bool) {
				return copies.Rank(b, row), byte(r.label(row)), r.label(row) != outOfScope
			})
			for row := span.From; row < span.To && truth(labels.Load()) != positive|negative; row++ {
				if label := r.label(row); label == positive || label == negative {
					labels.Or(uint32(label))
				}
			}
		}}, nil
	}}
	p.added = func() {
		if s := p.sum.samples[""]; s != nil {
			bar.Store(s.examples.Bar())
		}
	}
	err := input.Run(p)
	return cmp.Or(p.sum.samples[""], &sample{}), truth(labels.Load()), err
}

// constantTarget refuses a target that is the same for all records, most likely because a value in it is misspelled.
func (t *entry) constantTarget(data *profile.Summary, met bool) error {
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

// isTruthTable reports whether the examples list every row of so many atoms, once.
func isTruthTable(examples []example, atoms int) bool {
	const most = 30
	if atoms == 0 || atoms > most || len(examples) != 1<<atoms {
		return false
	}
	rows := map[string]bool{}
	for _, e := range examples {
		if !slices.Contains(e.row, learn.Unknown) {
			rows[string(e.row)] = true
		}
	}
	return len(rows) == 1<<atoms
}

// testHeldOut tests the hypothesis on the originals that were held out.
func (t *entry) testHeldOut(input Passes, l *hypothesis, originals *copies.Originals, learned *schemas.Learned) error {
	const unseen, everything = "held out", "all"
	p := &pass{newCounter: func(schema *column.Schema) (counter, error) {
		tester, err := t.newTester(schema, l)
		return counter{func(b *operators.Batch, span operators.Span, into *Tally) {
			put(&into.tests, unseen, tester.test(b, span, func(row int) bool {
				return (learned.TruthTable || heldOut(copies.Rank(b, row))) && originals.Has(copies.Rank(b, row))
			}))
			if originals != nil {
				put(&into.tests, everything, tester.test(b, span, func(int) bool { return true }))
			}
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
	learned.Error, learned.Tested = p.sum.tests[unseen].bound(claim)
	if originals != nil { // Equal records may be independent after all, and then a frequent one weighs more than a rare one.
		weighted, _ := p.sum.tests[everything].bound(claim)
		learned.Error = schemas.Validity{Low: min(learned.Error.Low, weighted.Low), High: max(learned.Error.High, weighted.High)}
	}
	return nil
}

// bound takes one look at the result, as `check` would, and returns the bounds on the error.
func (t *test) bound(claim verdict.Claim) (schemas.Validity, schemas.Tested) {
	ledger := verdict.NewLedger("", []verdict.Claim{claim})
	ledger.Weigh(0, &operators.Tick{Records: t.records, Total: t.records}, t.tallied(&claim), &operators.Step{})
	status := &schemas.Status{Records: t.records, Contradictions: t.contradictions}
	ledger.Report(&operators.Report{Status: status}, operators.Whole)
	standing := status.Rules[0]
	bounds := schemas.Validity{Low: 1 - standing.Validity.High, High: 1 - standing.Validity.Low}
	if standing.Reason == schemas.Contradicted {
		return bounds, t.without.tested()
	}
	return bounds, t.with.tested()
}

func (l *hypothesis) parities() (terms []schemas.ParityTerm, err error) {
	var formula learn.Formula
	if err := json.Unmarshal(l.Model, &formula); err != nil {
		return nil, err
	}
	sum, err := parity.Expand(formula)
	for _, mask := range sum.Masks() {
		term := schemas.ParityTerm{Atoms: []string{}, Weight: sum.Weights[mask]}
		for _, literal := range sum.Literals(mask) {
			term.Atoms = append(term.Atoms, l.Atoms[literal.Var()])
		}
		terms = append(terms, term)
	}
	return terms, err
}
