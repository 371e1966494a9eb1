package cause

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lists"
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

// table is the sampled records of a contrast. The clock is the first field.
type table struct {
	segment.Table
	fields []field
	timed  bool
	all    segment.Rows
	// originals leaves out the copies, or is a sample of keys, and choosing and confirming are its halves.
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

func (q *Inquiry) addFields(t *table, rows []sampled, restating []column.Path) {
	t.addClock(rows)
	fields, coded := q.records.code(rows, func(path column.Path) bool {
		return !q.chooser.Ignores(path) && !slices.ContainsFunc(restating, func(other column.Path) bool { return overlap(other, path) })
	})
	for i, f := range fields {
		if t.tellsTime(&f, &coded[i]) {
			continue
		}
		t.fields, t.Table = append(t.fields, f), append(t.Table, coded[i])
		// A rare key may itself be a value, as in an object that is keyed by user.
		if last := len(t.fields) - 1; q.Public && t.count(segment.Condition{Field: last, Test: segment.IsPresent}) < frequent {
			t.fields, t.Table = t.fields[:last], t.Table[:last]
		}
	}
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
func (q *Inquiry) hasCopies(others []sampled) bool {
	if assume := q.EqualRecords; assume == copies.Copies || assume == copies.Independent {
		return assume == copies.Copies
	}
	distinct := make(map[uint64]bool, len(others))
	for _, r := range others {
		distinct[r.hash] = true
	}
	const seldomEqual = 0.9
	if float64(len(distinct)) >= seldomEqual*float64(len(others)) {
		return true
	}
	all, finder := &q.records.Table, copies.NewFinder(len(others))
	cells := make([]uint32, min(len(all.Columns), mostFields))
	isOwn := lists.Map(all.Columns, func(c *profile.Column) bool { return !strings.HasPrefix(c.Path[0].Key, "$") })
	for _, r := range others {
		clear(cells)
		for _, value := range all.Row(r.row) {
			if c := q.records.columnOf[value]; isOwn[c] {
				at := &cells[c%mostFields]
				*at = *at*0x9e3779b1 + uint32(value) + 1
			}
		}
		finder.AddCoded(r.rank, cells)
	}
	return finder.Originals(copies.Detect) != nil
}

// divide takes the originals from some of the rows.
func (t *table) divide(rows []sampled, among segment.Rows, hasCopies bool) {
	seen := make(map[uint64]bool, among.Len())
	part := func(indexes []int32) (originals, choosing, confirming []int32) {
		originals = lists.Without(indexes, func(i int32) bool {
			again := seen[rows[i].hash]
			seen[rows[i].hash] = hasCopies
			return again
		})

		half := func(parity uint64) []int32 {
			return lists.Without(originals, func(i int32) bool { return rows[i].rank%2 != parity })
		}
		return originals, half(0), half(1)
	}
	t.originals.Failed, t.choosing.Failed, t.confirming.Failed = part(among.Failed)
	t.originals.Others, t.choosing.Others, t.confirming.Others = part(among.Others)
}

// count is the number of records that meet a condition, copies apart.
func (t *table) count(c segment.Condition) int { return t.Count(t.originals, segment.Segment{c}) }

// addClock lets the search tell when a fault began. Otherwise any field that drifts would stand in for that.
func (t *table) addClock(rows []sampled) {
	codeOf := map[int64]segment.Code{}
	for _, r := range rows {
		codeOf[r.moment] = segment.Unread
	}
	moments := slices.DeleteFunc(slices.Sorted(maps.Keys(codeOf)), func(moment int64) bool { return moment == operators.NoTime })
	f := field{kind: column.Time, numbers: make([]float64, len(moments))}
	for i, moment := range moments {
		f.numbers[i], codeOf[moment] = float64(moment), segment.FirstValue+segment.Code(i)
	}
	codes := lists.Map(rows, func(r sampled) segment.Code { return codeOf[r.moment] })
	t.fields, t.Table = append(t.fields, f), append(t.Table, segment.Field{Codes: codes, Values: len(moments), Clock: true})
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
