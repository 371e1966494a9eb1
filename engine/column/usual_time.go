package column

import (
	"encoding/binary"
	"time"
)

// putUsualTime reports whether the text is a time that parseUsual reads.
func (w *Writer) putUsualTime(row int, text []byte) bool {
	seconds, nanos, ok := parseUsual(text)
	if ok {
		w.putMicros(row, seconds, nanos)
	}
	return ok
}

// parseUsual is the short way for 2024-05-13 and 2024-05-13T14:30:00.25+02:00, with or without its fraction, and with an
// offset, a Z or neither. It leaves the year 0, the year 9999 and all other spellings to parseTime.
func parseUsual(text []byte) (seconds, nanos int64, ok bool) {
	if len(text) < len(time.DateOnly) {
		return 0, 0, false
	}
	century, ok := digitPairs(binary.LittleEndian.Uint64(text)&0xffff|zeroClock&^0xffff, zeroClock)
	date, valid := digitPairs(binary.LittleEndian.Uint64(text[2:]), zeroDate)
	year, month, day := century&0xff*100+date&0xff, date>>24&0xff, date>>48&0xff
	if !ok || !valid || year-1 >= 9998 || month-1 >= 12 || day-1 >= 28 && day-1 >= daysIn(year, month) {
		return 0, 0, false
	}
	seconds = daysSince1970(uint32(year), uint32(month), uint32(day)) * 24 * 60 * 60
	if len(text) == len(time.DateOnly) {
		return seconds, 0, true
	}
	if len(text) < len(time.DateTime) || text[10] != 'T' && text[10] != ' ' {
		return 0, 0, false
	}
	clock, ok := clockSeconds(binary.LittleEndian.Uint64(text[11:]))
	seconds += clock

	rest := text[len(time.DateTime):]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		count := 1
		for ; count < len(rest) && count < len(placeValues) && isDigit(rest[count]); count++ {
			nanos += placeValues[count] * int64(rest[count]-'0')
		}
		rest = rest[count:]
	}
	switch {
	case len(rest) == 0, string(rest) == "Z":
		return seconds, nanos, ok
	case len(rest) == len("+02:00") && (rest[0] == '+' || rest[0] == '-'):
		offset, valid := clockSeconds(binary.LittleEndian.Uint64(text[len(text)-8:])>>24 | zeroClock>>40<<40)
		if rest[0] == '-' {
			return seconds + offset, nanos, ok && valid && offset <= usualOffset
		}
		return seconds - offset, nanos, ok && valid && offset <= usualOffset
	}
	return 0, 0, false
}

// placeValues holds the nanoseconds that each digit after the point counts.
var placeValues = [...]int64{0, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// usualOffset is the greatest that any zone has today, in seconds.
const usualOffset = 14 * 60 * 60

// The words of 00-00-00 and 00:00:00. The first character is the lowest byte.
const zeroDate, zeroClock = 0x30302d30302d3030, 0x30303a30303a3030

// digitPairs reads a word that is punctuated as one of those. Each pair's value is left in the byte of its first digit.
func digitPairs(word, zero uint64) (pairs uint64, ok bool) {
	const excess = 0x76767f76767f7676 // carries a digit over nine, or a mark that differs, into its byte's top bit
	word ^= zero
	return word * (10<<8 + 1) >> 8, (word+excess|word)&(everyByte*0x80) == 0
}

func clockSeconds(word uint64) (seconds int64, ok bool) {
	pairs, ok := digitPairs(word, zeroClock)
	hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
	return int64((hour*60+minute)*60 + second), ok && hour < 24 && minute < 60 && second < 60
}

var monthLengths = [16]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func daysIn(year, month uint64) uint64 {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return uint64(monthLengths[month%16])
}

// daysSince1970 counts years from March, so that the leap day comes last.
func daysSince1970(year, month, day uint32) int64 {
	const fromYearZero = 719_469
	if month <= 2 {
		year, month = year-1, month+12
	}
	return int64(365*year+year/4-year/100+year/100/4+(153*(month-3)+2)/5+day) - fromYearZero
}
