// Package mining counts how often each narrow clause over some atoms is observed and violated, finds the minimal ones
// that are valid, and picks those that a person would want to read.
//
// A clause is measured on the records in which all of its atoms are known. Learning every narrow clause is the first
// step of Juba, "Restricted Distribution Automatizability in PAC-Semantics" (ITCS 2015).
package mining

import (
	"slices"

	"pacstream/engine/logic"
)

const (
	// MaxWidth lets the sign patterns of a set of atoms fit in one word.
	MaxWidth = 6
	// maxCandidates keeps a Table within about 270 MB, however much is masked.
	maxCandidates = 1 << 26
)

// Form is the shape of an atom, which decides how its negation reads and which atoms are its variants.
type Form uint8

// The forms.
const (
	Flag      Form = iota // a Boolean, has(f) or any other condition
	Category              // f = constant
	Threshold             // f > constant
)

// Atom is what mining needs to know of a condition. Atom i is variable i+1 of a clause.
type Atom struct {
	Form Form
	// Group is shared by the atoms that are known in the same records. Groups count from 0.
	Group int
	// Compares and Has number the fields whose values it reads, and those whose presence it asks.
	Compares, Has []int
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(field int) bool { return slices.Contains(b, field) })
}

// Space is the clauses of up to Width literals over some atoms.
//
// Records come as one bitmap for each item: first, for each atom, where it is true; then, for each group, where it is
// masked. Every count of a clause follows from those of sets of items, which for unmasked atoms are 2^Width times fewer.
type Space struct {
	Atoms []Atom
	Width int
}

// Items is the number of bitmaps.
func (s *Space) Items() int {
	groups := 0
	for _, a := range s.Atoms {
		groups = max(groups, a.Group+1)
	}
	return len(s.Atoms) + groups
}

func (s *Space) maskedItem(atom int) int { return len(s.Atoms) + s.Atoms[atom].Group }

func (s *Space) atom(l logic.Lit) *Atom { return &s.Atoms[l.Var()-1] }

// clashes says, for each atom, which lower ones may not share a clause with it, or is nil if all may. It keeps has(f)
// from a clause that compares f, where it would be true of every record measured.
func (s *Space) clashes() [][]bool {
	clashes := make([][]bool, len(s.Atoms))
	for i := range s.Atoms {
		for j := 0; j < len(s.Atoms) && len(s.Atoms[i].Has) > 0; j++ {
			if higher := max(i, j); i != j && overlap(s.Atoms[i].Has, s.Atoms[j].Compares) {
				if clashes[higher] == nil {
					clashes[higher] = make([]bool, higher)
				}
				clashes[higher][min(i, j)] = true
			}
		}
	}
	return clashes
}

// Candidates is the number of clauses, among which the chance of error is shared.
func (s *Space) Candidates() float64 { return max(logic.CountClauses(len(s.Atoms), s.Width), 1) }

// MostAtoms is the number of atoms that can be mined at a width.
func MostAtoms(width int) int {
	const most = 2000
	atoms := 1
	for atoms < most && logic.CountClauses(atoms+1, width) <= maxCandidates {
		atoms++
	}
	return atoms
}

// Counts are the records in which all of a clause's atoms are known, and those of them in which it is false.
type Counts struct{ Observed, Violations int64 }

// Plus adds the counts of other records.
func (c Counts) Plus(other Counts) Counts {
	return Counts{c.Observed + other.Observed, c.Violations + other.Violations}
}
