package bitmap

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBitmapAgreesWithBooleans(t *testing.T) {
	const rows = BlockRows
	random := rand.New(rand.NewPCG(1, 1))
	b, twin := New(rows), make([]bool, rows)
	for range 5000 {
		row := random.IntN(rows)
		twin[row] = random.IntN(2) == 0
		if twin[row] {
			b.Set(row)
		} else {
			b.Clear(row)
		}
		edge := func() int { return min(max(64*random.IntN(9)+random.IntN(5)-2, 0), rows) }
		from, to := edge(), edge()
		var want []int
		for i := from; i < to; i++ {
			if twin[i] {
				want = append(want, i)
			}
		}
		if got := slices.Collect(b.Ones(from, to)); !slices.Equal(got, want) || b.Count(from, to) != len(want) || b.Get(row) != twin[row] {
			t.Fatalf("rows %d to %d: count %d and ones %v, want %v", from, to, b.Count(from, to), got, want)
		}
	}
}

func TestALoneBitIsFoundInEveryRangeThatHasIt(t *testing.T) {
	for row := 0; row < 330; row += 7 {
		b := New(330)
		b.Set(row)
		for from := 0; from < 330; from += 3 {
			for to := from; to <= 330; to += 5 {
				if want := from <= row && row < to; b.Any(from, to) != want || b.Count(from, to) != int(bit(want)) {
					t.Fatalf("row %d in %d..%d", row, from, to)
				}
			}
		}
	}
}

func TestWordsAreWholeBlocks(t *testing.T) {
	for rows, want := range map[int]int{0: 0, 1: 8, 512: 8, 513: 16} {
		if got := Words(rows); got != want {
			t.Errorf("Words(%d) = %d, want %d", rows, got, want)
		}
	}
}

func TestBelow(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1), -1.5, math.Copysign(0, -1), 0, math.SmallestNonzeroFloat64, 1, math.Inf(1)}
	random := rand.New(rand.NewPCG(2, 2))
	numbers := make([]float64, 2*BlockRows)
	for i := range numbers {
		numbers[i] = values[random.IntN(len(values))]
	}
	for _, rows := range []int{0, 1, 64, 100, len(numbers)} {
		for _, constant := range values {
			less, portable := New(rows), New(rows)
			Below(numbers[:rows], constant, less)
			belowPortable(numbers, constant, portable)
			for row, number := range numbers[:rows] {
				if less.Get(row) != (number < constant) || less.Get(row) != portable.Get(row) {
					t.Fatalf("row %d of %d: %v against %v", row, rows, number, constant)
				}
			}
		}
	}
}

func TestMatchNeedsEveryByte(t *testing.T) {
	random, key, keys := rand.New(rand.NewPCG(5, 5)), [16]byte{1, 2, 3, 15: 4}, make([][16]byte, BlockRows)
	for i := range keys {
		keys[i] = key
		keys[i][random.IntN(len(key))] ^= byte(random.IntN(2) << random.IntN(8))
	}
	got, portable := New(len(keys)), New(len(keys))
	Match(keys, &key, got)
	matchPortable(keys, &key, portable)
	for row := range keys {
		if want := keys[row] == key; got.Get(row) != want || portable.Get(row) != want {
			t.Fatalf("row %d: %v against %v", row, keys[row], key)
		}
	}
}

func randomGates(gates, blocks int) ([]Gate, []Block) {
	random := rand.New(rand.NewPCG(3, 3))
	values := make([]Block, blocks)
	for i := range values {
		for w := range values[i] {
			values[i][w] = random.Uint64()
		}
	}
	pick := func() uint32 { return random.Uint32N(uint32(blocks)) }
	program := make([]Gate, gates)
	for i := range program {
		program[i] = NewGate(pick(), pick(), pick(), pick(), pick())
	}
	return program, values
}

func TestRunAgreesWithPortable(t *testing.T) {
	for gates := range 40 {
		program, got := randomGates(gates, 12)
		want := slices.Clone(got)
		Run(program, got)
		runPortable(program, want)
		if !slices.Equal(got, want) {
			t.Fatalf("%d gates: got %x, want %x", gates, got, want)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	gates, blocks := randomGates(1000, 256)
	for name, run := range map[string]func([]Gate, []Block){"best": Run, "portable": runPortable} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(gates, blocks)
			}
		})
	}
}

func BenchmarkBelow(b *testing.B) {
	numbers, less := make([]float64, 4096), New(4096)
	for b.Loop() {
		Below(numbers, 1, less)
	}
}

func TestMultiplyAddAgreesWithPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for count := range 30 {
		got := make([]Lanes, 12)
		for i := range 12 * len(got[0]) {
			got[i%12][i/12] = random.Float64() - 0.5
		}
		steps := make([]Step, count)
		for i := range steps {
			steps[i] = NewStep(random.Uint32N(12), random.Uint32N(12), random.Uint32N(12), random.Uint32N(12))
		}
		want := slices.Clone(got)
		MultiplyAdd(steps, got)
		multiplyAddPortable(steps, want)
		if !slices.Equal(got, want) {
			t.Fatalf("%d steps: got %v, want %v", count, got, want)
		}
	}
}

func TestPlaneMatchesSingleBits(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	bytes := make([]uint8, 3*64)
	for i := range bytes {
		bytes[i] = uint8(random.Uint32())
	}
	for bit := range 8 {
		chosen, portable := New(len(bytes)), New(len(bytes))
		Plane(bytes[:130], bit, chosen)
		planePortable(bytes, uint64(bit), portable[:3])
		for row, b := range bytes {
			if want := b>>bit&1 == 1; chosen.Get(row) != want || portable.Get(row) != want {
				t.Fatalf("bit %d of row %d", bit, row)
			}
		}
	}
}

func TestAByteSetMeetsOnlyItsMembersAnywhere(t *testing.T) {
	set := NewByteSet("\x80\xcc\xd2\xff")
	for _, length := range []int{1, 15, 16, 64, 150} {
		for at := range length {
			for c := range 256 {
				text := make([]byte, length)
				text[at] = byte(c)
				want := c == 0x80 || c == 0xcc || c == 0xd2 || c == 0xff
				if set.Meets(text) != want || set.meetsPortable(text) != want {
					t.Fatalf("%#x as byte %d of %d", c, at, length)
				}
			}
		}
	}
}
