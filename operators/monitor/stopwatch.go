package monitor

import (
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// stopwatch measures how much event time has passed, even if timestamps jump back or stand still.
type stopwatch struct {
	elapsed  time.Duration
	borrowed time.Duration // wall time counted while event time stood still; the next advance repays it
	furthest time.Time
	last     operators.Slice
}

// longestStep keeps a run of wild timestamps from overflowing the sum. No `hold` or `tick` comes near it.
const longestStep = 400 * 24 * time.Hour

func (s *stopwatch) advance(slice operators.Slice) time.Duration {
	var step time.Duration
	switch {
	case !s.last.Timed():
		step, s.furthest = slice.To.Sub(slice.From), slice.To
	case slice.To.After(s.furthest):
		step, s.furthest = slice.To.Sub(s.furthest), slice.To
	case slice.To.Equal(s.furthest) || slice.To.Equal(s.last.To):
		waited := max(slice.Counted.Sub(s.last.Counted), 0)
		s.elapsed, s.borrowed = s.elapsed+waited, s.borrowed+waited
	default:
		step = slice.To.Sub(s.last.To)
	}
	if step > 0 {
		s.elapsed, s.borrowed = s.elapsed+max(min(step, longestStep)-s.borrowed, 0), 0
	}
	s.last = slice
	return s.elapsed
}

func (s *stopwatch) code(c *wire.Codec) {
	wire.Int(c, &s.elapsed)
	wire.Int(c, &s.borrowed)
	c.Time(&s.furthest)
	c.Time(&s.last.To)
	c.Time(&s.last.Counted)
}
