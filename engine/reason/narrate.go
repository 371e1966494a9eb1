package reason

import (
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// deepestCase bounds the nesting of cases, past which they no longer help a reader.
const deepestCase = 3

// Move is the kind of a Step.
type Move uint8

// The moves. Each case, and the argument as a whole, ends with Breaks or Concludes, or with two cases of its own.
const (
	Follows   Move = iota // the claim follows from the lines and what came before
	Computes              // the same, where the claim is the value or the range of a masked number
	Supposes              // the claim opens a case, whose steps are one deeper
	Breaks                // what came before cannot be, given the lines
	Concludes             // the conclusion follows from the lines, if any, and what came before
)

// Step is one move of an argument.
type Step struct {
	Depth int
	Move  Move
	Claim *lang.Expr
	Lines []*lang.Expr
}

// narrator retells a refutation forward, one line of knowledge at a time, in the conditions that the user wrote.
type narrator struct {
	*Program
	solver *solver
	lines  []int
	claims map[int][]claim // by line: its parts and their opposites, predicates first
	denial logic.Lit
	work   int
}

type claim struct {
	literal logic.Lit
	words   *lang.Expr
}

func (p *Program) narrate(lines []int, denied ref, classOf func(int) int) []Step {
	e := newEncoding(p.formulas, nil, false)
	n := &narrator{Program: p, lines: lines, claims: map[int][]claim{}, denial: e.literal(denied)}
	for _, line := range lines {
		e.assert(p.refs[p.lines[line]], line)
		for _, predicates := range []bool{true, false} {
			for part := range p.lines[line].All() {
				if r, ok := p.refs[part]; ok && predicates == (p.table.Tests(part) != nil) && (predicates || part != p.lines[line]) {
					n.claims[line] = append(n.claims[line], claim{e.literal(r), part}, claim{-e.literal(r), part.Negation()})
				}
			}
		}
	}
	n.solver = e.newSolver()
	steps, _ := n.tell(e.observe(classOf, nil), 0)
	return steps
}

// conflict returns the facts that cannot hold together with the lines, if there are such.
func (n *narrator) conflict(facts []logic.Lit, lines ...int) (solution, bool) {
	found := n.solver.solve(facts, among(lines))
	n.work += n.solver.steps + len(n.solver.constraints)
	return found, found.verdict == unsatisfiable
}

func (n *narrator) tired() bool { return n.work > solverSteps }

func with(facts []logic.Lit, more logic.Lit) []logic.Lit { return append(slices.Clip(facts), more) }

func (p *Program) step(depth int, move Move, words *lang.Expr, lines ...int) Step {
	return Step{Depth: depth, Move: move, Claim: words, Lines: lists.Map(lines, func(line int) *lang.Expr { return p.lines[line] })}
}

// tell returns the steps from the facts to an end, and the facts that they use.
func (n *narrator) tell(facts []logic.Lit, depth int) ([]Step, []logic.Lit) {
	if found, ok := n.conflict(with(facts, n.denial)); ok {
		return []Step{n.step(depth, Concludes, nil)}, found.assumptions
	}
	for _, line := range n.lines {
		if n.tired() {
			break
		}
		if found, ok := n.conflict(facts, line); ok {
			return []Step{n.step(depth, Breaks, nil, line)}, found.assumptions
		}
	}
	if line, c, from := n.derive(facts); c != nil {
		steps, used := n.tell(with(facts, c.literal), depth)
		if !slices.Contains(used, c.literal) {
			return steps, used
		}
		return slices.Insert(steps, 0, n.step(depth, Follows, c.words, line)), append(used, from...)
	}
	rest, ok := n.conflict(with(facts, n.denial), n.lines...)
	if !ok {
		rest = solution{assumptions: facts, origins: n.lines}
	}
	if len(rest.origins) > 1 && depth < deepestCase {
		if cases := n.open(facts, rest.origins); cases != nil {
			return n.split(facts, cases, depth)
		}
	}
	return []Step{n.step(depth, Concludes, nil, rest.origins...)}, rest.assumptions
}

// derive finds a new claim that one line adds to the facts.
func (n *narrator) derive(facts []logic.Lit) (line int, c *claim, from []logic.Lit) {
	for _, line := range n.lines {
		for i, c := range n.claims[line] {
			if n.tired() {
				return 0, nil, nil
			}
			if found, ok := n.conflict(with(facts, -c.literal), line); ok && !n.known(facts, c) {
				return line, &n.claims[line][i], found.assumptions
			}
		}
	}
	return 0, nil, nil
}

func (n *narrator) known(facts []logic.Lit, c claim) bool {
	_, ok := n.conflict(with(facts, -c.literal))
	return ok
}

// open returns a claim and its opposite, neither of which is known.
func (n *narrator) open(facts []logic.Lit, lines []int) []claim {
	for _, line := range lines {
		for cases := range slices.Chunk(n.claims[line], 2) {
			if !n.tired() && !n.known(facts, cases[0]) && !n.known(facts, cases[1]) {
				return cases
			}
		}
	}
	return nil
}

func (n *narrator) split(facts []logic.Lit, cases []claim, depth int) (steps []Step, used []logic.Lit) {
	for _, c := range cases {
		within, from := n.tell(with(facts, c.literal), depth+1)
		steps, used = append(append(steps, n.step(depth, Supposes, c.words)), within...), append(used, from...)
	}
	return steps, used
}
