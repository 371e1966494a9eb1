// Package segment finds the few short conjunctions in which records fail more often than elsewhere.
//
// It chooses them on one half of the records, by likelihood less the length of their description, and confirms them on
// the other half. Both steps rest on odds ratios, so failures and other records may be sampled at different rates.
package segment

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/lists"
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
	longer := lists.Without(s, func(old Condition) bool { return old.Field == c.Field && old.Test == c.Test })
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
	return t.Inside(rows, s), t.Outside(rows, []Segment{s})
}

// Inside returns the rows that lie in a segment.
func (t Table) Inside(rows Rows, s Segment) Rows {
	keep := func(all []int32) []int32 {
		var scratch [runRows]int32
		inside := make([]int32, 0, t.Count(Rows{Failed: all}, s))
		for run := range slices.Chunk(all, runRows) {
			inside = append(inside, t.filter(run, s, scratch[:])...)
		}
		return inside
	}
	return Rows{keep(rows.Failed), keep(rows.Others)}
}

// Outside returns the rows that lie in none of the segments.
func (t Table) Outside(rows Rows, segments []Segment) Rows { return t.outside(rows, segments, Rows{}) }

// outside reuses the memory of some other rows, or that of the same.
func (t Table) outside(rows Rows, segments []Segment, into Rows) Rows {
	into = Rows{append(into.Failed[:0], rows.Failed...), append(into.Others[:0], rows.Others...)}
	for _, s := range segments {
		into = Rows{t.remove(into.Failed, s), t.remove(into.Others, s)}
	}
	return into
}

// runRows is how many rows are filtered at a time where no memory is at hand.
const runRows = 256

// remove drops the rows that lie in a segment, in place.
func (t Table) remove(rows []int32, s Segment) []int32 {
	var scratch [runRows]int32
	kept := rows[:0]
	for run := range slices.Chunk(rows, runRows) {
		inside := append(scratch[:0], t.filter(run, s, scratch[:])...)
		for _, row := range run {
			if len(inside) > 0 && inside[0] == row {
				inside = inside[1:]
			} else {
				kept = append(kept, row)
			}
		}
	}
	return kept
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
	var scratch [runRows]int32
	for _, all := range [...][]int32{rows.Failed, rows.Others} {
		for run := range slices.Chunk(all, runRows) {
			count += len(t.filter(run, s, scratch[:]))
		}
	}
	return count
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
