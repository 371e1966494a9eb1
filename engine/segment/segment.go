// Package segment finds the few short conjunctions in which records fail more often than elsewhere.
//
// It chooses them on one half of the records, by likelihood less the length of their description, and confirms them on
// the other half. Both steps rest on odds ratios, so failures and other records may be sampled at different rates.
package segment

import (
	"cmp"
	"math"
	"slices"
)

// Code is what one record holds in one field. Values are numbered from FirstValue, in their order if they have one.
type Code uint16

// The codes.
const (
	Absent Code = iota
	Unread      // present, with a value that no condition names
	FirstValue
)

// Field is one column of a table. It must be made without a look at which records fail.
type Field struct {
	Codes  []Code // by row
	Values int
	// CutCosts is nil unless the values are ordered. It gives, in nats, the cost of naming the threshold below each.
	CutCosts []float64
	// Clock marks the field that says when records came. It only has thresholds, needs no CutCosts, and is not one of a segment's MostFields.
	Clock bool
}

// MostFields bounds the fields of a segment.
const MostFields = 3

// Test is what a condition asks of a field. As in the rule language, only the first two can be true without a value.
type Test uint8

// The tests.
const (
	IsAbsent Test = iota
	IsPresent
	Equals
	Differs
	AtLeast
	Below
)

// Condition is a test of one field.
type Condition struct {
	Field int
	Test  Test
	Value Code
}

// codes is those from low to low+span, less the one that is left out.
type codes struct{ low, span, leftOut Code }

func (c Condition) codes() codes {
	const none = math.MaxUint16
	switch c.Test {
	case IsAbsent:
		return codes{Absent, 0, none}
	case IsPresent:
		return codes{Unread, none - Unread, none}
	case Equals:
		return codes{c.Value, 0, none}
	case Differs:
		return codes{FirstValue, none - FirstValue, c.Value}
	case AtLeast:
		return codes{c.Value, none - c.Value, none}
	default:
		return codes{FirstValue, c.Value - 1 - FirstValue, none}
	}
}

// count is one if the code is among them. It has no branch, since none could be predicted.
func (c codes) count(code Code) int {
	above := (uint32(c.span) - uint32(code-c.low)) >> 31
	same := (uint32(code^c.leftOut) - 1) >> 31
	return int(1 &^ (above | same))
}

// Segment is the records that meet all of some conditions, which are in the order of their fields.
type Segment []Condition

// with returns the segment with one more condition, in place of any that makes the same test of the same field.
func (s Segment) with(c Condition) Segment {
	longer := slices.DeleteFunc(slices.Clone(s), func(old Condition) bool { return old.Field == c.Field && old.Test == c.Test })
	longer = append(longer, c)
	slices.SortFunc(longer, func(a, b Condition) int { return cmp.Or(a.Field-b.Field, cmp.Compare(a.Test, b.Test)) })
	return longer
}

// Rows is some records of a table.
type Rows struct{ Failed, Others []int32 }

// Len is their number.
func (r Rows) Len() int { return len(r.Failed) + len(r.Others) }

// Table is the fields of some records.
type Table []Field

// Split returns the rows that lie in a segment, and those that do not.
func (t Table) Split(rows Rows, s Segment) (inside, outside Rows) {
	inside.Failed, outside.Failed = t.split(rows.Failed, s)
	inside.Others, outside.Others = t.split(rows.Others, s)
	return inside, outside
}

// split keeps both parts in the order of the rows.
func (t Table) split(rows []int32, s Segment) (inside, outside []int32) {
	both := make([]int32, len(rows))
	in := copy(both, t.filter(rows, s, both))
	met, out := 0, in
	for _, row := range rows {
		if met < in && both[met] == row {
			met++
		} else {
			both[out] = row
			out++
		}
	}
	return both[:in:in], both[in:out]
}

// filter returns the rows that lie in a segment. It may write them to the scratch, which has room for all.
func (t Table) filter(rows []int32, s Segment, scratch []int32) []int32 {
	for _, c := range s {
		accepted, of, kept := c.codes(), t[c.Field].Codes, 0
		for _, row := range rows {
			scratch[kept] = row
			kept += accepted.count(of[row])
		}
		rows = scratch[:kept]
	}
	return rows
}

// Count is the number of rows that lie in a segment.
func (t Table) Count(rows Rows, s Segment) (count int) {
	var scratch [256]int32
	for _, all := range [...][]int32{rows.Failed, rows.Others} {
		for some := range slices.Chunk(all, len(scratch)) {
			count += len(t.filter(some, s, scratch[:]))
		}
	}
	return count
}

// Outside returns the rows that lie in none of the segments.
func (t Table) Outside(rows Rows, segments []Segment) Rows {
	for _, s := range segments {
		_, rows = t.Split(rows, s)
	}
	return rows
}

// Parts returns a segment's conditions on the clock, and its others.
func (t Table) Parts(s Segment) (period, where Segment) {
	for _, c := range s {
		if t[c.Field].Clock {
			period = append(period, c)
		} else {
			where = append(where, c)
		}
	}
	return period, where
}
