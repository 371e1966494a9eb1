package parity

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"pacstream/engine/learn"
	"pacstream/engine/learn/linear"
)

// transformAtoms is the most atoms whose truth table is kept in memory.
const transformAtoms = 20

// sample holds examples in the two forms in which parities are summed.
type sample struct {
	atoms   []int
	signs   []float64
	columns learn.Columns
	points  []uint32  // each example as a mask; nil if one is masked or there are too many atoms
	cube    []float64 // room for the transform
}

// telling returns all atoms, or if a mask cannot hold them, those that correlate most with the label.
func telling(examples []learn.Example[learn.Row], atoms int) []int {
	signs := linear.Signs(examples)
	floats.AddConst(-floats.Sum(signs)/float64(len(signs)), signs)
	products := make([]float64, atoms)
	linear.Atoms(learn.Transpose(examples, atoms)).Correlate(signs, products)
	return slices.Sorted(slices.Values(linear.Strongest(products, maxAtoms)))
}

func newSample(examples []learn.Example[learn.Row], atoms int, chosen []int) *sample {
	s := &sample{atoms: chosen, signs: linear.Signs(examples), columns: learn.Transpose(examples, atoms)}
	if atoms > transformAtoms {
		return s
	}
	points := make([]uint32, len(examples))
	for i, e := range examples {
		for atom, answer := range e.Instance {
			switch answer {
			case learn.Unknown:
				return s
			case learn.Yes:
				points[i] |= 1 << atom
			}
		}
	}
	s.points, s.cube = points, make([]float64, 1<<atoms)
	return s
}

// design returns the parities as features, by whichever way of summing is less work.
func (s *sample) design(masks []uint64) linear.Design {
	if s.points != nil && len(s.cube)*len(s.atoms) < len(s.points)*len(masks) {
		return spectrum{s, masks}
	}
	return s.features(masks)
}

func (s *sample) features(masks []uint64) linear.Features {
	features := make(linear.Features, len(masks))
	for i, mask := range masks {
		odd := linear.Odd(s.columns, Sum{Atoms: s.atoms}.Literals(mask))
		features[i] = linear.Feature{Plus: odd.Minus, Minus: odd.Plus}
	}
	return features
}

// errorRate is the share of examples whose label differs from the sign of their sum.
func (s *sample) errorRate(sums []float64) float64 {
	wrong := 0
	for i, sum := range sums {
		if sum*s.signs[i] <= 0 {
			wrong++
		}
	}
	return float64(wrong) / float64(max(len(sums), 1))
}

// around lists, in ascending order, the masks and those one bit away.
func (s *sample) around(masks []uint64) []uint64 {
	near := map[uint64]bool{}
	for _, mask := range masks {
		near[mask] = true
		for bit := range s.atoms {
			near[mask^1<<bit] = true
		}
	}
	return slices.Sorted(maps.Keys(near))
}

// spectrum is the design that sums all parities at once.
type spectrum struct {
	*sample
	masks []uint64
}

func (s spectrum) Sum(weights, sums []float64) { through(s.cube, s.masks, weights, s.points, sums) }

func (s spectrum) Correlate(values, products []float64) {
	through(s.cube, s.points, values, s.masks, products)
}

// through scatters values over the cube, applies the Walsh–Hadamard transform, and gathers the results. Sums of
// integers stay exact.
func through[From, To uint32 | uint64](cube []float64, from []From, values []float64, to []To, results []float64) {
	clear(cube)
	for i, at := range from {
		cube[at] += values[i]
	}
	half := 1
	for ; 4*half <= len(cube); half *= 4 { // two levels a pass halve the memory traffic
		for rest := cube; len(rest) > 0; rest = rest[4*half:] {
			a, b, c, d := rest[:half], rest[half:][:half], rest[2*half:][:half], rest[3*half:][:half]
			for i := range a {
				p, q, r, s := a[i]+b[i], a[i]-b[i], c[i]+d[i], c[i]-d[i]
				a[i], b[i], c[i], d[i] = p+r, q+s, p-r, q-s
			}
		}
	}
	for i := range len(cube) - half {
		cube[i], cube[half+i] = cube[i]+cube[half+i], cube[i]-cube[half+i]
	}
	for i, at := range to {
		results[i] = cube[at]
	}
}
