// Package loss is the operator for `loss`: records carry a model's probabilities, and it certifies the mean probability
// that independent outputs drawn from them satisfy a constraint. Minus the logarithm of a record's probability is its
// semantic loss (Xu et al., 2018).
//
// A record counts as a fraction of a failure. The tests of package confidence hold for any failure from 0 to 1, since
// exp(λk) is convex, so the states and their guarantee are those of rules.
package loss

import (
	"fmt"
	"slices"

	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas/spec"
)

// Operator holds the compiled checks.
type Operator struct {
	operators.Places
	background *operators.Background
	checks     []check
}

type check struct {
	verdict.Claim
	loss     *circuit.Loss
	scale    circuit.Scale
	outputs  []column.Path
	beyond   column.Path
	by, show []column.Path
}

// New compiles the checks.
func New(background *operators.Background) (*Operator, error) {
	o := &Operator{Places: operators.Places{}, background: background}
	for _, settings := range background.Rules.Loss {
		if err := o.add(settings); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *Operator) add(settings spec.Loss) error {
	bound, err := operators.Bind(settings.Constraint, settings.Probabilities)
	if err != nil {
		return err
	}
	c := check{Claim: verdict.Claim{Rule: settings.Rule(), Graded: true}, scale: circuit.Scale(settings.Logits), outputs: bound.Fields, beyond: bound.Beyond}
	m, roots, err := circuit.Compile(operators.NodeBudget, bound.Formula)
	if err == nil {
		c.loss, err = m.Loss(roots[0])
	}
	if err != nil {
		return settings.Constraint.Place.Errorf("%w", err)
	}
	if _, c.Fields, err = operators.ParseFields(settings.Probabilities); err != nil {
		return err
	}
	if c.by, c.By, err = operators.ParseFields(settings.By); err != nil {
		return err
	}
	if c.show, c.Show, err = operators.ParseFields(settings.Show); err != nil {
		return err
	}
	o.AddFields(c.outputs, settings.Probabilities)
	o.AddFields(c.by, settings.By)
	o.AddFields(c.show, settings.Show)
	read := slices.Concat(c.outputs, c.by)
	for _, path := range read {
		if !o.background.Describes(path.String()) {
			c.Undescribed = append(c.Undescribed, path.String())
		}
	}
	c.Hash = o.background.Hash(append(o.background.Reading(read), bound.Definition, c.Settings(), fmt.Sprint(settings.Logits))...)
	o.checks = append(o.checks, c)
	return nil
}

// listed returns which of the listed fields holds an output.
func (c *check) listed(output int) int { return min(output, len(c.Fields)-1) }

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	return operators.Traits{Name: "loss", Idle: len(o.checks) == 0}
}

// NewTally returns the tally of no records.
func (*Operator) NewTally() *Tally { return &Tally{} }

// Names lists the checks.
func (o *Operator) Names() []spec.Text {
	return lists.Map(o.background.Rules.Loss, func(check spec.Loss) spec.Text { return check.Name })
}
