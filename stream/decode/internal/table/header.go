package table

import (
	"slices"
	"strconv"
	"strings"
)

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
