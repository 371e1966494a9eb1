package related

import (
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// Front follows how far in time one partition has come, and so tells which of its records are late.
//
// It never passes the wall clock. It takes a small step at once, but a leap only when several records in a row agree,
// so that one wild timestamp does not make all the others late.
type Front struct {
	Time  int64
	moved int64 // the wall time at which it last did
	// The records in a row that have leapt, and their earliest and latest times.
	leapt, earliest, latest int64
}

// NewFront returns that of a partition of which nothing has been read.
func NewFront() Front { return Front{Time: Earliest} }

// mostAhead allows for any time zone. A record from further in the future would wait unseen for its deadline, while its
// rules held on the others.
const mostAhead = 24 * time.Hour

// Pass takes the times of the next records, marks those that are late, and masks those that are too far ahead.
func (f *Front) Pass(times []int64, late []bool, lateness time.Duration, wall int64) {
	const agreeing = 8
	allowed, step := lateness.Microseconds(), max(lateness, time.Minute).Microseconds()
	for i, t := range times {
		if t > wall+mostAhead.Microseconds() {
			t, times[i] = operators.NoTime, operators.NoTime
		}
		late[i] = t != operators.NoTime && t < f.Time-allowed
		t = min(t, wall)
		switch {
		case t == operators.NoTime:
		case t <= f.Time:
			f.leapt = 0
		case f.Time == Earliest && t >= wall-step, f.Time > Earliest && t <= f.Time+step+max(wall-f.moved, 0):
			f.Time, f.moved, f.leapt = t, wall, 0
		case f.leapt == 0:
			f.leapt, f.earliest, f.latest = 1, t, t
		default:
			f.leapt, f.earliest, f.latest = f.leapt+1, min(f.earliest, t), max(f.latest, t)
			if f.leapt == agreeing {
				f.Time, f.moved, f.leapt, f.earliest = f.earliest, wall, 1, t
			}
		}
	}
}

// Settle believes the last records of a partition that has fallen idle.
func (f *Front) Settle(wall int64) {
	if f.leapt > 0 {
		f.Time, f.moved, f.leapt = max(f.Time, f.latest), wall, 0
	}
}

// Code writes or reads the front.
func (f *Front) Code(c *wire.Codec) { c.Ints(&f.Time, &f.moved, &f.leapt, &f.earliest, &f.latest) }
