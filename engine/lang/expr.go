// Package lang is the rule language. A condition goes through four passes: it is parsed; grounded, which resolves its
// names and writes out the quantifiers over domains; normalised; and checked, which infers the types of its fields.
// It prints back in one canonical spelling.
package lang

import (
	"fmt"
	"iter"
	"math/big"

	"pacstream/engine/column"
)

// Source is a piece of the user's text. Locate turns a byte offset in it into "file:line:column".
type Source struct {
	Text   string
	Locate func(offset int) string
	Scope  *Scope // may be nil
	// OfPeriod allows aggregates. Such a condition must go through Types.Period before anything judges it.
	OfPeriod bool
	// InRulesFile says that a person wrote it there. What it makes of spaces then bears on how its fields are read.
	InRulesFile bool
	// Related has the collections by name. It is nil where a condition may not look at other records at all.
	Related map[string]Collection
}

// place is a spot in a source. It is resolved only when a message needs it.
type place struct {
	source *Source
	offset int
}

func (p place) String() string {
	if p.source.Locate == nil {
		return fmt.Sprintf("column %d", p.offset+1)
	}
	return p.source.Locate(p.offset)
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Expr is a condition or a value. It never changes once Parse has returned it.
type Expr struct {
	Op       Op
	Args     []*Expr
	Path     column.Path // of a Field; for an Element, from the element on
	Text     string      // of a String
	Value    *big.Rat    // of a Number; in microseconds for a Time or Duration
	Function *Function   // of a Call
	Lookup   *Lookup     // of a Field whose value other records give

	// A quantifier's one argument is its array. Body is about each element of that, which Variable stands for.
	Body     []*Expr
	Variable *Variable // also of an Element

	at      place
	height  int
	counted bool    // a Field that is a condition even within arithmetic
	syntax  *syntax // until it is grounded
}

// Variable stands for each element of an array in turn.
type Variable struct {
	Name  string
	array *Expr

	related bool // the array is a Collection
	size    bool // its quantifier is the Count that stands for the len of that
}

func node(op Op, at place, args ...*Expr) *Expr {
	e := &Expr{Op: op, Args: args, at: at}
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	return e
}

func quantifier(op Op, at place, v *Variable, body ...*Expr) *Expr {
	e := node(op, at, v.array)
	e.Variable, e.Body = v, body
	return e
}

// join combines conditions with And or Or, however few they are.
func join(op Op, at place, args []*Expr) *Expr {
	switch {
	case len(args) == 1:
		return args[0]
	case len(args) > 1:
		return node(op, at, args...)
	}
	return truthOf(op == And, at)
}

// Negation returns the opposite condition, in the words that a person would choose.
func (e *Expr) Negation() *Expr {
	if e.Op == True || e.Op == False {
		return truthOf(e.Op == False, e.at)
	}
	return e.Negated()
}

// Negated is Negation, but spells the opposite of a constant with not.
func (e *Expr) Negated() *Expr {
	if opposite, ok := opposites[e.Op]; ok {
		return node(opposite, e.at, e.Args...)
	}
	if e.Op == Not {
		return e.Args[0]
	}
	return node(Not, e.at, e)
}

// Combine returns an operator over other expressions, at this one's place. And and Or take any number of them.
func (e *Expr) Combine(op Op, args ...*Expr) *Expr {
	if op == And || op == Or {
		return join(op, e.at, args)
	}
	return node(op, e.at, args...)
}

func truthOf(holds bool, at place) *Expr {
	if holds {
		return node(True, at)
	}
	return node(False, at)
}

// Conjunction returns the condition that all the given ones hold.
func Conjunction(conditions []*Expr) *Expr { return join(And, place{source: &Source{}}, conditions) }

// Place returns where the expression starts.
func (e *Expr) Place() string { return e.at.String() }

// All yields the expression and everything within it, in reading order, but not the bodies of quantifiers.
func (e *Expr) All() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(false, yield) }
}

// withBodies is All with the bodies too.
func (e *Expr) withBodies() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(true, yield) }
}

func (e *Expr) walk(bodies bool, yield func(*Expr) bool) bool {
	if !yield(e) {
		return false
	}
	for _, arg := range e.Args {
		if !arg.walk(bodies, yield) {
			return false
		}
	}
	for i := 0; bodies && i < len(e.Body); i++ {
		if !e.Body[i].walk(bodies, yield) {
			return false
		}
	}
	return true
}

// Contains reports whether the expression, or a part of it outside the bodies of quantifiers, is as wanted.
func (e *Expr) Contains(wanted func(*Expr) bool) bool {
	return !e.walk(false, func(part *Expr) bool { return !wanted(part) })
}
