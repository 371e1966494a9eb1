package related

import (
	"cmp"
	"math/bits"
	"slices"

	"pacstream/engine/column"
	"pacstream/operators"
)

// event is a row of a batch, or of its Removals.
type event struct {
	time    int64
	row     int32
	removal bool
}

func (e *event) offset(b *column.Batch) int64 {
	if e.removal {
		b = b.Removals
	}
	return b.Offsets[e.row]
}

// order lists the events of a stretch by time, and then by offset. Those that have no time come first.
func (x *Extractor) order(s Stretch) Times {
	times, events, sorted, previous := NoTimes, x.events[:0], true, Earliest
	for row := s.Rows.From; row < s.Rows.To; row++ {
		t := x.Times[row]
		if t != operators.NoTime {
			times.Add(Times{t, t, t})
		}
		t = max(t, Earliest)
		events, sorted, previous = append(events, event{t, int32(row), false}), sorted && t >= previous, t
	}
	if x.source.Table && s.Removals.From < s.Removals.To {
		events, sorted = x.appendRemovals(events, s), false
		slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.offset(s.Batch), b.offset(s.Batch)) })
	}
	if !sorted {
		events, x.sorting = sortByTime(events, x.sorting)
	}
	x.events = events
	return times
}

func (x *Extractor) appendRemovals(events []event, s Stretch) []event {
	removals := s.Batch.Removals
	for row := s.Removals.From; row < s.Removals.To; row++ {
		t := s.TimeOf(removals, row)
		for _, index := range x.removedAt {
			if c := &removals.Columns[index]; t == operators.NoTime && observed(c.States[row]) {
				t = int64(c.Numbers[row])
			}
		}
		events = append(events, event{max(t, Earliest), int32(row), true})
	}
	return events
}

// sortByTime is a stable radix sort. It takes and returns a second slice to work in.
func sortByTime(events, spare []event) (sorted, _ []event) {
	const digitBits, digits = 8, 1 << 8
	earliest, latest := events[0].time, events[0].time
	for i := range events {
		earliest, latest = min(earliest, events[i].time), max(latest, events[i].time)
	}
	spare = slices.Grow(spare[:0], len(events))[:len(events)]
	for shift := 0; shift < bits.Len64(uint64(latest-earliest)); shift += digitBits {
		var starts [digits]int32
		for i := range events {
			starts[uint8((events[i].time-earliest)>>(shift&63))]++
		}
		for digit, start := 0, int32(0); digit < digits; digit++ {
			starts[digit], start = start, start+starts[digit]
		}
		for _, e := range events {
			at := &starts[uint8((e.time-earliest)>>(shift&63))]
			spare[*at] = e
			*at++
		}
		events, spare = spare, events
	}
	return events, spare
}
