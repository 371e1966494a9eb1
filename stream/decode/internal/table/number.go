package table

import (
	"bytes"

	"pacstream/engine/column"
)

// spelling is what a cell shows, on its own, of being a number.
type spelling struct {
	valid bool
	mark  byte // the decimal mark, if the cell leaves no doubt of it
	doubt byte // the one point or comma of a number such as 1,234
}

func spelledNumber(cell []byte) spelling {
	if len(cell) == 0 || cell[0] > '9' && cell[0] != column.Minus[0] {
		return spelling{}
	}
	if digitsAt(cell) == len(cell) {
		return spelling{valid: true}
	}
	var buffer [64]byte
	_, point := appendNumber(buffer[:0], cell, '.')
	_, comma := appendNumber(buffer[:0], cell, ',')
	switch {
	case point && comma:
		if i := bytes.IndexAny(cell, ".,"); i >= 0 {
			return spelling{valid: true, doubt: cell[i]}
		}
		return spelling{valid: true}
	case point:
		return spelling{valid: true, mark: '.'}
	case comma:
		return spelling{valid: true, mark: ','}
	}
	return spelling{}
}

func digitsAt(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

var groupers = [...]string{",", ".", " ", "'", "’", "\u00a0", "\u202f"}

// appendNumber appends the cell with a decimal point and no grouping, if it is a number with the given decimal mark.
func appendNumber(dst, cell []byte, mark byte) ([]byte, bool) {
	if len(cell) > 0 && (cell[0] == '-' || cell[0] == '+') {
		dst, cell = append(dst, cell[0]), cell[1:]
	} else if rest, found := bytes.CutPrefix(cell, []byte(column.Minus)); found {
		dst, cell = append(dst, '-'), rest
	}
	count := digitsAt(cell)
	grouped := count >= 1 && count <= 3 && cell[0] != '0'
	dst, cell = append(dst, cell[:count]...), cell[count:]
	for i := 0; i < len(groupers) && grouped && len(cell) > 3; i++ {
		for grouper := groupers[i]; grouper[0] != mark && bytes.HasPrefix(cell, []byte(grouper)) && digitsAt(cell[len(grouper):]) == 3; {
			cell = cell[len(grouper):]
			dst, cell, grouped = append(dst, cell[:3]...), cell[3:], false
		}
	}
	if len(cell) > 0 && cell[0] == mark {
		places := digitsAt(cell[1:])
		dst, cell, count = append(append(dst, '.'), cell[1:1+places]...), cell[1+places:], count+places
	}
	if len(cell) > 1 && cell[0]|0x20 == 'e' {
		sign := 0
		if cell[1] == '-' || cell[1] == '+' {
			sign = 1
		}
		if exponent := cell[1+sign:]; len(exponent) > 0 && digitsAt(exponent) == len(exponent) {
			dst, cell = append(dst, cell...), nil
		}
	}
	return dst, count > 0 && len(cell) == 0
}
