package verdict

import (
	"cmp"
	"maps"
	"slices"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// MaxSamples is how many refuted records a group remembers.
const MaxSamples = 3

// Sample is a refuted record.
type Sample struct {
	Position operators.Position
	Show     []string // the names of Values, which outlive an edit of the rule's `show`
	Values   Key

	tick int64 // the Total of the tick that brought it
}

// Code writes or reads the sample.
func (s *Sample) Code(c *wire.Codec) {
	s.Position.Code(c)
	wire.Slice(c, &s.Show, wire.Text)
	wire.Text(c, &s.Values)
	c.Ints(&s.tick)
}

// Latest adds more samples to those kept, and returns the latest few, latest first.
func Latest(kept []Sample, more ...Sample) []Sample {
	for _, sample := range more {
		at, _ := slices.BinarySearchFunc(kept, sample, func(a, b Sample) int {
			return cmp.Or(cmp.Compare(b.tick, a.tick), b.Position.Compare(a.Position))
		})
		if at < MaxSamples {
			kept = slices.Insert(kept[:min(len(kept), MaxSamples-1)], at, sample)
		}
	}
	return kept
}

// shown returns the samples that came after the given total.
func (c *Claim) shown(samples []Sample, after int64) []schemas.Sample {
	shown := []schemas.Sample{}
	for _, s := range samples {
		if s.tick > after {
			shown = append(shown, s.Shown(c.Show))
		}
	}
	return shown
}

// Shown returns the sample in its published form, with only the values that may be shown today.
func (s Sample) Shown(show []string) schemas.Sample {
	values := s.Values.Values(s.Show)
	maps.DeleteFunc(values, func(name string, _ *string) bool { return !slices.Contains(show, name) })
	return s.Position.Sample(values)
}
