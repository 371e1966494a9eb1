package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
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
	quoteless int  // how much of data is known to have none of the specials
	valid     bool // as UTF-8
	specials  string
	bounds    bounds
	number    []byte
	document  *route.Document
	documents bool
}

// NewReader returns a reader that fills the columns under root.
func NewReader(l *Layout, root *route.Node) (*Reader, error) {
	r := &Reader{
		splitter: splitter{dialect: l.dialect}, specials: l.specials(), layout: l, root: root, uses: make([]use, len(l.Names)),
		bounds: newBounds(len(l.Names)), document: root.NewDocument(), documents: root.HasDocument(),
	}
	return r, r.match(root)
}

// Start begins a run of whole rows, with Slack after it, at the given line.
func (r *Reader) Start(data []byte, line int64) {
	data = r.layout.withoutBlankEnd(data)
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
		if len(r.specials) == 1 {
			r.quoteless = bytes.IndexByte(r.data, '"')
		} else {
			r.quoteless = bytes.IndexAny(r.data, r.specials)
		}
		if r.quoteless < 0 {
			r.quoteless = len(r.data)
		}
	}
	line, width, quoted := r.data[:length], len(r.layout.Names), r.quoteless < length
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	if r.documents || len(line) > maxQuickLine || r.mayBeNoRecord(line) || !r.bounds.find(line, r.separator, width) ||
		quoted && (!r.standard() || !r.bounds.simplyQuoted(line, width)) {
		return r.readCarefully(row)
	}
	r.advance(min(length+1, len(r.data)), 1)
	for i := 0; i < len(r.sources); i++ {
		if i < r.numeric {
			i += r.bounds.putIntegers(r.sources[i:r.numeric], line, row)
			if i == len(r.sources) {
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
			if s.minded {
				if err := r.checkPadding(s, cell); err != nil {
					return false, nil, err
				}
			}
			cell = r.trim(cell)
		}
		if s.verbatim && r.valid && len(cell) > 0 && (!spellsNothing(cell) || !s.untyped && string(cell) == none) {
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

const byteOrderMark = "\ufeff"

func (r *Reader) advance(length, lines int) {
	r.data, r.quoteless, r.nextLine = r.data[length:], r.quoteless-length, r.nextLine+int64(lines)
}

// readCarefully is Read for all rows that are unusual.
func (r *Reader) readCarefully(row int) (blank bool, rejected *route.Rejection, err error) {
	l := r.layout
	data := bytes.TrimPrefix(r.data, []byte(byteOrderMark)) // of a file that was appended
	length, found := r.row(data)
	breaks := bytes.Count(data[:max(length-1, 0)], []byte{'\n'})
	r.advance(len(r.data)-len(data)+length, breaks+1)
	cells := r.cells
	filled := func(cell []byte) bool { return len(cell) > 0 }
	switch {
	case found == unclosed || found == afterQuote && breaks > 0:
		return false, nil, errors.New("a quote in this row is never closed; " + quoteAdvice)
	case breaks > 0 && l.quotesUnsure && l.eachLineIsARow(data[:length]):
		return false, nil, fmt.Errorf(`quotes join lines %d to %d, but each is also a whole row: set input.quote to none if quotes are text like any other, or to '"' if they enclose cells`,
			r.Line, r.Line+int64(breaks))
	case found == afterQuote:
		return false, route.Reject(route.MalformedRow, "text follows a closing quote; "+quoteAdvice), nil
	case l.isHeader(cells):
		if len(l.Names) > 1 {
			return true, nil, nil
		}
		return false, route.Reject(route.MalformedRow, "the row may be a value or the header again; set input.header if only that line is one"), nil
	case !slices.ContainsFunc(cells, filled) && (!l.emptyRows || len(cells) < l.narrowest):
		return true, nil, nil
	case len(cells) < l.narrowest || len(cells) > len(l.Names) && slices.ContainsFunc(cells[len(l.Names):], filled):
		return false, route.Reject(route.MalformedRow, "the row has %d cells, but the table has %d columns", len(cells), len(l.Names)), nil
	}
	for i := range r.sources {
		if s := &r.sources[i]; s.index < len(cells) {
			if s.minded {
				if err := r.checkPadding(s, r.padded[s.index]); err != nil {
					return false, nil, err
				}
			}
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

const quoteAdvice = `set input.quote to none if quotes are text like any other, or input.escape to '\' if they are written \"`

// eachLineIsARow reports whether the lines would all be rows of the table if no quote joined them.
func (l *Layout) eachLineIsARow(lines []byte) bool {
	for line := range bytes.Lines(lines) {
		if len(bytes.TrimSpace(line)) > 0 && bytes.Count(line, []byte{l.separator})+1 < l.narrowest {
			return false
		}
	}
	return true
}
