package pipeline

import (
	"math"
	"time"

	"pacstream/engine/column"
	"pacstream/operators"
)

// timeReader reads each record's event time from the columns that `input.time` names.
type timeReader struct {
	columns   []int
	lastParts [6]float64
	lastTime  int64
}

// Event times outside the years 1000 to 9000 count as missing, since output could not spell them all.
const earliestTime, latestTime = -30_610_224_000_000, 221_845_392_000_000

func plausible(milliseconds float64) int64 {
	if milliseconds < earliestTime || milliseconds > latestTime {
		return noTime
	}
	return int64(math.Floor(milliseconds))
}

func newTimeReader(background *operators.Background, schema *column.Schema) (*timeReader, error) {
	fields, err := background.TimeFields()
	if err != nil {
		return nil, err
	}
	r := &timeReader{lastTime: noTime}
	for _, field := range fields {
		r.columns = append(r.columns, schema.Add(field))
	}
	return r, nil
}

// read overwrites times, in milliseconds, for the records that have one.
func (r *timeReader) read(b *column.Batch, times []int64) {
	if len(r.columns) == 0 {
		return
	}
	for row := range b.Len {
		if t := r.timeOf(b, row); t != noTime {
			times[row] = t
		}
	}
}

func (r *timeReader) timeOf(b *column.Batch, row int) int64 {
	parts := [6]float64{0, 1, 1} // year, month, day, hour, minute, second
	for i, index := range r.columns {
		c := &b.Columns[index]
		if c.States[row]&column.Observed != column.Observed {
			return noTime
		}
		parts[i] = c.Numbers[row]
	}
	if len(r.columns) == 1 {
		return plausible(parts[0] / 1000)
	}
	if parts != r.lastParts {
		t := time.Date(int(parts[0]), time.Month(parts[1]), int(parts[2]), int(parts[3]), int(parts[4]), 0, 0, time.UTC)
		r.lastParts, r.lastTime = parts, plausible(float64(t.UnixMilli())+1000*parts[5])
	}
	return r.lastTime
}
