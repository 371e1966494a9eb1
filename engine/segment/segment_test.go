package segment

import (
	"math"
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
		s, naive := newSearcher(table, rows.Len()), math.Inf(-1)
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
		// The same segment is chosen, but the other rows fail at random.
		named += len(Find(table, choosing, label(random, half, 2*half, func(int) float64 { return 0.02 }), delta))
	}
	if named > delta*trials {
		t.Errorf("%d of %d were confirmed", named, trials)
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
