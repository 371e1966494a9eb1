package jsonrec

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
)

func TestElementsEndWhereTheirBracesBalance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 100 {
		data := randomText(random, strings.Repeat("|[", round/4)+"{}}", 3000)
		given := make([]element, 300)
		for i := range given {
			from := random.Uint32N(uint32(len(data)))
			from += uint32(random.IntN(2) * max(slices.Index(data[from:], '{'), 0))
			given[i] = element{from, min(from+random.Uint32N(1000), uint32(len(data))), uint32(i)}
		}
		for _, kernel := range []func([]byte, []element){closeBraces, closeBracesPortable} {
			got := slices.Clone(given)
			kernel(data, got)
			for i, e := range given {
				want, depth := element{e.from, e.from, e.owner}, 0
				for at := e.from; at < e.to && data[e.from] == '{' && want.to == e.from; at++ {
					depth += column.OneIf(data[at] == '{') - column.OneIf(data[at] == '}')
					if depth == 0 {
						want.to = at + 1
					}
				}
				if missed := got[i].to == e.from && int(want.to)+64 > len(data); got[i] != want && !missed {
					t.Fatalf("%q ends after %d bytes, not %d", data[e.from:e.to], want.to-e.from, got[i].to-e.from)
				}
			}
		}
	}
}
