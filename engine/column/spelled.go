package column

import (
	"bytes"
	"math"
	"strings"
	"time"
)

// cursor is the unread part of a date or a duration.
type cursor []byte

func (c *cursor) digits() []byte {
	digits, rest := cutDigits(*c)
	*c = rest
	return digits
}

func (c *cursor) word() []byte {
	n := 0
	for n < len(*c) && isLetter((*c)[n]) {
		n++
	}
	word := (*c)[:n]
	*c = (*c)[n:]
	return word
}

// take consumes the next byte if it is one of the set.
func (c *cursor) take(set string) bool {
	for i := 0; i < len(set) && len(*c) > 0; i++ {
		if (*c)[0] == set[i] {
			*c = (*c)[1:]
			return true
		}
	}
	return false
}

func (c *cursor) skip(set string) {
	for more := true; more; {
		more = c.take(set)
	}
}

// keyword consumes the next word if it is the given one, in any case.
func (c *cursor) keyword(keyword string) bool {
	ahead := *c
	if !strings.EqualFold(view(ahead.word()), keyword) {
		return false
	}
	*c = ahead
	return true
}

// fraction consumes a decimal fraction, if there is one, and returns it in billionths.
func (c *cursor) fraction() int {
	if !c.take(".,") {
		return 0
	}
	digits := c.digits()
	digits = digits[:min(len(digits), 9)]
	return atoi(digits) * int(powersOfTen[9-len(digits)])
}

func abbreviates(word []byte, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(view(word), name[:len(word)])
}

// parseTime reads ISO 8601 and the other English spellings of a date. One whose day, month and year could be told
// apart in more than one way is ambiguous.
func parseTime(text []byte) (t time.Time, ok, ambiguous bool) {
	c := cursor(text)
	year, month, day, ambiguous := c.date()
	if month < 1 || month > 12 || day < 1 {
		return t, false, false
	}
	clock, ok := c.timeOfDay()
	if !ok {
		return t, false, false
	}
	offset, ok := c.zone()
	if !ok || len(c) > 0 {
		return t, false, false
	}
	if ambiguous {
		return t, false, true
	}
	t = time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Add(clock - offset), day <= 28 || t.Day() == day, false
}

// date returns a zero month for what is no date.
func (c *cursor) date() (year, month, day int, ambiguous bool) {
	ahead := *c
	if digits := ahead.digits(); len(digits) == 8 || len(digits) == 14 { // ISO 8601's basic form
		year = atoi(digits[:4])
		if year < 1900 || year > 2199 {
			return 0, 0, 0, false
		}
		*c = (*c)[8:]
		return year, atoi(digits[4:6]), atoi(digits[6:8]), false
	}
	c.weekday()
	var buffer [3][]byte
	numbers := buffer[:0]
	for part := range 3 {
		if part > 0 {
			c.skip("-/., ")
		}
		if digits := c.digits(); len(digits) == 4 || len(digits) == 2 || len(digits) == 1 {
			numbers = append(numbers, digits)
			if len(*c) > 1 && isLetter((*c)[1]) {
				_ = c.keyword("st") || c.keyword("nd") || c.keyword("rd") || c.keyword("th")
			}
		} else if named := monthNamed(c.word()); len(digits) == 0 && named != 0 && month == 0 {
			month = named
		} else {
			return 0, 0, 0, false
		}
	}
	first, middle, last := atoi(numbers[0]), atoi(numbers[1]), atoi(numbers[len(numbers)-1])
	switch {
	case len(numbers[0]) == 4 && month != 0:
		return first, month, last, false
	case len(numbers[0]) == 4:
		return first, middle, last, false
	case len(numbers[len(numbers)-1]) == 1:
		return 0, 0, 0, false
	case len(numbers[len(numbers)-1]) == 2: // which part is the year, and of which century?
		return 0, 1, 1, true
	case month != 0:
		return last, month, first, false
	}
	return last, min(first, middle), max(first, middle), first != middle && max(first, middle) <= 12
}

func (c *cursor) weekday() {
	ahead := *c
	word := ahead.word()
	for day := time.Sunday; day <= time.Saturday && len(word) > 0; day++ {
		if abbreviates(word, day.String()) {
			*c = ahead
			c.skip("., ")
		}
	}
}

func monthNamed(word []byte) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func (c *cursor) timeOfDay() (time.Duration, bool) {
	c.skip("Tt, ")
	var hour, minute, second, nanos int
	start := len(*c)
	switch digits := c.digits(); len(digits) {
	case 0:
		return 0, true
	case 1, 2:
		hour = atoi(digits)
		minute = c.sixtieths()
		second = c.sixtieths()
	case 4, 6:
		hour, minute, second = atoi(digits[:2]), atoi(digits[2:4]), atoi(digits[4:])
	default:
		return 0, false
	}
	if start-len(*c) > len("15:04") { // only seconds have a fraction
		nanos = c.fraction()
	}
	span := time.Duration(nanos) + time.Duration(minute*60+second)*time.Second
	c.skip(" ")
	if len(*c) > 1 && (*c)[1]|0x20 == 'm' && 1 <= hour && hour <= 12 {
		if c.keyword("am") {
			hour %= 12
		} else if c.keyword("pm") {
			hour = hour%12 + 12
		}
	}
	return span + time.Duration(hour)*time.Hour, minute < 60 && second <= 60 && (hour < 24 || hour == 24 && span == 0)
}

// sixtieths consumes a colon and two digits, if they come next.
func (c *cursor) sixtieths() int {
	if text := *c; len(text) >= 3 && text[0] == ':' && isDigit(text[1]) && isDigit(text[2]) {
		*c = text[3:]
		return atoi(text[1:3])
	}
	return 0
}

func (c *cursor) zone() (offset time.Duration, ok bool) {
	c.skip(" ")
	if len(*c) > 0 && !c.take("Zz") {
		_ = c.keyword("UTC") || c.keyword("GMT")
	}
	ok = true
	if west := c.take("-"); west || c.take("+") {
		digits := c.digits()
		hours, minutes := atoi(digits), c.sixtieths()
		if len(digits) == 4 {
			hours, minutes = hours/100, hours%100
		}
		offset, ok = time.Duration(hours*60+minutes)*time.Minute, len(digits) > 0 && hours < 24 && minutes < 60
		if west {
			offset = -offset
		}
		c.skip(" ")
		c.word() // Go adds the zone's abbreviation
	}
	if bytes.HasPrefix(*c, []byte("[")) && bytes.HasSuffix(*c, []byte("]")) { // Java adds the zone's name
		*c = nil
	}
	return offset, ok
}

// parseDuration reads 1h30m, ISO 8601's PT1H30M, or 01:30:00. Months and years have no fixed length, so it refuses them.
func parseDuration(text []byte) (span time.Duration, ok bool) {
	c := cursor(text)
	negative := c.take("-")
	if bytes.Count(c, []byte(":")) == 2 {
		hours := c.digits()
		minutes := c.sixtieths()
		seconds := c.sixtieths()
		span = time.Duration(c.fraction()) + time.Duration(atoi(hours))*time.Hour + time.Duration(minutes*60+seconds)*time.Second
		ok = len(c) == 0 && len(hours) > 0 && len(hours) <= 6 && minutes < 60 && seconds < 60
	} else {
		span, ok = c.sumOfUnits()
	}
	if negative {
		span = -span
	}
	return span, ok
}

func (c *cursor) sumOfUnits() (sum time.Duration, ok bool) {
	iso := c.take("P")
	calendar := iso // before ISO 8601's T, M is for months
	for len(*c) > 0 {
		if iso && c.take("T") {
			calendar = false
		}
		var count time.Duration
		digits := c.digits()
		for _, digit := range digits {
			count = count*10 + time.Duration(digit-'0')
		}
		fraction := time.Duration(c.fraction())
		c.skip(" ")
		unit := c.unit(iso)
		if len(digits) == 0 || len(digits) > 18 || unit == 0 || calendar && unit < 24*time.Hour || count >= (math.MaxInt64-sum)/unit {
			return 0, false
		}
		sum, ok = sum+count*unit+unit/1e9*fraction+unit%1e9*fraction/1e9, true
		c.skip(" ")
	}
	return sum, ok
}

func (c *cursor) unit(iso bool) time.Duration {
	var name []byte
	var buffer [1]byte
	if iso && len(*c) > 0 {
		name, *c = lower(buffer[:], (*c)[:1]), (*c)[1:]
	} else if rest, micro := bytes.CutPrefix(*c, []byte("µs")); micro {
		*c = rest
		return time.Microsecond
	} else {
		name = c.word()
	}
	return units[string(name)]
}

var units = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second,
	"m": time.Minute, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
}
