package worker

import (
	"math"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/stream/tick"
)

// TimeReader reads each record's event time from the columns that `input.time` names.
type TimeReader struct {
	columns   []int
	lastParts [6]float64
	lastTime  int64
}

// Event times outside the years 1000 to 9000 count as missing, since output could not spell them all.
const earliestTime, latestTime = -30_610_224_000_000, 221_845_392_000_000

func plausible(milliseconds float64) int64 {
	if milliseconds < earliestTime || milliseconds > latestTime {
		return tick.NoTime
	}
	return int64(math.Floor(milliseconds))
}

// NewTimeReader adds those columns to the schema.
func NewTimeReader(background *operators.Background, schema *column.Schema) (*TimeReader, error) {
	fields, err := background.TimeFields()
	if err != nil {
		return nil, err
	}
	return &TimeReader{columns: lists.Map(fields, schema.Add), lastTime: tick.NoTime}, nil
}

// Read overwrites times, in milliseconds, for the records that have one.
func (r *TimeReader) Read(b *column.Batch, times []int64) {
	if len(r.columns) == 0 {
		return
	}
	for row := range b.Len {
		if t := r.timeOf(b, row); t != tick.NoTime {
			times[row] = t
		}
	}
}

// ReadOwn is Read, and also gives each record's own time. Where `input.time` is masked, no Kafka timestamp stands in for that.
func (r *TimeReader) ReadOwn(b *column.Batch, times, own []int64) {
	if len(r.columns) == 0 {
		copy(own, times[:b.Len])
		return
	}
	for row := range b.Len {
		own[row] = r.timeOf(b, row)
		if own[row] != tick.NoTime {
			times[row] = own[row]
		}
	}
}

func (r *TimeReader) timeOf(b *column.Batch, row int) int64 {
	if len(r.columns) > 1 {
		return r.timeOfParts(b, row)
	}
	if c := &b.Columns[r.columns[0]]; c.States[row]&column.Observed == column.Observed {
		return plausible(c.Numbers[row] / 1000)
	}
	return tick.NoTime
}

func (r *TimeReader) timeOfParts(b *column.Batch, row int) int64 {
	parts := [6]float64{0, 1, 1} // year, month, day, hour, minute, second
	for i, index := range r.columns {
		c := &b.Columns[index]
		if c.States[row]&column.Observed != column.Observed {
			return tick.NoTime
		}
		parts[i] = c.Numbers[row]
	}
	if parts != r.lastParts {
		t := time.Date(int(parts[0]), time.Month(parts[1]), int(parts[2]), int(parts[3]), int(parts[4]), 0, 0, time.UTC)
		r.lastParts, r.lastTime = parts, plausible(float64(t.UnixMilli())+1000*parts[5])
	}
	return r.lastTime
}
