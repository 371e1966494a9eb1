// Package profile chooses atoms from the data: Booleans, frequent categories, round thresholds near quantiles, and
// has(f). It leaves out identifiers, dates and free text.
//
// A Summary holds rare values, and even a short hash of one would let a reader test a guess, so it has no stored form.
// A finite input is summarised from a Sample. On a stream each process takes a Survey in its own memory, and its
// tallies carry only the Choice of atoms that this leads to.
package profile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/column"
)

// Summary describes the fields of some records.
type Summary struct {
	Records int64
	fields  []*field
}

type field struct {
	path          column.Path
	place, column int32 // as in its table

	present int64
	values  []value // all but free text

	// These follow from the values.
	placeholders      int64
	numbers, integers int64
	booleans, trues   int64
	spellings         int64             // a bit for each way to spell a Boolean that was met
	buckets           map[float64]int64 // numbers, rounded up
}

// A value or a field is frequent if it is in this share of the records, and in this many.
const frequentShare, frequentCount = 0.02, 5

// least is the fewest records that count as frequent. A tiny table, such as a truth table, needs fewer.
func least(records int64) int64 { return min(frequentCount, records/8+1) }

func (s *Summary) frequent(count int64) bool {
	return count >= least(s.Records) && float64(count) >= frequentShare*float64(s.Records)
}

// Each pair spells false and then true.
var booleanSpellings = []string{"0", "1", "false", "true", "f", "t", "no", "yes", "n", "y"}

// In a column of numbers or Booleans these stand for no value.
var placeholders = []string{"NA", "N/A", "null", "NaN", "?", "*"}

func (f *field) classify(text string, count int64) {
	if len(text) == 1 || len(text) <= len("false") && text > "9" {
		if i := slices.Index(booleanSpellings, strings.ToLower(text)); i >= 0 {
			f.booleans, f.trues, f.spellings = f.booleans+count, f.trues+count*int64(i%2), f.spellings|1<<(i/2)
		} else if slices.Contains(placeholders, text) {
			f.placeholders += count
		}
	}
	if number, ok := parseNumber(text); ok {
		f.numbers += count
		if number == math.Trunc(number) {
			f.integers += count
		}
		f.buckets[roundUp(number, 2)] += count
	}
}

// parseNumber refuses magnitudes that no one would write as a threshold.
func parseNumber(text string) (float64, bool) {
	if text == "" || text[0] > '9' {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	size := math.Abs(number)
	return number, err == nil && (size == 0 || 1e-15 < size && size < 1e20)
}

// roundUp returns the least number of so many significant digits that is no less than the given one.
func roundUp(number float64, digits int) float64 {
	if number == 0 {
		return 0
	}
	const noise = 1e-9
	exponent := int(math.Floor(math.Log10(math.Abs(number))+noise)) + 1 - digits
	if exponent < 0 {
		return math.Ceil(float64(number*math.Pow10(-exponent))-noise) / math.Pow10(-exponent)
	}
	return math.Ceil(number/math.Pow10(exponent)-noise) * math.Pow10(exponent)
}

const longestCategory = 64 // bytes; a longer value is free text

// summary describes the table's rows.
func (t *Table) summary() *Summary {
	s := &Summary{Records: int64(t.Len())}
	for _, c := range t.Columns {
		f := &field{path: c.Path, place: c.place, column: c.number, values: make([]value, 0, len(c.Values)), buckets: map[float64]int64{}}
		for _, i := range c.Values {
			text, count := t.Values[i].Text, int64(t.Values[i].Rows)
			f.present += count
			if len(text) <= longestCategory {
				f.values = append(f.values, value{text, count})
				f.classify(strings.TrimSpace(text), count)
			}
		}
		if f.present > 0 {
			s.fields = append(s.fields, f)
		}
	}
	return s
}
