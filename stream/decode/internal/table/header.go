package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// headed reports whether the rows have a header with several names. A separator that splits only data is none.
func headed(rows []sampleRow, width int, isFirst bool) bool {
	header := 0
	if !isFirst {
		header = headerRow(rows, width)
	}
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
		comment := strings.HasPrefix(row.cells[0], "#") && (len(row.cells) != width || startsWithNames(rows[i+1:], width))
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

// startsWithNames reports whether the first row that is no comment has no number, and has a word over a column of numbers.
func startsWithNames(rows []sampleRow, width int) bool {
	first := slices.IndexFunc(rows, func(r sampleRow) bool { return r.filled > 0 && !strings.HasPrefix(r.cells[0], "#") })
	if first < 0 || len(rows[first].cells) != width || countNumbers(rows[first].cells) > 0 {
		return false
	}
	const enough = 20
	below := rows[first+1 : min(first+1+enough, len(rows))]
	for i, name := range rows[first].cells {
		numbers := 0
		for _, row := range below {
			if len(row.cells) == width {
				numbers += countNumbers(row.cells[i : i+1])
			}
		}
		if name != "" && !isNothing([]byte(name)) && 2*numbers > len(below) {
			return true
		}
	}
	return false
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

// findHeader returns the rows after the header, which is the first row if the user says so.
func (l *Layout) findHeader(rows []sampleRow, width int, isFirst bool) ([]sampleRow, error) {
	header := headerRow(rows, width)
	switch {
	case isFirst && (len(rows) == 0 || rows[0].filled == 0):
		return nil, errors.New("the line that input.header names is blank, past the end, or has a quote that is never closed")
	case isFirst:
		header = 0
	case len(l.Names) > 0:
		if header < 0 || !slices.EqualFunc(rows[header].cells, l.Names, strings.EqualFold) {
			return rows, nil
		}
	case header < 0:
		return nil, errors.New("found no header: the file is empty, or its first quote is never closed")
	case onlyValues(rows[header].cells):
		return nil, errors.New("the first row holds numbers, not names: name the columns in input.columns, or give the header's line in input.header")
	case isRecord(rows[header].cells, rows[header+1:]):
		return nil, errors.New("the first row looks like a record, not like names: name the columns in input.columns, or give the header's line in input.header")
	}
	found := rows[header]
	if len(l.Names) == 0 {
		l.Names = found.cells
	}
	if strings.Contains(strings.Join(found.cells, ""), "\x00") {
		return nil, fmt.Errorf("the header is not text: %s", saveAsUTF8)
	}
	l.HeaderStart, l.HeaderEnd = found.start, found.end
	l.Titles = slices.ContainsFunc(rows[:header], func(r sampleRow) bool { return r.filled > 0 })
	if countNumbers(found.cells) < found.filled && (len(found.cells) > 1 || !isFirst) { // a record may well repeat 0,1,2
		l.header = found.cells
		words := strings.FieldsFunc(strings.Join(found.cells, " "), func(r rune) bool { return r <= '"' || r == rune(l.separator) })
		if len(words) > 0 {
			l.headerLead = []byte(words[0])
		}
	}
	return rows[header+1:], nil
}

// isHeader reports a row that repeats the header, as where files were joined.
func (l *Layout) isHeader(cells [][]byte) bool {
	return l.header != nil && slices.EqualFunc(cells, l.header, func(cell []byte, name string) bool { return string(bytes.TrimSpace(cell)) == name })
}

// isRecord reports a would-be header that is evidently like the rows below it. Either it has a number over a column of
// numbers, which nothing marks as a name, or each of its many cells comes again in its own column.
func isRecord(header []string, below []sampleRow) bool {
	const many = 4
	below = slices.DeleteFunc(slices.Clone(below), func(r sampleRow) bool {
		return len(r.cells) != len(header) || slices.Equal(r.cells, header) // files that were joined repeat the header
	})
	var numbered []int
	recurring, wordRecurs := 0, false
	for i, name := range header {
		numbers, filled, recurs := 0, 0, false
		for _, row := range below {
			if cell := row.cells[i]; cell != "" && !isNothing([]byte(cell)) {
				numbers, filled, recurs = numbers+countNumbers(row.cells[i:i+1]), filled+1, recurs || cell == name
			}
		}
		isNumber := spelledNumber([]byte(name)).valid
		if isNumber && 2*numbers > filled {
			numbered = append(numbered, i)
		}
		if recurs {
			recurring, wordRecurs = recurring+1, wordRecurs || !isNumber
		}
	}
	if len(numbered) > 0 {
		return wordRecurs || !numbersAreNames(header, numbered)
	}
	return recurring == len(header) && recurring >= many
}

// numbersAreNames reports whether the header's numbers are all years, or stand side by side in order,
// as doses or the positions 0, 1, 2 do.
func numbersAreNames(header []string, numbered []int) bool {
	const firstYear, lastYear = 1500, 2200
	if !slices.ContainsFunc(numbered, func(i int) bool {
		year, _ := strconv.Atoi(header[i])
		return year < firstYear || year > lastYear
	}) {
		return true
	}
	var run []float64
	for _, cell := range header[numbered[0] : numbered[len(numbered)-1]+1] {
		number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if err != nil {
			return false
		}
		run = append(run, number)
	}
	if len(run) == 1 {
		return header[0] == "" // as pandas writes a series with its index
	}
	if run[0] > run[1] {
		slices.Reverse(run)
	}
	return slices.IsSorted(run) && len(slices.Compact(run)) == len(run)
}
