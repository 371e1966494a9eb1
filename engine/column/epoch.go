package column

import (
	"bytes"
	"strconv"
	"time"
)

// Notations is a set of the ways in which a bare number may stand for a time.
type Notations uint8

// The notations. Each of the first four counts its unit since 1970.
const (
	inSeconds Notations = 1 << iota
	inMilliseconds
	inMicroseconds
	inNanoseconds
	compactDate // 20240513
)

// Mixed reports whether there is more than one.
func (n Notations) Mixed() bool { return n&(n-1) != 0 }

// inferUnit returns the unit that puts a number between 3 and 316 years from 1970. No two units do, and the gaps between
// them hold the days, years and small counts that would otherwise pass for times in 1970.
func inferUnit(magnitude uint64) (unit time.Duration, notation Notations, ok bool) {
	unit, notation = time.Second, inSeconds
	for ; magnitude >= 1e11 && unit > time.Nanosecond; magnitude /= 1000 {
		if lastDay <= magnitude && magnitude <= maxSeconds { // 9999-12-31 in the coarser unit, or 1978 in this one
			return 0, 0, false
		}
		if unit == time.Second && magnitude%100 < 60 && isCompactHour(magnitude/100) {
			return 0, 0, false
		}
		unit, notation = unit/1000, notation<<1
	}
	return unit, notation, 1e8 <= magnitude && magnitude < 1e10 && (unit != time.Second || !isCompactHour(magnitude))
}

const lastDay = maxSeconds - 24*60*60

// isCompactHour reports a number such as 2024051314.
func isCompactHour(n uint64) bool {
	year, month, day, hour := n/1e6, n/1e4%100, n/100%100, n%100
	return 1970 <= year && year < 2040 && 1 <= month && month <= 12 && 1 <= day && day <= 31 && hour < 24
}

// wholeUnits is the short way for the usual bare times and durations: whole microseconds, with no doubt of the unit.
func (w *Writer) wholeUnits(row int, value int64) bool {
	unit := w.field.Unit
	switch {
	case w.field.Layout != "" || value < 0:
		return false
	case unit != 0 || w.field.Kind == Duration:
	case 1e8 <= value && value < 1.97e9:
		unit, w.Inferred = time.Second, w.Inferred|inSeconds
	case 2.6e11 <= value && value < 1e13:
		unit, w.Inferred = time.Millisecond, w.Inferred|inMilliseconds
	case 2.6e14 <= value && value < 1e16:
		unit, w.Inferred = time.Microsecond, w.Inferred|inMicroseconds
	}
	micros := float64(value) * float64(unit/time.Microsecond)
	if unit == 0 || unit%time.Microsecond != 0 || micros >= 1<<53 {
		return false
	}
	w.Column.PutNumber(row, micros)
	return true
}

// InfiniteTime returns the sign of the infinity for which Debezium writes this count of units, or zero. The unit is
// zero if it is unknown. The counts are those of PostgreSQL's driver, and for dates what they overflow to.
func InfiniteTime(count int64, unit time.Duration) int {
	days := unit == 0 || unit == 24*time.Hour
	switch {
	case count == 9223372036825200000, days && count == -2147472692:
		return 1
	case count == -9223372036832400000, days && count == -2147472691:
		return -1
	}
	return 0
}

// bareTime writes a plain number to a Time.
func (w *Writer) bareTime(row int, digits []byte) {
	if w.field.Layout != "" {
		if !w.laidOut(row, digits) {
			w.set(row, Wrong)
		}
		return
	}
	unit := w.field.Unit
	unsigned, negative := bytes.CutPrefix(digits, []byte("-"))
	whole, _ := cutDigits(unsigned)
	magnitude, _ := strconv.ParseUint(view(whole), 10, 64) // it saturates
	count := int64(min(magnitude, 1<<63-1))
	if negative {
		count = -count
	}
	switch sign := InfiniteTime(count, unit); {
	case sign != 0:
		w.Infinity(row, sign)
		return
	case unit != 0:
	case string(digits) == "0":
		unit = time.Second // as good as any
	case w.spelledTime(row, digits):
		return
	default:
		inferred, notation, ok := inferUnit(magnitude)
		if !ok {
			w.set(row, Wrong)
			w.ambiguous(UnknownUnit)
			return
		}
		unit, w.Inferred = inferred, w.Inferred|notation
	}
	w.putScaled(row, digits, unit)
	if micros := w.Column.Numbers[row]; micros < minSeconds*1e6 || micros >= maxSeconds*1e6 {
		w.set(row, Wrong)
	}
}
