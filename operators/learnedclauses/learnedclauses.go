// Package learnedclauses is the knowledge that the clauses operator hands, through its plan, to the operator for `rules`.
package learnedclauses

import (
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/logic"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

// PlanName names the plan that holds the knowledge.
const PlanName = "clauses"

// Serves reports whether learned clauses may help a rule, given its conditions. An invariant allows no error. A scoped
// rule must be one that independent masking serves anyway, so that the clauses add nothing to its definition, and
// the test that charges it needs a target of at least a half.
func Serves(rules *spec.Rules, rule spec.Rule, conditions []*lang.Expr) bool {
	return rules.Masking == spec.Independent && rules.Mine != nil && rule.Validity < 1 &&
		(!Scoped(rule) || rule.Validity >= 0.5 && !slices.ContainsFunc(conditions, (*lang.Expr).DependsOnMasks))
}

// Scoped reports whether a rule is about only some records. The clauses' error is a share of all, and could all fall there.
func Scoped(rule spec.Rule) bool { return rule.When != nil || len(rule.By) > 0 }

// Target names the Set that serves a rule. That of a scoped rule is stricter, so that even a full one leaves half of the
// allowed failures to a scope with an eighth of the records.
func Target(rule spec.Rule) float64 {
	const stricter = 8
	if Scoped(rule) {
		return 1 - (1-rule.Validity)/stricter
	}
	return rule.Validity
}

// Knowledge is learned clauses, frozen. The zero value has none.
type Knowledge struct {
	Version int64    // grows with every change, and never starts again
	Atoms   []string // in the rule language; atom i is variable i+1
	Sets    []Set
}

// Set is the clauses that serve the rules of one target.
type Set struct {
	Validity float64
	// Charge bounds the share of records in which some clause is false. It is at most half of 1 − Validity.
	Charge  float64
	Clauses []logic.Clause
	Rules   []string // the same in the rule language
}

// For returns the set for a target, which is empty if there is none.
func (k *Knowledge) For(validity float64) Set {
	for _, set := range k.Sets {
		if set.Validity == validity {
			return set
		}
	}
	return Set{Validity: validity}
}

// Code writes or reads the knowledge.
func (k *Knowledge) Code(c *wire.Codec) {
	c.Ints(&k.Version)
	wire.Slice(c, &k.Atoms, wire.Text)
	wire.Slice(c, &k.Sets, func(c *wire.Codec, s *Set) {
		c.Float(&s.Validity)
		c.Float(&s.Charge)
		wire.Slice(c, &s.Clauses, func(c *wire.Codec, clause *logic.Clause) { CodeClause(c, clause, len(k.Atoms)) })
		wire.Slice(c, &s.Rules, wire.Text)
		c.Require(len(s.Rules) == len(s.Clauses))
	})
}

// CodeClause writes or reads a clause over so many atoms.
func CodeClause(c *wire.Codec, clause *logic.Clause, atoms int) {
	wire.Slice(c, (*[]logic.Lit)(clause), func(c *wire.Codec, l *logic.Lit) {
		wire.Int(c, l)
		c.Require(l.Var() >= 1 && l.Var() <= atoms)
	})
}

// Plan is the plan of the clauses operator, in two parts so that each reader decodes only its own.
type Plan struct{ Knowledge, Orders []byte }

// Code writes or reads the plan.
func (p *Plan) Code(c *wire.Codec) {
	c.Nested(&p.Knowledge)
	c.Nested(&p.Orders)
}

// ReadPlan returns the zero value if there is no plan yet.
func ReadPlan(plans operators.Plans) (p Plan, err error) {
	err = plans.Read(PlanName, p.Code)
	return p, err
}

// Read returns the knowledge in force.
func Read(plans operators.Plans) (k Knowledge, err error) {
	p, err := ReadPlan(plans)
	if err == nil && len(p.Knowledge) > 0 {
		err = wire.Read(p.Knowledge, k.Code)
	}
	return k, err
}
