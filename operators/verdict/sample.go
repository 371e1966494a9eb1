package verdict

import (
	"maps"
	"slices"

	"pacstream/engine/lists"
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

	tick int64   // the Total of the tick that brought it
	time instant // the start of that tick
}

// Code writes or reads the sample.
func (s *Sample) Code(c *wire.Codec) {
	s.Position.Code(c)
	wire.Slice(c, &s.Show, wire.Text)
	wire.Text(c, &s.Values)
	c.Ints(&s.tick)
	if c.Since(wire.Guarded) {
		wire.Int(c, &s.time)
	}
}

func (s *Sample) after(other *Sample) bool {
	return s.tick > other.tick || s.tick == other.tick && s.Position.Compare(other.Position) > 0
}

// Latest returns the latest few of two lists of samples. All three are in order, latest first. It reuses kept.
func Latest(kept []Sample, more ...Sample) []Sample {
	var merged [MaxSamples]Sample
	n := min(len(kept)+len(more), MaxSamples)
	for i, rest := 0, kept; i < n; i++ {
		if len(rest) == 0 || len(more) > 0 && more[0].after(&rest[0]) {
			merged[i], more = more[0], more[1:]
		} else {
			merged[i], rest = rest[0], rest[1:]
		}
	}
	return append(kept[:0], merged[:n]...)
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
	shown := s.Position.Sample(values)
	shown.Time = s.time.time()
	return shown
}

// Restrict deletes the values that may not be shown today, and reports whether there were any.
func (s *Sample) Restrict(show []string) bool {
	if !slices.ContainsFunc(s.Show, func(name string) bool { return !slices.Contains(show, name) }) {
		return false
	}
	values := s.Values.Values(s.Show)
	s.Show = lists.Without(s.Show, func(name string) bool { return !slices.Contains(show, name) })
	s.Values = KeyOf(values, s.Show)
	return true
}

func (g *group) dropUnshown() {
	for i := range g.samples {
		if g.samples[i].Restrict(g.rule.Show) {
			g.rule.ledger.touch(g)
		}
	}
}
