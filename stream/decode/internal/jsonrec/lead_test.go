package jsonrec

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// randomText repeats the first characters of the alphabet more often than the others.
func randomText(random *rand.Rand, alphabet string, length int) []byte {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(1+random.IntN(len(alphabet)))]
	}
	return text
}

// randomRun has records that start anywhere in the data, some of them selected.
func randomRun(random *rand.Rand, data []byte, longest uint32) (run *route.Run, starts []uint32, some column.Selection) {
	var ends []uint32
	for i := range 1 + random.IntN(route.RunRecords) {
		start := random.Uint32N(uint32(len(data)) + 1)
		starts, ends = append(starts, start), append(ends, min(start+random.Uint32N(longest), uint32(len(data))))
		if random.IntN(5) > 0 {
			some.Add(uint8(i))
		}
	}
	run = new(route.Run)
	run.Start(data, starts, ends, random.IntN(1000))
	return run, starts, some
}

// expectPassed checks that a kernel has moved just the records that it kept, and those by the sizes of their values. It
// may have missed those that lie within its reach of the data's end.
func expectPassed(t *testing.T, run *route.Run, starts []uint32, tried, kept column.Selection, size func(i int) int) {
	t.Helper()
	const reach = 2 * column.Padding
	for i, start := range starts {
		got, want := int(run.At[i]-start), 0
		if tried.Has(uint8(i)) {
			want = size(i)
		}
		if missed := got == 0 && int(start)+want+reach > len(run.Data); got != want && !missed || kept.Has(uint8(i)) != (got > 0) {
			t.Fatalf("%d bytes of %.100q are passed, not %d; kept: %t", got, run.Data[start:], want, kept.Has(uint8(i)))
		}
	}
}

func TestALeadMatchesWhereItIsAPrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := 1; size < 100; size++ {
		data := bytes.Repeat([]byte{'a'}, 2000)
		for range len(data) / size {
			data[random.IntN(len(data))] = 'b'
		}
		l := newLead(string(data[:size]))
		for _, match := range []func(*route.Run, *column.Selection){l.match, l.matchPortable} {
			run, starts, tried := randomRun(random, data, 1)
			kept := tried
			match(run, &kept)
			expectPassed(t, run, starts, tried, kept, func(i int) int { return size * column.OneIf(bytes.HasPrefix(data[starts[i]:], l.text)) })
		}
	}
}
