// Package table reads CSV and its relatives into columns, as people and spreadsheets really save them.
package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

// sampleRows is how many rows decide a table's layout.
const sampleRows = 1000

// noSeparator, ASCII's unit separator, stands in for that of a table with one column.
const noSeparator = 0x1f

// Layout is how one table is written. It is immutable.
type Layout struct {
	Names []string
	// The header lies from HeaderStart to HeaderEnd, in bytes. Both are zero if there is none.
	HeaderStart, HeaderEnd int
	Titles                 bool // some lines above the header were taken for titles
	Subheader              bool // the first row after it looks like units, or more names

	dialect
	quotesUnsure  bool     // nothing says that a quote encloses a cell, and tables like this often have no quoting
	trimUnsure    bool     // nothing says whether the spaces around a cell are part of it
	spaced        bool     // the header has a space after each separator
	header        []string // the cells of the header, if a row that repeats them is no record
	headerLead    []byte   // what such a row starts with, after any quotes and empty cells
	narrowest     int      // a row may leave out the unnamed columns at the end
	marks         []byte   // each column's decimal mark, or zero if unknown
	declared      bool     // the marks are the user's
	pointUnsure   bool     // 1.234 could be a thousand and more
	serials       []bool   // each column's numbers all look like a spreadsheet's dates
	emptyRows     bool     // a row of empty cells is a record, and not a spreadsheet's blank row
	emptyLastRows bool     // even at the end of the file
	missing       []string
}

type sampleRow struct {
	cells              []string
	filled, start, end int
}

// Sniff works out the layout from the start of the file, which ends with a whole line. If the input names the header's
// line, that is the first. Ties between separators go to the usual one for the file's name.
func Sniff(head []byte, usual byte, input spec.Input) (*Layout, error) {
	l := &Layout{Names: input.Columns, missing: input.Missing}
	rows, width := l.findDialect(head, usual, input)
	rows, err := l.findHeader(rows, width, input.Header > 0)
	if err != nil {
		return nil, err
	}
	for l.narrowest = len(l.Names); l.narrowest > 1 && l.Names[l.narrowest-1] == ""; {
		l.narrowest--
	}
	rows = slices.DeleteFunc(rows, func(r sampleRow) bool {
		return len(r.cells) != len(l.Names) || r.filled == 0 || slices.Equal(r.cells, l.header)
	})
	l.Subheader = startsWithNames(rows, len(l.Names))
	l.findMarks(rows, input.Decimal)
	l.findSerials(rows)
	l.emptyLastRows = len(rows) == 0 || l.gapsEverywhere(rows)
	l.emptyRows = l.narrowest <= 3 || l.emptyLastRows
	l.quotesUnsure = input.Quote == "" && l.separator != ',' && l.separator != ';' && l.narrowest > 1
	l.trimUnsure, l.spaced = input.Trim == nil, l.HeaderEnd > 0 && isSpaced(head[l.HeaderStart:l.HeaderEnd], l.separator)
	return l, nil
}

// findDialect returns the first rows as the best separator splits them, and their usual number of cells.
func (l *Layout) findDialect(head []byte, usual byte, input spec.Input) (rows []sampleRow, width int) {
	if separator := input.Separator(); separator != "" {
		l.dialect = newDialect(input, separator[0], head)
		rows = sample(head, l.dialect)
		width, _ = commonWidth(rows)
		return rows, max(width, 1)
	}
	best, named, fixed := -1, len(input.Columns), input.Header > 0
	for i, separator := range []byte{usual, '\t', ';', ',', '|'} {
		if i > 0 && (separator == usual || bytes.IndexByte(head, separator) < 0) {
			continue
		}
		d := newDialect(input, separator, head)
		candidate := sample(head, d)
		usualWidth, score := commonWidth(candidate)
		if usualWidth < 2 || named > 0 && usualWidth != named || named == 0 && !headed(candidate, usualWidth, fixed) {
			score = 0
		}
		if score > best || score == best && score > 0 && usualWidth > width && separator != ',' && separator != '|' {
			rows, width, best, l.dialect = candidate, usualWidth, score, d
		}
	}
	if best > 0 {
		return rows, width
	}
	if named == 0 && oneColumn(rows) {
		l.separator = noSeparator
		rows = sample(head, l.dialect)
	}
	return rows, 1
}

func sample(head []byte, d dialect) []sampleRow {
	if route.NextLoneReturn(head, 0, true) >= 0 {
		head = bytes.Clone(head)
		d.wholeRows(head, true)
	}
	s := splitter{dialect: d}
	var rows []sampleRow
	for end := 0; end < len(head) && len(rows) < sampleRows; {
		length, found := s.row(head[end:])
		if found == unclosed {
			break
		}
		row, joined := sampleRow{cells: make([]string, len(s.cells)), start: end, end: end + length}, string(bytes.Join(s.cells, nil))
		end += length
		for i, cell := range s.cells {
			row.cells[i], joined = strings.TrimSpace(joined[:len(cell)]), joined[len(cell):]
			if row.cells[i] != "" {
				row.filled++
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// commonWidth returns the most frequent number of cells, and its frequency. Rows of one cell may be titles.
func commonWidth(rows []sampleRow) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		if n := len(row.cells); n > 1 && row.filled > 0 {
			counts[n]++
			if counts[n] > count {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

const saveAsUTF8 = "save the file as CSV in UTF-8, or in UTF-16 with a byte-order mark"

func (l *Layout) namesAreUTF8() bool { return utf8.ValidString(strings.Join(l.Names, " ")) }

func (l *Layout) gapsEverywhere(rows []sampleRow) bool {
	for i := range l.Names {
		if !slices.ContainsFunc(rows, func(r sampleRow) bool { return r.cells[i] == "" }) {
			return false
		}
	}
	return true
}

// findMarks gives a column the decimal mark that its numbers show beyond doubt, if they agree.
func (l *Layout) findMarks(rows []sampleRow, declared string) {
	l.marks = make([]byte, len(l.Names))
	l.declared = declared != ""
	if l.declared {
		l.marks = bytes.Repeat([]byte(declared[:1]), len(l.Names))
		return
	}
	anyPoint, anyComma := false, false
	for i := range l.Names {
		point, comma := false, false
		for _, row := range rows {
			mark := spelledNumber([]byte(row.cells[i])).mark
			point, comma = point || mark == '.', comma || mark == ','
		}
		switch {
		case point && !comma:
			l.marks[i] = '.'
		case comma && !point:
			l.marks[i] = ','
		}
		anyPoint, anyComma = anyPoint || point, anyComma || comma
	}
	l.pointUnsure = !anyPoint && (anyComma || l.separator == ';')
}

func (l *Layout) findSerials(rows []sampleRow) {
	const year1940, year2100 = 14611, 73051
	l.serials = make([]bool, len(l.Names))
	for i := range l.Names {
		for _, row := range rows {
			if cell := []byte(row.cells[i]); spelledNumber(cell).valid {
				days, _ := strconv.Atoi(row.cells[i][:digitsAt(cell)])
				l.serials[i] = year1940 <= days && days < year2100
				if !l.serials[i] {
					break
				}
			}
		}
	}
}
