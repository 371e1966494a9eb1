package monitor

import (
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// stopwatch measures how much event time has passed, even if timestamps jump about or stand still. It follows the
// furthest slice, and in a live run follows the wall clock while that slice stays the furthest.
type stopwatch struct {
	elapsed  time.Duration
	borrowed time.Duration // wall time counted while event time stood still; the next advance repays it

	furthest, last, counted time.Time
	behind                  int // slices in a row
}

const (
	// longestStep keeps a run of wild timestamps from overflowing the sum. No `hold` or `tick` comes near it.
	longestStep = 400 * 24 * time.Hour
	// With no wall clock to go by, the furthest slice counts as wild once so many others have followed it.
	mostBehind = 16
)

func (s *stopwatch) advance(slice operators.Slice) time.Duration {
	end, width, live := slice.To, slice.To.Sub(slice.From), !slice.Counted.IsZero()
	if present := slice.Counted.Add(width); live && end.After(present) {
		end = present
	}
	switch {
	case s.furthest.IsZero():
		s.elapsed, s.furthest = s.elapsed+width, end
	case end.After(s.furthest):
		s.elapsed += max(min(end.Sub(s.furthest), longestStep)-s.borrowed, 0)
		s.furthest, s.borrowed, s.behind = end, 0, 0
	case live:
		waited := max(slice.Counted.Sub(s.counted), 0)
		s.elapsed, s.borrowed = s.elapsed+waited, s.borrowed+waited
	case !end.Equal(s.last):
		s.behind++
		if s.behind > mostBehind {
			s.furthest, s.behind = end, 0
		}
	}
	s.last = end
	if slice.Counted.After(s.counted) {
		s.counted = slice.Counted
	}
	return s.elapsed
}

func (s *stopwatch) code(c *wire.Codec) {
	wire.Int(c, &s.elapsed)
	wire.Int(c, &s.borrowed)
	c.Time(&s.furthest)
	c.Time(&s.last)
	c.Time(&s.counted)
	wire.Int(c, &s.behind)
}
