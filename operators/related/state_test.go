package related

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/column"
)

func TestMembersAgreeWithAMap(t *testing.T) {
	for seed := range uint64(4) {
		random, m, naive := rand.New(rand.NewPCG(seed, 0)), &members{}, map[key][]member{}
		m.reset()
		// The keys of the last seed share their tags, and differ only in what the index does not hold.
		keys := make([]key, []int{1, 300, 60_000, 3000}[seed])
		for i := range keys {
			keys[i] = key{random.Uint64(), random.Uint32()}
			if seed == 3 {
				keys[i].high = keys[i/3].high
			}
		}
		now, expired := int64(-5000), Earliest
		for i := range 120_000 {
			now += []int64{0, 1000, random.Int64N(3000), random.Int64N(1 << 40)}[max(random.IntN(40)-36, random.IntN(3))]
			k := keys[random.IntN(len(keys))]
			var e member
			reference := m.find(k)
			for _, want := range slices.Backward(naive[k][max(len(naive[k])-3, 0):]) {
				if reference == 0 && want.time < expired {
					break
				}
				if reference == 0 {
					t.Fatalf("seed %d: %v is missing", seed, want)
				}
				m.read(reference, &e)
				if e.time != want.time || e.place != want.place || e.standing != want.standing || !bytes.Equal(e.values, want.values) {
					t.Fatalf("seed %d: got %v, want %v", seed, e, want)
				}
				reference = e.previous
			}
			if reference != 0 && len(naive[k]) <= 3 {
				t.Fatalf("seed %d: a member too many", seed)
			}
			e = member{time: now, place: random.Uint64() >> random.IntN(100), standing: standing(random.IntN(3))}
			e.values = bytes.Repeat([]byte{byte(i)}, random.IntN(1+random.IntN(1+random.IntN(300))))
			m.add(k, e.time, e.place, e.standing, e.values)
			naive[k] = append(naive[k], e)
			if i%1000 == 0 && len(m.blocks) > 8 {
				expired = m.blocks[len(m.blocks)-8].began
				m.expire(expired)
			}
		}
	}
}

func TestARowKeepsItsTimeAndOffsetHoweverFarFromItsBase(t *testing.T) {
	const nearTime, nearOffset = 1 << (63 - timeShift), 1 << (nearOffsetBits - 1)
	first := base{time: 1e15, offset: 1 << 40}
	for _, time := range []int64{Earliest, Timeless, first.time - 1, first.time, first.time + nearTime - 1, first.time + nearTime} {
		for _, further := range []int64{-first.offset, -nearOffset - 1, -nearOffset, 0, nearOffset - 1, nearOffset} {
			body := bytes.Repeat([]byte{1}, rowBytes+1000)
			row := append(first.appendHeader(nil, time, first.offset+further, true), body...)
			setLength(row)
			h := header(wordAt(row))
			if gotTime, offset := first.locate(row); gotTime != time || offset != first.offset+further || !bytes.Equal(row[h.bodyAt():h.rowLength()], body) {
				t.Errorf("%d and %d came back as %d and %d", time, first.offset+further, gotTime, offset)
			}
		}
	}
}

func TestNumbersComeBackBitForBit(t *testing.T) {
	numbers := []float64{math.Copysign(0, -1), -0.001, -1, 0.005, 0.30000000000000004, 167772.15, 167772.16, 1e300, -1e300, math.SmallestNonzeroFloat64}
	for hundredths := range 10_000 {
		numbers = append(numbers, float64(hundredths)/100)
	}
	for _, number := range numbers {
		if got, rest := cutFloat(appendNumber(nil, column.Observed, number)); math.Float64bits(got) != math.Float64bits(number) || len(rest) > 0 {
			t.Errorf("%v came back as %v", number, got)
		}
	}
}

func TestSortingByTimeIsStable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for width := range 62 {
		events := make([]event, 1+random.IntN(500))
		for i := range events {
			events[i] = event{time: []int64{Earliest, random.Int64N(1<<width) - 1<<width/2}[min(random.IntN(500), 1)], row: int32(i)}
		}
		want := slices.SortedStableFunc(slices.Values(events), func(a, b event) int { return cmp.Compare(a.time, b.time) })
		if got, _ := sortByTime(events, nil); !slices.Equal(got, want) {
			t.Fatalf("times of %d bits: %v", width, got)
		}
	}
}
