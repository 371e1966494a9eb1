package reason

import (
	"iter"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// These bound one search, at about a tenth of a second.
const (
	solverSteps = 30_000_000
	mostLearned = 2000
)

const noReason = -1

// solver searches for one completion of one record, learning a clause from each conflict (Marques-Silva and Sakallah,
// 1999). It serves messages and explanations, never the counts. Each call starts afresh, so answers repeat.
type solver struct {
	constraints []linear
	given       int // how many of them are not learned
	occurs      [][]int32
	derivations []derivation // by learned constraint

	agenda   agenda[int32]
	isTrue   []bool  // by literal
	position []int   // by variable: on the trail
	reason   []int32 // by variable
	trail    []logic.Code
	levels   []int // where each decision is on the trail
	steps    int
}

// derivation says what a learned clause was derived from.
type derivation struct {
	constraints []int32
	fixed       []logic.Code // literals that were true before any decision
}

type verdict uint8

const (
	undecided verdict = iota
	satisfiable
	unsatisfiable
)

// solution holds a model, or else the assumptions and origins that conflict.
type solution struct {
	verdict     verdict
	model       []bool // by literal; valid until the next search
	assumptions []logic.Lit
	origins     []int
}

// newSolver takes constraints on variables from 1 up to, but not including, the given one.
func newSolver(constraints []linear, end int) *solver {
	return &solver{
		constraints: constraints, given: len(constraints), occurs: occurrences(constraints, 2*end), agenda: newAgenda[int32](len(constraints) + mostLearned),
		isTrue: make([]bool, 2*end), position: make([]int, end), reason: make([]int32, end),
	}
}

func (s *solver) reset() {
	for _, c := range s.constraints[s.given:] {
		for _, l := range c.literals {
			s.occurs[l] = s.occurs[l][:len(s.occurs[l])-1]
		}
	}
	clear(s.isTrue)
	s.constraints, s.derivations, s.trail, s.levels, s.steps = s.constraints[:s.given], nil, s.trail[:0], s.levels[:0], 0
	clear(s.agenda.queued)
	s.agenda.head = s.agenda.tail
}

// solve looks for a model of the assumptions, and of the constraints whose origins are in use.
func (s *solver) solve(assumptions []logic.Lit, inUse func(origin int) bool) solution {
	s.reset()
	for i, c := range s.constraints {
		if c.origin == fromDefinition || inUse(c.origin) {
			s.agenda.push(int32(i))
		}
		s.agenda.queued[i] = true // one that is not in use thus never gets on the agenda
	}
	for _, l := range assumptions {
		if s.isTrue[l.Not().Code()] {
			return solution{verdict: unsatisfiable, assumptions: []logic.Lit{l, -l}}
		}
		if !s.isTrue[l.Code()] {
			s.assign(l.Code(), noReason)
		}
	}
	for next := logic.Code(2); s.steps < solverSteps && len(s.derivations) < mostLearned; {
		if conflict := s.propagate(); conflict != noReason {
			if len(s.levels) == 0 {
				return s.blame(conflict)
			}
			s.learn(conflict)
			next = 2
			continue
		}
		for int(next) < len(s.isTrue) && s.assigned(next) {
			next += 2
		}
		if int(next) == len(s.isTrue) {
			return solution{verdict: satisfiable, model: s.isTrue}
		}
		s.levels = append(s.levels, len(s.trail))
		s.assign(s.choose(next^1), noReason)
	}
	return solution{}
}

func (s *solver) assigned(l logic.Code) bool { return s.isTrue[l] || s.isTrue[l^1] }

// choose prefers a literal of a recently learned clause that is not yet satisfied.
func (s *solver) choose(otherwise logic.Code) logic.Code {
	const recent = 64
	for _, c := range slices.Backward(s.constraints[max(s.given, len(s.constraints)-recent):]) {
		s.steps += len(c.literals)
		if !slices.ContainsFunc(c.literals, func(l logic.Code) bool { return s.isTrue[l] }) {
			return c.literals[slices.IndexFunc(c.literals, func(l logic.Code) bool { return !s.assigned(l) })]
		}
	}
	return otherwise
}

func (s *solver) assign(l logic.Code, reason int32) {
	s.isTrue[l], s.position[l>>1], s.reason[l>>1], s.trail = true, len(s.trail), reason, append(s.trail, l)
	for _, c := range s.occurs[l^1] {
		s.agenda.push(c)
	}
}

// propagate returns a constraint that is broken, if it meets one. It sums each slack afresh, so that constraints can be
// learned or left out between any two steps. The propagator of proof/search keeps its slacks, and needs fixed rows.
func (s *solver) propagate() int32 {
	for index, ok := s.agenda.pop(); ok; index, ok = s.agenda.pop() {
		c := &s.constraints[index]
		s.steps += len(c.literals) + 1
		slack := -c.bound
		for i, l := range c.literals {
			if !s.isTrue[l^1] {
				slack += c.weight(i)
			}
		}
		if slack < 0 {
			s.agenda.push(index)
			return index
		}
		for i, l := range c.literals {
			if c.weight(i) > slack && !s.assigned(l) {
				s.assign(l, index)
			}
		}
	}
	return noReason
}

// causes yields the true literals, placed before a spot on the trail, that went against a constraint.
func (s *solver) causes(constraint int32, before int) iter.Seq[logic.Code] {
	return func(yield func(logic.Code) bool) {
		for _, l := range s.constraints[constraint].literals {
			if s.isTrue[l^1] && s.position[l>>1] < before && !yield(l^1) {
				return
			}
		}
	}
}

// learn resolves back to the first unique implication point, and jumps to the level at which that is forced.
func (s *solver) learn(conflict int32) {
	var from derivation
	clause, seen := []logic.Code{0}, map[logic.Code]bool{}
	open, latest := 0, -1 // causes at the last level; the last position of any other
	for at, reason := len(s.trail), conflict; ; open-- {
		from.constraints = append(from.constraints, reason)
		for l := range s.causes(reason, at) {
			s.steps += 8
			switch position := s.position[l>>1]; {
			case seen[l]:
			case position < s.levels[0]:
				from.fixed = append(from.fixed, l)
			case position < s.levels[len(s.levels)-1]:
				clause, latest = append(clause, l^1), max(latest, position)
			default:
				open++
			}
			seen[l] = true
		}
		for at--; !seen[s.trail[at]]; {
			at--
		}
		clause[0], reason = s.trail[at]^1, s.reason[s.trail[at]>>1]
		if open == 1 {
			break
		}
	}
	level, _ := slices.BinarySearch(s.levels, latest+1)
	for _, l := range s.trail[s.levels[level]:] {
		s.isTrue[l] = false
	}
	s.trail, s.levels = s.trail[:s.levels[level]], s.levels[:level]
	index := int32(len(s.constraints))
	for _, l := range clause {
		s.occurs[l] = append(s.occurs[l], index)
	}
	s.constraints, s.derivations = append(s.constraints, linear{literals: clause, bound: 1}), append(s.derivations, from)
	s.assign(clause[0], index)
}

// blame traces a conflict before any decision back to assumptions and given constraints.
func (s *solver) blame(conflict int32) solution {
	result := solution{verdict: unsatisfiable}
	blamed, traced := map[int32]bool{}, map[logic.Code]bool{}
	var trace func(l logic.Code)
	var use func(constraint int32)
	use = func(constraint int32) {
		if blamed[constraint] {
			return
		}
		blamed[constraint] = true
		if int(constraint) < s.given {
			result.origins = append(result.origins, s.constraints[constraint].origin)
			return
		}
		from := s.derivations[int(constraint)-s.given]
		for _, c := range from.constraints {
			use(c)
		}
		for _, l := range from.fixed {
			trace(l)
		}
	}
	trace = func(l logic.Code) {
		switch reason := s.reason[l>>1]; {
		case traced[l]:
		case reason == noReason:
			traced[l], result.assumptions = true, append(result.assumptions, l.Lit())
		default:
			traced[l] = true
			use(reason)
			for cause := range s.causes(reason, s.position[l>>1]) {
				trace(cause)
			}
		}
	}
	use(conflict)
	for cause := range s.causes(conflict, len(s.trail)) {
		trace(cause)
	}
	result.origins = slices.DeleteFunc(lists.SortedSet(result.origins), func(origin int) bool { return origin < 0 })
	return result
}

// mostTries is the number of members that shrink tries to do without.
const mostTries = 200

// shrink drops from a set that suffices, last first, each member that it can do without.
func shrink[T any](set []T, suffices func([]T) bool) []T {
	for i, tries := len(set)-1, 0; i >= 0 && tries < mostTries; i, tries = i-1, tries+1 {
		if smaller := slices.Delete(slices.Clone(set), i, i+1); suffices(smaller) {
			set = smaller
		}
	}
	return set
}

func everyLine(int) bool { return true }

// among selects some lines, which are in order.
func among(lines []int) func(origin int) bool {
	return func(origin int) bool {
		_, found := slices.BinarySearch(lines, origin)
		return found
	}
}

// fewestLines shrinks the lines of a conflict, for as long as that takes no more work than one long search.
func (s *solver) fewestLines(assumptions []logic.Lit, lines []int) []int {
	steps := 0
	return shrink(lines, func(fewer []int) bool {
		if steps > solverSteps {
			return false
		}
		defer func() { steps += s.steps }()
		return s.solve(assumptions, among(fewer)).verdict == unsatisfiable
	})
}
