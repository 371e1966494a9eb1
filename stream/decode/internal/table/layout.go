// Package table reads CSV and its relatives into columns, as people and spreadsheets really save them.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pacstream/schemas"
)

// sampleRows is how many rows decide a table's layout.
const sampleRows = 1000

// noSeparator, ASCII's unit separator, stands in for that of a table with one column.
const noSeparator = 0x1f

// Layout is how one table is written. It is immutable.
type Layout struct {
	Names  []string
	Header int // the bytes before the first record

	separator   byte
	narrowest   int    // a row may leave out the unnamed columns at the end
	marks       []byte // each column's decimal mark, or zero if unknown
	declared    bool   // the marks are the user's
	pointUnsure bool   // 1.234 could be a thousand and more
	serials     []bool // each column's numbers all look like a spreadsheet's dates
	emptyRows   bool   // a row of empty cells is a record, and not a spreadsheet's blank row
	missing     []string
}

type sampleRow struct {
	cells       []string
	filled, end int
}

// Sniff works out the layout from the start of the file, which ends with a whole line. Ties between separators go to
// the usual one for the file's name.
func Sniff(head []byte, usual byte, input schemas.Input) (*Layout, error) {
	l := &Layout{Names: input.Columns, missing: input.Missing}
	var rows []sampleRow
	width, best := 0, -1
	for i, separator := range []byte{usual, '\t', ';', ',', '|'} {
		if i > 0 && (separator == usual || bytes.IndexByte(head, separator) < 0) {
			continue
		}
		candidate := sample(head, separator)
		usualWidth, score := commonWidth(candidate)
		if usualWidth < 2 || len(input.Columns) > 0 && usualWidth != len(input.Columns) || len(input.Columns) == 0 && !headed(candidate, usualWidth) {
			score = 0
		}
		if score > best || score == best && score > 0 && usualWidth > width && separator != ',' && separator != '|' {
			rows, width, best, l.separator = candidate, usualWidth, score, separator
		}
	}
	if best == 0 && len(input.Columns) == 0 && oneColumn(rows) {
		l.separator = noSeparator
		rows = sample(head, l.separator)
	}
	if best == 0 {
		width = 1
	}
	rows, err := l.findHeader(rows, width)
	if err != nil {
		return nil, err
	}
	for l.narrowest = len(l.Names); l.narrowest > 1 && l.Names[l.narrowest-1] == ""; {
		l.narrowest--
	}
	rows = slices.DeleteFunc(rows, func(r sampleRow) bool { return len(r.cells) != len(l.Names) || r.filled == 0 })
	l.findMarks(rows, input.Decimal)
	l.findSerials(rows)
	l.emptyRows = l.narrowest <= 3 || len(rows) == 0 || l.gapsEverywhere(rows)
	return l, nil
}

func sample(head []byte, separator byte) []sampleRow {
	s := splitter{separator: separator}
	var rows []sampleRow
	for end := 0; end < len(head) && len(rows) < sampleRows; {
		length, found := s.row(head[end:])
		if found == unclosed {
			break
		}
		end += length
		row, joined := sampleRow{cells: make([]string, len(s.cells)), end: end}, string(bytes.Join(s.cells, nil))
		for i, cell := range s.cells {
			if row.cells[i], joined = joined[:len(cell)], joined[len(cell):]; len(cell) > 0 {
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
			if counts[n]++; counts[n] > count {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

// headed reports whether the rows have a header with several names. A separator that splits only data is none.
func headed(rows []sampleRow, width int) bool {
	header := headerRow(rows, width)
	if header < 0 || len(rows[header].cells) < 2 {
		return false
	}
	if !slices.ContainsFunc(rows[:header], func(r sampleRow) bool { return r.filled > 0 }) {
		return true
	}
	single, several := 0, 0
	for _, row := range rows {
		if len(row.cells) > 1 {
			several++
		} else if row.filled > 0 {
			single++
		}
	}
	return single <= 2*several && several > 1
}

// oneColumn reports a table of one column, whose only commas are those of numbers.
func oneColumn(rows []sampleRow) bool {
	header := headerRow(rows, 1)
	return header >= 0 && len(rows[header].cells) == 1 && !slices.ContainsFunc(rows[header+1:], func(r sampleRow) bool {
		return len(r.cells) > 1 && !spelledNumber([]byte(strings.Join(r.cells, ","))).valid
	})
}

// headerRow skips blank rows and titles. A title is much narrower than the table, a comment, or set off by a blank row.
func headerRow(rows []sampleRow, width int) int {
	first := slices.IndexFunc(rows, func(r sampleRow) bool { return r.filled > 0 })
	for i := max(first, 0); i < len(rows) && width > 1; i++ {
		row := rows[i]
		setOff := i+1 < len(rows) && rows[i+1].filled == 0
		narrow := row.filled <= max(1, width/3) || len(row.cells) != width && (2*row.filled <= width || setOff)
		comment := strings.HasPrefix(row.cells[0], "#") && len(row.cells) != width
		if row.filled == 0 || narrow && row.cells[0] != "" || comment {
			continue
		}
		// Names are seldom numbers, so if these are, the header was among what looked like titles.
		if 2*countNumbers(row.cells) < row.filled || rows[first].filled == 1 && width > 2 {
			return i
		}
		break
	}
	return first
}

func countNumbers(cells []string) (n int) {
	for _, cell := range cells {
		if spelledNumber([]byte(cell)).valid {
			n++
		}
	}
	return n
}

// onlyValues reports a row of numbers that cannot be names, as 0, 1, 2 or a run of years can.
func onlyValues(cells []string) bool {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(cells))))
	return countNumbers(cells) == len(cells) && (distinct < len(cells) || strings.ContainsAny(strings.Join(cells, ""), ".,"))
}

// findHeader returns the rows after the header.
func (l *Layout) findHeader(rows []sampleRow, width int) ([]sampleRow, error) {
	header := headerRow(rows, width)
	switch {
	case len(l.Names) > 0:
		if header < 0 || !slices.EqualFunc(rows[header].cells, l.Names, strings.EqualFold) {
			return rows, nil
		}
	case header < 0:
		return nil, errors.New("found no header: the file is empty, or its first quote is never closed")
	case onlyValues(rows[header].cells):
		return nil, errors.New("the first row holds numbers, not names: name the columns in input.columns")
	case isRecord(rows[header].cells, rows[header+1:]):
		return nil, errors.New("the first row looks like a record, not like names: name the columns in input.columns, even if these are their names")
	default:
		l.Names = rows[header].cells
		if names := []byte(strings.Join(l.Names, "")); bytes.IndexByte(names, 0) >= 0 {
			return nil, fmt.Errorf("the header is not text: %s", saveAsUTF8)
		}
	}
	l.Header = rows[header].end
	return rows[header+1:], nil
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
	if l.declared = declared != ""; l.declared {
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
				if l.serials[i] = year1940 <= days && days < year2100; !l.serials[i] {
					break
				}
			}
		}
	}
}
