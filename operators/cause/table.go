package cause

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"pacstream/engine/column"
	"pacstream/engine/segment"
	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/profile"
)

const (
	// Of records with more fields, those that most of them have are searched.
	mostFields = 512
	// A longer value is free text.
	longestValue = 256
	// Live output names a value, a threshold or a field only if this many sampled records stand behind it, copies apart.
	frequent = 20
)

// table is the sampled records of a contrast. The failed ones come first, and the clock is the first field.
type table struct {
	segment.Table
	fields []field
	timed  bool
	all    segment.Rows
	// originals leaves out the copies, and choosing and confirming are its halves.
	originals, choosing, confirming segment.Rows
}

// field says what the codes of a segment.Field stand for.
type field struct {
	path    column.Path
	kind    column.Kind
	texts   []string  // for Text
	numbers []float64 // for any other kind, ascending
}

const clock = 0

func (q *Inquiry) newTable(failed, others []draw, restating []column.Path) *table {
	draws := slices.Concat(failed, others)
	columns := profile.Tabulate(len(draws), func(row int) []string { return []string{draws[row].Item.body, draws[row].Item.place} })
	t := &table{}
	t.divide(draws, len(failed), q.hasCopies(draws, len(failed), columns))
	t.addClock(draws)
	columns = slices.DeleteFunc(columns, func(c *profile.Column) bool {
		return q.chooser.Ignores(c.Path) || slices.ContainsFunc(restating, func(path column.Path) bool { return overlap(path, c.Path) })
	})
	if len(columns) > mostFields {
		slices.SortStableFunc(columns, func(a, b *profile.Column) int { return len(b.Cells) - len(a.Cells) })
		columns = columns[:mostFields]
	}
	for _, c := range columns {
		f, coded := q.code(c, len(draws))
		if t.tellsTime(&f, &coded) {
			continue
		}
		t.fields, t.Table = append(t.fields, f), append(t.Table, coded)
		// A rare key may itself be a value, as in an object that is keyed by user.
		if last := len(t.fields) - 1; q.Public && t.count(segment.Condition{Field: last, Test: segment.IsPresent}) < frequent {
			t.fields, t.Table = t.fields[:last], t.Table[:last]
		}
	}
	return t
}

// overlap reports whether one field is the other, or lies within it. It goes by names, since a table's columns are flat.
func overlap(a, b column.Path) bool {
	short, long := a.String(), b.String()
	if len(short) > len(long) {
		short, long = long, short
	}
	rest, found := strings.CutPrefix(long, short)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// hasCopies reports whether equal records must count as one. It judges by those that do not fail, since the failures
// may all be one record that was sent again and again.
func (q *Inquiry) hasCopies(draws []draw, failed int, columns []*profile.Column) bool {
	if assume := q.EqualRecords; assume == copies.Copies || assume == copies.Independent {
		return assume == copies.Copies
	}
	distinct := map[string]bool{}
	for _, d := range draws[failed:] {
		distinct[d.Item.body] = true
	}
	const seldomEqual = 0.9
	others := len(draws) - failed
	if float64(len(distinct)) >= seldomEqual*float64(others) {
		return true
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *profile.Column) bool { return strings.HasPrefix(c.Path[0].Key, "$") })
	width := min(len(columns), mostFields)
	cells := make([]uint32, others*width)
	for i, c := range columns {
		for _, cell := range c.Cells {
			if row := int(cell.Row) - failed; row >= 0 {
				at := &cells[row*width+i%width]
				*at = *at*0x9e3779b1 + uint32(cell.Value) + 1
			}
		}
	}
	finder := copies.NewFinder(others)
	for row, d := range draws[failed:] {
		finder.AddCoded(d.Rank, cells[row*width:][:width])
	}
	return finder.Originals(copies.Detect) != nil
}

func (t *table) divide(draws []draw, failed int, hasCopies bool) {
	seen := map[string]bool{}
	for row, d := range draws {
		add := func(to *segment.Rows) {
			if row < failed {
				to.Failed = append(to.Failed, int32(row))
			} else {
				to.Others = append(to.Others, int32(row))
			}
		}
		add(&t.all)
		if hasCopies && seen[d.Item.body] {
			continue
		}
		seen[d.Item.body] = true
		add(&t.originals)
		if d.Rank%2 == 0 {
			add(&t.choosing)
		} else {
			add(&t.confirming)
		}
	}
}

// count is the number of records that meet a condition, copies apart.
func (t *table) count(c segment.Condition) int {
	inside, _ := t.Split(t.originals, segment.Segment{c})
	return inside.Len()
}

// addClock lets the search tell when a fault began. Otherwise any field that drifts would stand in for that.
func (t *table) addClock(draws []draw) {
	t.timed = slices.ContainsFunc(draws, func(d draw) bool { return d.Item.time != operators.NoTime })
	moments := make([]float64, len(draws))
	for row, d := range draws {
		switch {
		case !t.timed:
			moments[row] = float64(d.Item.ordinal + 1)
		case d.Item.time == operators.NoTime:
			moments[row] = math.NaN()
		default:
			moments[row] = float64(d.Item.time)
		}
	}
	numbers, codes := rank(moments)
	// A threshold here costs more than one on a field, which says more when it fits as well.
	costs := slices.Repeat([]float64{math.Log(float64(len(numbers))) + 2}, len(numbers))
	t.fields = append(t.fields, field{kind: column.Time, numbers: numbers})
	t.Table = append(t.Table, segment.Field{Codes: codes, Values: len(numbers), CutCosts: costs, Clock: true})
}

// rank returns the distinct numbers in order, and the code of each. That of NaN is Unread.
func rank(numbers []float64) (distinct []float64, codes []segment.Code) {
	distinct = slices.DeleteFunc(slices.Clone(numbers), math.IsNaN)
	slices.Sort(distinct)
	distinct, codes = slices.Compact(distinct), make([]segment.Code, len(numbers))
	for i, number := range numbers {
		codes[i] = segment.Unread
		if at, found := slices.BinarySearch(distinct, number); found {
			codes[i] = segment.FirstValue + segment.Code(at)
		}
	}
	return distinct, codes
}

// code reads a column as a condition would: under the type that the rules file gives it, or else that of its values.
func (q *Inquiry) code(c *profile.Column, rows int) (f field, coded segment.Field) {
	declared := q.chooser.Types.Field(c.Path)
	f = field{path: c.Path, kind: declared.Kind}
	if f.kind == column.Presence || declared.Loose {
		f.kind = c.Kind()
	}
	readable := func(text string) bool {
		return len(text) <= longestValue && text != column.Unavailable && !slices.Contains(declared.Redacted, text) && !strings.ContainsRune(text, utf8.RuneError)
	}
	codes := slices.Repeat([]segment.Code{segment.Unread}, len(c.Values))
	switch f.kind {
	case column.Text:
		for i, text := range c.Values {
			if readable(text) && len(f.texts) < rows {
				codes[i], f.texts = segment.FirstValue+segment.Code(len(f.texts)), append(f.texts, text)
			}
		}
	case column.Boolean, column.Number:
		numbers := slices.Repeat([]float64{math.NaN()}, len(c.Values))
		for i, text := range c.Values[:min(len(c.Values), rows)] { // There are more only if records repeat a key.
			if number, ok := profile.Number(text, f.kind); ok && readable(text) {
				numbers[i] = number + 0
			}
		}
		f.numbers, codes = rank(numbers)
	}
	coded = segment.Field{Codes: make([]segment.Code, rows), Values: len(f.texts) + len(f.numbers)}
	for _, cell := range c.Cells {
		coded.Codes[cell.Row] = codes[cell.Value]
	}
	if f.kind == column.Number && len(f.numbers) > 2 {
		coded.CutCosts = cutCosts(f.numbers)
	}
	return f, coded
}

// cutCosts makes a threshold cost the more, the more of them are as round.
func cutCosts(numbers []float64) []float64 {
	grades, asRound := make([]int, len(numbers)), map[int]int{}
	for i := 1; i < len(numbers); i++ {
		_, grades[i] = profile.Roundest(numbers[i-1], numbers[i])
		asRound[grades[i]]++
	}
	byGrade, sum := make([]float64, slices.Max(grades)+1), 0
	for grade := range byGrade {
		sum += asRound[grade]
		byGrade[grade] = math.Log(float64(2*sum + 3))
	}
	costs := make([]float64, len(numbers))
	for i, grade := range grades {
		costs[i] = byGrade[grade]
	}
	return costs
}

// tellsTime reports whether a field is a timestamp or a counter, whose thresholds would only say when records came.
func (t *table) tellsTime(f *field, coded *segment.Field) bool {
	const manyValues, epoch, inStep = 50, 1e9, 0.95
	if coded.CutCosts == nil || coded.Values < manyValues {
		return false
	}
	var n, sumX, sumY, sumXX, sumYY, sumXY float64
	for row, code := range coded.Codes {
		if moment := t.Table[clock].Codes[row]; code >= segment.FirstValue && moment >= segment.FirstValue {
			x, y := float64(code), float64(moment)
			n, sumX, sumY, sumXX, sumYY, sumXY = n+1, sumX+x, sumY+y, sumXX+x*x, sumYY+y*y, sumXY+x*y
		}
	}
	correlation := (n*sumXY - sumX*sumY) / math.Sqrt(cmp.Or((n*sumXX-sumX*sumX)*(n*sumYY-sumY*sumY), 1))
	// A file with no times may well be sorted by an amount.
	whole := !slices.ContainsFunc(f.numbers, func(number float64) bool { return number != math.Trunc(number) })
	return math.Abs(correlation) > inStep && (t.timed || f.numbers[0] >= epoch || whole && float64(coded.Values) > inStep*n)
}
