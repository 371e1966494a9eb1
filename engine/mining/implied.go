package mining

import (
	"slices"

	"pacstream/engine/logic"
)

// Premises holds clauses, and finds by unit propagation what follows from them. The zero value holds none.
type Premises struct {
	containing [][]logic.Clause // by literal
	isTrue     []bool           // by literal
	trail      []logic.Lit
}

func index(l logic.Lit) int {
	if l < 0 {
		return 2*l.Var() + 1
	}
	return 2 * l.Var()
}

func (p *Premises) fit(clause logic.Clause) {
	for _, l := range clause {
		for len(p.isTrue) <= 2*l.Var()+1 {
			p.containing, p.isTrue = append(p.containing, nil), append(p.isTrue, false)
		}
	}
}

// Add makes a clause a premise, without copying it.
func (p *Premises) Add(clause logic.Clause) {
	p.fit(clause)
	for _, l := range clause {
		p.containing[index(l)] = append(p.containing[index(l)], clause)
	}
}

// Imply reports whether making all of the clause's literals false leads to a conflict.
func (p *Premises) Imply(clause logic.Clause) bool {
	p.fit(clause)
	for _, l := range p.trail {
		p.isTrue[index(l)] = false
	}
	p.trail = p.trail[:0]
	for _, l := range clause {
		p.assign(l.Not())
	}
	open := func(l logic.Lit) bool { return !p.isTrue[index(l.Not())] }
	for next := 0; next < len(p.trail); next++ {
		for _, premise := range p.containing[index(p.trail[next].Not())] {
			first := slices.IndexFunc(premise, open)
			if first < 0 {
				return true
			}
			if !slices.ContainsFunc(premise[first+1:], open) {
				p.assign(premise[first])
			}
		}
	}
	return false
}

func (p *Premises) assign(l logic.Lit) {
	if !p.isTrue[index(l)] {
		p.isTrue[index(l)], p.trail = true, append(p.trail, l)
	}
}
