// Package check verifies refutations, bounds included. It is meant to be read in one sitting: it prefers sets and
// arbitrary precision to speed, and uses none of the code that finds proofs.
package check

import (
	"errors"
	"fmt"
	"slices"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

var rules = map[proof.Kind][]proof.Rule{
	proof.Treelike:      {proof.Input, proof.Resolve},
	proof.Resolution:    {proof.Input, proof.Resolve},
	proof.KDNF:          {proof.Input, proof.Resolve, proof.Axiom, proof.Cut, proof.Introduce, proof.Eliminate},
	proof.CuttingPlanes: {proof.Input, proof.Rewrite, proof.Axiom, proof.Add, proof.Divide},
	proof.Polynomial:    {proof.Input, proof.Rewrite, proof.Add, proof.Multiply},
	proof.PCR:           {proof.Input, proof.Rewrite, proof.Add, proof.Multiply},
}

type checker struct {
	formula proof.Formula
	given   proof.Assignment
	system  proof.System
	steps   proof.Proof
	space   []int64 // by step: the clauses that deriving it must hold at once
}

// Refutation returns nil if the steps refute the formula, restricted by the assignment, within the system's bounds.
// Bounds that are zero take their defaults.
func Refutation(f proof.Formula, given proof.Assignment, system proof.System, steps proof.Proof) error {
	system, err := system.Complete()
	if err != nil {
		return err
	}
	c := checker{f, given, system, steps, make([]int64, len(steps))}
	for i, s := range steps {
		if err := c.step(i, s); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, s.Rule, err)
		}
	}
	if len(steps) == 0 || !c.isFalse(steps[len(steps)-1].Line) {
		return errors.New("the proof does not end with a false line")
	}
	return nil
}

func (c *checker) step(i int, s proof.Step) error {
	if !slices.Contains(rules[c.system.Kind], s.Rule) {
		return fmt.Errorf("not a rule of %s", c.system.Kind)
	}
	premises := make([]proof.Line, len(s.From))
	for j, from := range s.From {
		if from < 0 || from >= i {
			return errors.New("a premise is not an earlier step")
		}
		premises[j] = c.steps[from].Line
	}
	var follows bool
	switch {
	case s.Rule == proof.Input:
		follows = c.fromInput(s)
	case c.system.Kind == proof.CuttingPlanes:
		follows = byCuttingPlanes(s, premises)
	case c.system.Degree > 0:
		follows = c.byCalculus(s, premises)
	case s.Rule == proof.Resolve:
		follows = byResolution(s, premises) && (len(premises) == 2 || c.system.Kind == proof.Treelike)
	default:
		follows = byKDNF(s, premises)
	}
	if !follows {
		return errors.New("the line does not follow")
	}
	if !c.withinBounds(i, s, premises) {
		return fmt.Errorf("the line is outside the bounds of %s", c.system)
	}
	return nil
}

func (c *checker) fromInput(s proof.Step) bool {
	if s.Input < 0 || s.Input >= len(c.formula) {
		return false
	}
	truths := set[logic.Lit]{}
	for _, l := range s.Given {
		v := int(max(int64(l), -int64(l)))
		if v == 0 || v >= len(c.given) || c.given[v] == proof.Hidden || (c.given[v] == proof.True) != (l > 0) {
			return false
		}
		truths[l] = true
	}
	sides := sidesOf(c.formula[s.Input])
	switch line := s.Line.(type) {
	case proof.Clause: // with its literals false, the input is plainly false
		for _, l := range line {
			truths[-l] = true
		}
		return slices.ContainsFunc(sides, func(side sum) bool { return side.under(truths).negative() })
	case proof.Inequality:
		return slices.ContainsFunc(sides, func(side sum) bool { return same(side.under(truths), sidesOf(line)[0], 0) })
	case proof.Equation:
		return len(sides) == 2 && same(sides[0].under(truths), sidesOf(line)[0], 0)
	}
	return false
}

func (c *checker) withinBounds(i int, s proof.Step, premises []proof.Line) bool {
	bounds, derived := c.system, s.Rule != proof.Input && s.Rule != proof.Rewrite
	switch bounds.Kind {
	case proof.Treelike:
		// The Strahler number: of two premises that need the same space, one is held while the other is derived.
		c.space[i] = 1
		for j, from := range s.From {
			if j > 0 && c.space[from] == c.space[i] {
				c.space[i]++
			}
			c.space[i] = max(c.space[i], c.space[from])
		}
		return c.space[i] <= bounds.Space
	case proof.Resolution, proof.KDNF:
		terms, ok := termsOf(s.Line)
		for _, term := range terms {
			ok = ok && int64(len(term)) <= max(bounds.Terms, 1)
		}
		return ok && (!derived || int64(len(terms)) <= bounds.Width)
	case proof.CuttingPlanes:
		return !derived || s.Rule == proof.Axiom || sparse(s.Line, bounds)
	}
	if s.Rule == proof.Multiply && degreeOf(premises[0]) >= bounds.Degree {
		return false
	}
	return degreeOf(s.Line) <= bounds.Degree && (s.Rule == proof.Input || bounds.Kind == proof.PCR || !hasTwin(s.Line))
}

func (c *checker) isFalse(line proof.Line) bool {
	switch line := line.(type) {
	case proof.Clause:
		return len(line) == 0
	case proof.DNF:
		return len(line) == 0
	case proof.Inequality:
		return len(line.Terms) == 0 && line.Bound > 0
	case proof.Equation:
		return len(line.Terms) == 0 && !same(sidesOf(line)[0], nil, c.system.Modulus)
	}
	return false
}
