package segment

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomTable has fields of so many values, every other one ordered, and some absent or unread cells.
func randomTable(random *rand.Rand, fields, values, rows int) (t Table) {
	for i := range fields {
		f := Field{Values: values}
		for range rows {
			f.Codes = append(f.Codes, Code(random.IntN(int(FirstValue)+values)))
		}
		for i%2 == 0 && len(f.CutCosts) < values {
			f.CutCosts = append(f.CutCosts, 3*random.Float64())
		}
		t = append(t, f)
	}
	return t
}

func label(random *rand.Rand, from, to int, rate func(row int) float64) (rows Rows) {
	for row := from; row < to; row++ {
		if random.Float64() < rate(row) {
			rows.Failed = append(rows.Failed, int32(row))
		} else {
			rows.Others = append(rows.Others, int32(row))
		}
	}
	return rows
}

func TestTheBestConditionIsThatOfANaiveSearch(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		values := 4 + random.IntN(3*blockBins)
		table, rates := randomTable(random, 2, values, 2000), make([]float64, int(FirstValue)+values)
		for code := range rates {
			rates[code] = random.Float64()
		}
		field := int(seed % 2)
		rows := label(random, 0, 2000, func(row int) float64 { return rates[table[field].Codes[row]] })
		s, naive := newSearcher(table, rows), math.Inf(-1)
		for test := IsAbsent; test <= Below; test++ {
			for value := FirstValue; value < FirstValue+Code(values); value++ {
				if test >= AtLeast && (field == 1 || value == FirstValue) {
					continue
				}
				if c := s.judge(Segment{{field, test, value}}, rows); s.gain(c.inside, rows.counts()) > 0 {
					naive = max(naive, c.score)
				}
			}
		}
		fast := (&climb{searcher: s, rows: rows, fields: []int{field}}).family(nil).children[0]
		if math.Abs(fast.score-naive) > 1e-9 || fast.inside != s.judge(fast.Segment, rows).inside {
			t.Fatalf("seed %d: %+v, but the best score is %v", seed, fast, naive)
		}
	}
}

func TestOnlyWhatTheOtherRowsConfirmIsNamed(t *testing.T) {
	const half, trials, delta = 1000, 200, 0.05
	planted, named := Segment{{0, AtLeast, FirstValue + 2}, {3, IsAbsent, 0}}, 0
	for seed := range uint64(trials) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := randomTable(random, 6, 4, 2*half)
		faulty := func(row int) float64 {
			if table[0].Codes[row] >= FirstValue+2 && table[3].Codes[row] == Absent {
				return 1
			}
			return 0.02
		}
		choosing := label(random, 0, half, faulty)
		found := Find(table, choosing, label(random, half, 2*half, faulty), delta)
		if len(found) != 1 || !slices.Equal(found[0], planted) {
			t.Fatalf("seed %d: found %v", seed, found)
		}
		// The same segment is chosen, but over both halves it fails as often as the rest.
		named += len(Find(table, choosing, label(random, half, 2*half, func(row int) float64 { return 1.02 - faulty(row) }), delta))
	}
	if named > delta*trials {
		t.Errorf("%d of %d were confirmed", named, trials)
	}
}

// The failures lie in a period, and at random within it. One field drifts with the clock, and others do not.
func TestAPeriodAloneMakesNoSegment(t *testing.T) {
	const rows, from, to, trials, delta = 2000, 830, 1170, 100, 0.2
	named := 0
	for seed := range uint64(trials) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := append(Table{{Values: rows, Clock: true}, {Values: 10}}, randomTable(random, 4, 4, rows)...)
		var halves [2]Rows
		for row := range rows {
			table[0].Codes, table[1].Codes = append(table[0].Codes, FirstValue+Code(row)), append(table[1].Codes, FirstValue+Code(row*10/rows))
			half := &halves[random.IntN(2)]
			if random.IntN(100) == 0 || row >= from && row < to && random.IntN(2) == 0 {
				half.Failed = append(half.Failed, int32(row))
			} else {
				half.Others = append(half.Others, int32(row))
			}
		}
		found := Find(table, halves[0], halves[1], delta)
		near := func(c Condition, row float64) bool {
			return c.Field == 0 && math.Abs(float64(c.Value-FirstValue)-row) < 30
		}
		if len(found) != 1 || len(found[0]) != 2 || !near(found[0][0], from) || !near(found[0][1], to) {
			t.Logf("seed %d: found %v", seed, found)
			named++
		}
	}
	if named > delta*trials {
		t.Errorf("%d of %d were not just the period", named, trials)
	}
}

func TestFishersTestIsThatOfExactFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	choose := func(n, k int32) *big.Int { return new(big.Int).Binomial(int64(n), int64(k)) }
	for range 100 {
		inside, outside := counts{1 + random.Int32N(60), random.Int32N(60)}, counts{random.Int32N(60), 1 + random.Int32N(200)}
		if inside.rate() <= outside.rate() {
			continue
		}
		all, ways := inside.plus(outside), new(big.Int)
		for k, size := inside.failed, inside.failed+inside.others; k <= min(size, all.failed); k++ {
			ways.Add(ways, new(big.Int).Mul(choose(all.failed, k), choose(all.others, size-k)))
		}
		want, _ := new(big.Rat).SetFrac(ways, choose(all.failed+all.others, inside.failed+inside.others)).Float64()
		if got := logTail(inside, outside); math.Abs(got-math.Log(want)) > 1e-9 {
			t.Errorf("%v against %v: got %v, want %v", inside, outside, got, math.Log(want))
		}
	}
}

func TestTheRichestRunIsThatOfANaiveSearch(t *testing.T) {
	for seed := range uint64(200) {
		random, bursts := rand.New(rand.NewPCG(seed, 0)), make([]burst, 30)
		for i := range bursts {
			bursts[i] = burst{Code(i), counts{1 + random.Int32N(3), random.Int32N(2)}, random.Int32N(9)}
		}
		const price = 0.375
		worth := func(c counts) float64 { return float64(c.failed) - price*float64(c.others) }
		sum := func(run []burst) (c counts) {
			for _, b := range run {
				c = c.plus(b.counts).plus(counts{others: b.between})
			}
			return c.minus(counts{others: run[0].between})
		}
		first, last, got := richest(bursts, price)
		for i := range bursts {
			for j := i; j < len(bursts); j++ {
				if worth(sum(bursts[i:j+1])) > worth(got) || got != sum(bursts[first:last+1]) {
					t.Fatalf("seed %d: got %d to %d with %v, but %d to %d has %v", seed, first, last, got, i, j, sum(bursts[i:j+1]))
				}
			}
		}
	}
}

func TestSplitIsThatOfANaiveReading(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	table := randomTable(random, 1, 4, 200)
	rows := label(random, 0, 200, func(int) float64 { return 1 })
	const value = FirstValue + 2
	for test, accepts := range map[Test][]Code{
		IsAbsent: {Absent}, IsPresent: {Unread, value - 2, value - 1, value, value + 1}, Equals: {value},
		Differs: {value - 2, value - 1, value + 1}, AtLeast: {value, value + 1}, Below: {value - 2, value - 1},
	} {
		having := func(wanted bool) []int32 {
			return slices.DeleteFunc(slices.Clone(rows.Failed), func(row int32) bool { return slices.Contains(accepts, table[0].Codes[row]) != wanted })
		}
		inside, outside := table.Split(rows, Segment{{0, test, value}})
		if !slices.Equal(inside.Failed, having(true)) || !slices.Equal(outside.Failed, having(false)) {
			t.Errorf("test %d gives %v and %v", test, inside, outside)
		}
	}
}
