// Package validity is the operator for `rules`: it counts what each record is for each rule, and certifies the share
// of records that satisfy it, under the PAC semantics of Valiant (2000) and Juba (2013).
package validity

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/proof"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/knowledge"
	"pacstream/operators/related"
	"pacstream/operators/verdict"
	"pacstream/schemas/spec"
)

// Operator holds the compiled rules.
type Operator struct {
	places      func() operators.Places
	background  *operators.Background
	program     *reason.Program
	lines       []string // of knowledge
	knowledge   *knowledge.Lines
	rules       []rule
	groupings   []grouping
	taught      taughtCache
	threeValued *reason.ThreeValued

	// Joined has the rules across records, which the fields above leave out.
	Joined []*Joined
	plan   *related.Plan
	claims int // of all rules
}

type rule struct {
	verdict.Claim
	reason.Rule
	claim       int // its index in the ledger
	uses        *related.Uses
	undescribed []related.Undescribed
	by, show    []column.Path
	segments    []column.Path
	rests       knowledge.Rests
	removals    bool           // it is judged on deletes and truncates too
	outdoes     bool           // even with no knowledge, reasoning may settle records that three-valued logic does not
	masks       []column.Field // one for each of the claim's Fields
	// Under independent masking: whether complete records are a fair sample, and whether learned clauses serve it.
	sampleIsFair, served bool
}

// grouping is the rules that have the same `by`, and so share the work of finding each record's group.
type grouping struct {
	layout   *layout
	by       uint64 // the hash of its fields
	removals bool
	rules    []int
}

// New compiles the rules.
func New(background *operators.Background) (*Operator, error) {
	plan, err := related.New(background)
	if err != nil {
		return nil, err
	}
	o := &Operator{background: background, plan: plan}
	o.places = sync.OnceValue(o.findPlaces)
	var joined []rule
	for _, settings := range background.Rules.OfRecords() {
		r, err := parse(plan, settings)
		if err != nil {
			return nil, err
		}
		r.claim, o.claims = o.claims, o.claims+1
		if r.AcrossRecords {
			joined = append(joined, r)
		} else {
			o.rules = append(o.rules, r)
		}
	}
	types, err := background.Types(o.Conditions())
	if err != nil {
		return nil, err
	}
	if err := o.compile(types, background.Knowledge); err != nil {
		return nil, err
	}
	return o, o.addJoined(joined)
}

func (o *Operator) compile(types *lang.Types, lines []*lang.Expr) (err error) {
	background := o.background
	logical := lists.Map(o.rules, func(r rule) reason.Rule { return r.Rule })
	o.knowledge, logical = knowledge.New(types, lines, logical)
	o.program, err = reason.Compile(types, lines, logical)
	if err != nil {
		return err
	}
	o.lines, o.threeValued = o.program.Lines(), o.program.ThreeValued()
	knowledgeHash := background.Hash(slices.Concat(o.lines, background.Reading(lang.FieldsOf(lines)))...)
	for i := range o.rules {
		r := &o.rules[i]
		r.outdoes = o.threeValued.Differs(i)
		r.UsesKnowledge, r.ProofSystem = o.program.UsesKnowledge(i), o.program.ProofSystem(i)
		o.assume(r)
		r.describe(types)
		r.Hash = r.hash(background, knowledgeHash, r.UsesKnowledge)
		if r.UsesKnowledge && !o.program.SharesAtomWithKnowledge(i) && !r.served {
			r.OriginalHash = r.hash(background, knowledgeHash, false) // Knowledge did not reach through arithmetic then.
		}
		r.rests = o.knowledge.Add(i, r.When, o.program.LinesOf(i), r.Fields)
		r.removals = background.Rules.Input.Envelope == spec.Debezium && !r.AcrossRecords && r.asksAboutRemovals()
		o.place(i)
	}
	o.knowledge.Seal()
	return nil
}

func parse(plan *related.Plan, settings spec.Rule) (r rule, err error) {
	r.Claim.Rule = settings
	r.Rule, err = operators.ParseRule(settings.When, settings.Expect, plan.Parse)
	if err != nil {
		return r, err
	}
	r.Search, err = parseProof(settings.Proof)
	if err != nil {
		return r, err
	}
	r.by, r.By, err = operators.ParseFields(settings.By)
	if err != nil {
		return r, err
	}
	if settings.WholeRecord && settings.Refuted == "" {
		return r, settings.Name.Errorf("whole_record is for the topic that refuted names, and this rule names none")
	}
	r.uses, err = plan.UsesOf(r.When, r.Expect)
	if err != nil {
		return r, err
	}
	r.AcrossRecords = r.uses.Key() != ""
	r.segments, _, err = operators.ParseFields(settings.Segments)
	if err != nil {
		return r, err
	}
	r.show, r.Show, err = operators.ParseFields(settings.Show)
	return r, err
}

// read lists the fields that the rule's evidence comes from.
func (r *rule) read() []column.Path {
	return slices.Concat(r.by, lang.FieldsOf(r.Conditions()))
}

// describe completes the claim, but for its hash.
func (r *rule) describe(types *lang.Types) {
	r.masks = types.Compared(r.Conditions()...)
	for _, field := range r.masks {
		r.Fields, r.Types = append(r.Fields, field.Path.String()), append(r.Types, verdict.TypeName(field))
	}
	r.undescribed = r.uses.Undescribed(r.read())
	for _, field := range r.undescribed {
		r.Undescribed = operators.Union(r.Undescribed, field.Name)
	}
	if r.When != nil {
		r.Scoping = lists.Map(r.When.Fields(), column.Path.String)
	}
}

func (r *rule) hash(background *operators.Background, knowledge uint64, usesKnowledge bool) uint64 {
	definition := []string{r.Settings()}
	if r.Independent {
		definition = append(definition, string(spec.Independent))
	}
	if usesKnowledge {
		definition = append(definition, fmt.Sprint(knowledge))
	}
	if r.Search != nil {
		definition = append(definition, fmt.Sprint(r.ProofSystem, r.Search.Steps))
	}
	definition = append(definition, lists.Map(r.Conditions(), (*lang.Expr).String)...)
	if r.AcrossRecords {
		definition = append(definition, r.uses.Definition()...)
	}
	return background.Hash(append(definition, background.Reading(r.read())...)...)
}

// asksAboutRemovals reports whether the rule compares $op with a delete or a truncate, expects nothing but of $op, or
// reads $op and nothing of the new row.
func (r *rule) asksAboutRemovals() bool {
	isOp := func(path column.Path) bool { return path.String() == "$op" }
	if expected := r.Expect.Fields(); len(expected) == 1 && isOp(expected[0]) {
		return true
	}
	read := lang.FieldsOf(r.Conditions())
	ofNewRow := func(path column.Path) bool {
		return len(path) == 0 || path[0].Key != "before" && !strings.HasPrefix(path[0].Key, "$")
	}
	if slices.ContainsFunc(read, isOp) && !slices.ContainsFunc(read, ofNewRow) {
		return true
	}
	removal := func(e *lang.Expr) bool { return e.Op == lang.String && (e.Text == "d" || e.Text == "t") }
	for _, condition := range r.Conditions() {
		for e := range condition.All() {
			if slices.ContainsFunc(e.Args, removal) && slices.ContainsFunc(e.Args, func(arg *lang.Expr) bool { return arg.Op == lang.Field && isOp(arg.Path) }) {
				return true
			}
		}
	}
	return false
}

func (o *Operator) place(i int) {
	r := &o.rules[i]
	by := o.background.Hash(r.By...)
	at := slices.IndexFunc(o.groupings, func(g grouping) bool { return g.by == by && g.removals == r.removals })
	if at < 0 {
		name := by
		if r.removals { // They count other records, so they have a table of their own.
			name = ^by
		}
		at, o.groupings = len(o.groupings), append(o.groupings, grouping{layout: newLayout(name), by: by, removals: r.removals})
	}
	g := &o.groupings[at]
	g.layout.add(r.Hash, r.width())
	g.rules, g.layout.mostGroups = append(g.rules, i), max(g.layout.mostGroups, r.Claim.Rule.MaxGroups)
}

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	// The knowledge is watched for the other operators that rest on it, too.
	rules := o.background.Rules
	watches := !o.knowledge.Empty() && (len(rules.Rules)+len(rules.Learn)+len(rules.Density) > 0 || rules.Mine != nil)
	return operators.Traits{Name: "validity", Idle: len(o.rules)+len(o.Joined) == 0 && !watches}
}

// NewTally returns the tally of no records.
func (o *Operator) NewTally() *Tally { return &Tally{reader: o} }

// Follows reports whether only a record that contradicts the knowledge can refute a rule.
func (o *Operator) Follows(index int) bool {
	part, i := o.find(func(r *rule) bool { return r.claim == index })
	return part.program.Follows(i)
}

// Locate returns where the rules first name a field, or "" if they do not.
func (o *Operator) Locate(field string) string { return o.places().Locate(field) }

// findPlaces serves Locate, which may be asked about each of thousands of fields.
func (o *Operator) findPlaces() operators.Places {
	places := operators.Places{}
	for part := range o.each {
		for _, r := range part.rules {
			places.AddConditions(r.Conditions())
			places.AddFields(r.by, r.Claim.Rule.By)
			places.AddFields(r.show, r.Claim.Rule.Show)
		}
	}
	return places
}

// Undescribed lists the fields that rules read, and that neither `fields` nor `knowledge` mentions.
func (o *Operator) Undescribed() []string {
	return lists.SortedSet(lists.FlatMap(o.rules, func(r rule) []string { return r.Undescribed }))
}

// Names lists the rules.
func (o *Operator) Names() []spec.Text {
	return lists.Map(o.background.Rules.OfRecords(), func(r spec.Rule) spec.Text { return r.Name })
}

func parseProof(settings *spec.Proof) (search *reason.Search, err error) {
	if settings != nil {
		search = &reason.Search{Steps: int64(settings.Steps), System: proof.System{
			Kind: proof.Kind(settings.System.Value), Space: int64(settings.Space), Width: int64(settings.Width), Terms: int64(settings.Terms),
			Norm: int64(settings.Norm), Degree: int64(settings.Degree), Modulus: int64(settings.Modulus),
		}}
		search.System, err = search.System.Complete()
		if err != nil {
			return nil, settings.System.Errorf("%w", err)
		}
	}
	return search, nil
}
