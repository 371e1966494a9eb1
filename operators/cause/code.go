package cause

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/segment"
	"pacstream/operators/profile"
)

// coder turns the values of some records into the codes of a search. Each value is parsed once, for all subjects.
type coder struct {
	types    *lang.Types
	readings []*reading     // by column, made when first needed
	codes    []segment.Code // by value: Absent, except during a call of code
	columnOf []int32        // by value
	cells    []int32        // the values of the rows at hand
	ends     []int          // of each row's cells
}

// reading is a column as a condition would read it: under the type that the rules file gives it, or else that of its values.
type reading struct {
	kind   column.Kind
	values []readValue // those that a condition can name; numbers ascend
}

type readValue struct {
	index  int32 // in the table's
	number float64
}

func (r *records) prepare(types *lang.Types) {
	r.coder = coder{types: types, readings: make([]*reading, len(r.Columns)), codes: make([]segment.Code, len(r.Values))}
	r.columnOf = lists.Map(r.Values, func(v profile.Value) int32 { return v.Column })
}

func (r *records) read(c *profile.Column) *reading {
	declared := r.types.Field(c.Path)
	read := &reading{kind: declared.Kind}
	if read.kind == column.Presence || declared.Loose {
		read.kind = r.Kind(c)
	}
	for _, i := range c.Values {
		text := r.Values[i].Text
		if len(text) > longestValue || text == column.Unavailable || slices.Contains(declared.Redacted, text) || strings.ContainsRune(text, utf8.RuneError) {
			continue
		}
		switch read.kind {
		case column.Text:
			read.values = append(read.values, readValue{index: i})
		case column.Boolean, column.Number:
			if number, ok := profile.Number(text, read.kind); ok {
				read.values = append(read.values, readValue{i, number + 0})
			}
		}
	}
	if read.kind != column.Text {
		slices.SortFunc(read.values, func(a, b readValue) int { return cmp.Compare(a.number, b.number) })
	}
	return read
}

// code returns the wanted fields that some of the rows have.
func (r *records) code(rows []sampled, wanted func(column.Path) bool) (fields []field, coded []segment.Field) {
	// The rows lie far apart. Copying them together first lets the waits for memory overlap.
	r.cells, r.ends = r.cells[:0], r.ends[:0]
	for _, s := range rows {
		r.cells = append(r.cells, r.Row(s.row)...)
		r.ends = append(r.ends, len(r.cells))
	}
	present, codes, columnOf := make([]int, len(r.Columns)), r.codes, r.columnOf
	for _, value := range r.cells {
		codes[value] = segment.Unread
		present[columnOf[value]]++
	}
	var columns []int
	for i, c := range r.Columns {
		if present[i] > 0 && wanted(c.Path) {
			columns = append(columns, i)
		}
	}
	if len(columns) > mostFields {
		slices.SortStableFunc(columns, func(a, b int) int { return present[b] - present[a] })
		columns = columns[:mostFields]
	}
	byColumn := make([][]segment.Code, len(r.Columns))
	for _, i := range columns {
		f := r.numberValues(i, len(rows))
		byColumn[i] = make([]segment.Code, len(rows))
		fields, coded = append(fields, f), append(coded, segment.Field{Codes: byColumn[i], Values: len(f.texts) + len(f.numbers), CutCosts: f.cutCosts()})
	}
	from := 0
	for row, end := range r.ends {
		for _, value := range r.cells[from:end] {
			if byRow := byColumn[columnOf[value]]; byRow != nil {
				byRow[row] = codes[value]
			}
		}
		from = end
	}
	clear(r.codes)
	return fields, coded
}

// numberValues gives codes to the values of a column that were met. There are more than rows only if records repeat a key.
func (r *records) numberValues(index, rows int) field {
	if r.readings[index] == nil {
		r.readings[index] = r.read(r.Columns[index])
	}
	f := field{path: r.Columns[index].Path, kind: r.readings[index].kind}
	for _, value := range r.readings[index].values {
		switch {
		case r.codes[value.index] == segment.Absent || len(f.texts)+len(f.numbers) == rows:
			continue
		case f.kind == column.Text:
			f.texts = append(f.texts, r.Values[value.index].Text)
		case len(f.numbers) == 0 || f.numbers[len(f.numbers)-1] != value.number:
			f.numbers = append(f.numbers, value.number)
		}
		r.codes[value.index] = segment.FirstValue + segment.Code(len(f.texts)+len(f.numbers)-1)
	}
	return f
}

// cutCosts makes a threshold cost the more, the more of them are as round. It is nil for a field that takes none.
func (f *field) cutCosts() []float64 {
	if f.kind != column.Number || len(f.numbers) <= 2 {
		return nil
	}
	grades := make([]int, len(f.numbers))
	for i := 1; i < len(grades); i++ {
		_, grades[i] = profile.Roundest(f.numbers[i-1], f.numbers[i])
	}
	byGrade, asRound := make([]float64, slices.Max(grades)+1), 0.0
	for _, grade := range grades[1:] {
		byGrade[grade]++
	}
	for grade, count := range byGrade {
		asRound += count
		byGrade[grade] = math.Log(2*asRound + 3)
	}
	costs := make([]float64, len(grades))
	for i, grade := range grades {
		costs[i] = byGrade[grade]
	}
	return costs
}
