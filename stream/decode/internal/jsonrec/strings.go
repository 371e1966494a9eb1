package jsonrec

import (
	"encoding/binary"
	"math/bits"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// texts is where some strings lie, and the rows that they go to.
type texts struct {
	column.Values // all observed
	rows          [route.RunRecords]int32
}

// sweepStrings reads strings of ASCII with no escapes into the node, which may be nil.
func (r *Reader) sweepStrings(n *route.Node, run *route.Run, some *column.Selection) {
	count := r.texts.find(run, some)
	if n != nil {
		n.Texts(r.texts.rows[:count], &r.texts.Values, run.Data)
	}
}

// find passes and counts such strings. It may miss one near the end of the data.
func (t *texts) find(run *route.Run, some *column.Selection) (count int) {
	if !vectorsSuit(run) {
		return t.findPortable(run, some)
	}
	data := run.Data[:len(run.Data)-column.Padding]
	for w, word := range some {
		if first := 64 * w; word != 0 {
			some[w] = plainStringsAVX2(data, &run.At[first], &run.End[first], word, run.Row+first, &t.Bits[count], &t.rows[count])
			count += bits.OnesCount64(some[w])
		}
	}
	return count
}

func (t *texts) findPortable(run *route.Run, some *column.Selection) (count int) {
	data, places, ends := run.Data, run.Places(), (*[route.RunRecords]uint32)(run.End[:route.RunRecords])
	last := uint(max(len(data)-column.Padding, 0))
	some.Keep(func(i uint8) bool {
		quote, end := uint(places[i]), min(uint(ends[i]), last)
		if quote >= end || data[quote] != '"' {
			return false
		}
		at := quote + 1
		for ; at < end; at += 8 {
			if found := special(binary.LittleEndian.Uint64(data[at : at+8])); found != 0 {
				at += uint(bits.TrailingZeros64(found)) >> 3
				break
			}
		}
		if at >= end || data[at] != '"' {
			return false
		}
		t.Bits[uint8(count)], t.rows[uint8(count)], places[i] = column.Span(int(quote+1), int(at)), int32(run.Row+int(i)), uint32(at+1)
		count++
		return true
	})
	return count
}
