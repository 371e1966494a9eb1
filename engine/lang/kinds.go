package lang

import (
	"iter"

	"pacstream/engine/column"
)

// kinds is the set of types that a value may still have.
type kinds uint8

const (
	booleanKind  kinds = 1 << column.Boolean
	numberKind   kinds = 1 << column.Number
	textKind     kinds = 1 << column.Text
	timeKind     kinds = 1 << column.Time
	durationKind kinds = 1 << column.Duration
	listKind     kinds = 1 << column.List

	numericKinds = numberKind | timeKind | durationKind
	anyKind      = booleanKind | textKind | numericKinds // that can be compared
)

func only(kind column.Kind) kinds { return 1 << kind }

// all yields the members, the likeliest first.
func (k kinds) all() iter.Seq[column.Kind] {
	return func(yield func(column.Kind) bool) {
		for _, kind := range [...]column.Kind{column.Number, column.Boolean, column.Text, column.Time, column.Duration, column.List} {
			if k&only(kind) != 0 && !yield(kind) {
				return
			}
		}
	}
}

func (k kinds) likeliest() column.Kind {
	for kind := range k.all() {
		return kind
	}
	return column.Presence
}

func (k kinds) String() string {
	if k == listKind {
		return "an array"
	}
	return "a " + k.likeliest().String()
}

var constantKinds = map[Op]kinds{True: booleanKind, False: booleanKind, Number: numberKind, String: textKind, Time: timeKind, Duration: durationKind}

// counted gives the kinds that a value has in arithmetic, where a condition counts as a number.
func (k kinds) counted() kinds {
	if k&booleanKind != 0 {
		return k&^booleanKind | numberKind
	}
	return k
}

// uncounted is the inverse of counted.
func (k kinds) uncounted() kinds {
	if k&numberKind != 0 {
		return k | booleanKind
	}
	return k
}

type signature struct{ left, right, result kinds }

// signatures are the meaningful uses of each arithmetic operator. Negate's only operand is on both sides.
var signatures = map[Op][]signature{
	Negate: {{numberKind, numberKind, numberKind}, {durationKind, durationKind, durationKind}},
	Add: {
		{numberKind, numberKind, numberKind}, {durationKind, durationKind, durationKind},
		{timeKind, durationKind, timeKind}, {durationKind, timeKind, timeKind},
	},
	Subtract: {
		{numberKind, numberKind, numberKind}, {durationKind, durationKind, durationKind},
		{timeKind, timeKind, durationKind}, {timeKind, durationKind, timeKind},
	},
	Multiply: {{numberKind, numberKind, numberKind}, {durationKind, numberKind, durationKind}, {numberKind, durationKind, durationKind}},
	Divide:   {{numberKind, numberKind, numberKind}, {durationKind, numberKind, durationKind}, {durationKind, durationKind, numberKind}},
}

// fit narrows the operands and result of an operator to those that some signature allows together.
func fit(op Op, given signature) signature {
	var fitting signature
	for _, s := range signatures[op] {
		if s.left&given.left.counted() != 0 && s.right&given.right.counted() != 0 && s.result&given.result != 0 {
			fitting = signature{fitting.left | s.left, fitting.right | s.right, fitting.result | s.result}
		}
	}
	return signature{fitting.left.uncounted(), fitting.right.uncounted(), fitting.result}
}
