package profile

import (
	"math"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// Table is the fields of some records. It holds their values, rare ones too, so it has no stored form. The zero value is empty.
type Table struct {
	// Longest, unless it is zero, makes all longer values of a field one, which is itself longer.
	Longest int
	Columns []*Column // in the order in which they are met
	Values  []Value   // the distinct ones of every column

	scanner scanner
	recent  *[1 << recentBits]recentValue
	place   int32   // how many scalars the row at hand has had
	cells   []int32 // each row's indexes in Values
	ends    []int32 // of each row's cells
	text    int     // the bytes of the values
}

// Column is one field of a table.
type Column struct {
	Path   column.Path
	Values []int32 // indexes in those of the table

	number int32
	place  int32 // the earliest among a row's scalars, which keeps atoms in the order of the columns
	index  map[string]int32
	quoted bool // some value is a string
}

const recentBits = 13

// recentValue spares a look in its column's index.
type recentValue struct {
	word          uint64
	column, index int32
}

// Value is one that some rows have in a column.
type Value struct {
	Text         string
	Column, Rows int32
}

// Add appends a row, given as a Document column holds it.
func (t *Table) Add(document []byte) {
	if t.scanner.visit == nil {
		t.scanner.visit, t.recent = t.addCell, new([1 << recentBits]recentValue)
	}
	t.place = 0
	t.scanner.record(document)
	t.ends = append(t.ends, int32(len(t.cells)))
}

func (t *Table) addCell(at *branch, value scalar) {
	if at.column == nil {
		at.column = &Column{Path: at.path, number: int32(len(t.Columns)), place: math.MaxInt32, index: map[string]int32{}}
		t.Columns = append(t.Columns, at.column)
	}
	t.place++
	if value.isNull() {
		return
	}
	c, text := at.column, value.text
	c.place = min(c.place, t.place)
	if t.Longest > 0 && len(text) > t.Longest {
		text = slices.Repeat([]byte{'x'}, t.Longest+1)
	}
	index := t.valueOf(c, text)
	c.quoted, t.cells = c.quoted || value.quoted, append(t.cells, index)
	t.Values[index].Rows++
}

// valueOf finds or adds a value of a column.
func (t *Table) valueOf(c *Column, text []byte) int32 {
	// A short text and its length make a number, which is far quicker to compare and to look up.
	var word uint64
	if len(text) < 8 {
		word = 1
		for _, b := range text {
			word = word<<8 | uint64(b)
		}
	}
	const golden = 0x9e3779b97f4a7c15
	recent := &t.recent[(word+uint64(c.number)<<56)*golden>>(64-recentBits)]
	if word != 0 && recent.word == word && recent.column == c.number {
		return recent.index
	}
	index, known := c.index[string(text)]
	if !known {
		index, t.Values = int32(len(t.Values)), append(t.Values, Value{Text: string(text), Column: c.number})
		c.index[t.Values[index].Text], c.Values, t.text = index, append(c.Values, index), t.text+len(text)
	}
	*recent = recentValue{word, c.number, index}
	return index
}

// Len is the number of rows.
func (t *Table) Len() int { return len(t.ends) }

// Reserve makes room for so many rows in all, if they are like those so far.
func (t *Table) Reserve(rows int) {
	more := max(rows-t.Len(), 0)
	t.ends, t.cells = slices.Grow(t.ends, more), slices.Grow(t.cells, more*(len(t.cells)/max(t.Len(), 1)+1))
}

// Row returns the indexes in Values of those that a row has. Null is no value.
func (t *Table) Row(row int) []int32 {
	if row == 0 {
		return t.cells[:t.ends[0]]
	}
	return t.cells[t.ends[row-1]:t.ends[row]]
}

// Size is about the bytes that the table holds.
func (t *Table) Size() int {
	const perCell, perValue, perBranch = 4, 80, 500
	return perCell*len(t.cells) + perValue*len(t.Values) + t.text + perBranch*t.scanner.branches
}

// Kind is the type that a column's values suggest: Boolean, Number, Text, or Time for dates. Numbers that are
// identifiers, or are a few strings as versions are, count as text.
func (t *Table) Kind(c *Column) column.Kind {
	const fewValues, enoughValues = 32, 1000
	f, dates := field{path: c.Path, buckets: map[float64]int64{}}, int64(0)
	for _, i := range lists.First(c.Values, enoughValues) {
		text, rows := t.Values[i].Text, int64(t.Values[i].Rows)
		f.present += rows
		f.classify(strings.TrimSpace(text), rows)
		if c.quoted && datePattern.MatchString(text) {
			dates += rows
		}
	}
	kind := f.kind()
	switch {
	case float64(dates) >= purity*float64(f.present):
		return column.Time
	case kind == column.Number && (c.quoted && len(c.Values) <= fewValues || identifierName.MatchString(c.Path[len(c.Path)-1].Key)):
		return column.Text
	}
	return kind
}

// Number reads a value as a number, or as 0 or 1 if the kind is Boolean.
func Number(text string, kind column.Kind) (number float64, ok bool) {
	text = strings.TrimSpace(text)
	if kind == column.Boolean {
		i := slices.Index(booleanSpellings, strings.ToLower(text))
		return float64(i % 2), i >= 0
	}
	return parseNumber(text)
}

// Roundest returns the roundest number from low to high, and a grade that grows by two with each digit that it needs.
func Roundest(low, high float64) (number float64, grade int) {
	const mostDigits = 15
	if low <= 0 && 0 <= high {
		return 0, 0
	}
	first := int(math.Floor(math.Log10(max(-low, high))))
	for ; grade < 2*mostDigits; grade++ {
		exponent, step := first-grade/2, float64(5-4*(grade%2))
		up, down := math.Pow10(max(exponent, 0)), math.Pow10(max(-exponent, 0))
		multiple := math.Floor(low*down/up/step) * step
		for _, units := range [...]float64{multiple, multiple + step} {
			number = units * up / down
			if low <= number && number <= high {
				return number, grade
			}
		}
	}
	return high, grade
}
