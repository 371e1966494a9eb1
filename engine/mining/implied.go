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
		p.containing[l.Code()] = append(p.containing[l.Code()], clause)
	}
}

// Imply reports whether making all of the clause's literals false leads to a conflict.
func (p *Premises) Imply(clause logic.Clause) bool {
	p.fit(clause)
	for _, l := range p.trail {
		p.isTrue[l.Code()] = false
	}
	p.trail = p.trail[:0]
	for _, l := range clause {
		p.assign(l.Not())
	}
	open := func(l logic.Lit) bool { return !p.isTrue[l.Not().Code()] }
	for next := 0; next < len(p.trail); next++ {
		for _, premise := range p.containing[p.trail[next].Not().Code()] {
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
	if !p.isTrue[l.Code()] {
		p.isTrue[l.Code()], p.trail = true, append(p.trail, l)
	}
}
