package table

import (
	"bytes"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

// noCharacter equals no byte.
const noCharacter = -1

// dialect is the punctuation of a table.
type dialect struct {
	separator     byte
	quote, escape int
	keepSpaces    bool
	// returnPads says that a carriage return before a separator ends no line: it is left from a line that was pasted to another.
	returnPads bool
}

func newDialect(input spec.Input, separator byte, head []byte) dialect {
	d := dialect{separator: separator, quote: '"', escape: noCharacter, keepSpaces: input.Trim != nil && !*input.Trim}
	switch input.Quote {
	case "":
	case spec.NoQuote:
		d.quote = noCharacter
	default:
		d.quote = int(input.Quote[0])
	}
	if input.Escape != "" && int(input.Escape[0]) != d.quote { // a quote escapes itself in any case
		d.escape = int(input.Escape[0])
	}
	i := route.NextLoneReturn(head, 0, false)
	for i >= 0 && head[i+1] == separator {
		i = route.NextLoneReturn(head, i+1, false)
	}
	d.returnPads = i < 0 && bytes.Count(head, []byte{'\n'}) > 1
	return d
}

// standard reports the quoting of RFC 4180.
func (d *dialect) standard() bool { return d.quote == '"' && d.escape == noCharacter }

// specials are the characters that keep a line from being split at each separator and read as it stands.
func (d *dialect) specials() string {
	specials := `"`
	for _, c := range []int{d.quote, d.escape} {
		if c != noCharacter && c != '"' {
			specials += string(rune(c))
		}
	}
	return specials
}

func (d *dialect) isPadding(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t' || c == '\r') && c != d.separator && !d.keepSpaces
}

func (d *dialect) trim(cell []byte) []byte {
	for len(cell) > 0 && d.isPadding(cell[0]) {
		cell = cell[1:]
	}
	for len(cell) > 0 && d.isPadding(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// escapes reports whether data[i] takes the meaning from the character after it. Before any other, as in \N, it is text.
func (d *dialect) escapes(data []byte, i int) bool {
	if int(data[i]) != d.escape || i+1 == len(data) {
		return false
	}
	next := data[i+1]
	return int(next) == d.quote || int(next) == d.escape || next == d.separator || next == '\n'
}

// closingQuote returns the index of the quote that closes the one at i, or -1.
func (d *dialect) closingQuote(data []byte, i int) int {
	quote := data[i]
	for i++; i < len(data); i++ {
		if d.escape == noCharacter {
			next := bytes.IndexByte(data[i:], quote)
			if next < 0 {
				break
			}
			i += next
		}
		switch {
		case d.escapes(data, i), data[i] == quote && i+1 < len(data) && data[i+1] == quote:
			i++
		case data[i] == quote:
			return i
		}
	}
	return -1
}

// wholeRows returns the length of the rows that are complete in data, which starts a row. It ends each with a line feed
// if a carriage return stood there alone.
func (d *dialect) wholeRows(data []byte, last bool) (whole int) {
	if !d.standard() || route.NextLoneReturn(data, 0, last) >= 0 {
		return d.wholeRowsByByte(data, last)
	}
	for i := 0; ; i++ {
		quote := bytes.IndexByte(data[i:], '"')
		if quote < 0 {
			quote = len(data) - i
		}
		if end := bytes.LastIndexByte(data[i:i+quote], '\n'); end >= 0 {
			whole = i + end + 1
		}
		i += quote
		if i == len(data) {
			return whole
		}
		before := i - 1
		for before >= 0 && d.isPadding(data[before]) {
			before--
		}
		if before < 0 || data[before] == d.separator || data[before] == '\n' {
			i = d.closingQuote(data, i)
		}
		if i < 0 {
			return whole
		}
	}
}

func (d *dialect) wholeRowsByByte(data []byte, last bool) (whole int) {
	startsCell := true
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case d.escapes(data, i):
			i, startsCell = i+1, false
		case startsCell && int(c) == d.quote:
			i, startsCell = d.closingQuote(data, i), false
			if i < 0 {
				return whole
			}
		case c == '\n', c == '\r' && d.returnEndsRow(data, i, last):
			data[i], whole, startsCell = '\n', i+1, true
		case !d.isPadding(c):
			startsCell = c == d.separator
		}
	}
	return whole
}

func (d *dialect) returnEndsRow(data []byte, i int, last bool) bool {
	if d.returnPads && i+1 < len(data) && data[i+1] == d.separator {
		return false
	}
	return route.EndsLine(data, i, last)
}
