package jsonrec

import (
	"encoding/binary"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// literal is true, false or null.
type literal struct {
	word, mask uint64
	size       uint32
	state      column.State
}

// literals holds each under the low bits of its first letter. The other places match no word.
var literals = func() (table [32]literal) {
	for i := range table {
		table[i].word = 1
	}
	for text, state := range map[string]column.State{"true": column.True, "false": column.Observed, "null": column.Null} {
		var word [8]byte
		copy(word[:], text)
		table[text[0]%32] = literal{binary.LittleEndian.Uint64(word[:]), 1<<(8*len(text)) - 1, uint32(len(text)), state}
	}
	return table
}()

// sweepLiterals reads Booleans and nulls with no unpredictable branch, and returns the records with other values.
func sweepLiterals(run *route.Run, some records, rest *[route.RunRecords]uint8, states *[route.RunRecords]column.State) records {
	data, places, n := run.Data, run.Places(), 0
	for _, i := range some {
		if from := uint(places[i]); from+8 <= uint(len(data)) {
			word := binary.LittleEndian.Uint64(data[from : from+8])
			if l := &literals[word%32]; word&l.mask == l.word {
				places[i] += l.size
				if states != nil {
					states[i] = l.state
				}
				continue
			}
		}
		rest[uint8(n)] = i
		n++
	}
	return rest[:n]
}
