package column

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// A Time lies in the years 0 to 9999.
const minSeconds, maxSeconds = -62167219200, 253402300800

// putScaled stores a plain number of units as microseconds, exactly.
func (w *Writer) putScaled(row int, digits []byte, unit time.Duration) {
	factor, exponent := uint64(unit), int64(-3)
	for factor%10 == 0 {
		factor, exponent = factor/10, exponent+1
	}
	if factor == 1 {
		w.product = append(w.product[:0], digits...)
	} else {
		w.product = appendProduct(w.product[:0], digits, factor)
	}
	w.product = strconv.AppendInt(append(w.product, 'e'), exponent, 10)
	var ok bool
	w.digits, ok = appendPlain(w.digits[:0], w.product)
	if ok {
		w.putPlain(row, w.digits)
	} else {
		w.set(row, Wrong)
	}
}

// putMicros stores the sum of seconds and nanoseconds, exactly.
func (w *Writer) putMicros(row int, seconds, nanos int64) {
	micros, rest := seconds*1e6+nanos/1e3, nanos%1e3
	if rest == 0 && Small(micros) {
		w.Column.PutNumber(row, float64(micros))
		return
	}
	if micros < 0 && rest > 0 {
		micros, rest = micros+1, rest-1e3
	}
	w.digits = w.digits[:0]
	if micros < 0 || rest < 0 {
		w.digits, micros, rest = append(w.digits, '-'), -micros, -rest
	}
	w.digits = appendFraction(strconv.AppendInt(w.digits, micros, 10), rest, 1e3)
	w.putPlain(row, w.digits)
}

// appendFraction appends numerator / power, which is below one, from its point on.
func appendFraction(dst []byte, numerator, power int64) []byte {
	if numerator == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, power+numerator, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

// laidOut writes a time that follows the field's layout, which is strftime's if it has a percent sign, or else Go's.
func (w *Writer) laidOut(row int, text []byte) bool {
	var t time.Time
	var err error
	if layout := w.field.Layout; strings.Contains(layout, "%") {
		t, err = timefmt.Parse(view(text), layout)
		if err == nil && t.Day() <= 3 && w.overflowed(text) {
			return false
		}
	} else {
		t, err = time.ParseInLocation(layout, view(text), time.UTC)
	}
	if err != nil {
		return false
	}
	// Both parsers take an abbreviation such as EST for UTC under another name.
	if zone, offset := t.Zone(); offset == 0 && zone != "" && isLetter(zone[0]) && zone != "UTC" && zone != "GMT" && zone != "Z" {
		return false
	}
	w.Timestamp(row, t, "")
	return true
}

// overflowed reports a day that its month lacks, such as 30 February, which timefmt carries into the next month.
// Putting 28 in its place gives it away.
func (w *Writer) overflowed(text []byte) bool {
	for i := 0; i+2 <= len(text); i++ {
		if day := view(text[i : i+2]); day == "29" || day == "30" || day == "31" {
			w.product = append(append(append(w.product[:0], text[:i]...), "28"...), text[i+2:]...)
			if t, err := timefmt.Parse(view(w.product), w.field.Layout); err == nil && t.Day() == 28 {
				return true
			}
		}
	}
	return false
}

// spelledTime writes a date, with or without a time, if the text spells one beyond doubt.
func (w *Writer) spelledTime(row int, text []byte) bool {
	compact := (len(text) < 5 || text[4] != '-') && allDigits(text)
	if compact && (w.field.Unit != 0 || len(text) != 8 && len(text) != 14) {
		return false
	}
	t, ok, ambiguous := parseTime(text)
	if ambiguous {
		w.ambiguous(DateOrder)
	}
	if ok {
		w.Timestamp(row, t, "")
	}
	if ok && compact {
		w.Inferred |= compactDate
	}
	return ok
}

func allDigits(text []byte) bool {
	_, rest := cutDigits(text)
	return len(rest) == 0
}

// appendClock appends a duration as hours:minutes:seconds.
func appendClock(dst []byte, span time.Duration) []byte {
	if span < 0 {
		dst, span = append(dst, '-'), -max(span, -math.MaxInt64)
	}
	for _, part := range [...]time.Duration{span / time.Hour, span / time.Minute % 60, span / time.Second % 60} {
		if part < 10 {
			dst = append(dst, '0')
		}
		dst = append(strconv.AppendInt(dst, int64(part), 10), ':')
	}
	return appendFraction(dst[:len(dst)-1], int64(span%time.Second), 1e9)
}
