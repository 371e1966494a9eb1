package pipeline

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/stream/decode"
)

func driftingTimes(random *rand.Rand, n int) []int64 {
	times, now := make([]int64, n), int64(-3000)
	for i := range times {
		now += random.Int64N(40)
		times[i] = []int64{now, noTime, 4e12, 0, now - random.Int64N(2000)}[max(random.IntN(200)-195, 0)]
	}
	return times
}

func TestTheClockIsTheMedianOfTheLastRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	times := driftingTimes(random, 20_000)
	var seen, want []int64
	for _, at := range times {
		if at == noTime {
			at = seen[len(seen)-1]
		}
		for at%1000 != 0 {
			at--
		}
		seen = append(seen, at)
		last := slices.Sorted(slices.Values(seen[max(len(seen)-clockRecords, 0):]))
		want = append(want, last[(len(last)-1)/2])
	}
	c := newClock(time.Second)
	for rest := times; len(rest) > 0; {
		n := min(random.IntN(200), len(rest))
		c.assign(rest[:n])
		stored := wire.Append(nil, c.code)
		if c, rest = newClock(time.Second), rest[n:]; wire.Read(stored, c.code) != nil {
			t.Fatal("the clock does not read back")
		}
	}
	if !slices.Equal(times, want) {
		t.Error("the clock differs from a plain median")
	}
}

// A message's tick is what matters, so that is compared: one message at a time against batches of any size.
func TestTicksDoNotDependOnBatches(t *testing.T) {
	type placed struct {
		tick  int64
		slice operators.Slice
	}
	times := driftingTimes(rand.New(rand.NewPCG(2, 2)), 5000)
	skipped := func(i int) bool { return i > 0 && (i%17 < 2 || i/100 == 7) }
	cutAll := func(timed bool, size func() int) (places []placed) {
		c := &cutter{clock: newClock(time.Second), timed: timed, longest: 32}
		for i := 0; i < len(times); {
			var s stretch
			var rows []int64
			for end := min(i+size(), len(times)); i < end; i++ {
				if skipped(i) {
					s.skips = append(s.skips, skip{Skip: decode.Skip{Row: len(rows)}})
				} else {
					rows = append(rows, times[i])
				}
			}
			s.To = len(rows)
			pieces, _ := c.cut(s, rows)
			for _, p := range pieces {
				places = append(places, slices.Repeat([]placed{{p.tick, p.slice}}, int(p.consumed))...)
			}
		}
		return places
	}
	random := rand.New(rand.NewPCG(3, 3))
	for _, timed := range []bool{true, false} {
		single, batched := cutAll(timed, func() int { return 1 }), cutAll(timed, func() int { return random.IntN(300) })
		if len(single) != len(times) || !slices.Equal(single, batched) {
			t.Errorf("timed %v: %d and %d messages, placed differently", timed, len(single), len(batched))
		}
	}
}

func TestEpochsDoubleUpToALimit(t *testing.T) {
	c := cutter{epochs: true}
	var ends []int64
	for range 9 {
		c.consumed += c.room()
		ends = append(ends, c.consumed>>10)
	}
	if want := []int64{1, 2, 4, 8, 16, 32, 64, 128, 192}; !slices.Equal(ends, want) {
		t.Errorf("got %v", ends)
	}
}
