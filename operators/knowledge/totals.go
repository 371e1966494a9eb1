package knowledge

import (
	"maps"
	"slices"
	"strconv"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// Totals is what all the records so far are for each line. It is stored. The zero value has seen none.
type Totals struct {
	lines map[string]*lineTotals // by the hash of the scope's `when` and the line, so that other edits keep them
}

type lineTotals struct {
	lineCounts
	inScope int64
	run     int64 // the records that were assumed since the last one that was tested
}

// Code writes or reads the totals.
func (t *Totals) Code(c *wire.Codec) {
	wire.Map(c, &t.lines, wire.Pointer(func(l *lineTotals, c *wire.Codec) {
		l.code(c)
		c.Ints(&l.inScope, &l.run)
	}))
}

// tests returns how many of some records put the line to the test. If no record has ever shown all its fields, that
// takes only enough of them to settle it.
func (t *lineTotals) tests(c *lineCounts) int64 {
	if t.tested > 0 {
		return c.tested
	}
	return c.settled
}

// untested reports whether records used to put the line to the test, and a run too long for chance has not.
func (t *lineTotals) untested() bool {
	// The usual gap is known only roughly until a few records have been tested.
	const gaps, few = 50, 20
	tests := float64(t.tests(&t.lineCounts))
	return tests > 0 && float64(t.run) >= gaps*(tests+float64(t.assumed-t.run))/tests*(1+few/tests)
}

// sample counts the broken records among those that could be. A line that no record settles can only be broken
// together with others, so it is weighed on all the records.
func (t *lineTotals) sample(c *lineCounts, inScope int64) confidence.Sample {
	if t.settled == 0 {
		return confidence.Sample{N: float64(inScope), K: float64(c.broken)}
	}
	return confidence.Sample{N: float64(t.tests(c) + c.jointly), K: float64(c.broken)}
}

func (t *lineTotals) addTick(tick *lineTally, inScope int64, ordered bool) {
	t.add(&tick.lineCounts)
	t.inScope += inScope
	last := tick.lastSettled
	if t.tested > 0 {
		last = tick.lastTested
	}
	switch {
	case t.tests(&tick.lineCounts) == 0:
		t.run += tick.assumed
	case ordered:
		t.run = min(tick.assumed, max(tick.lastAssumed-last, 0))
	default:
		t.run = 0
	}
}

// Weigher adds ticks to the totals, and says what each shows.
type Weigher struct {
	*Lines
	scopes []weighedScope
}

type weighedScope struct {
	totals []*lineTotals // in the order of the scope's lines
	// Of the latest tick. The tally is nil if some partition did not count the scope.
	tally            *scopeTally
	broken, untested []int // places among the scope's lines
}

// NewWeigher drops the totals of lines that are gone.
func (l *Lines) NewWeigher(totals *Totals) *Weigher {
	w, earlier := &Weigher{Lines: l, scopes: make([]weighedScope, len(l.scopes))}, totals.lines
	totals.lines = map[string]*lineTotals{}
	for i, s := range l.scopes {
		for _, line := range s.lines {
			key, own := strconv.FormatUint(operators.Hash(s.when, l.lines[line].text), 36), &lineTotals{}
			if earlier[key] != nil {
				own = earlier[key]
			}
			totals.lines[key], w.scopes[i].totals = own, append(w.scopes[i].totals, own)
		}
	}
	return w
}

// Add takes the tally of a tick that has so many records.
func (w *Weigher) Add(sum *Tally, records int64) {
	for i := range w.scopes {
		s := &w.scopes[i]
		s.tally, s.broken, s.untested = sum.scopes[w.Lines.scopes[i].hash], s.broken[:0], s.untested[:0]
		if s.tally == nil || s.tally.records != records || len(s.tally.lines) != len(s.totals) {
			s.tally = nil
			continue
		}
		for place, total := range s.totals {
			tick := &s.tally.lines[place]
			total.addTick(tick, s.tally.inScope, !sum.mixed)
			if total.broken > 0 {
				s.broken = append(s.broken, place)
			}
			if tick.assumed > 0 && total.untested() {
				s.untested = append(s.untested, place)
			}
		}
	}
}

// For returns what the latest tick shows of the lines that a claim rests on. A line that is broken outside the claim's
// scope is no better within it, so both count.
func (w *Weigher) For(claim Rests) (breaches []verdict.Breach, vanished map[string]int64) {
	for _, scope := range slices.Compact([]int{0, claim.scope}) {
		s := &w.scopes[scope]
		for _, place := range s.broken {
			line, total := w.Lines.scopes[scope].lines[place], s.totals[place]
			if _, rests := slices.BinarySearch(claim.lines, line); rests {
				breaches = append(breaches, verdict.Breach{
					Line: w.lines[line].text, Scoped: scope > 0,
					Tick: total.sample(&s.tally.lines[place].lineCounts, s.tally.inScope), Total: total.sample(&total.lineCounts, total.inScope),
				})
			}
		}
	}
	return breaches, w.vanished(claim)
}

// vanished counts, for each of the claim's fields, the records that hide it from a line that it used to test. It leaves
// out those that another line speaks for as it always has, as with a kind of record that never had the field.
func (w *Weigher) vanished(claim Rests) (vanished map[string]int64) {
	s, lines, everything := &w.scopes[claim.scope], w.Lines.scopes[claim.scope].lines, w.scopes[0].tally
	if len(s.untested) == 0 || everything == nil || len(everything.hidden) != len(w.fields) {
		return nil
	}
	hiding := map[int]int64{}
	for _, place := range s.untested {
		records := min(s.tally.lines[place].assumed, s.totals[place].run)
		for _, field := range w.lines[lines[place]].fields {
			hiding[field] = max(hiding[field], min(records, everything.hidden[field]))
		}
	}
	for place, line := range lines {
		if _, untested := slices.BinarySearch(s.untested, place); untested {
			continue
		}
		for _, field := range w.lines[line].fields {
			if hiding[field] > 0 {
				hiding[field] -= s.tally.lines[place].assumed
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(hiding)) {
		if name := w.fields[field].Path.String(); slices.Contains(claim.fields, name) {
			operators.AddCount(&vanished, name, max(hiding[field], 0))
		}
	}
	return vanished
}

// Tallied returns the latest tick as it is for the Claim.
func (w *Weigher) Tallied() (tallied verdict.Tallied) {
	s := &w.scopes[0]
	if s.tally == nil {
		return tallied
	}
	var lines []int
	for line, total := range s.totals {
		if total.sample(&s.tally.lines[line].lineCounts, s.tally.inScope).N > 0 {
			lines, tallied.Keys = append(lines, line), append(tallied.Keys, w.lines[line].key)
		}
	}
	var o verdict.Observation
	tallied.Observe = func(i int) *verdict.Observation {
		weighed := s.totals[lines[i]].sample(&s.tally.lines[lines[i]].lineCounts, s.tally.inScope)
		records, broken := int64(weighed.N), int64(weighed.K)
		o = verdict.Observation{Counts: verdict.Counts{Outcomes: schemas.Outcomes{Proved: records - broken, Refuted: broken, OutOfScope: s.tally.records - records}}}
		if broken > 0 {
			o.Samples = s.tally.samples[sampleKey(lines[i])]
		}
		return &o
	}
	return tallied
}
