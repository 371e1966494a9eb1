package clauses

import (
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/operators"
	"pacstream/operators/learnedclauses"
)

const (
	// mostPremises bounds the clauses that are counted for use as knowledge.
	mostPremises = 256
	// Charges are reviewed whenever the records have grown by a quarter, within these bounds.
	soonestReview, latestReview = 1 << 10, 1 << 20
)

// driftLevel is shared among the premises alone, since dropping one by mistake makes no false claim.
func (o *Operator) driftLevel() float64 { return (1 - o.settings.Confidence) / mostPremises }

func (o *Operator) servedFields() (fields []string) {
	for _, s := range o.served {
		fields = operators.Union(fields, s.fields...)
	}
	return fields
}

// nearest returns the indexes of the clauses that bear on the fields, directly and then through other clauses and the
// user's knowledge.
func (v *vocabulary) nearest(clauses []logic.Clause, fields []string) (order []int) {
	links := lists.Map(clauses, v.compared)
	for _, line := range v.knowledge {
		links = append(links, lists.Map(line.Fields(), lang.FieldName))
	}
	reached := map[string]bool{}
	for len(fields) > 0 {
		for _, field := range fields {
			reached[field] = true
		}
		fields = nil
		for i, link := range links {
			if slices.ContainsFunc(link, func(field string) bool { return reached[field] }) {
				fields, links[i] = append(fields, link...), nil
				if i < len(clauses) {
					order = append(order, i)
				}
			}
		}
	}
	return order
}

// freeze makes a new version of the knowledge if a clause has left it, or if a review has made it better.
func (d *decider) freeze() {
	reviewing := d.records >= d.reviewAt && len(d.served) > 0
	if reviewing {
		d.reviewAt = d.records + min(max(d.records/4, soonestReview), latestReview)
	}
	var premises []*candidate
	for _, k := range d.candidates {
		if k.learned && k.premise && reviewing {
			// A charge only falls. If the rate rises, the alarm must say so.
			if _, most := sampleOf(k.total()).Interval(k.alpha); k.charge == 0 || most < k.charge {
				k.charge = most
			}
		}
		if k.charge > 0 {
			premises = append(premises, k)
		}
	}
	next := learnedclauses.Knowledge{Version: d.knowledge.Version + 1, Atoms: d.atoms}
	for _, s := range d.served {
		if set := d.gather(s, premises, reviewing); len(set.Clauses) > 0 {
			next.Sets = append(next.Sets, set)
		}
	}
	if len(next.Sets) != len(d.knowledge.Sets) || slices.ContainsFunc(next.Sets, func(set learnedclauses.Set) bool {
		old := d.knowledge.For(set.Validity)
		return !slices.Equal(set.Rules, old.Rules) || set.Charge < old.Charge/2
	}) {
		d.knowledge = next
	}
}

// gather keeps the premises of a set that still stand and, if asked, adds the nearest others that the charge allows.
func (d *decider) gather(s served, premises []*candidate, grow bool) learnedclauses.Set {
	set := learnedclauses.Set{Validity: s.validity}
	add := func(k *candidate) {
		set.Clauses, set.Rules, set.Charge = append(set.Clauses, k.clause), append(set.Rules, k.rule), set.Charge+k.charge
	}
	for _, rule := range d.knowledge.For(s.validity).Rules {
		if i := slices.IndexFunc(premises, func(k *candidate) bool { return k.rule == rule }); i >= 0 {
			add(premises[i])
		}
	}
	if !grow {
		return set
	}
	v, err := d.vocabulary(d.atoms)
	if err != nil {
		return set
	}
	clauses := lists.Map(premises, func(k *candidate) logic.Clause { return k.clause })
	for _, i := range v.nearest(clauses, s.fields) {
		if k := premises[i]; set.Charge+k.charge <= (1-s.validity)/2 && !slices.Contains(set.Rules, k.rule) {
			add(k)
		}
	}
	return set
}
