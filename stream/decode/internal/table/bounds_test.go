package table

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pacstream/engine/bitmap"
)

func TestSeparatorKernelsAgree(t *testing.T) {
	if !bitmap.HasAVX2 {
		t.Skip("this processor has only the portable kernel")
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		text, sparseness := make([]byte, 200+Slack), 1+random.IntN(12)
		for i := range text {
			text[i] = ",-\xac\x00abcdefgh"[random.IntN(sparseness)]
		}
		line, width := text[:random.IntN(200)], 1+random.IntN(60)
		vector, portable := newBounds(width), newBounds(width)
		got, want := separatorsAVX2(line, ',', vector, 2*width, &setBits), separatorsPortable(line, ',', portable, 2*width)
		if got != want || !bytes.Equal(vector[:got], portable[:want]) {
			t.Fatalf("%q at a width of %d: got %v, want %v", line, width, vector[:got], portable[:want])
		}
	}
}
