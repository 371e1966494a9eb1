package decode

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
)

// A second column of another kind closes a node's short ways, so each value is read both ways.
func TestLogicalValuesReadAlikeByTheShortWay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	long := func() []byte { return binary.AppendVarint(nil, int64(random.Uint64())>>random.IntN(64)) }
	decimal := func() []byte {
		size := 1 + random.IntN(10)
		return append([]byte{byte(2 * size)}, binary.BigEndian.AppendUint64(long(), random.Uint64())[:min(size, 9)]...)
	}
	for _, given := range []struct {
		datatype, field string
		value           func() []byte
	}{
		{`{"type":"long","logicalType":"timestamp-millis"}`, "v:timestamp", long},
		{`{"type":"long","logicalType":"timestamp-micros"}`, "v:timestamp", long},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, "v:timestamp", long},
		{`{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`, "v:number", decimal},
	} {
		input := avroInput(record(given.datatype))
		short, usual := newMessages(t, input, fields(given.field)), newMessages(t, input, fields(given.field+" v:boolean"))
		for range 3000 {
			value := given.value()
			padded := append(value, make([]byte, 32)...)[:len(value)] // as in a fetch, where a reader may look ahead
			got, want := short.message(Message{Value: padded}), usual.message(Message{Value: value[:len(value):len(value)]})
			want, _, _ = strings.Cut(want, "|")
			if got != strings.TrimSpace(want) {
				t.Fatalf("%s: % x reads as %s, and the long way as %s", given.datatype, value, got, want)
			}
		}
	}
}
