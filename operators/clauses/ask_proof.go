package clauses

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/engine/reason"
	"pacstream/schemas"
)

// mostInProof bounds the clauses that a proof may choose from.
const mostInProof = 1024

// premise is a clause with a bound on the share of all records in which it is false.
type premise struct {
	clause  logic.Clause
	charge  float64
	assumes bool // that masking is independent
	hops    int  // from the condition's fields to its own, in sum
}

// prove looks for certified clauses that imply the condition, or its negation. It uses none of the rules file's
// knowledge, which the records might contradict.
func (q *inquiry) prove(ctx context.Context) error {
	premises, err := q.certified(ctx)
	if err != nil {
		return err
	}
	premises = q.nearestTo(q.condition, premises)
	conditions := []*lang.Expr{q.condition}
	for _, p := range premises {
		conditions = append(conditions, q.condition.Combine(lang.Or, lists.Map(p.clause, q.literal)...))
	}
	theory, err := reason.NewTheory(q.unbounded, nil, conditions)
	if err != nil {
		return err
	}
	for _, goal := range []logic.Lit{1, -1} {
		needed, found := cheapest(len(premises), func(some []int) bool {
			implication := logic.Clause{goal}
			for _, i := range some {
				implication = append(implication, logic.Lit(i+2).Not())
			}
			return ctx.Err() == nil && theory.Entails(implication)
		})
		if found {
			q.conclude(goal > 0, premises, needed)
			break
		}
	}
	return ctx.Err()
}

// cheapest returns indexes below a count that suffice, none of them spare, and the highest of which is as low as can be.
func cheapest(count int, suffice func([]int) bool) (needed []int, found bool) {
	all := lists.Indexes(count)
	for !suffice(needed) {
		if !suffice(slices.Concat(needed, all)) {
			return nil, false
		}
		last := sort.Search(len(all)-1, func(i int) bool { return suffice(slices.Concat(needed, all[:i+1])) })
		needed, all = append(needed, last), all[:last]
	}
	return needed, true
}

// conclude takes a proof, unless it settles nothing and there are counts to show.
func (q *inquiry) conclude(affirmed bool, premises []premise, needed []int) {
	a := q.Reply
	a.Method, a.State, a.Fields, a.Observed, a.Violations = schemas.FromProof, schemas.CannotTell, nil, 0, 0
	var charge float64
	if len(needed) > 0 {
		charge = float64(q.Unread) / float64(q.Records+q.Unread)
	}
	for _, i := range slices.Backward(needed) {
		p := premises[i]
		a.Premises, charge = append(a.Premises, schemas.ChargedClause{Rule: q.spell(p.clause, q.PlainestHead(p.clause)).rule, Charge: p.charge}), charge+p.charge
		if p.assumes {
			a.Assumes = []string{"masking: independent"}
		}
	}
	a.Validity = schemas.Validity{High: min(charge, 1)}
	if affirmed {
		a.Validity = schemas.Validity{Low: max(1-charge, 0), High: 1}
	}
	if a.Validity.Low >= a.Target {
		a.State = schemas.Holds
	} else if a.Validity.High < a.Target {
		a.State = schemas.Violated
	}
	if a.State != schemas.CannotTell || q.Method == schemas.Unanswered {
		q.Reply = a
	}
}

// certified returns the clauses whose charge the target allows, but none that has a part with nearly as low a charge.
func (q *inquiry) certified(ctx context.Context) (premises []premise, _ error) {
	theory, err := reason.NewTheory(q.unbounded, nil, q.exprs)
	if err != nil {
		return nil, err
	}
	type key = [mining.MaxWidth]logic.Lit
	lowest, allowed := map[key]float64{}, 1-q.Target // by clause: the charge of it or of a part
	q.Clauses(q.totals, allowed, func(m mining.Measured) bool {
		ofParts := math.Inf(1)
		for i := range m.Clause {
			var part key
			copy(part[copy(part[:], m.Clause[:i]):], m.Clause[i+1:])
			if charge, ok := lowest[part]; ok {
				ofParts = min(ofParts, charge)
			}
		}
		p := premise{}
		// What follows from a field's own order is free, and the prover knows it.
		if ofParts > 0 && (len(m.Clause) > 2 || m.Violations > 0 || !theory.Entails(m.Clause)) {
			p = q.charge(m)
		}
		if len(m.Clause) < q.Width {
			var whole key
			copy(whole[:], m.Clause)
			lowest[whole] = min(p.charge, ofParts)
		}
		if p.charge > 0 && p.charge <= allowed && 2*p.charge < ofParts {
			p.clause = slices.Clone(m.Clause)
			premises = append(premises, p)
		}
		return ctx.Err() == nil
	})
	return premises, ctx.Err()
}

// charge counts each record that might break the clause. Only under independent masking do the records that show its
// fields speak for the others, and then not for a clause about masks.
func (q *inquiry) charge(m mining.Measured) (p premise) {
	_, p.charge = sampleOf(mining.Counts{Observed: q.Records, Violations: m.Unproved}).Interval(q.alpha)
	aboutMasks := func(l logic.Lit) bool { return q.exprs[l.Var()-1].DependsOnMasks() }
	if !q.independent || m.Observed == q.Records {
		return p
	}
	if _, charge := sampleOf(m.Counts).Interval(q.alpha); charge < p.charge && !slices.ContainsFunc(m.Clause, aboutMasks) {
		p.charge, p.assumes = charge, true
	}
	return p
}

// nearestTo keeps the premises that bear most directly on the condition's fields, and puts the cheapest first.
func (q *inquiry) nearestTo(condition *lang.Expr, premises []premise) []premise {
	const far = 1 << 20
	hops, asked := slices.Repeat([]int{far}, len(q.fields)), condition.Fields()
	for field, path := range q.fields {
		if slices.ContainsFunc(asked, path.Equal) {
			hops[field] = 0
		}
	}
	fieldsOf := func(p premise) (fields []int) {
		for _, l := range p.clause {
			fields = append(append(fields, q.Space.Atoms[l.Var()-1].Compares...), q.Space.Atoms[l.Var()-1].Has...)
		}
		return fields
	}
	for reached := 0; slices.Contains(hops, reached) && slices.Contains(hops, far); reached++ {
		for _, p := range premises {
			if fields := fieldsOf(p); slices.ContainsFunc(fields, func(field int) bool { return hops[field] == reached }) {
				for _, field := range fields {
					hops[field] = min(hops[field], reached+1)
				}
			}
		}
	}
	for i := range premises {
		for _, field := range fieldsOf(premises[i]) {
			premises[i].hops += hops[field]
		}
	}
	premises = slices.DeleteFunc(premises, func(p premise) bool { return p.hops >= far })
	slices.SortStableFunc(premises, func(a, b premise) int { return cmp.Or(a.hops-b.hops, cmp.Compare(a.charge, b.charge)) })
	premises = lists.First(premises, mostInProof)
	slices.SortStableFunc(premises, func(a, b premise) int { return cmp.Compare(a.charge, b.charge) })
	return premises
}
