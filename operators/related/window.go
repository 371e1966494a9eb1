package related

import "slices"

// timing says when a record is judged.
type timing int

const (
	onTime   timing = iota
	early           // before its deadline, for want of memory
	unplaced        // even before its own time
)

// gap says why a collection may have members that are not seen.
type gap uint8

const (
	noGap gap = iota
	unrelatable
	outside
	tooMany
	holes
)

var gapWords = [...]string{
	unrelatable: "this record hides its key or its time, or came late",
	outside:     "the window reaches outside the records that were read and kept",
	tooMany:     "only the latest were looked at",
	holes:       "some rows of the table were never read, or were not kept",
}

// window is what one collection holds for one record.
type window struct {
	members []member // latest first
	// Unseen members may lie anywhere up to this time, and if openEnd also after those that are seen.
	unseenTo   int64
	openEnd    bool
	incomplete bool // by the record's time alone
	why        gap
}

func (w *window) whole() bool { return w.why == noGap }

func (s *Joiner) judge(r *row, parts []part, own []byte, when timing) {
	if s.Quiet {
		return
	}
	deadline := s.released
	if r.time != Earliest && when == onTime {
		deadline = max(r.time+s.deadline%unbounded, deadline)
	}
	for _, f := range s.fillers {
		f.add(r, &parts[0], deadline, own, s.relate(f, r, parts, when))
	}
}

// relate fills the windows of one join, and reports whether the record is incomplete.
func (s *Joiner) relate(f *filler, r *row, parts []part, when timing) (incomplete bool) {
	incomplete = when != onTime
	for i := range parts {
		w := &f.windows[i]
		w.members, w.unseenTo, w.openEnd, w.incomplete, w.why = w.members[:0], Earliest, false, false, noGap
		switch c := f.join.collections[i]; {
		case parts[i].flags&asks == 0:
			w.unseenTo, w.openEnd, w.why = Latest, true, unrelatable
		case when == unplaced:
			w.unseenTo, w.openEnd, w.why = Latest, true, outside
		case c.table:
			s.lookUp(c, i, parts[i].asked, r.time, w)
		default:
			s.gather(c, s.members[i], parts[i].asked, r, w)
			w.openEnd = w.openEnd || when == early && r.time+c.after >= s.released
			if w.openEnd {
				w.why, w.incomplete = outside, true
			}
		}
		incomplete = incomplete || w.incomplete
	}
	return incomplete
}

// gather finds the members within a record's window, from the latest back, until it has all that the rules need.
func (s *Joiner) gather(c *joined, m *members, k key, r *row, w *window) {
	source := &s.history.sources[c.source]
	from, to := r.time-c.before, r.time+c.after
	unseenTo := max(m.evicted, source.lost)
	if !c.complete {
		unseenTo = max(unseenTo, source.since()-1)
		w.openEnd = to > source.until
	}
	if from <= unseenTo {
		w.unseenTo, w.why, w.incomplete = unseenTo, outside, true
	}
	reference := m.find(k)
	if reference == 0 {
		return
	}
	// Only a record that has waited for its deadline finds itself, and later records of its own time.
	byPlace := c.source == Input && s.deadline > 0
	var e member
	for certain, steps := 0, 0; reference != 0; reference, steps = e.previous, steps+1 {
		m.read(reference, &e)
		switch {
		case e.time < from:
			return
		case e.time > to, byPlace && e.time == r.time && (e.place == r.place || e.place < r.place && !c.hasBefore || e.place > r.place && !c.hasAfter):
			if steps < mostCounted/8 {
				continue
			}
			w.unseenTo, w.why = Latest, tooMany
			return
		case certain == c.needs || len(w.members) == max(c.needs, MostMembers):
			if w.whole() {
				w.why = tooMany
			}
			w.unseenTo = max(w.unseenTo, Earliest+1)
			return
		case e.standing == sure:
			certain++
		}
		w.members = append(w.members, e)
	}
}

// lookUp finds the row that a table had at a record's time.
func (s *Joiner) lookUp(c *joined, collection int, k key, time int64, w *window) {
	m, source := s.members[collection], &s.history.sources[c.source]
	lost := max(m.evicted, source.lost)
	w.incomplete = !c.complete && !s.isStatic(collection) && time < max(min(source.earliest, source.began), source.compactedAt)
	var e member
	found := m.asOf(k, time, &e) != 0 && e.time > lost
	emptied := m.cleared > lost && m.cleared <= time && (!found || e.time <= m.cleared)
	switch {
	case emptied || found && e.standing == removal:
	case found:
		w.members = append(w.members, e)
	case w.incomplete:
		w.unseenTo, w.why = Latest, outside
	case lost > Earliest || !c.complete && source.skipped > Earliest:
		w.unseenTo, w.why = Latest, holes
	}
}

func isSure(e member) bool { return e.standing == sure }

// pick returns the first or the last member, which is nil if there is none, unless that cannot be told.
func (w *window) pick(last bool) (e *member, known bool) {
	switch n := len(w.members); {
	case n == 0:
		return nil, w.whole()
	case last:
		return &w.members[0], isSure(w.members[0]) && !w.openEnd && w.members[0].time > w.unseenTo
	default:
		return &w.members[n-1], isSure(w.members[n-1]) && w.unseenTo == Earliest
	}
}

// isEmpty reports whether there is no member, unless that cannot be told.
func (w *window) isEmpty() (empty, known bool) {
	if len(w.members) == 0 {
		return true, w.whole()
	}
	return false, slices.ContainsFunc(w.members, isSure)
}
