package mining

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
)

// records holds, for each atom, +1 where it is true, -1 where it is false and 0 where it is masked.
type records [][]int

func flags(atoms, width int) *Space {
	s := &Space{Width: width}
	for i := range atoms {
		s.Atoms = append(s.Atoms, Atom{Group: i, Compares: []int{i}})
	}
	return s
}

func draw(s *Space, random *rand.Rand, count int, masked func(group int) float64, values func() []bool) records {
	data := make(records, count)
	for row := range data {
		hidden := make([]bool, s.Items())
		for group := range hidden {
			hidden[group] = random.Float64() < masked(group)
		}
		data[row] = make([]int, len(s.Atoms))
		for i, value := range values() {
			if !hidden[s.Atoms[i].Group] {
				data[row][i] = map[bool]int{true: 1, false: -1}[value]
			}
		}
	}
	return data
}

func coins(random *rand.Rand, count int) []bool {
	values := make([]bool, count)
	for i := range values {
		values[i] = random.IntN(2) == 0
	}
	return values
}

func (data records) items(s *Space) []bitmap.Bitmap {
	items := make([]bitmap.Bitmap, s.Items())
	for i := range items {
		items[i] = bitmap.New(len(data))
	}
	for row, record := range data {
		for atom, value := range record {
			if value > 0 {
				items[atom].Set(row)
			} else if value == 0 {
				items[s.maskedItem(atom)].Set(row)
			}
		}
	}
	return items
}

func (data records) table(s *Space) *Table {
	var rows Rows
	rows.Append(data.items(s), 0, len(data), nil)
	t := s.NewTable(bitmap.CountKernels()[0])
	t.Add(&rows, InTurn)
	return t
}

func (data records) naive(clause logic.Clause) (c Counts) {
	for _, record := range data {
		if !slices.ContainsFunc(clause, func(l logic.Lit) bool { return record[l.Var()-1] == 0 }) {
			c.Observed++
			if !slices.ContainsFunc(clause, func(l logic.Lit) bool { return record[l.Var()-1]*int(l) > 0 }) {
				c.Violations++
			}
		}
	}
	return c
}

func everything(t *Table) []Found {
	return t.Minimal(Search{Epsilon: 1, Judge: func(Counts) Standing { return Doubtful }})
}

// skewed has atoms of all frequencies, groups of two atoms, and groups that are never masked.
func skewed(seed uint64, width, count int) (*Space, records) {
	random, s := rand.New(rand.NewPCG(seed, 1)), flags(7, width)
	for i := range s.Atoms {
		s.Atoms[i].Group = []int{0, 1, 0, 2, 3, 3, 4}[i]
	}
	return s, draw(s, random, count, func(group int) float64 { return float64(group%3) / 5 }, func() []bool {
		x, v := random.Float64(), coins(random, 7)
		return []bool{x < 0.3, v[1], x > 0.6, v[1] || x < 0.1, random.IntN(40) == 0, v[5], v[5] != v[1] || x < 0.02}
	})
}

func TestCountsEqualANaiveCountersOnEveryKernel(t *testing.T) {
	for width := 1; width <= MaxWidth; width++ {
		s, data := skewed(uint64(width), width, 9000/width)
		items, want := data.items(s), map[string]Counts{}
		for _, kernel := range bitmap.CountKernels() {
			table := s.NewTable(kernel)
			var packed [][]byte
			for row := range 100 {
				packed = append(packed, Pack(items, row))
			}
			table.Add(Unpack(packed, s.Items()), InTurn)
			var rest Rows
			rest.Append(items, 100, 171, nil)
			some, others := bitmap.New(len(data)), bitmap.New(len(data))
			for w := range some {
				some[w] = 0x9e3779b97f4a7c15 * uint64(w%3)
				others[w] = ^some[w]
			}
			rest.Append(items, 171, len(data), some)
			rest.Append(items, 171, len(data), others)
			table.Add(&rest, InTurn)
			found := everything(table)
			if float64(len(found)) != s.Candidates() {
				t.Fatalf("%s, width %d: %d clauses of %v", kernel.Name, width, len(found), s.Candidates())
			}
			for _, f := range found {
				key := fmt.Sprint(f.Clause())
				if _, counted := want[key]; !counted {
					want[key] = data.naive(f.Clause())
				}
				if alone := s.Count(f.Clause(), items, 0, len(data)); f.Counts != want[key] || alone != want[key] {
					t.Fatalf("%s: %s has %v, and %v alone, but should have %v", kernel.Name, key, f.Counts, alone, want[key])
				}
			}
		}
	}
}

func valid(c Counts) Standing {
	if c.Observed >= 200 {
		return Valid
	}
	return Dead
}

func clausesOf(found []Found) (texts []string) {
	for _, f := range found {
		texts = append(texts, fmt.Sprint(f.Clause()))
	}
	return texts
}

func TestMinimalClausesAreThoseOfBruteForce(t *testing.T) {
	for width := 3; width <= MaxWidth; width++ {
		t.Run(fmt.Sprint("width ", width), func(t *testing.T) { compareWithBruteForce(t, width) })
	}
}

func compareWithBruteForce(t *testing.T, width int) {
	s, data := skewed(9, width, 1500)
	table, search := data.table(s), Search{Epsilon: 0.03, Judge: valid}
	holding := slices.DeleteFunc(everything(table), func(f Found) bool {
		return float64(f.Violations) > search.Epsilon*float64(f.Observed) || valid(f.Counts) != Valid
	})
	want := slices.DeleteFunc(slices.Clone(holding), func(f Found) bool {
		return slices.ContainsFunc(holding, func(part Found) bool {
			return part.width < f.width && !slices.ContainsFunc(part.Clause(), func(l logic.Lit) bool { return !slices.Contains(f.Clause(), l) })
		})
	})
	got := clausesOf(table.Minimal(search))
	if len(want) < 5 || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(clausesOf(want)))) {
		t.Errorf("found %v, want %v", got, clausesOf(want))
	}
	search.Shortlist = 2
	if !slices.Equal(clausesOf(table.Minimal(search)), got[:2]) {
		t.Errorf("the best two are %v, of %v", clausesOf(table.Minimal(search)), got)
	}
}

func TestAPrunedTableFindsWhatAWholeOneDoes(t *testing.T) {
	for width := 3; width <= 4; width++ {
		random, s := rand.New(rand.NewPCG(3, uint64(width))), flags(10*width, width)
		s.Atoms[7].Group = 2
		data := draw(s, random, 9000, func(group int) float64 { return float64(group%3) / 10 }, func() []bool {
			x := coins(random, len(s.Atoms))
			x[0], x[7], x[20] = x[0] || x[5] && x[11], x[2] != x[29], x[20] || x[1] && x[4] && x[9]
			return x
		})
		pruned, search := s.NewTable(bitmap.CountKernels()[0]), Search{Epsilon: 0.01, Judge: valid}
		if pruned.Prune(data[:50].table(s), func(Counts) bool { return false }) {
			t.Fatal("pruned, though every clause survives")
		}
		if !pruned.Prune(data[:2000].table(s), func(c Counts) bool { return c.Violations > c.Observed/50 }) {
			t.Fatalf("width %d: not pruned", width)
		}
		var rows Rows
		rows.Append(data.items(s), 0, len(data), nil)
		pruned.Add(&rows, InTurn)
		if got, want := pruned.Minimal(search), data.table(s).Minimal(search); len(want) != width+2 || !slices.Equal(got, want) {
			t.Errorf("width %d: found %v, want %v", width, got, want)
		}
	}
}

func TestConstantAtomsAndHasOfAComparedFieldAreLeftOut(t *testing.T) {
	s := flags(3, 2)
	s.Atoms[1] = Atom{Group: 1, Has: []int{0}}
	got := clausesOf(everything(records{{1, 1, 1}, {-1, 1, 0}, {0, -1, 1}}.table(s)))
	slices.Sort(got)
	if !slices.Equal(got, []string{"[-1]", "[-2]", "[1]", "[2]"}) {
		t.Errorf("listed %v", got)
	}
}

func nothingKnown(logic.Clause) bool { return false }

func TestCuratorDropsVariantsAndConsequencesAndPutsRareLiteralsLast(t *testing.T) {
	random, s := rand.New(rand.NewPCG(7, 7)), flags(6, 3)
	table := draw(s, random, 20000, func(int) float64 { return 0 }, func() []bool {
		x, noise := random.Float64(), random.IntN(25) == 0
		// 1 implies 2, which implies 3. 4 nearly copies 3, and 5 is rare.
		return []bool{x < 0.2, x < 0.5, x < 0.75, x < 0.75 != (noise && x > 0.5), random.IntN(300) == 0, random.IntN(2) == 0}
	}).table(s)
	found := table.Minimal(Search{Epsilon: 0.005, Judge: valid, Shortlist: 100})
	if got := clausesOf(table.NewCurator(nothingKnown).Pick(found, 10)); !slices.Equal(got, []string{"[-2 3]", "[-1 2]", "[-5]"}) {
		t.Errorf("picked %v of %v", got, clausesOf(found))
	}
	known := func(c logic.Clause) bool { return slices.Equal(c, logic.Clause{-1, 2}) }
	if got := clausesOf(table.NewCurator(known).Pick(found, 10)); slices.Contains(got, "[-1 2]") {
		t.Errorf("picked what is known: %v", got)
	}
	if head := table.Head(logic.Clause{-1, 2}); !slices.Equal(head, logic.Clause{2}) {
		t.Errorf("the head is %d", head)
	}
}

// BenchmarkWidth3 counts every clause over 64 atoms, each masked in 30% of the records, with no pruning.
func BenchmarkWidth3(b *testing.B) {
	const count = 1 << 15
	random, s := rand.New(rand.NewPCG(1, 1)), flags(64, 3)
	var rows Rows
	rows.Append(draw(s, random, count, func(int) float64 { return 0.3 }, func() []bool { return coins(random, 64) }).items(s), 0, count, nil)
	for _, kernel := range bitmap.CountKernels() {
		b.Run(kernel.Name, func(b *testing.B) {
			table := s.NewTable(kernel)
			for b.Loop() {
				table.Add(&rows, InTurn)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(table.Records), "ns/record")
		})
	}
}
