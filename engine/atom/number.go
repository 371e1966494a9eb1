package atom

import (
	"math"
	"math/big"
	"math/bits"
	"sort"
	"strconv"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// ruler places numbers on a scale. Floats do the work, and digits settle only the ties of Long numbers.
type ruler struct {
	*scale
	nearest []float64        // of each point, then infinity up to a power of two
	tied    []int32          // by point: the cell of the ordinary number that its float stands for
	digits  []column.Decimal // by point; a zero sign where it has no finite decimal form
	cuts    []cut
}

func newRuler(s *scale) *ruler {
	n := len(s.points)
	r := &ruler{scale: s, nearest: make([]float64, 1<<bits.Len(uint(n))), tied: make([]int32, n), digits: make([]column.Decimal, n)}
	for i := range r.nearest {
		r.nearest[i] = math.Inf(1)
	}
	for i, point := range s.points {
		r.nearest[i] = point.nearest
		if digits, ok := column.ParseDecimal([]byte(lang.Decimal(point.number))); ok {
			r.digits[i] = digits
		}
	}
	for i, nearest := range r.nearest[:n] {
		switch shortest := strconv.AppendFloat(nil, nearest, 'e', -1, 64); {
		case math.IsInf(nearest, 1):
			r.tied[i] = int32(2 * n)
		case !math.IsInf(nearest, -1):
			r.tied[i] = int32(r.cellOfDigits(r.below(nearest), shortest))
		}
	}
	if s.rising {
		r.findCuts()
	}
	return r
}

// below counts the points whose floats are less than the number.
func (r *ruler) below(number float64) int { return sort.SearchFloat64s(r.nearest, number) }

// belowEach is below for many numbers, with no unpredictable branch. The searches go in step, so none waits for its last.
func (r *ruler) belowEach(numbers *[64]float64) (counts [64]int) {
	for step := len(r.nearest) / 2; step > 0; step /= 2 {
		ahead := r.nearest[step-1:]
		for i, number := range numbers {
			counts[i] += step & -int(bit(ahead[counts[i]] < number))
		}
	}
	return counts
}

// cellOfDigits places a number whose float is that of the given point, and of no earlier one.
func (r *ruler) cellOfDigits(first int, text []byte) int {
	number, _ := column.ParseDecimal(text)
	tied := 1
	for first+tied < len(r.points) && r.nearest[first+tied] == r.nearest[first] {
		tied *= 2
	}
	i, found := sort.Find(min(tied, len(r.points)-first), func(i int) int {
		if point := r.points[first+i].number; r.digits[first+i].Sign != point.Sign() {
			exact, _ := new(big.Rat).SetString(string(text))
			return exact.Cmp(point)
		}
		return number.Compare(&r.digits[first+i])
	})
	return 2*(first+i) + int(bit(found))
}

// class takes the number of points below the row's number.
func (r *ruler) class(c *column.Column, row, i int) int32 {
	switch {
	case i == len(r.points) || r.nearest[i] != c.Numbers[row]:
		return r.classOf[2*i]
	case c.States[row] == column.Long:
		return r.classOf[r.cellOfDigits(i, c.Bytes(row))]
	}
	return r.classOf[r.tied[i]]
}

func (r *ruler) classify(c *column.Column, rows int, classes []int32) {
	for from := 0; from < rows; from += 64 {
		if c.Observed[from/64] == 0 {
			continue
		}
		below := r.belowEach((*[64]float64)(c.Numbers[from:]))
		for row := range c.Observed.Ones(from, min(from+64, rows)) {
			classes[row] = r.class(c, row, below[row%64])
		}
	}
}

// cut is the start of a class, on a scale whose classes rise.
type cut struct {
	least float64 // of the ordinary numbers past the cut
	flips int     // counting in binary, the number of low bits in which the class differs from the one before
}

func (r *ruler) findCuts() {
	for cell := 1; cell < len(r.classOf); cell++ {
		if class, point := r.classOf[cell], (cell-1)/2; class != r.classOf[cell-1] {
			least := r.nearest[point]
			if int(r.tied[point]) < cell {
				least = math.Nextafter(least, math.Inf(1))
			}
			r.cuts = append(r.cuts, cut{least, bits.TrailingZeros32(uint32(class)) + 1})
		}
	}
}

// compareWithCuts classifies a column with one vector comparison for each cut.
func (r *Reader) compareWithCuts(c *column.Column, ruler *ruler, rows int, bits []bitmap.Bitmap) {
	below := r.scratch[0][:bitmap.Words(rows)]
	for _, out := range bits {
		clear(out[:len(below)])
	}
	for _, cut := range ruler.cuts {
		bitmap.Below(c.Numbers[:rows], cut.least, below)
		for _, out := range bits[len(bits)-cut.flips:] {
			out = out[:len(below)]
			for w, word := range below {
				out[w] ^= ^word
			}
		}
	}
	for row := range c.Long.Ones(0, rows) {
		put(bits, row, int(ruler.class(c, row, ruler.below(c.Numbers[row]))))
	}
}

func (r *Reader) compareNumbers(left, right *column.Column, observed bitmap.Bitmap, rows int, bits []bitmap.Bitmap) {
	ties := r.scratch[1]
	for w := range (rows + 63) / 64 {
		above := left.Exceeding(right, w)
		same := ^(above | right.Exceeding(left, w))
		bits[0][w], bits[1][w], ties[w] = above, same, same&observed[w]&(left.Long[w]|right.Long[w])
	}
	for row := range ties.Ones(0, rows) {
		x, y := r.decimal(0, left, row), r.decimal(1, right, row)
		put(bits, row, equal+x.Compare(&y))
	}
}

// decimal takes a number apart, in one of the reader's two buffers if it must.
func (r *Reader) decimal(buffer int, c *column.Column, row int) column.Decimal {
	if c.States[row] == column.Long {
		d, _ := column.ParseDecimal(c.Bytes(row))
		return d
	}
	r.digits[buffer] = strconv.AppendFloat(r.digits[buffer][:0], c.Numbers[row], 'e', -1, 64)
	d, finite := column.ParseDecimal(r.digits[buffer])
	if !finite {
		return column.Decimal{Sign: int(math.Copysign(1, c.Numbers[row])), Exponent: math.MaxInt32}
	}
	return d
}
