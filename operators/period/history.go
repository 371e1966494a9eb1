package period

import (
	"cmp"
	"slices"
	"sort"

	"pacstream/engine/wire"
)

// history is the sums of one rule: those of the periods that are still open, and of those that `ago` or a late record
// may need. A period with no table is empty.
type history struct {
	tables []*table // in order
	rows   int
	unread []step // in order

	// Tables before keptFrom were let go, as were those from droppedFrom to droppedTo for want of room.
	keptFrom, droppedFrom, droppedTo int64

	unstored map[int64]bool // nil unless the tables are stored
}

// step says how many unread records may belong to each period from one on, up to the next step.
type step struct{ from, records int64 }

func newHistory() history {
	return history{keptFrom: startOfTime, droppedFrom: endOfTime, droppedTo: startOfTime}
}

func (h *history) touch(period int64) {
	if h.unstored != nil {
		h.unstored[period] = true
	}
}

// search returns the index of the first table at or after a period.
func (h *history) search(period int64) int {
	return sort.Search(len(h.tables), func(i int) bool { return h.tables[i].period >= period })
}

// kept is false for a period of which nothing is known any more.
func (h *history) kept(period int64) bool {
	return period >= h.keptFrom && (period < h.droppedFrom || period > h.droppedTo)
}

// contents is what the history has for a period. It has the same for each one up to until.
type contents struct {
	*table // nil if there is none
	unread int64
	kept   bool
	until  int64
}

func (h *history) at(period int64) contents {
	c := contents{kept: h.kept(period), until: endOfTime}
	endAt := func(change int64) {
		if change > period {
			c.until = min(c.until, change)
		}
	}
	if i := h.search(period); i < len(h.tables) {
		endAt(max(h.tables[i].period, period+1))
		if h.tables[i].period == period {
			c.table = h.tables[i]
		}
	}
	next := h.stepAfter(period)
	if next > 0 {
		c.unread = h.unread[next-1].records
	}
	if next < len(h.unread) {
		endAt(h.unread[next].from)
	}
	endAt(h.keptFrom)
	endAt(h.droppedFrom)
	endAt(h.droppedTo + 1)
	return c
}

func (h *history) stepAfter(period int64) int {
	return sort.Search(len(h.unread), func(i int) bool { return h.unread[i].from > period })
}

// add takes tables that are in order. It moves only those that come after the first new one.
func (h *history) add(l *layout, tables []*table) {
	var fresh []*table
	for _, t := range tables {
		if !h.kept(t.period) {
			continue
		}
		h.touch(t.period)
		if i := h.search(t.period); i < len(h.tables) && h.tables[i].period == t.period {
			h.rows += h.tables[i].merge(l, t)
		} else {
			h.rows, fresh = h.rows+t.size(), append(fresh, t)
		}
	}
	old := len(h.tables) - 1
	h.tables = append(h.tables, fresh...)
	for to := len(h.tables) - 1; len(fresh) > 0; to-- {
		if last := fresh[len(fresh)-1]; old < 0 || h.tables[old].period < last.period {
			h.tables[to], fresh = last, fresh[:len(fresh)-1]
		} else {
			h.tables[to], old = h.tables[old], old-1
		}
	}
}

// addUnread says that so many more records may belong to each of the periods from one to another.
func (h *history) addUnread(from, to, records int64) {
	if from > to {
		return
	}
	for _, edge := range []int64{from, to + 1} {
		i, found := slices.BinarySearchFunc(h.unread, edge, func(s step, edge int64) int { return cmp.Compare(s.from, edge) })
		if !found {
			h.unread = slices.Insert(h.unread, i, step{edge, h.at(edge).unread})
		}
	}
	for i := h.stepAfter(from) - 1; h.unread[i].from <= to; i++ {
		h.unread[i].records = min(h.unread[i].records+records, countless)
	}
}

// forgetBefore lets go of the periods before one.
func (h *history) forgetBefore(period int64) {
	h.keptFrom = max(h.keptFrom, period)
	for len(h.tables) > 0 && h.tables[0].period < period {
		h.touch(h.tables[0].period)
		h.rows -= h.tables[0].size()
		h.tables[0], h.tables = nil, h.tables[1:]
	}
	h.unread = h.unread[max(h.stepAfter(period)-1, 0):]
	if h.droppedTo < period {
		h.droppedFrom, h.droppedTo = endOfTime, startOfTime
	}
}

// dropLast lets go of the latest table.
func (h *history) dropLast() {
	last := len(h.tables) - 1
	t := h.tables[last]
	h.touch(t.period)
	h.rows, h.droppedFrom, h.droppedTo = h.rows-t.size(), min(h.droppedFrom, t.period), max(h.droppedTo, t.period)
	h.tables[last], h.tables = nil, h.tables[:last]
}

// code leaves out the tables, which are stored one by one.
func (h *history) code(c *wire.Codec) {
	c.Ints(&h.keptFrom, &h.droppedFrom, &h.droppedTo)
	var before int64
	wire.Slice(c, &h.unread, func(c *wire.Codec, s *step) {
		after := s.from - before
		c.Ints(&after, &s.records)
		s.from = before + after
		before = s.from
	})
}
