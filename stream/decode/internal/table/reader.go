package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"pacstream/stream/decode/internal/route"
)

// Reader reads the rows of a table for one goroutine.
type Reader struct {
	// Line is where the last row started.
	Line int64

	splitter
	layout  *Layout
	root    *route.Node
	sources []source
	numeric int      // how many sources, at the front, are likely to hold integers
	uses    []use    // of each column
	members [][]byte // each column's name in a document, with its punctuation

	data      []byte // what is left
	nextLine  int64
	quoteless int  // how much of data is known to have no quote
	valid     bool // as UTF-8
	bounds    bounds
	number    []byte
	document  *route.Document
	documents bool
}

// NewReader returns a reader that fills the columns under root.
func NewReader(l *Layout, root *route.Node) (*Reader, error) {
	r := &Reader{
		splitter: splitter{separator: l.separator}, layout: l, root: root, uses: make([]use, len(l.Names)),
		bounds: newBounds(len(l.Names)), document: root.NewDocument(), documents: root.HasDocument(),
	}
	return r, r.match(root)
}

// Start begins a run of whole rows, with Slack after it, at the given line.
func (r *Reader) Start(data []byte, line int64) {
	if len(r.layout.Names) == 1 {
		data = bytes.TrimRight(data, " \r\n")
	}
	r.data, r.nextLine, r.quoteless, r.valid = data, line, 0, utf8.Valid(data)
}

// More reports whether any lines are left.
func (r *Reader) More() bool { return len(r.data) > 0 }

// Read writes the next row, unless it is blank or rejected. An error is for the whole table.
func (r *Reader) Read(row int) (blank bool, rejected *route.Rejection, err error) {
	r.Line = r.nextLine
	length := bytes.IndexByte(r.data, '\n')
	if length < 0 {
		length = len(r.data)
	}
	if r.quoteless < length {
		if r.quoteless = bytes.IndexByte(r.data, '"'); r.quoteless < 0 {
			r.quoteless = len(r.data)
		}
	}
	line, width, quoted := r.data[:length], len(r.layout.Names), r.quoteless < length
	if length > 0 && line[length-1] == '\r' {
		line = line[:length-1]
	}
	if r.documents || len(line) > maxQuickLine || r.mayBeBlank(line) || !r.bounds.find(line, r.separator, width) ||
		quoted && !r.bounds.simplyQuoted(line, width) {
		return r.readCarefully(row)
	}
	r.advance(min(length+1, len(r.data)), 1)
	for i := 0; i < len(r.sources); i++ {
		if i < r.numeric {
			if i += r.bounds.putIntegers(r.sources[i:r.numeric], line, row); i == len(r.sources) {
				break
			}
		}
		s := &r.sources[i]
		from, to := r.bounds.cell(s.index)
		cell := line[from:to]
		switch {
		case len(cell) == 0:
		case cell[0] == '"':
			cell = cell[1 : len(cell)-1]
		case min(cell[0], cell[len(cell)-1]) <= ' ':
			cell = r.trim(cell)
		}
		if s.verbatim && r.valid && len(cell) > 0 && !spellsNothing(cell) {
			s.node.String(row, cell)
		} else if s.node.PutTruth(row, cell) {
			continue
		} else if err := r.put(s, cell, row); err != nil {
			return false, nil, err
		}
	}
	return false, nil, nil
}

// putIntegers writes cells for as long as they are integers of up to eight digits, and returns how many it wrote.
// It calls nothing, so its variables stay in registers.
func (b bounds) putIntegers(sources []source, line []byte, row int) int {
	for i := range sources {
		s := &sources[i]
		from, to := b.cell(s.index)
		text := (*[11]byte)(line[from : from+11])
		quote, sign := 0, 0
		if text[0] == '"' {
			quote = 1
		}
		if text[quote] == '-' {
			sign = 1
		}
		count := to - from - 2*quote - sign
		number, ok := route.Digits(binary.LittleEndian.Uint64(text[quote+sign:]), count)
		if !ok || uint(count-1) >= 8 || !s.node.TakesIntegers {
			return i
		}
		s.node.PutNumber(row, float64(number^-int64(sign)+int64(sign)))
	}
	return len(sources)
}

func (r *Reader) mayBeBlank(line []byte) bool {
	for _, c := range line {
		if c > '"' && c != r.separator {
			return false
		}
	}
	return true
}

func (r *Reader) advance(length, lines int) {
	r.data, r.quoteless, r.nextLine = r.data[length:], r.quoteless-length, r.nextLine+int64(lines)
}

// readCarefully is Read for all rows that are unusual.
func (r *Reader) readCarefully(row int) (blank bool, rejected *route.Rejection, err error) {
	l := r.layout
	length, found := r.row(r.data)
	breaks := bytes.Count(r.data[:length-1], []byte{'\n'})
	r.advance(length, breaks+1)
	cells := r.cells
	filled := func(cell []byte) bool { return len(cell) > 0 }
	switch {
	case found == unclosed || found == afterQuote && breaks > 0:
		return false, nil, errors.New("a quote in this row is never closed")
	case found == afterQuote:
		return false, route.Reject(route.MalformedRow, "text follows a closing quote; a quote inside quotes must be doubled"), nil
	case !slices.ContainsFunc(cells, filled) && (!l.emptyRows || len(cells) < l.narrowest):
		return true, nil, nil
	case len(cells) < l.narrowest || len(cells) > len(l.Names) && slices.ContainsFunc(cells[len(l.Names):], filled):
		return false, route.Reject(route.MalformedRow, "the row has %d cells, but the table has %d columns", len(cells), len(l.Names)), nil
	}
	for i := range r.sources {
		if s := &r.sources[i]; s.index < len(cells) {
			if err := r.put(s, cells[s.index], row); err != nil {
				return false, nil, err
			}
		}
	}
	if r.documents {
		r.putDocument(cells, row)
	}
	return false, nil, nil
}
