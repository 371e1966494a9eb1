// Package segment finds the few short conjunctions in which records fail more often than elsewhere.
//
// It chooses them on one half of the records, by likelihood less the length of their description, and confirms them on
// the other half. Both steps rest on odds ratios, so failures and other records may be sampled at different rates.
package segment

import (
	"cmp"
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
	// Clock marks the field that says when records came. It only has thresholds, and is not one of a segment's MostFields.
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

// Accepts reports whether a record with that code meets the condition.
func (c Condition) Accepts(code Code) bool {
	switch c.Test {
	case IsAbsent:
		return code == Absent
	case IsPresent:
		return code != Absent
	case Equals:
		return code == c.Value
	case Differs:
		return code >= FirstValue && code != c.Value
	case AtLeast:
		return code >= c.Value
	default:
		return code >= FirstValue && code < c.Value
	}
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

func (r Rows) rate() float64 { return float64(len(r.Failed)) / float64(max(r.Len(), 1)) }

// Table is the fields of some records.
type Table []Field

// Split returns the rows that lie in a segment, and those that do not.
func (t Table) Split(rows Rows, s Segment) (inside, outside Rows) {
	inside.Failed, outside.Failed = t.split(rows.Failed, s)
	inside.Others, outside.Others = t.split(rows.Others, s)
	return inside, outside
}

func (t Table) split(rows []int32, s Segment) (inside, outside []int32) {
	both := make([]int32, len(rows))
	in, out := 0, len(rows)
	for _, row := range rows {
		if slices.ContainsFunc(s, func(c Condition) bool { return !c.Accepts(t[c.Field].Codes[row]) }) {
			out--
			both[out] = row
		} else {
			both[in] = row
			in++
		}
	}
	return both[:in:in], both[in:]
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
