package column

import (
	"encoding/binary"
	"time"
)

// parseUsual is the short way for 2024-05-13 and 2024-05-13T14:30:00.25+02:00, with or without its fraction, and with an
// offset, a Z or neither. It leaves the year 0, the year 9999 and all other spellings to parseTime.
func parseUsual(text []byte) (seconds, nanos int64, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, 0, false
	}
	two := func(i int) uint64 { return uint64(binary.LittleEndian.Uint16(text[i:])) }
	date, ok := digitPairs(two(0) | two(2)<<16 | two(5)<<32 | two(8)<<48)
	year, month, day := date&0xff*100+date>>16&0xff, date>>32&0xff, date>>48
	if !ok || year-1 >= 9998 || month-1 >= 12 || day-1 >= daysIn(year, month) {
		return 0, 0, false
	}
	seconds = daysSince1970(year, month, day) * 24 * 60 * 60
	if len(text) == len(time.DateOnly) {
		return seconds, 0, true
	}
	if len(text) < len(time.DateTime) || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return 0, 0, false
	}
	clock, ok := clockSeconds(two(11), two(14), two(17))
	seconds += clock

	zone := len(time.DateTime)
	if zone+1 < len(text) && text[zone] == '.' && isDigit(text[zone+1]) {
		zone++
		for unit := int64(1e8); zone < len(text) && isDigit(text[zone]); zone, unit = zone+1, unit/10 {
			nanos += unit * int64(text[zone]-'0')
		}
	}
	switch rest := text[zone:]; {
	case len(rest) == 0, string(rest) == "Z":
		return seconds, nanos, ok
	case len(rest) == len("+02:00") && rest[3] == ':' && (rest[0] == '+' || rest[0] == '-'):
		offset, valid := clockSeconds(two(zone+1), two(zone+4), '0'<<8|'0')
		if rest[0] == '-' {
			return seconds + offset, nanos, ok && valid && offset <= usualOffset
		}
		return seconds - offset, nanos, ok && valid && offset <= usualOffset
	}
	return 0, 0, false
}

// usualOffset is the greatest that any zone has today, in seconds.
const usualOffset = 14 * 60 * 60

// digitPairs turns eight digits into four numbers of 16 bits. The first digit is the word's lowest byte.
func digitPairs(word uint64) (pairs uint64, ok bool) {
	word ^= everyByte * '0'
	return word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff, (word+everyByte*0x76|word)&(everyByte*0x80) == 0
}

// clockSeconds takes two digits for each part.
func clockSeconds(hh, mm, ss uint64) (seconds int64, ok bool) {
	pairs, ok := digitPairs(hh | mm<<16 | ss<<32 | ('0'<<8|'0')<<48)
	hour, minute, second := pairs&0xff, pairs>>16&0xff, pairs>>32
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
func daysSince1970(year, month, day uint64) int64 {
	const fromYearZero = 719_469
	if month <= 2 {
		year, month = year-1, month+12
	}
	return int64(365*year+year/4-year/100+year/400+(153*(month-3)+2)/5+day) - fromYearZero
}
