package learn

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Row is a masked example: what one record shows of each atom.
type Row []Answer

// Atom spells a condition and its negation, each so that it can stand beside `and` without brackets.
type Atom struct{ True, False string }

// Is returns the literal that says that the atom is true. Atoms are variables that count from 0.
func Is(atom int) logic.Code { return logic.Code(2 * atom) }

// Op is the kind of a formula.
type Op uint8

// The kinds of formula, those that bind tighter first.
const (
	Leaf Op = iota
	AtLeast
	And
	Xor
	Or
)

// Formula is a Boolean function of atoms. An And of nothing is true, and an Or of nothing false.
type Formula struct {
	Op      Op         `json:",omitempty"`
	Literal logic.Code `json:",omitempty"` // of a Leaf
	Of      []Formula  `json:",omitempty"`
	Weights []int      `json:",omitempty"` // of AtLeast: how many times each operand counts
	Need    int        `json:",omitempty"` // of AtLeast
}

// Join connects literals.
func Join(op Op, literals []logic.Code) Formula {
	return Formula{Op: op, Of: lists.Map(literals, func(l logic.Code) Formula { return Formula{Literal: l} })}
}

// Classify answers only what holds however the row's masked atoms are filled in.
func (f Formula) Classify(row Row) Answer {
	switch f.Op {
	case Leaf:
		if f.Literal.Negative() {
			return row[f.Literal.Var()].Not()
		}
		return row[f.Literal.Var()]
	case AtLeast:
		var weight [3]int
		for i := range f.Of {
			weight[f.Of[i].Classify(row)] += f.Weights[i]
		}
		if weight[Yes] < f.Need && weight[Yes]+weight[Unknown] >= f.Need {
			return Unknown
		}
		return Known(weight[Yes] >= f.Need)
	case Xor:
		odd := false
		for i := range f.Of {
			answer := f.Of[i].Classify(row)
			if answer == Unknown {
				return Unknown
			}
			odd = odd != (answer == Yes)
		}
		return Known(odd)
	}
	decisive := Known(f.Op == Or)
	result := decisive.Not()
	for i := range f.Of {
		switch f.Of[i].Classify(row) {
		case decisive:
			return decisive
		case Unknown:
			result = Unknown
		}
	}
	return result
}

// Length is the formula's length in nats under a prefix code, so e^−Length sums to at most 1 over all formulas.
func (f Formula) Length(atoms int) float64 {
	if f.Op == Leaf {
		return math.Ln2 + math.Log(float64(2*atoms))
	}
	// One bit says that this is no leaf, two give the connective, and one for each operand says whether it is there.
	length := float64(3+len(f.Of)+1) * math.Ln2
	for _, operand := range f.Of {
		length += operand.Length(atoms)
	}
	if f.Op == AtLeast {
		length += CountLength(f.Need)
		for _, w := range f.Weights {
			length += CountLength(w - 1)
		}
	}
	return length
}

// CountLength is the length in nats of a number from 0 up, under a prefix code.
func CountLength(n int) float64 { return math.Log(float64(n+1) * float64(n+2)) }

// Text spells the formula in the rule language.
func (f Formula) Text(atoms []Atom) string { return f.text(atoms, false) }

func (f Formula) text(atoms []Atom, operand bool) string {
	switch {
	case f.Op == Leaf && f.Literal.Negative():
		return atoms[f.Literal.Var()].False
	case f.Op == Leaf:
		return atoms[f.Literal.Var()].True
	case len(f.Of) == 0:
		return strconv.FormatBool(f.Classify(nil) == Yes)
	case f.Op == AtLeast && (len(f.Of) > 1 || f.Need < 1 || f.Need > f.Weights[0]):
		parts := []string{strconv.Itoa(f.Need)}
		for i, of := range f.Of {
			parts = append(parts, slices.Repeat([]string{of.text(atoms, false)}, f.Weights[i])...)
		}
		return "at_least(" + strings.Join(parts, ", ") + ")"
	case len(f.Of) == 1:
		return f.Of[0].text(atoms, operand)
	}
	parts := lists.Map(f.Of, func(of Formula) string { return of.text(atoms, true) })
	text := strings.Join(parts, map[Op]string{And: " and ", Xor: " xor ", Or: " or "}[f.Op])
	if operand {
		return "(" + text + ")"
	}
	return text
}

// Rule is a formula over named atoms: the hypothesis of every learner that reads rows.
type Rule struct {
	Formula
	Atoms []Atom
	Class float64 // ln |C|
}

// NewRule places the formula in the class of those that are no longer.
func NewRule(f Formula, atoms []Atom) Rule { return Rule{f, atoms, f.Length(len(atoms))} }

// String spells the rule in the rule language.
func (r Rule) String() string { return r.Text(r.Atoms) }

// LogClass implements Hypothesis.
func (r Rule) LogClass() float64 { return r.Class }

// Compact returns the formula over only the atoms that it reads, and the former number of each, ascending.
func (f Formula) Compact() (Formula, []int) {
	var used []int
	f.renumbered(func(atom int) int {
		used = append(used, atom)
		return atom
	})
	used = lists.SortedSet(used)
	return f.renumbered(func(atom int) int { return slices.Index(used, atom) }), used
}

func (f Formula) renumbered(number func(atom int) int) Formula {
	if f.Op == Leaf {
		f.Literal = Is(number(f.Literal.Var())) | f.Literal&1
	}
	f.Of = slices.Clone(f.Of)
	for i := range f.Of {
		f.Of[i] = f.Of[i].renumbered(number)
	}
	return f
}
