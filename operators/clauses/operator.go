// Package clauses is the operator for `mine`: it finds the narrow clauses that hold in a stream, withdraws those that
// break, and under `masking: independent` offers them as knowledge.
//
// Counting every clause for ever would take millions of counters in each tally, so the work goes in rounds. Counters
// send a sample of atom bits; a job counts every clause on it and proposes the best; counters then count only those,
// on later records, which certify them. Each round considers every clause again, dead or not. In the first, and now and
// then later, the first instance to see 2,000 records chooses the atoms.
package clauses

import (
	"fmt"
	"slices"
	"sync/atomic"

	"pacstream/engine/lang"
	"pacstream/engine/mining"
	"pacstream/operators"
	"pacstream/operators/learnedclauses"
	"pacstream/operators/profile"
	"pacstream/schemas/spec"
)

// Operator holds the settings of the search.
type Operator struct {
	operators.Places
	background *operators.Background
	settings   *spec.Mine // nil without a `mine` block
	hash       uint64
	limit      int // on the atoms, at this width

	conditions []*lang.Expr // of the rules and the listed atoms, which settle the types of their fields
	given      []string     // the atoms that do not come from the data
	fromData   bool
	chooser    profile.Chooser
	served     []served // by target

	survey   profile.Survey
	compiled atomic.Pointer[vocabulary] // the latest, which all workers need at once
}

// served is the rules of one target that learned knowledge may serve.
type served struct {
	validity float64
	fields   []string
}

// New reads the `mine` block.
func New(background *operators.Background) (*Operator, error) {
	return newOperator(background, mining.MostAtoms)
}

func newOperator(background *operators.Background, limit func(width int) int) (*Operator, error) {
	rules := background.Rules
	o := &Operator{Places: operators.Places{}, background: background, settings: rules.Mine}
	if o.settings == nil {
		return o, nil
	}
	o.limit = limit(o.settings.Width)
	from := func(source spec.AtomSource) bool {
		return slices.Contains(o.settings.From, source) || len(o.settings.From) == 0 && len(o.settings.Atoms) == 0
	}
	o.fromData = from(spec.FromData)
	if err := o.readRules(); err != nil {
		return nil, err
	}
	inRules := slices.Concat(o.conditions, background.Knowledge)
	for _, text := range o.settings.Atoms {
		atom, err := operators.ParseFormula(spec.Formula{Text: text})
		if err != nil {
			return nil, err
		}
		o.conditions, o.given = append(o.conditions, atom), operators.Union(o.given, positive(atom).String())
	}
	if len(o.given) > o.limit {
		return nil, rules.Place("mine.atoms").Errorf("%d atoms are too many for width %d, which allows %d", len(o.given), o.settings.Width, o.limit)
	}
	o.AddConditions(o.conditions)
	var err error
	if o.chooser, err = profile.NewChooser(background, o.conditions, o.settings.Ignore, o.mostAtoms()); err != nil {
		return nil, err
	}
	if from(spec.FromRules) {
		o.takeAtoms(inRules)
	}
	_, err = o.vocabulary(o.given)
	if err != nil {
		return nil, err
	}
	if len(o.given) == 0 && !o.fromData {
		return nil, rules.Place("mine.from").Errorf("there are no rules to take atoms from; list some atoms, or add data")
	}
	s := o.settings
	o.hash = o.definition(fmt.Sprint(s.Width, s.Validity, s.Confidence, s.From, rules.Masking, o.chooser.Ignore))
	return o, nil
}

func (o *Operator) readRules() error {
	for _, rule := range o.background.Rules.OfRecords() {
		parsed, err := operators.ParseRule(rule.When, rule.Expect, operators.ParseFormula)
		if err != nil {
			return err
		}
		conditions := parsed.Conditions()
		o.conditions = append(o.conditions, conditions...)
		if learnedclauses.Serves(o.background.Rules, rule, conditions) {
			o.serve(learnedclauses.Target(rule), lang.Conjunction(conditions))
		}
	}
	return nil
}

func (o *Operator) serve(validity float64, rule *lang.Expr) {
	at := slices.IndexFunc(o.served, func(s served) bool { return s.validity == validity })
	if at < 0 {
		at, o.served = len(o.served), append(o.served, served{validity: validity})
	}
	for _, path := range rule.Fields() {
		o.served[at].fields = operators.Union(o.served[at].fields, lang.FieldName(path))
	}
}

// takeAtoms adds the predicates within the conditions, while there is room.
func (o *Operator) takeAtoms(conditions []*lang.Expr) {
	for _, e := range conditions {
		if !e.Op.Comparison() && e.Op != lang.Has && !e.Op.Column() {
			o.takeAtoms(e.Args)
		} else if fields := e.Fields(); len(fields) > 0 && !e.Contains(unfitToMine) && len(o.given) < o.mostAtoms() && !slices.ContainsFunc(fields, o.chooser.Ignores) {
			o.given = operators.Union(o.given, positive(e).String())
		}
	}
}

// unfitToMine reports a value that has no spelling in the language, or that depends on masks in a way that mining cannot
// allow for, as it does for has.
func unfitToMine(e *lang.Expr) bool { return e.IsConstraint() || e.Op.Column() && e.DependsOnMasks() }

// definition hashes some settings with the listed atoms and the way that fields are read. The rules are not in it, so
// that editing one loses nothing.
func (o *Operator) definition(settings string) uint64 {
	parts := []string{settings}
	for _, atom := range o.settings.Atoms {
		parts = append(parts, atom.Value)
	}
	return o.background.Hash(append(parts, o.background.ReadingOfDeclared()...)...)
}

func (o *Operator) mostAtoms() int {
	return min(o.settings.MaxAtoms, o.limit)
}

// choose returns the given atoms and, if there is a profile, those that it suggests, and how many had no room.
func (o *Operator) choose(chooser profile.Chooser, data *profile.Summary) (atoms []string, leftOut int) {
	if data == nil {
		return o.given, 0
	}
	for ; ; chooser.Most -= len(atoms) - o.mostAtoms() {
		atoms, leftOut = chooser.Atoms(data)
		atoms = operators.Union(atoms, o.given...)
		if len(atoms) <= max(o.mostAtoms(), len(o.given)) {
			return atoms, leftOut
		}
	}
}

// chooseFrom is how a survey of a stream ends.
func (o *Operator) chooseFrom(data *profile.Summary) []string {
	atoms, _ := o.choose(o.chooser, data)
	return atoms
}

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	return operators.Traits{Name: learnedclauses.PlanName, Coarse: true, Idle: o.settings == nil}
}

// NewTally returns the tally of no records.
func (*Operator) NewTally() *Tally { return &Tally{} }

// Names returns none, since it publishes no verdicts.
func (*Operator) Names() []spec.Text { return nil }
