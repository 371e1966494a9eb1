package jsonrec

import (
	"encoding/binary"
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// longestSwept bounds how far a record that was cut short is followed into the next ones.
const longestSwept = 1 << 10

// sweepStrings reads strings of ASCII with no escapes into the node, which may be nil, and returns the records with
// other values.
func (l *lists) sweepStrings(n *route.Node, run *route.Run, some records) records {
	plainLengths(run.Data, some, run.Places(), &l.lengths)
	var to route.Short
	switch {
	case n == nil:
		return l.storeShort(&to, run, some)
	case n.TakesTexts() && n.Leaf():
		some = l.storeShort(to.Open(n, run.Row), run, some)
	}
	rest := l.rest[:0]
	for _, i := range some {
		quote := run.At[i]
		end := uint(quote) + uint(l.lengths[i]) + 1
		if end >= uint(run.End[i]) || run.Data[quote] != '"' || run.Data[end] != '"' {
			rest = append(rest, i)
			continue
		}
		n.String(run.Row+int(i), run.Data[quote+1:end])
		run.At[i] = uint32(end + 1)
	}
	return rest
}

// storeShort takes the strings that fit their cells, or that need not be stored. It calls nothing, so all that it uses
// stays in registers.
func (l *lists) storeShort(to *route.Short, run *route.Run, some records) records {
	const window = column.MaxShort + 1
	data, places, n, longest := run.Data, run.Places(), 0, uint(longestSwept)
	if to.Cells != nil {
		longest = column.MaxShort
	}
	states, presence, cells, masks := to.States, to.Presence, to.Cells, to.Masks
	for _, i := range some {
		from, length := uint(places[i])+1, uint(l.lengths[i])
		if from+length+window > uint(len(data)) || data[from-1] != '"' || data[from+length] != '"' || length > longest || masks>>(length&63)&1 != 0 {
			l.rest[uint8(n)] = i
			n++
			continue
		}
		places[i] = uint32(from + length + 1)
		if states != nil {
			states[i], presence[i] = column.Observed, column.Observed
		}
		if cells != nil {
			cells[i].SetShort((*[window]byte)(data[from:from+window]), int(length))
		}
	}
	return l.rest[:n]
}

// plainLengths counts, for each record, the bytes between its place and the next special byte. It may stop short once
// it is past longestSwept, or near the end of the data.
func plainLengths(data []byte, some records, places, lengths *[route.RunRecords]uint32) {
	if bitmap.HasAVX2 {
		plainLengthsAVX2(data, some, places, lengths, longestSwept)
		return
	}
	plainLengthsPortable(data, some, places, lengths, longestSwept)
}

func plainLengthsPortable(data []byte, some records, places, lengths *[route.RunRecords]uint32, longest int) {
	for _, i := range some {
		from := uint(places[i]) + 1
		at := from
		for ; at-from <= uint(longest) && at+8 <= uint(len(data)); at += 8 {
			if found := special(binary.LittleEndian.Uint64(data[at : at+8])); found != 0 {
				at += uint(bits.TrailingZeros64(found)) >> 3
				break
			}
		}
		lengths[i] = uint32(at - from)
	}
}
