package tick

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
		times[i] = []int64{now, NoTime, 4e12, 0, now - random.Int64N(2000)}[max(random.IntN(200)-195, 0)]
	}
	return times
}

func TestTheClock(t *testing.T) {
	settled := slices.Repeat([]int64{10}, 20)
	for _, c := range []struct {
		name        string
		before      []int64
		times, want []int64
	}{
		{"a gap", settled, []int64{500, 500, 501, 900}, []int64{500, 500, 501, 900}},
		{"late records", settled, []int64{0, 9, NoTime, 11}, []int64{10, 10, 10, 11}},
		{"one in the future", settled, []int64{9999, 10, 11}, []int64{9999, 10, 11}},
		{"the first in the future", nil, []int64{9999, 10, 10}, []int64{9999, 10, 10}},
		{"one in the past, after a gap", settled, []int64{500, 0, 500}, []int64{500, 500, 500}},
		{"a new start in the past", settled, slices.Repeat([]int64{3}, 9), []int64{10, 10, 10, 10, 10, 10, 10, 3, 3}},
		{"a producer that runs ahead", settled, slices.Repeat([]int64{70, 10, 10}, 6), append(slices.Repeat([]int64{70, 10, 10}, 4), 10, 10, 10, 10, 10, 10)},
	} {
		clock, got := NewClock(time.Millisecond), slices.Concat(c.before, c.times)
		clock.assign(got)
		if !slices.Equal(got[len(c.before):], c.want) {
			t.Errorf("%s: %v", c.name, got[len(c.before):])
		}
	}
}

func TestTheClockSurvivesARestartAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	times := driftingTimes(random, 20_000)
	want, c := slices.Clone(times), NewClock(time.Second)
	c.assign(want)
	c = NewClock(time.Second)
	for rest := times; len(rest) > 0; {
		n := min(random.IntN(200), len(rest))
		c.assign(rest[:n])
		stored := wire.Append(nil, c.Code)
		c, rest = NewClock(time.Second), rest[n:]
		if wire.Read(stored, c.Code) != nil {
			t.Fatal("the clock does not read back")
		}
	}
	if !slices.Equal(times, want) {
		t.Error("restarts changed the slices")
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
		c := &Cutter{Clock: NewClock(time.Second), Timed: timed, Longest: 32}
		for i := 0; i < len(times); {
			var s Stretch
			var rows []int64
			for end := min(i+size(), len(times)); i < end; i++ {
				if skipped(i) {
					s.Skips = append(s.Skips, Skip{Skip: decode.Skip{Row: len(rows)}})
				} else {
					rows = append(rows, times[i])
				}
			}
			s.To = len(rows)
			for _, p := range c.Cut(s, rows) {
				places = append(places, slices.Repeat([]placed{{p.Tick, p.Slice}}, int(p.Len()))...)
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

func TestAQueueGivesEachRecordTheSameSliceWhetherOrNotStraysAreJoinedFirst(t *testing.T) {
	random, times := rand.New(rand.NewPCG(4, 4)), make([]int64, 5000)
	for i := range times {
		times[i] = int64(4*i) - random.Int64N(2000)
	}
	var ends [2][]time.Time
	var ticks [2]int
	for i, joins := range []bool{false, true} {
		c, q := &Cutter{Clock: NewClock(time.Second), Timed: true, Queued: joins}, &Queue{}
		for _, p := range c.Cut(Stretch{Span: operators.Span{To: len(times)}}, slices.Clone(times)) {
			q.push(queued{Entry: Entry{Consumed: p.Len(), From: p.Slice.From, To: p.Slice.To}})
		}
		for _, e := range q.entries {
			ends[i] = append(ends[i], slices.Repeat([]time.Time{e.To}, int(e.Consumed))...)
		}
		ticks[i] = len(q.entries)
	}
	if !slices.Equal(ends[0], ends[1]) || ticks[1] > ticks[0]/3 {
		t.Errorf("%v ticks; the same slices: %t", ticks, slices.Equal(ends[0], ends[1]))
	}
}

func TestEpochsDoubleUpToALimit(t *testing.T) {
	c := Cutter{Epochs: true}
	var ends []int64
	for range 9 {
		c.consumed += c.Room()
		ends = append(ends, c.consumed>>10)
	}
	if want := []int64{1, 2, 4, 8, 16, 32, 64, 128, 192}; !slices.Equal(ends, want) {
		t.Errorf("got %v", ends)
	}
}
