package column

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"
)

// someRows rise, and half of the time follow one another.
func someRows(random *rand.Rand) (rows []int32) {
	row, gaps := random.Int32N(1000), 1+2*random.Int32N(2)
	for range random.IntN(Overrun + 1) {
		row += 1 + random.Int32N(gaps)
		rows = append(rows, row)
	}
	return rows
}

func TestNumbersArePutAsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	edges := []uint64{0, 1 << 63, 1<<53 - 1, 1 << 53, 1<<53 + 1, 1<<64 - 1<<53, 1<<64 - 1<<53 + 1, 9007199254740, 9007199254741,
		math.Float64bits(math.NaN()), math.Float64bits(math.Inf(-1)), math.Float64bits(math.MaxFloat64)}
	var numbers [MaxRows]float64
	for range 2000 {
		rows, factor := someRows(random), []int64{1, 1000}[random.IntN(2)]
		var integers, doubles Values
		exact, finite := true, true
		for i := range rows {
			integers.Bits[i], doubles.Bits[i] = uint64(random.Int64()>>random.IntN(40)>>21*(1-2*random.Int64N(2))), math.Float64bits(random.NormFloat64())
			if random.IntN(len(rows)) == 0 {
				integers.Bits[i], doubles.Bits[i] = edges[random.IntN(len(edges))], edges[random.IntN(len(edges))]
			}
			exact = exact && new(big.Int).Mul(big.NewInt(int64(integers.Bits[i])), big.NewInt(factor)).BitLen() <= 53
			finite = finite && doubles.Bits[i]>>52&0x7ff != 0x7ff
		}
		if PutIntegers(&numbers, rows, &integers, float64(factor)) != exact {
			t.Fatalf("%v times %d: exact should be %v", integers.Bits[:len(rows)], factor, exact)
		}
		for i, row := range rows {
			if want := int64(integers.Bits[i]) * factor; exact && math.Float64bits(numbers[row]) != math.Float64bits(float64(want)) {
				t.Fatalf("got %v, want %d", numbers[row], want)
			}
		}
		if PutDoubles(&numbers, rows, &doubles) != finite {
			t.Fatalf("%x: finite should be %v", doubles.Bits[:len(rows)], finite)
		}
		for i, row := range rows {
			if want := doubles.Bits[i]; finite && math.Float64bits(numbers[row]) != want*uint64(OneIf(want != 1<<63)) {
				t.Fatalf("got %v, want the bits %x", numbers[row], want)
			}
		}
	}
}

func TestScaledAgreesWithHundredths(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	b := NewBatch(&Schema{Fields: []Field{{Kind: Number}}})
	c := &b.Columns[0]
	for ; !b.Full(); b.Accept(0) {
		c.PutNumber(b.Len, float64(random.Int64()>>random.IntN(63)*(1-2*random.Int64N(2)))/[]float64{1, 100, 1000}[random.IntN(3)])
		c.States[b.Len] = []State{Observed, Observed, Observed, Null, Long}[random.IntN(5)]
	}
	b.Seal()
	for word := range b.Len / 64 {
		var hundredths, units, twin [64]float64
		inHundredths, whole := c.Scaled(word, 100, &hundredths), c.Scaled(word, 1, &units)
		numbers := (*[64]float64)(c.Numbers[64*word:])
		if scaledPortable(numbers, 100, mostHundredths, &twin)&c.Observed[word]&^c.Long[word] != inHundredths || twin != hundredths {
			t.Fatalf("the kernels disagree on %v", numbers)
		}
		for i, number := range numbers {
			want, exact := Hundredths(number)
			shown := c.States[64*word+i] == Observed
			if got := inHundredths>>i&1 != 0; got != (shown && exact) || got && hundredths[i] != want {
				t.Fatalf("%v in hundredths: got %v, %v", number, hundredths[i], got)
			}
			if got := whole>>i&1 != 0; got != (shown && number == math.Trunc(number) && math.Abs(number) < 1<<53) || got && units[i] != number {
				t.Fatalf("%v in units: got %v, %v", number, units[i], got)
			}
		}
	}
}

func TestTextsArePutAsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	fields := []Field{{Kind: Text}, {Kind: Size}}
	together, singly, vouched := NewBatch(&Schema{Fields: fields}), NewBatch(&Schema{Fields: fields}), 0
	for range 1000 {
		var v Values
		var data []byte
		rows, longest, valid := someRows(random), 1+random.IntN(200)>>random.IntN(5), true
		for i := range rows {
			data = append(data, 0xff)
			text := bytes.Repeat([]byte{'a' + byte(i%26)}, random.IntN(longest))
			if len(text) > 1 && random.IntN(len(rows)) == 0 {
				copy(text[random.IntN(len(text)):], []string{"é", "\x80", "e\u0301", "NA"}[random.IntN(4)])
			}
			v.States[i], v.Bits[i], data = Observed, Span(len(data), len(data)+len(text)), append(data, text...)
			valid = valid && utf8.Valid(text)
		}
		data = append(data, bytes.Repeat([]byte{0xff}, Padding)...)
		for index, field := range fields {
			w, twin := NewWriter(field, []string{"NA", "bbb"}), NewWriter(field, []string{"NA", "bbb"})
			w.Column, twin.Column = &together.Columns[index], &singly.Columns[index]
			if w.Texts(rows, &v, data) {
				vouched++
				if !valid {
					t.Fatalf("%q is not UTF-8", data)
				}
			}
			for i, row := range rows {
				from, to := Bounds(v.Bits[i])
				twin.String(int(row), data[from:to])
				got, want := w.Column, twin.Column
				if state := want.States[row]; got.States[row] != state || state == Observed &&
					(field.Kind == Text && !bytes.Equal(got.Bytes(int(row)), want.Bytes(int(row))) || field.Kind == Size && got.Numbers[row] != want.Numbers[row]) {
					t.Fatalf("%q differs as a %v", data[from:to], field.Kind)
				}
			}
			w.Column.Clear(MaxRows)
			twin.Column.Clear(MaxRows)
		}
	}
	if vouched < 1000 {
		t.Errorf("only %d runs were seen to be UTF-8", vouched)
	}
}

func TestWordKernelsAgreeWithPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	choices := []float64{0, math.Copysign(0, -1), 1, -3, 0.25, 1 << 26, -1 << 27, 1<<53 - 1, math.Inf(1), math.NaN()}
	for range 2000 {
		left, right := &Column{Numbers: make([]float64, 64)}, &Column{Numbers: make([]float64, 64)}
		var spans [64]uint64
		var above, matching uint64
		lengths, kinds := Lengths(random.Uint64()), 1+random.IntN(len(choices))
		for i := range spans {
			left.Numbers[i], right.Numbers[i] = choices[random.IntN(kinds)], choices[random.IntN(kinds)]
			from, text := random.IntN(1<<28), make([]byte, random.IntN(200))
			spans[i] = Span(from, from+len(text))
			above |= uint64(OneIf(left.Numbers[i] > right.Numbers[i])) << i
			matching |= uint64(OneIf(lengths.Admit(text))) << i
		}
		if got := left.Exceeding(right, 0); got != above {
			t.Fatalf("%v exceeds %v in %b", left.Numbers, right.Numbers, got)
		}
		if got := ofLengths(&spans, lengths); got != matching || ofLengthsPortable(&spans, uint64(lengths)) != matching {
			t.Fatalf("%x have the lengths %b in %b", spans, lengths, got)
		}
		products, small := slices.Clone(left.Numbers[:random.IntN(65)]), true
		got := Multiply(products, right.Numbers)
		for i, product := range products {
			want := left.Numbers[i] * right.Numbers[i]
			small = small && math.Abs(want) < 1<<53
			if cmp.Compare(product, want) != 0 {
				t.Fatalf("%v times %v is %v", left.Numbers[i], right.Numbers[i], product)
			}
		}
		if got != small {
			t.Fatalf("%v count as small: %v", products, got)
		}
	}
}
