package profile

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pacstream/engine/column"
)

// Column is one field of some records. It holds their values, rare ones too, so it has no stored form.
type Column struct {
	Path   column.Path
	Values []string // the distinct ones
	Cells  []Cell   // of the records that have the field, in order

	counts []int64
	index  map[string]int32
	quoted bool // some value is a string
}

// Cell says that the record in a row has the value at an index.
type Cell struct{ Row, Value int32 }

// Tabulate returns the fields of some records, in the order in which they are met. A record may come in several objects.
func Tabulate(rows int, objects func(row int) []string) (columns []*Column) {
	var row int
	w := walker{visitor: func(at *branch, value *gjson.Result) {
		if value.Type == gjson.Null {
			return
		}
		if at.column == nil {
			at.column = &Column{Path: at.path, index: map[string]int32{}}
			columns = append(columns, at.column)
		}
		at.column.add(row, value)
	}}
	for row = 0; row < rows; row++ {
		for _, object := range objects(row) {
			w.record(object)
		}
	}
	return columns
}

func (c *Column) add(row int, value *gjson.Result) {
	text := value.Raw
	if value.Type == gjson.String {
		text, c.quoted = value.Str, true
	}
	at, known := c.index[text]
	if !known {
		at = int32(len(c.Values))
		c.index[text], c.Values, c.counts = at, append(c.Values, text), append(c.counts, 0)
	}
	c.counts[at]++
	c.Cells = append(c.Cells, Cell{int32(row), at})
}

// Kind is the type that the values suggest: Boolean, Number, Text, or Time for dates. Numbers that are identifiers, or
// are a few strings as versions are, count as text.
func (c *Column) Kind() column.Kind {
	const fewValues, enoughValues = 32, 1000
	f, dates := field{path: c.Path, buckets: map[float64]int64{}}, int64(0)
	for i, text := range c.Values[:min(len(c.Values), enoughValues)] {
		f.present += c.counts[i]
		f.classify(strings.TrimSpace(text), c.counts[i])
		if datePattern.MatchString(text) {
			dates += c.counts[i]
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
