// Package learntest makes targets and examples over uniform bits, for the tests of the learners.
package learntest

import (
	"fmt"
	"math/bits"
	"math/rand/v2"

	"pacstream/engine/learn"
)

// Target labels an input, whose lowest bit is x1.
type Target func(x uint64) bool

// Monotone is the DNF with a term for each mask.
func Monotone(terms ...uint64) Target {
	return func(x uint64) bool {
		for _, term := range terms {
			if x&term == term {
				return true
			}
		}
		return false
	}
}

// Tree is the AND-OR tree over 16 bits on which the original parity learner stalls.
var Tree = Monotone(0x33, 0xc3, 0x3c, 0xcc, 0x3300, 0xc300, 0x3c00, 0xcc00)

// Random draws a monotone DNF over 16 bits. A term keeps each variable of the one before with the given probability.
func Random(random *rand.Rand, terms, width int, repeat float64) Target {
	masks := make([]uint64, terms)
	for i := range masks {
		for bit := range 16 {
			if i > 0 && masks[i-1]>>bit&1 == 1 && random.Float64() < repeat {
				masks[i] |= 1 << bit
			}
		}
		for bits.OnesCount64(masks[i]) < width {
			masks[i] |= 1 << random.IntN(16)
		}
	}
	return Monotone(masks...)
}

// Seeded returns a source of random numbers that repeats.
func Seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

// Atoms names the bits x1 to xn.
func Atoms(n int) []learn.Atom {
	atoms := make([]learn.Atom, n)
	for i := range atoms {
		atoms[i] = learn.Atom{True: fmt.Sprint("x", i+1), False: fmt.Sprint("not x", i+1)}
	}
	return atoms
}

// Row spells an input of n bits.
func Row(x uint64, n int) learn.Row {
	row := make(learn.Row, n)
	for i := range row {
		row[i] = learn.Known(x>>i&1 == 1)
	}
	return row
}

// TruthTable lists every input of n bits, in order.
func TruthTable(target Target, n int) []learn.Example[learn.Row] {
	examples := make([]learn.Example[learn.Row], 1<<n)
	for x := range uint64(len(examples)) {
		examples[x] = learn.Example[learn.Row]{Instance: Row(x, n), Label: target(x)}
	}
	return examples
}

// Source draws examples of a target. Noise is the share of labels that are flipped, and Mask that of bits hidden.
type Source struct {
	Target      Target
	Bits        int
	Noise, Mask float64
}

// Draw returns m examples, and the inputs among them.
func (s Source) Draw(random *rand.Rand, m int) ([]learn.Example[learn.Row], map[uint64]bool) {
	examples, seen := make([]learn.Example[learn.Row], m), map[uint64]bool{}
	for i := range examples {
		x := random.Uint64N(1 << s.Bits)
		row := Row(x, s.Bits)
		for bit := range row {
			if s.Mask > 0 && random.Float64() < s.Mask {
				row[bit] = learn.Unknown
			}
		}
		examples[i], seen[x] = learn.Example[learn.Row]{Instance: row, Label: s.Target(x) != (random.Float64() < s.Noise)}, true
	}
	return examples, seen
}

// Error is the exact share of inputs, other than those to skip, that are not classified as the target does.
func (s Source) Error(classify func(learn.Row) learn.Answer, skip map[uint64]bool) float64 {
	wrong := 0
	for x := range uint64(1) << s.Bits {
		if !skip[x] && classify(Row(x, s.Bits)) != learn.Known(s.Target(x)) {
			wrong++
		}
	}
	return float64(wrong) / float64(1<<s.Bits-len(skip))
}
