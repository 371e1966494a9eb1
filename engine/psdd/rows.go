package psdd

import (
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/logic"
)

// ReadRows yields the rows of a text that has one on each line: cells of 0, 1 and, for a masked value, * or ?. Cells
// may run together or be separated; between commas, an empty cell is masked too. Every row has the given length, or if
// that is 0 the length of the first. An error is the last thing yielded.
func ReadRows(r io.Reader, vars int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		lines := logic.NewTable(r)
		for lines.Next() {
			row, err := parseRow(lines)
			if vars == 0 {
				vars = len(row)
			}
			if err == nil && len(row) != vars {
				err = lines.Errorf("expected %d values, found %d", vars, len(row))
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func parseRow(lines *logic.Lines) (Row, error) {
	cells := lines.Words
	if len(cells) == 1 {
		cells = strings.Split(cells[0], "")
	}
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return nil, lines.Errorf("the row has only empty cells; remove it, or write * for each masked value")
	}
	row := make(Row, len(cells))
	for i, cell := range cells {
		row[i] = Masked
		if cell == "*" || cell == "?" || cell == "" {
			continue
		}
		number, err := strconv.ParseFloat(cell, 64)
		if err != nil || number != 0 && number != 1 {
			return nil, lines.Errorf("expected 0, 1 or * as value %d, found %.40q; rows have no header", i+1, cell)
		}
		row[i] = Value(number)
	}
	return row, nil
}
