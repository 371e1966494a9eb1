package monitor

import (
	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// Operators differ in their type of tally. These adapters hide it, so that one list can hold them all.

type operator = operators.Operator[opaque]

type opaque interface {
	Merge(opaque)
	Code(*wire.Codec)
	Size() int
	Release()
}

func erase[T operators.Tally[T]](o operators.Operator[T]) operator { return erasedOperator[T]{o} }

type erasedOperator[T operators.Tally[T]] struct{ operators.Operator[T] }

func (o erasedOperator[T]) NewTally() opaque { return erasedTally[T]{o.Operator.NewTally()} }

func (o erasedOperator[T]) NewCounter(schema *column.Schema, plans operators.Plans) (operators.Counter[opaque], error) {
	counter, err := o.Operator.NewCounter(schema, plans)
	return erasedCounter[T]{counter}, err
}

func (o erasedOperator[T]) NewDecider() (operators.Decider[opaque], operators.Roles) {
	decider, roles := o.Operator.NewDecider()
	return erasedDecider[T]{decider}, roles
}

type erasedTally[T operators.Tally[T]] struct{ tally T }

func (t erasedTally[T]) Merge(other opaque) { t.tally.Merge(other.(erasedTally[T]).tally) }
func (t erasedTally[T]) Code(c *wire.Codec) { t.tally.Code(c) }
func (t erasedTally[T]) Size() int          { return t.tally.Size() }

// Release lets a tally that has a method of this name reuse its memory.
func (t erasedTally[T]) Release() {
	if reusable, ok := any(t.tally).(interface{ Release() }); ok {
		reusable.Release()
	}
}

type erasedCounter[T operators.Tally[T]] struct{ operators.Counter[T] }

func (c erasedCounter[T]) Count(b *operators.Batch, spans []operators.Span, emit func(schemas.Published)) []opaque {
	return lists.Map(c.Counter.Count(b, spans, emit), func(tally T) opaque { return erasedTally[T]{tally} })
}

type erasedDecider[T operators.Tally[T]] struct{ operators.Decider[T] }

func (d erasedDecider[T]) Decide(tick operators.Tick, stamp uint64, sum opaque, step *operators.Step) {
	d.Decider.Decide(tick, stamp, sum.(erasedTally[T]).tally, step)
}
