package jsonrec

import (
	"encoding/binary"

	"pacstream/stream/decode/internal/route"
)

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// shortNumber reads the usual number, eight digits at a time: an integer of up to 15 digits, or a decimal of up to 8
// and 7. It writes that to the node, which may be nil, and returns its end. For anything else it returns zero.
func shortNumber(n *route.Node, row int, data []byte, i int) (end int) {
	const reach = 32
	if i+reach > cap(data) {
		return 0
	}
	window := (*[reach]byte)(data[i : i+reach])
	sign := 0
	if window[0] == '-' {
		sign = 1
	}
	head := binary.LittleEndian.Uint64(window[sign:])
	first := route.LeadingDigits(head) & 15
	point := 0
	if window[sign+first] == '.' {
		point = 1
	}
	tail := binary.LittleEndian.Uint64(window[sign+first+point:])
	second := route.LeadingDigits(tail)
	size := sign + first + point + second
	after := window[size&(reach-1)]
	if first == 0 || byte(head) == '0' && first > 1 || second < point || second > 7 || after == '.' || after|0x20 == 'e' || i+size >= len(data) {
		return 0
	}
	if n == nil {
		return i + size
	}
	var digits int64
	if first+second <= 8 {
		kept := uint64(1)<<(8*uint(first)) - 1
		digits, _ = route.Digits(head&kept|tail<<(8*uint(first)), first+second)
	} else {
		high, _ := route.Digits(head, first)
		low, _ := route.Digits(tail, second)
		digits = high*int64(powersOfTen[second&7]) + low
	}
	switch {
	case n.TakesFractions:
		n.PutNumber(row, signed(digits, sign)/powersOfTen[second&-point&7])
	case point == 0:
		n.Int(row, int64(signed(digits, sign)))
	default:
		n.Decimal(row, window[:size])
	}
	return i + size
}

// sweepNumbers reads such numbers, and returns the records with other values.
func (l *lists) sweepNumbers(n *route.Node, run *route.Run, some records) records {
	rest := l.rest[:0]
	for _, i := range some {
		if end := shortNumber(n, run.Row+int(i), run.Data[:run.End[i]], int(run.At[i])); end > 0 {
			run.At[i] = uint32(end)
		} else {
			rest = append(rest, i)
		}
	}
	return rest
}
