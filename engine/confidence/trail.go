package confidence

import (
	"slices"
	"time"

	"pacstream/engine/wire"
)

// Period places a tick on a clock that never runs back, and says how long a window must be.
type Period struct{ From, To, Over time.Duration }

// startsInWindow is how finely a trail divides its window.
const startsInWindow = 10

// Trail remembers a few marks, so that the window of the latest Period.Over can be found. The zero value is empty.
type Trail[M any] struct {
	starts []timedStart[M] // oldest first
}

type timedStart[M any] struct {
	start[M]
	at time.Duration
}

// Follow notes the mark at the start of a period.
func (t *Trail[M]) Follow(before M, p Period) {
	t.trim(p)
	t.add(start[M]{mark: before}, p)
}

// Start returns the latest mark that is at least Over old, or the first of a shorter history.
func (t *Trail[M]) Start() (mark M, ok bool) {
	if len(t.starts) == 0 {
		return mark, false
	}
	return t.starts[0].mark, true
}

func (t *Trail[M]) add(s start[M], p Period) {
	if p.To-p.From >= p.Over {
		t.starts = t.starts[:0]
	}
	n := len(t.starts)
	if n > 0 && p.From-t.starts[n-1].at < p.Over/startsInWindow {
		return
	}
	if n == cap(t.starts) { // There may be millions of trails, so none doubles its room.
		t.starts = append(make([]timedStart[M], 0, n+1+n/4), t.starts...)
	}
	t.starts = append(t.starts, timedStart[M]{s, p.From})
}

func (t *Trail[M]) trim(p Period) {
	old := 0
	for old+1 < len(t.starts) && p.To-t.starts[old+1].at >= p.Over {
		old++
	}
	t.starts = slices.Delete(t.starts, 0, old)
}

// Code writes or reads the trail, given the layout of a mark.
func (t *Trail[M]) Code(c *wire.Codec, mark func(*wire.Codec, *M)) {
	var last timedStart[M]
	wire.Slice(c, &t.starts, func(c *wire.Codec, s *timedStart[M]) {
		ticks, gap := s.tick-last.tick, s.at-last.at
		c.Ints(&ticks)
		wire.Int(c, &gap)
		s.tick, s.at = last.tick+ticks, last.at+gap
		mark(c, &s.mark)
		last = *s
	})
}
