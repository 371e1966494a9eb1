package tick

import "time"

// choice says which entries make the next tick: those of one slice, and the late ones that count with it.
//
// A partition whose timestamps run behind the others' has each slice only after they have left it. By event time it
// would always be weighed alone, so its entries join the slice that the others were in when they arrived. Its queue
// learns by how much it runs behind, and goes by that where many slices arrive at once.
type choice struct {
	end      time.Time // of the slice
	backfill bool
	latest   time.Time // the end of the slice that was judged last
	counted  time.Time // when the slice's own last entry was
}

// length is the number of entries at the head of a queue that belong to the tick.
func (c *choice) length(q *Queue) (n int) {
	for n < len(q.entries) && c.takes(&q.entries[n]) {
		n++
	}
	return n
}

func (c *choice) takes(e *queued) bool {
	switch {
	case e.backfill != c.backfill || e.due.After(c.end):
		return false
	case e.due.Equal(c.end):
		return true
	case e.timely:
		return !e.counted.After(c.counted)
	}
	return !e.due.After(c.latest)
}

// earliest returns the end of the earliest slice, among the queues' first entries that pass a test.
func (m *Merger) earliest(passes func(*queued) bool) (end time.Time, found bool) {
	for _, q := range m.Queues {
		if len(q.entries) > 0 && (!found || q.entries[0].due.Before(end)) && passes(&q.entries[0]) {
			end, found = q.entries[0].due, true
		}
	}
	return end, found
}

func (m *Merger) choose() (c choice, found bool) {
	c.end, c.backfill = m.earliest(func(e *queued) bool { return e.backfill })
	if c.backfill {
		return c, true
	}
	c.end, found = m.earliest(func(*queued) bool { return true })
	if c.end.IsZero() {
		return c, found
	}
	// An entry is late if its partition was at its end a moment before, and the topic has been weighed beyond it.
	c.latest = m.state.latest
	late := func(e *queued) bool {
		return e.due.Before(c.latest) && !e.after.IsZero() && !m.isGap(e.after, e.counted)
	}
	if end, found := m.earliest(func(e *queued) bool { return !e.wild() && !late(e) }); found {
		c.end = end
	}
	for m.trails(c.end) {
		c.end, _ = m.earliest(func(e *queued) bool { return e.due.After(c.end) })
	}
	for _, q := range m.Queues {
		for i := 0; i < len(q.entries) && q.entries[i].due.Equal(c.end); i++ {
			c.counted = later(c.counted, q.entries[i].counted)
		}
	}
	return c, true
}

// wild reports a time further ahead than any time zone or drift explains. No other records should take it for theirs.
func (e *queued) wild() bool { return !e.counted.IsZero() && e.From.Sub(e.counted) > 24*time.Hour }

// trails reports whether a slice arrived as it happened, when another partition already had a later one.
func (m *Merger) trails(end time.Time) bool {
	var arrived time.Time
	for _, q := range m.Queues {
		if len(q.entries) == 0 || !q.entries[0].due.Equal(end) {
			continue
		}
		if !q.entries[0].timely {
			return false
		}
		arrived = later(arrived, q.entries[0].counted)
	}
	_, found := m.earliest(func(e *queued) bool { return e.due.After(end) && e.after.Before(arrived) && !e.wild() })
	return found
}

// ready reports whether every partition has had its say. What is not judged, or has no time, waits for nothing.
func (m *Merger) ready(c choice) bool {
	if c.backfill || c.end.IsZero() {
		return true
	}
	// The slice is over once any partition has moved on from it, or once it has been open until its end in wall time:
	// for at least a flush interval, and at most a tick.
	var over time.Time
	notAfter := func(t time.Time) {
		if over.IsZero() || t.Before(over) {
			over = t
		}
	}
	for _, q := range m.Queues {
		n := c.length(q)
		if n > 0 {
			opened := q.entries[0].counted
			if opened.IsZero() { // Whoever reads a finite input knows when to ask.
				return true
			}
			notAfter(opened.Add(min(max(c.end.Sub(opened), m.interval), m.tick)))
		}
		if n < len(q.entries) {
			notAfter(q.entries[n].counted)
		}
	}
	for _, q := range m.Queues {
		n := c.length(q)
		movedOn := n < len(q.entries)
		standsStill := q.Full() || n > 0 && q.entries[n-1].counted.Sub(q.entries[0].counted) >= 2*m.tick
		if !movedOn && !standsStill && q.endAt.Before(over) {
			return false
		}
	}
	return true
}
