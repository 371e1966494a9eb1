package validity

import (
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Joined is the rules across records that share a join. They are counted apart from the others, on the batches that a
// related.Joiner fills, and their tallies have a stamp of their own.
type Joined struct {
	Join *related.Join
	part *Operator
}

// Related returns the plan of the joins, or nil if every rule is about one record.
func (o *Operator) Related() *related.Plan {
	if len(o.Joined) == 0 {
		return nil
	}
	return o.plan
}

// Stamp is that of the tallies. Records whose windows are incomplete are weighed on other terms, so they have another.
func (j *Joined) Stamp(incomplete bool) uint64 {
	if incomplete {
		return j.Join.ID | 1
	}
	return j.Join.ID &^ 1
}

// addJoined compiles the rules across records.
func (o *Operator) addJoined(rules []rule) error {
	if len(rules) == 0 {
		return nil
	}
	var uses []*related.Uses
	var parts []*Operator
	// A record that masks its own fields is a fair sample of nothing here, since its collections are masked with it.
	settings, background, conditions := *o.background.Rules, *o.background, o.Conditions()
	settings.Masking, background.Rules = "", &settings
	for _, r := range rules {
		i := slices.IndexFunc(parts, func(part *Operator) bool { return part.rules[0].uses.Key() == r.uses.Key() })
		if i < 0 {
			i, parts = len(parts), append(parts, &Operator{background: &background})
		}
		parts[i].rules, uses, conditions = append(parts[i].rules, r), append(uses, r.uses), append(conditions, r.Conditions()...)
	}
	background.Declared = slices.Concat(background.Declared, related.Declarations(uses))
	types, err := background.Types(conditions)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if err := part.compile(part.bearing(types)); err != nil {
			return err
		}
		schema := &column.Schema{}
		if _, err := part.NewCounter(schema, nil); err != nil {
			return err
		}
		uses = lists.Map(part.rules, func(r rule) *related.Uses { return r.uses })
		join := o.plan.AddJoin(uses, schema)
		for i := range part.rules {
			if silence := &part.rules[i].Claim.Rule.NoDataAfter; *silence > 0 {
				*silence += join.Wait()
			}
		}
		o.Joined = append(o.Joined, &Joined{join, part})
	}
	return nil
}

// bearing keeps the knowledge that is linked to the rules by some chain of fields, since all its fields must travel.
func (o *Operator) bearing(types *lang.Types) (*lang.Types, []*lang.Expr) {
	named, kept := map[string]bool{}, map[*lang.Expr]bool{}
	name := func(e *lang.Expr) {
		for _, path := range e.Fields() {
			named[lang.FieldName(path)] = true
		}
	}
	for _, condition := range o.Conditions() {
		name(condition)
	}
	linked := func(line *lang.Expr) bool {
		// A line about elements names their array too, but is about the fields within.
		fields := slices.DeleteFunc(line.Fields(), func(path column.Path) bool { return types.Field(path).Kind == column.List && line.Op == lang.Forall })
		return slices.ContainsFunc(fields, func(path column.Path) bool { return named[lang.FieldName(path)] })
	}
	for grew := true; grew; {
		grew = false
		for _, line := range slices.Concat(o.background.Knowledge, types.Knowledge()) {
			if !kept[line] && linked(line) {
				kept[line], grew = true, true
				name(line)
			}
		}
	}
	knowledge := lists.Without(o.background.Knowledge, func(line *lang.Expr) bool { return !kept[line] })
	return types.KnowingOnly(func(line *lang.Expr) bool { return kept[line] }), knowledge
}

// JoinedCounter counts the records of one Joiner.
type JoinedCounter struct {
	counter operators.Counter[*Tally]
	lookout related.Lookout
}

// NewCounter adds the fields that the rules read to the schema.
func (j *Joined) NewCounter(schema *column.Schema) (JoinedCounter, error) {
	counter, err := j.part.NewCounter(schema, nil)
	c := JoinedCounter{counter: counter}
	for _, name := range j.part.Undescribed() {
		c.lookout.Watch(schema, name, name)
	}
	return c, err
}

// Count returns a tally for each span. None may be empty.
func (c JoinedCounter) Count(judged *related.Judged, spans []operators.Span, emit func(schemas.Published)) []*Tally {
	tallies := c.counter.Count(&judged.Batch, spans, emit)
	for i, tally := range tallies {
		tally.across = &across{related.Gaps{Seen: c.lookout.SeenInJudged(judged, spans[i])}, judged.Deadlines[spans[i].From]}
	}
	return tallies
}

// GapTally returns the tally of some records that are missing from collections.
func GapTally(gaps related.Gaps) *Tally { return &Tally{across: &across{gaps, related.Latest}} }

// each yields the operator and the parts of it that are joined.
func (o *Operator) each(yield func(*Operator) bool) {
	for more, i := yield(o), 0; more && i < len(o.Joined); i++ {
		more = yield(o.Joined[i].part)
	}
}

// find returns the part that has a rule and its index there, or nil.
func (o *Operator) find(wanted func(*rule) bool) (*Operator, int) {
	for part := range o.each {
		for i := range part.rules {
			if wanted(&part.rules[i]) {
				return part, i
			}
		}
	}
	return nil, 0
}

// JoinOf returns the join of the named rule, or nil if it has none.
func (o *Operator) JoinOf(name string) *Joined {
	for _, j := range o.Joined {
		if part, _ := j.part.find(func(r *rule) bool { return r.Claim.Rule.Name.Value == name }); part != nil {
			return j
		}
	}
	return nil
}

// WithoutJoined returns the background for the other operators, which read the rules but know nothing of other records.
func (o *Operator) WithoutJoined() *operators.Background {
	if len(o.Joined) == 0 {
		return o.background
	}
	rules, background := *o.background.Rules, *o.background
	rules.Rules = lists.Without(rules.Rules, func(r spec.Rule) bool { return o.JoinOf(r.Name.Value) != nil })
	background.Rules = &rules
	return &background
}
