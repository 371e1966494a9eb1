package table

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// sweeper is the working memory for reading many rows a column at a time.
type sweeper struct {
	specials    string
	fromSpecial int // how much of the data was left at the one that was found last
	separators  separators
	rows        Rows
	numbers     []jsonrec.Numbers // of each source

	// The cells of the column at hand, within any quotes.
	from, to [route.RunRecords]uint32
	texts    column.Values
	textRows [route.RunRecords]int32
}

// Sweep reads what it can of the rows that were cut last, which the run holds.
func (r *Reader) Sweep(run *route.Run) {
	s := &r.sweeper
	irregular := column.SelectFirst(s.rows.Len)
	irregular.Exclude(&s.rows.regular)
	for i := range irregular.All() {
		run.Leave(int(i))
		s.rows.firsts[i] = 0
	}
	if s.rows.regular.Empty() {
		return
	}
	if s.numbers == nil {
		s.numbers = make([]jsonrec.Numbers, len(r.sources))
	}
	for k := range r.sources {
		source, rest := &r.sources[k], s.rows.regular
		s.locate(source.index, len(r.layout.Names))
		empty := whereEqual(s.from[:s.rows.Len], &s.to, &rest)
		source.node.NullEach(run.Row, &empty)
		rest.Exclude(&empty)
		switch {
		case source.use == asNumber && source.node.TakesIntegers:
			s.sweepNumbers(source, &s.numbers[k], run, &rest)
		case source.verbatim && r.valid:
			s.sweepTexts(source.node, run, &rest)
		}
		for i := range rest.All() {
			if !r.putCut(source, i, run.Row+int(i)) {
				run.Leave(int(i))
			}
		}
	}
}

// locate finds the cells of a column. Those of irregular rows mean nothing.
func (s *sweeper) locate(index, width int) {
	rows, places := &s.rows, s.separators.places
	firsts := rows.firsts[:rows.Len]
	switch {
	case width == 1:
		s.from, s.to = rows.From, rows.To
	case index == 0:
		s.from = rows.From
		for i, first := range firsts {
			s.to[uint8(i)] = places[first]
		}
	case index == width-1:
		s.to = rows.To
		for i, first := range firsts {
			s.from[uint8(i)] = places[int(first)+index-1] + 1
		}
	default:
		places = places[index-1:]
		for i, first := range firsts {
			s.to[uint8(i)], s.from[uint8(i)] = places[uint(first)+1], places[first]+1
		}
	}
	if !rows.quoted {
		return
	}
	for i := range rows.regular.All() {
		if s.from[i] < s.to[i] && rows.Data[s.from[i]] == '"' {
			s.from[i], s.to[i] = s.from[i]+1, s.to[i]-1
		}
	}
}

// whereEqual returns those of the selected rows that have the same place in both lists.
func whereEqual(places []uint32, others *[route.RunRecords]uint32, some *column.Selection) (equal column.Selection) {
	if bitmap.HasAVX2 {
		equalAVX2(places[:(len(places)+7)&^7], others, (*[4]uint64)(&equal))
	} else {
		equalPortable(places, others, &equal)
	}
	for w := range equal {
		equal[w] &= some[w]
	}
	return equal
}

func equalPortable(places []uint32, others *[route.RunRecords]uint32, equal *column.Selection) {
	for w := 0; 64*w < len(places); w++ {
		var word uint64
		for i := min(len(places), 64*w+64) - 1; i >= 64*w; i-- {
			word = 2*word + (uint64(places[i]^others[uint8(i)])-1)>>63
		}
		equal[w] = word
	}
}

// sweepNumbers writes the cells that are short numbers as JSON would spell them, and takes their rows out of the selection.
func (s *sweeper) sweepNumbers(source *source, numbers *jsonrec.Numbers, run *route.Run, rest *column.Selection) {
	n, read := source.node, *rest
	copy(run.At, s.from[:])
	numbers.Read(run, &read, n.TakesFractions && source.plain, n.Numbers(run.Row))
	read = whereEqual(run.At, &s.to, &read)
	n.ObserveEach(run.Row, &read)
	rest.Exclude(&read)
}

// sweepTexts does the same for cells that have no spaces around them, and cannot mean that there is no value.
func (s *sweeper) sweepTexts(n *route.Node, run *route.Run, rest *column.Selection) {
	data, count, plain, row := run.Data, 0, *rest, int32(run.Row)
	plain.Keep(func(i uint8) bool {
		from, to := int(s.from[i]), int(s.to[i])
		if first := data[from]; first <= ' ' || data[to-1] <= ' ' || mayBeNothing(first, to-from) {
			return false
		}
		s.texts.Bits[uint8(count)], s.textRows[uint8(count)] = column.Span(from, to), row+int32(i)
		count++
		return true
	})
	s.texts.States = column.AllObserved
	n.Texts(s.textRows[:count], &s.texts, data)
	rest.Exclude(&plain)
}

// putCut writes one cell of the column at hand. It reports false if only Read can, or can say what is wrong.
func (r *Reader) putCut(source *source, i uint8, row int) bool {
	s := &r.sweeper
	cell := s.rows.Data[s.from[i]:s.to[i]]
	if quoted := s.from[i] > 0 && s.rows.Data[s.from[i]-1] == '"'; !quoted {
		if source.minded && r.checkPadding(source, cell) != nil {
			return false
		}
		cell = r.trim(cell)
	}
	return source.node.PutTruth(row, cell) || r.put(source, cell, row) == nil
}
