// Package lang is the rule language: it parses conditions on a record, infers the types of their fields and prints
// them back in one canonical spelling.
package lang

import (
	"fmt"
	"iter"
	"math/big"
	"slices"

	"pacstream/engine/column"
)

// Source is a piece of the user's text. Locate turns a byte offset in it into "file:line:column".
type Source struct {
	Text   string
	Locate func(offset int) string
	Scope  *Scope // may be nil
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

// Op is the kind of an expression.
type Op uint8

// The kinds of expression. And, Or and Xor take two or more arguments. In and NotIn take the value and then the
// list; Exactly, AtMost and AtLeast the count and then the conditions.
const (
	True Op = iota
	False
	Number
	String
	Time
	Duration
	Field

	Negate
	Add
	Subtract
	Multiply
	Divide

	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	In
	NotIn

	Not
	And
	Xor
	Or
	Implies
	Iff

	Has
	Matches
	Exactly
	AtMost
	AtLeast
)

// Constant reports whether the expression is a literal.
func (op Op) Constant() bool { return op < Field }

// Arithmetic reports whether the expression computes a number, a time or a duration.
func (op Op) Arithmetic() bool { return Negate <= op && op <= Divide }

// Comparison reports whether the expression compares values.
func (op Op) Comparison() bool { return Equal <= op && op <= NotIn }

// Negative reports whether a comparison is != or not in.
func (op Op) Negative() bool { return op == NotEqual || op == NotIn }

// Accepts reports whether a comparison, or the opposite of a Negative one, holds of values in the given order.
func (op Op) Accepts(order int) bool {
	switch {
	case order < 0:
		return op == Less || op == LessEqual
	case order > 0:
		return op == Greater || op == GreaterEqual
	}
	return op != Less && op != Greater
}

// Expr is a condition or a value. It never changes once parsed.
type Expr struct {
	Op    Op
	Args  []*Expr
	Path  column.Path // of a Field
	Text  string      // of a String
	Value *big.Rat    // of a Number; in microseconds for a Time or Duration

	at      place
	height  int
	counted bool // a Field that is a condition even within arithmetic
}

func node(op Op, at place, args ...*Expr) *Expr {
	e := &Expr{Op: op, Args: args, at: at}
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	return e
}

// join combines conditions with And or Or, however few they are.
func join(op Op, at place, args []*Expr) *Expr {
	switch {
	case len(args) == 1:
		return args[0]
	case len(args) > 1:
		return node(op, at, args...)
	case op == And:
		return node(True, at)
	}
	return node(False, at)
}

// Negation returns the opposite condition, in the words that a person would choose.
func (e *Expr) Negation() *Expr {
	if e.Op == Not {
		return e.Args[0]
	}
	for _, pair := range [...][2]Op{{True, False}, {Equal, NotEqual}, {Less, GreaterEqual}, {LessEqual, Greater}, {In, NotIn}} {
		if i := slices.Index(pair[:], e.Op); i >= 0 {
			return node(pair[1-i], e.at, e.Args...)
		}
	}
	return node(Not, e.at, e)
}

// Conjunction returns the condition that all the given ones hold.
func Conjunction(conditions []*Expr) *Expr { return join(And, place{source: &Source{}}, conditions) }

// Place returns where the expression starts.
func (e *Expr) Place() string { return e.at.String() }

// All yields the expression and everything within it, in reading order.
func (e *Expr) All() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(yield) }
}

func (e *Expr) walk(yield func(*Expr) bool) bool {
	if !yield(e) {
		return false
	}
	for _, arg := range e.Args {
		if !arg.walk(yield) {
			return false
		}
	}
	return true
}

// Fields returns the distinct fields that the expression names, in order of first use.
func (e *Expr) Fields() []column.Path {
	var paths []column.Path
	seen := map[string]bool{}
	for part := range e.All() {
		if part.Op != Field {
			continue
		}
		if name := FieldName(part.Path); !seen[name] {
			seen[name] = true
			paths = append(paths, part.Path)
		}
	}
	return paths
}

// Locate returns where the field is first named, or else where the expression starts.
func (e *Expr) Locate(field column.Path) string {
	name := FieldName(field)
	for part := range e.All() {
		if part.Op == Field && FieldName(part.Path) == name {
			return part.Place()
		}
	}
	return e.Place()
}
