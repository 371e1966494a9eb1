package proof

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"pacstream/engine/lists"
)

// A Kind is a proof system, by the name that users give it.
type Kind string

// The proof systems.
const (
	Treelike      Kind = "treelike"
	Resolution    Kind = "resolution"
	KDNF          Kind = "kdnf"
	CuttingPlanes Kind = "cutting-planes"
	Polynomial    Kind = "polynomial"
	PCR           Kind = "pcr"
)

// LargePrime is the default modulus of polynomial calculus.
const LargePrime = 1<<61 - 1

// A System is a proof system with its bounds. Bounds apply after restriction, and only to derived lines, except that
// polynomial calculus also ignores inputs above its degree.
type System struct {
	Kind    Kind
	Space   int64 // treelike: clauses held at once
	Width   int64 // resolution: literals in a clause; kdnf: terms in a line; cutting-planes: variables in a line
	Terms   int64 // kdnf: literals in a term; cutting-planes: another name for Width
	Norm    int64 // cutting-planes: the sum of the magnitudes of a line's coefficients and bound
	Degree  int64 // polynomial, pcr: variables in a monomial
	Modulus int64 // polynomial, pcr: the prime that the arithmetic is taken modulo
}

var defaults = []System{
	{Kind: Treelike, Space: 4},
	{Kind: Resolution, Width: 3},
	{Kind: KDNF, Width: 3, Terms: 2},
	{Kind: CuttingPlanes, Width: 64, Norm: 128},
	{Kind: Polynomial, Degree: 4, Modulus: LargePrime},
	{Kind: PCR, Degree: 4, Modulus: LargePrime},
}

// Kinds lists the names of the proof systems.
func Kinds() []string {
	return lists.Map(defaults, func(s System) string { return string(s.Kind) })
}

type bound struct {
	name        string
	value       *int64
	least, most int64
}

func (s *System) bounds() []bound {
	const most = 1 << 20
	return []bound{
		{"space", &s.Space, 1, most},
		{"width", &s.Width, 1, most},
		{"terms", &s.Terms, 1, most},
		{"norm", &s.Norm, 1, 1 << 30},
		{"degree", &s.Degree, 1, most},
		{"modulus", &s.Modulus, 2, LargePrime},
	}
}

// Complete fills in the bounds that are zero with the system's defaults. It is an error to name no known system, or to
// give a bound that is out of range or that the system does not have.
func (s System) Complete() (System, error) {
	i := slices.Index(Kinds(), string(s.Kind))
	if i < 0 {
		return s, fmt.Errorf("unknown proof system %q: choose from %s", s.Kind, strings.Join(Kinds(), ", "))
	}
	if s.Kind == CuttingPlanes && s.Terms != 0 { // a line's terms are its variables
		s.Width, s.Terms = min(cmp.Or(s.Width, s.Terms), s.Terms), 0
	}
	usual := defaults[i].bounds()
	for j, b := range s.bounds() {
		*b.value = cmp.Or(*b.value, *usual[j].value)
		switch {
		case *b.value == 0:
		case *usual[j].value == 0:
			return s, fmt.Errorf("%s is not a bound of this system, whose default is %s", b.name, defaults[i])
		case *b.value < b.least || *b.value > b.most:
			return s, fmt.Errorf("%s must be from %d to %d, not %d", b.name, b.least, b.most, *b.value)
		}
	}
	if s.Modulus != 0 && s.Modulus != LargePrime && !big.NewInt(s.Modulus).ProbablyPrime(0) {
		return s, fmt.Errorf("modulus must be a prime, not %d", s.Modulus)
	}
	return s, nil
}

// String gives the system and its bounds, such as "kdnf, width 3, terms 2".
func (s System) String() string {
	parts := []string{string(s.Kind)}
	for _, b := range s.bounds() {
		if *b.value != 0 && *b.value != LargePrime {
			parts = append(parts, fmt.Sprintf("%s %d", b.name, *b.value))
		}
	}
	return strings.Join(parts, ", ")
}

// A Budget limits one search. It counts work and not time, so that results repeat. Zero fields take the defaults.
type Budget struct {
	Steps int64 // elementary operations, such as visiting a literal
	Bytes int64 // the size of the lines and indexes that the search keeps
}

// The default budget, and the most memory that a search can address.
const (
	DefaultSteps = 200_000_000
	DefaultBytes = 128 << 20
	MaxBytes     = 8 << 30
)

// An Outcome is the result of a search.
type Outcome uint8

// The outcomes. Only Refuted says anything about the formula's truth.
const (
	NotRefuted Outcome = iota // no refutation exists within the bounds
	Refuted
	OverBudget // the search was cut short
)

func (o Outcome) String() string {
	return [...]string{"not refuted", "refuted", "over budget"}[o]
}
