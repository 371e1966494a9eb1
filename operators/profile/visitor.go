package profile

import (
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// Nothing is the tally, and the decider, of an operator whose workers add to something that they share.
type Nothing struct{}

// Merge has nothing to add.
func (Nothing) Merge(Nothing) {}

// Code has nothing to write.
func (Nothing) Code(*wire.Codec) {}

// Size is zero.
func (Nothing) Size() int { return 0 }

// Decide has nothing to weigh.
func (Nothing) Decide(operators.Tick, uint64, Nothing, *operators.Step) {}

// Visit is the counter of such an operator.
type Visit func(*operators.Batch, operators.Span)

// Stamp never changes.
func (Visit) Stamp() uint64 { return 0 }

// Count visits each span.
func (v Visit) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []Nothing {
	for _, span := range spans {
		v(b, span)
	}
	return make([]Nothing, len(spans))
}
