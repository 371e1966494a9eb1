package table

import (
	"bytes"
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
	uses    []use    // of each column
	members [][]byte // each column's name in a document, with its punctuation

	data      []byte // what is left
	nextLine  int64
	valid     bool // as UTF-8
	sweeper   sweeper
	number    []byte
	document  *route.Document
	documents bool
}

// NewReader returns a reader that fills the columns under root.
func NewReader(l *Layout, root *route.Node) (*Reader, error) {
	r := &Reader{
		splitter: splitter{dialect: l.dialect}, layout: l, root: root, uses: make([]use, len(l.Names)),
		sweeper: sweeper{specials: l.specials()}, document: root.NewDocument(), documents: root.HasDocument(),
	}
	return r, r.match(root)
}

// Start begins a run of whole rows, with Slack after it, at the given line.
func (r *Reader) Start(data []byte, line int64) {
	data = r.layout.withoutBlankEnd(data)
	r.data, r.nextLine, r.valid, r.sweeper.fromSpecial = data, line, utf8.Valid(data), len(data)+1
}

// More reports whether any lines are left.
func (r *Reader) More() bool { return len(r.data) > 0 }

const byteOrderMark = "\ufeff"

func (r *Reader) advance(length, lines int) {
	r.data, r.nextLine = r.data[length:], r.nextLine+int64(lines)
}

// Read writes the next row, unless it is blank or rejected. An error is for the whole table.
func (r *Reader) Read(row int) (blank bool, rejected *route.Rejection, err error) {
	r.Line = r.nextLine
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
