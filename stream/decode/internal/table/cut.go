package table

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Rows is consecutive rows of a table.
type Rows struct {
	Data     []byte
	Len      int
	From, To [route.RunRecords]uint32 // To leaves out the line's end
	Lines    [route.RunRecords]int64

	// A regular row is on one line, has a cell for each column, and has no quotes but those that enclose cells.
	regular column.Selection
	quoted  bool                     // some such row has those
	firsts  [route.RunRecords]uint32 // where the separators of each such row start, among all
}

// Cut passes over at least one row and at most so many, and stops once they have so many bytes. They are valid until the next call.
func (r *Reader) Cut(most, size int) *Rows {
	s, data, line := &r.sweeper, r.data, r.nextLine
	rows := &s.rows
	rows.Data, rows.regular, rows.quoted = data, column.Selection{}, false
	s.separators.restart(0, 0)
	n, at, next := 0, 0, 0
	for ; n < most && at < min(len(data), size); n++ {
		i, end := uint8(n), len(data)
		if length := bytes.IndexByte(data[at:], '\n'); length >= 0 {
			end = at + length
		}
		after, special := min(end+1, len(data)), s.nextSpecial(data, at) < end
		for end > at && data[end-1] == '\r' {
			end--
		}
		rows.From[i], rows.To[i], rows.Lines[i], rows.firsts[i] = uint32(at), uint32(end), line, uint32(next)
		regular := end-at < size && !r.mayBeNoRecord(data[at:end])
		if regular {
			next, regular = r.split(at, end, next, special)
		}
		if regular {
			rows.regular.Add(i)
			rows.quoted = rows.quoted || special
			at, line = after, line+1
			continue
		}
		if special {
			rest := bytes.TrimPrefix(data[at:], []byte(byteOrderMark))
			length, _ := r.row(rest)
			after = len(data) - len(rest) + length
			line += int64(bytes.Count(data[at:after-1], []byte{'\n'}))
		}
		at, line, next = after, line+1, s.separators.skipTo(int(rows.firsts[i]), after)
	}
	rows.Len = n
	r.advance(at, int(line-r.nextLine))
	return rows
}

// ReadCut has one of the rows that were cut last be the next, for as long as read runs.
func (r *Reader) ReadCut(i int, read func()) {
	rows, data, line := &r.sweeper.rows, r.data, r.nextLine
	r.data, r.nextLine = rows.Data[rows.From[i]:], rows.Lines[i]
	read()
	r.data, r.nextLine = data, line
}

// nextSpecial returns where the next character is that may keep a line from being split at each separator.
func (s *sweeper) nextSpecial(data []byte, from int) int {
	if len(data)-s.fromSpecial < from {
		s.findSpecial(data[from:])
	}
	return len(data) - s.fromSpecial
}

func (s *sweeper) findSpecial(rest []byte) {
	s.fromSpecial = 0
	if found := bytes.IndexAny(rest, s.specials); found >= 0 {
		s.fromSpecial = len(rest) - found
	}
}

// mayBeNoRecord reports a line that may be blank, or the header again.
func (r *Reader) mayBeNoRecord(line []byte) bool {
	for i, c := range line {
		if c > '"' && c != r.separator {
			lead := r.layout.headerLead
			return c == byteOrderMark[0] || len(lead) > 0 && c == lead[0] && bytes.HasPrefix(line[i:], lead)
		}
	}
	return true
}

// split takes a line and the index of its first separator. It returns that of the next line's, if the line is a regular row.
func (r *Reader) split(from, end, first int, special bool) (next int, regular bool) {
	s := &r.sweeper.separators
	if s.through < end {
		s.search(r.data, r.separator, end)
	}
	next = first + len(r.layout.Names) - 1
	switch places := s.places; {
	case !special:
		return next, next < len(places) && places[next] >= uint32(end) && (next == first || places[next-1] < uint32(end))
	case !r.standard():
		return 0, false
	}
	kept, passed := dropQuoted(r.data[:end], from, s.places[first:])
	return first + passed, first+kept == next
}

// dropQuoted moves to the front of the places those separators of the text's last line that no quotes enclose. It returns
// how many they are, or -1 if some quote does not enclose a cell, and how many the line has in all.
func dropQuoted(text []byte, from int, places []uint32) (kept, passed int) {
	quotes := bytes.Count(text[from:], []byte{'"'})
	for ; ; kept, passed = kept+1, passed+1 {
		to := min(int(places[passed]), len(text))
		if from < to && text[from] == '"' {
			for to-from < 2 || text[to-1] != '"' {
				if to == len(text) {
					return -1, 0
				}
				passed++
				to = min(int(places[passed]), len(text))
			}
			quotes -= 2
		}
		if to == len(text) {
			break
		}
		places[kept], from = uint32(to), to+1
	}
	if quotes != 0 {
		return -1, 0
	}
	return kept, passed
}
