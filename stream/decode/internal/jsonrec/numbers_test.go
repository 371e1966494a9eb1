package jsonrec

import (
	"math/rand/v2"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

func TestShortNumbersReadAsAnyOther(t *testing.T) {
	const alphabet, tries = "00112345678999..-eE,} ", 50_000
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	for _, kind := range []column.Kind{column.Number, column.Text} {
		short, long := route.NewCell(kind, nil), route.NewCell(kind, nil)
		for range tries {
			text := make([]byte, 40)
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet)-random.IntN(2)*8)]
			}
			text = text[:1+random.IntN(20)]
			end := shortNumber(short.Node, 0, text, 0)
			if end == 0 {
				continue
			}
			taken++
			long.Decimal(0, text[:end])
			got, want := short.Take(), long.Take()
			same := kind == column.Number && got.Numbers[0] == want.Numbers[0] || kind == column.Text && got.Cells[0] == want.Cells[0]
			if end != scanNumber(text, 0) || got.States[0] != want.States[0] || !same {
				t.Fatalf("%d bytes of %q are misread as a %v", end, text, kind)
			}
		}
	}
	if taken < tries/5 {
		t.Errorf("only %d took the short way", taken)
	}
}
