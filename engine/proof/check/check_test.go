package check_test

import (
	"slices"
	"strings"
	"testing"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/check"
	"pacstream/engine/proof/prooftest"
	"pacstream/engine/proof/search"
)

type refutation struct {
	formula proof.Formula
	given   proof.Assignment
	system  proof.System
	tighter []proof.System
	steps   proof.Proof
}

func (r refutation) check() error { return check.Refutation(r.formula, r.given, r.system, r.steps) }

// forRefutations runs the test on a proof in each system, at the least bounds that allow one.
func forRefutations(t *testing.T, test func(t *testing.T, r refutation)) {
	cube, oneShown := prooftest.Cube(4), proof.Assignment{4: proof.True}
	odd := proof.Formula{proof.Equation{Terms: append(prooftest.Sum(2, 1, 2, 3), prooftest.Sum(1, 4)...), Value: 4}}
	for _, r := range []refutation{
		{formula: cube, given: oneShown, system: proof.System{Kind: proof.Treelike, Space: 4}, tighter: []proof.System{{Kind: proof.Treelike, Space: 3}}},
		{formula: cube, given: oneShown, system: proof.System{Kind: proof.Resolution, Width: 2}, tighter: []proof.System{{Kind: proof.Resolution, Width: 1}}},
		{formula: prooftest.Gadget(), system: proof.System{Kind: proof.KDNF, Width: 2, Terms: 2}, tighter: []proof.System{
			{Kind: proof.KDNF, Width: 1, Terms: 2}, {Kind: proof.KDNF, Width: 2, Terms: 1}, {Kind: proof.Resolution, Width: 9},
		}},
		{formula: cube, given: oneShown, system: proof.System{Kind: proof.CuttingPlanes, Width: 2, Norm: 5}, tighter: []proof.System{
			{Kind: proof.CuttingPlanes, Width: 1, Norm: 5}, {Kind: proof.CuttingPlanes, Width: 2, Norm: 4},
		}},
		{formula: odd, given: oneShown, system: proof.System{Kind: proof.Polynomial, Degree: 3}, tighter: []proof.System{{Kind: proof.Polynomial, Degree: 2}}},
		{formula: cube, given: oneShown, system: proof.System{Kind: proof.PCR, Degree: 3}, tighter: []proof.System{
			{Kind: proof.PCR, Degree: 2}, {Kind: proof.Polynomial, Degree: 3},
		}},
	} {
		t.Run(r.system.String(), func(t *testing.T) {
			p, err := search.New(r.formula, r.system, proof.Budget{})
			if err != nil {
				t.Fatal(err)
			}
			p.Refute(r.given)
			r.steps = p.Proof()
			if r.check() != nil {
				t.Fatal(r.check())
			}
			test(t, r)
		})
	}
}

func TestRejectsAProofOutsideTheBounds(t *testing.T) {
	forRefutations(t, func(t *testing.T, r refutation) {
		for _, r.system = range r.tighter {
			if err := r.check(); err == nil || !strings.Contains(err.Error(), "outside the bounds") && !strings.Contains(err.Error(), "not a rule") {
				t.Errorf("%v: %v", r.system, err)
			}
		}
	})
}

func TestRejectsAProofOfAnotherQuestion(t *testing.T) {
	forRefutations(t, func(t *testing.T, r refutation) {
		for _, input := range r.steps.Inputs() {
			other := r
			other.formula = slices.Clone(r.formula)
			other.formula[input] = (proof.Clause{99})
			if other.check() == nil {
				t.Errorf("accepted without input %d", input)
			}
		}
		if r.given == nil {
			return
		}
		for _, r.given = range []proof.Assignment{nil, {4: proof.Hidden}, {4: proof.False}} {
			if r.check() == nil {
				t.Errorf("accepted given %v", r.given)
			}
		}
	})
}

func TestRejectsAnUnfinishedProof(t *testing.T) {
	forRefutations(t, func(t *testing.T, r refutation) {
		for len(r.steps) > 0 {
			r.steps = r.steps[:len(r.steps)-1]
			if r.check() == nil {
				t.Errorf("accepted the first %d steps", len(r.steps))
			}
		}
	})
}

// stronger returns lines that claim more than the line does.
func stronger(line proof.Line) (lines []proof.Line) {
	switch line := line.(type) {
	case proof.Clause:
		for i := range line {
			lines = append(lines, slices.Concat(line[:i], line[i+1:]))
		}
	case proof.DNF:
		for i := range line {
			lines = append(lines, slices.Concat(line[:i], line[i+1:]))
		}
	case proof.Inequality:
		lines = append(lines, proof.Inequality{Terms: line.Terms, Bound: line.Bound + 1},
			proof.Inequality{Terms: slices.Concat(line.Terms, prooftest.Sum(-1, 99)), Bound: line.Bound})
	case proof.Equation:
		lines = append(lines, proof.Equation{Terms: line.Terms, Value: line.Value + 1},
			proof.Equation{Terms: slices.Concat(line.Terms, prooftest.Sum(1, 99)), Value: line.Value})
	}
	return lines
}

func TestRejectsEachCorruptedStepAtThatStep(t *testing.T) {
	forRefutations(t, func(t *testing.T, r refutation) {
		for i, honest := range r.steps {
			corrupt := func(change func(s *proof.Step)) {
				bad := r
				bad.steps = slices.Clone(r.steps[:i+1])
				change(&bad.steps[i])
				if err := bad.check(); err == nil || !strings.HasPrefix(err.Error(), "step ") {
					t.Errorf("%+v in place of %+v: %v", bad.steps[i], honest, err)
				}
			}
			for _, line := range stronger(honest.Line) {
				corrupt(func(s *proof.Step) { s.Line = line })
			}
			corrupt(func(s *proof.Step) { s.Line = nil })
			corrupt(func(s *proof.Step) { s.Rule = "trust me" })
			corrupt(func(s *proof.Step) { s.From = []int{i} })
			if honest.Rule == proof.Input {
				corrupt(func(s *proof.Step) { s.Input = len(r.formula) })
				corrupt(func(s *proof.Step) { s.Given = []logic.Lit{1} })
			}
			if len(honest.From) > 0 {
				corrupt(func(s *proof.Step) { s.From = s.From[1:] })
			}
			if len(honest.On) > 0 {
				corrupt(func(s *proof.Step) { s.On = slices.Concat([]logic.Lit{99}, s.On[1:]) })
			}
			if len(honest.Factors) > 0 {
				corrupt(func(s *proof.Step) { s.Factors = slices.Concat([]int64{s.Factors[0] + 1}, s.Factors[1:]) })
			}
		}
	})
}

func TestRejectsClassicFallacies(t *testing.T) {
	atLeast := func(bound, coefficient int64, lits ...logic.Lit) proof.Inequality {
		return proof.Inequality{Terms: prooftest.Sum(coefficient, lits...), Bound: bound}
	}
	for name, c := range map[string]struct {
		kind    proof.Kind
		formula proof.Formula
		last    proof.Step
	}{
		"two pivots at once": {proof.Resolution, proof.Formula{proof.Clause{1, 2}, proof.Clause{-1, -2}},
			proof.Step{Line: proof.Clause{}, Rule: proof.Resolve, From: []int{0, 1}, On: []logic.Lit{-1}}},
		"a cut on a clause": {proof.KDNF, proof.Formula{proof.Clause{1, 2}, proof.Clause{-1, -2}},
			proof.Step{Line: proof.Clause{}, Rule: proof.Cut, From: []int{0, 1}, On: []logic.Lit{1, 2}}},
		"a false axiom":   {proof.KDNF, nil, proof.Step{Line: proof.Clause{1, -2}, Rule: proof.Axiom}},
		"an untrue bound": {proof.CuttingPlanes, nil, proof.Step{Line: atLeast(0, -1, 1), Rule: proof.Axiom}},
		"a negative factor": {proof.CuttingPlanes, proof.Formula{atLeast(-1, 1, 1)},
			proof.Step{Line: atLeast(1, -1, 1), Rule: proof.Add, From: []int{0}, Factors: []int64{-1}}},
		"a divisor that does not divide": {proof.CuttingPlanes, proof.Formula{atLeast(3, 3, 1)},
			proof.Step{Line: atLeast(2, 1, 1), Rule: proof.Divide, From: []int{0}, Factors: []int64{2}}},
		"an inequality as an equation": {proof.Polynomial, proof.Formula{atLeast(1, 1, 1, 2)},
			proof.Step{Line: proof.Equation{Terms: prooftest.Sum(1, 1, 2), Value: 1}, Rule: proof.Input}},
	} {
		var steps proof.Proof
		for _, input := range c.last.From {
			steps = append(steps, proof.Step{Line: c.formula[input], Rule: proof.Input, Input: input})
		}
		err := check.Refutation(c.formula, nil, proof.System{Kind: c.kind}, append(steps, c.last))
		if err == nil || !strings.HasSuffix(err.Error(), "("+string(c.last.Rule)+"): the line does not follow") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
