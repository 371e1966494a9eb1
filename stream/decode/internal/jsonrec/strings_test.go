package jsonrec

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

func TestPlainStringsAgreeWithTheGrammar(t *testing.T) {
	plain, random := regexp.MustCompile(`^"[ !#-\[\]-\x7f]*"`), rand.New(rand.NewPCG(1, 1))
	var found texts
	for round := range 200 {
		data := bytes.Repeat([]byte(" !#[]a~\x7f"), 200)
		for _, c := range randomText(random, "\"\"\\\x00\x02\x1f\x80\xff", 10+round) {
			data[random.IntN(len(data))] = c
		}
		for _, find := range []func(*route.Run, *column.Selection) int{found.find, found.findPortable} {
			run, starts, tried := randomRun(random, data, 300)
			for i := range starts[1:] {
				starts[i] = min(starts[i]+uint32(bytes.IndexByte(append(data[starts[i]:], '"'), '"')), run.End[i])
				run.At[i] = starts[i]
			}
			kept := tried
			count, n := find(run, &kept), 0
			expectPassed(t, run, starts, tried, kept, func(i int) int { return len(plain.Find(data[starts[i]:run.End[i]])) })
			for i := range kept.All() {
				if found.Bits[n] != column.Span(int(starts[i])+1, int(run.At[i])-1) || int(found.rows[n]) != run.Row+int(i) {
					t.Fatalf("string %d is noted as %x, for row %d", i, found.Bits[n], found.rows[n])
				}
				n++
			}
			if n != count {
				t.Fatalf("%d strings are counted as %d", n, count)
			}
		}
	}
}
