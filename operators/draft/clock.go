package draft

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators"
)

// timeParts is how many stretches of time, of about equal numbers of records, a rule must hold in.
const timeParts = 8

// clock orders the records in time. The zero value is that of an input which has none.
type clock struct {
	fields  []column.Field
	sampled []float64 // by record of the sample; nil if that does not show the time
	median  float64   // of those
	times   *operators.Lowest[instant]
}

// instant only orders times. It is in no unit.
type instant float64

func (i instant) Compare(other instant) int { return cmp.Compare(i, other) }

// then appends a smaller part of a date, all of which are under 100.
func then(sofar, part float64) float64 { return 100*sofar + part }

// findClock takes `input.time`, or else a date in parts, or else the first time that nearly every record has, or else Kafka's.
func (d *drafter) findClock() (c clock, err error) {
	const timesKept = 1024
	c.times = &operators.Lowest[instant]{Room: timesKept}
	c.fields, err = d.monitor.TimeFields()
	if c.fields == nil {
		c.fields = d.table.guessTime()
	}
	if c.fields == nil && d.input.FromKafka {
		c.fields = []column.Field{{Path: column.Keys("$timestamp"), Kind: column.Time}}
	}
	for _, part := range c.fields {
		d.Time = append(d.Time, lang.FieldName(part.Path))
		at := slices.IndexFunc(d.table.fields, func(f *field) bool { return f.is(part) })
		if at < 0 {
			continue
		}
		f := d.table.fields[at]
		f.calendar = true
		if c.sampled == nil {
			c.sampled = make([]float64, d.table.records)
		}
		for row, number := range readAs(part, f.Texts) {
			c.sampled[row] = then(c.sampled[row], number)
		}
	}
	if times := sorted(c.sampled); len(times) > 0 {
		c.median = times[len(times)/2]
	}
	return c, err
}

func (t *table) guessTime() (parts []column.Field) {
	usable := slices.DeleteFunc(t.described(), func(f *field) bool { return !f.calendar || f.numbers == nil || 10*f.shown < 9*t.records })
	for _, name := range []string{"year", "month", "day"} {
		at := slices.IndexFunc(usable, func(f *field) bool { return strings.EqualFold(f.key(), name) })
		if at < 0 {
			break
		}
		parts = append(parts, usable[at].Field)
	}
	if len(parts) > 1 {
		return parts
	}
	for _, f := range usable {
		if read := f.Field; !f.isDatePart() {
			if f.spelledTime {
				read.Kind = column.Time
			}
			return []column.Field{read}
		}
	}
	return nil
}

func (c clock) paths() (paths []column.Path) {
	for _, part := range c.fields {
		paths = append(paths, part.Path)
	}
	return paths
}

// newReader returns what gives each row's time, or NaN, until its next call. There are no times if there is no clock.
func (c clock) newReader(schema *column.Schema) func(*column.Batch) []float64 {
	var columns []int
	var times []float64
	for _, part := range c.fields {
		columns = append(columns, schema.Add(part))
	}
	return func(b *column.Batch) []float64 {
		if columns == nil {
			return nil
		}
		times = append(times[:0], make([]float64, 64*wordsOf(b.Len))...)
		for _, index := range columns {
			for row, part := range b.Columns[index].Numbers[:b.Len] {
				times[row] = min(then(times[row], part), math.MaxFloat64) // so that infinity comes after it
				if b.Columns[index].States[row]&column.Observed != column.Observed {
					times[row] = math.NaN()
				}
			}
		}
		return times
	}
}

// sample keeps the times of a few records. It is for one goroutine at a time.
func (c clock) sample(s stretch) {
	for row := s.From; row < s.To && s.times != nil; row++ {
		if rank := s.rank(row); c.times.Admits(rank) && !math.IsNaN(s.times[row]) {
			c.times.Add(operators.Draw[instant]{Rank: rank, Item: instant(s.times[row])})
		}
	}
}

// ends returns the last time of each part but the last.
func (c clock) ends() (ends []float64) {
	if c.fields == nil {
		return nil
	}
	times := c.times.Items()
	slices.Sort(times)
	for part := 1; part < timeParts && len(times) > 0; part++ {
		ends = append(ends, float64(times[part*len(times)/timeParts]))
	}
	return slices.Compact(ends)
}

// halves divides a field of the sample at the median time. Both are empty if there is no time.
func halves[T any](c clock, values []T, missing func(T) bool) (earlier, later []T) {
	earlier, later = make([]T, 0, len(c.sampled)), make([]T, 0, len(c.sampled)/2)
	for row, at := range c.sampled {
		switch {
		case math.IsNaN(at) || missing(values[row]):
		case at <= c.median:
			earlier = append(earlier, values[row])
		default:
			later = append(later, values[row])
		}
	}
	return earlier, later
}

// foretells reports whether a rule drafted from the earlier half covers most of the later. If not, the field moves
// with the time, as a counter or a batch's name does, and the same rule for both halves would soon fail too.
func foretells[T any](earlier, later []T, covers func(T) bool) bool {
	return len(earlier) == 0 || 4*len(lists.Without(later, covers)) <= len(later)
}
