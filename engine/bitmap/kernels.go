package bitmap

import "encoding/binary"

//go:generate go run -C ../gen . -out ../bitmap/kernels_amd64.s -stubs ../bitmap/stubs_amd64.go -pkg bitmap

// Block holds the bits of BlockRows rows, and fills one cache line.
type Block = [BlockWords]uint64

// Block returns the i-th block of the bitmap, in place.
func (b Bitmap) Block(i int) *Block { return (*Block)(b[i*BlockWords:]) }

// Copy overwrites a block. Going through a variable spares the call that an assignment makes in case of overlap.
func Copy(to, from *Block) {
	value := *from
	*to = value
}

// Gate sets one block to (a AND b) OR (c AND d) of four others. It holds their places as offsets in words.
type Gate = struct{ to, a, b, c, d uint32 }

// NewGate returns the gate over the blocks with the given indexes. The result may overwrite an operand.
func NewGate(to, a, b, c, d uint32) Gate {
	return Gate{to * BlockWords, a * BlockWords, b * BlockWords, c * BlockWords, d * BlockWords}
}

// Run applies the gates in order. Every block that they name must exist: the vector kernel does not check.
func Run(gates []Gate, blocks []Block) {
	if HasAVX2 {
		runAVX2(gates, blocks)
	} else {
		runPortable(gates, blocks)
	}
}

func runPortable(gates []Gate, blocks []Block) {
	for _, g := range gates {
		to := &blocks[g.to/BlockWords]
		a, b := &blocks[g.a/BlockWords], &blocks[g.b/BlockWords]
		c, d := &blocks[g.c/BlockWords], &blocks[g.d/BlockWords]
		for w := 0; w < BlockWords; w += 4 {
			to[w] = a[w]&b[w] | c[w]&d[w]
			to[w+1] = a[w+1]&b[w+1] | c[w+1]&d[w+1]
			to[w+2] = a[w+2]&b[w+2] | c[w+2]&d[w+2]
			to[w+3] = a[w+3]&b[w+3] | c[w+3]&d[w+3]
		}
	}
}

// Below sets each row's bit if its number is less than the constant, and clears it otherwise, as for NaN. It works in
// whole words, so the capacity of numbers must reach the next multiple of 64.
func Below(numbers []float64, constant float64, out Bitmap) {
	words := (len(numbers) + 63) / 64
	numbers, out = numbers[:64*words], out[:words]
	switch {
	case HasAVX512:
		belowAVX512(numbers, constant, out)
	case HasAVX2:
		belowAVX2(numbers, constant, out)
	default:
		belowPortable(numbers, constant, out)
	}
}

func belowPortable(numbers []float64, constant float64, out []uint64) {
	for w := range out {
		var word uint64
		for i, number := range (*[64]float64)(numbers[64*w:]) {
			word |= bit(number < constant) << i
		}
		out[w] = word
	}
}

// Match sets each row's bit if its key is the given one, and clears it otherwise. Like Below, it works in whole words.
func Match(keys [][16]byte, key *[16]byte, out Bitmap) {
	words := (len(keys) + 63) / 64
	keys, out = keys[:64*words], out[:words]
	if HasAVX2 {
		matchAVX2(keys, key, out)
	} else {
		matchPortable(keys, key, out)
	}
}

func matchPortable(keys [][16]byte, key *[16]byte, out []uint64) {
	low, high := binary.LittleEndian.Uint64(key[:8]), binary.LittleEndian.Uint64(key[8:])
	for w := range out {
		var word uint64
		for i, some := 0, (*[64][16]byte)(keys[64*w:]); i < len(some); i++ {
			word |= bit((binary.LittleEndian.Uint64(some[i][:8])^low)|(binary.LittleEndian.Uint64(some[i][8:])^high) == 0) << i
		}
		out[w] = word
	}
}

// Plane gathers one bit, from 0 to 7, of each row's byte. Like Below, it works in whole words.
func Plane(bytes []uint8, bit int, out Bitmap) {
	words := (len(bytes) + 63) / 64
	bytes, out = bytes[:64*words], out[:words]
	switch {
	case HasAVX512:
		planeAVX512(bytes, 1<<bit, out)
	case HasAVX2:
		planeAVX2(bytes, uint64(bit), out)
	default:
		planePortable(bytes, uint64(bit), out)
	}
}

func planePortable(bytes []uint8, bit uint64, out []uint64) {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	for w := range out {
		var word uint64
		for shift := 0; shift < 64; shift += 8 {
			word |= (binary.LittleEndian.Uint64(bytes[64*w+shift:]) >> (bit & 7) & lowBits) * gather >> 56 << shift
		}
		out[w] = word
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
