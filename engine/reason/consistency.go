package reason

import (
	"fmt"
	"strings"

	"pacstream/engine/lists"
)

// checkConsistency names a few lines that no record could satisfy together, if it finds any.
func (p *Program) checkConsistency() error {
	for _, q := range p.consistency {
		if lines := p.conflict(q); lines != nil {
			return p.contradiction(lines)
		}
	}
	if p.arithmetic == nil {
		return nil
	}
	for _, part := range p.arithmetic.parts {
		if lines := p.arithmetic.conflict(part); lines != nil {
			return p.contradiction(lines)
		}
	}
	return nil
}

func (p *Program) conflict(q *question) []int {
	if !q.never[0] && !q.propagated {
		return nil
	}
	e := newEncoding(p.formulas, q.given, false)
	s := e.newSolver()
	if found := s.solve(nil, everyLine); found.verdict == unsatisfiable {
		return s.fewestLines(nil, found.origins)
	}
	if q.never[0] {
		return linesOf(q.given[0].facts)
	}
	return nil
}

func (p *Program) contradiction(lines []int) error {
	const mostShown = 10
	var list strings.Builder
	for _, line := range lists.First(lines, mostShown) {
		fmt.Fprintf(&list, "\n  %s: %s", p.lines[line].Place(), p.lines[line].Brief())
	}
	if len(lines) > mostShown {
		fmt.Fprintf(&list, "\n  and %d more", len(lines)-mostShown)
	}
	return fmt.Errorf("%s: the knowledge contradicts itself; no record can satisfy:%s", p.lines[lines[0]].Place(), &list)
}
