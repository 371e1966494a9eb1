package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

const (
	tileBytes      = 512
	countSignature = "func(within *[64]uint64, tiles [][64]uint64, counts []uint32)"
)

// eachTile loops over the tiles. The body returns four 64-bit lanes, whose sum is added to the tile's count.
func eachTile(body func(tile operand.Mem) reg.VecVirtual) {
	tile, count := emit.Base("tiles"), emit.Base("counts")
	emit.Loop(emit.Length("tiles"), func() {
		lanes, other, sum := body(operand.Mem{Base: tile}), build.XMM(), build.GP32()
		build.VEXTRACTI128(operand.Imm(1), lanes, other)
		build.VPADDQ(lanes.AsX(), other, other)
		build.VPUNPCKHQDQ(other, other, lanes.AsX())
		build.VPADDQ(lanes.AsX(), other, other)
		build.VMOVD(other, sum)
		build.ADDL(sum, operand.Mem{Base: count})
		build.ADDQ(operand.U32(tileBytes), tile)
		build.ADDQ(operand.Imm(4), count)
	})
}

func countAVX512() {
	build.TEXT("countAVX512", build.NOSPLIT, countSignature)
	build.Pragma("noescape")
	from := operand.Mem{Base: build.Load(build.Param("within"), build.GP64())}
	var within [tileBytes / 64]reg.VecVirtual
	for i := range within {
		within[i] = build.ZMM()
		build.VMOVDQU64(from.Offset(64*i), within[i])
	}
	eachTile(func(tile operand.Mem) reg.VecVirtual {
		sum, lanes := build.ZMM(), build.YMM()
		for i := range within {
			ones := sum
			if i > 0 {
				ones = build.ZMM()
			}
			build.VPANDQ(tile.Offset(64*i), within[i], ones)
			build.VPOPCNTQ(ones, ones)
			if i > 0 {
				build.VPADDQ(ones, sum, sum)
			}
		}
		build.VEXTRACTI64X4(operand.Imm(1), sum, lanes)
		build.VPADDQ(sum.AsY(), lanes, lanes)
		return lanes
	})
}

// countAVX2 has no instruction to count with. Carry-save adders fold the sixteen vectors into five, whose nibbles are
// looked up (Muła, Kurz and Lemire, "Faster Population Counts Using AVX2 Instructions", 2018).
func countAVX2() {
	constants := build.GLOBL("nibbleCounts", build.RODATA|build.NOPTR)
	for i, word := range []uint64{0x0302020102010100, 0x0403030203020201, 0x0f0f0f0f0f0f0f0f} {
		build.DATA(8*i, operand.U64(word))
	}
	build.TEXT("countAVX2", build.NOSPLIT, countSignature)
	build.Pragma("noescape")
	within := operand.Mem{Base: build.Load(build.Param("within"), build.GP64())}
	table, nibble, zero := build.YMM(), build.YMM(), build.YMM()
	build.VBROADCASTI128(constants, table)
	build.VPBROADCASTQ(constants.Offset(16), nibble)
	build.VPXOR(zero, zero, zero)
	eachTile(func(tile operand.Mem) reg.VecVirtual {
		var byWeight [4][]reg.VecVirtual // vectors whose bits count 1, 2, 4 and 8
		for at := 0; at < tileBytes; at += 32 {
			both := build.YMM()
			build.VMOVDQU(within.Offset(at), both)
			build.VPAND(tile.Offset(at), both, both)
			byWeight[0] = append(byWeight[0], both)
			for w := 0; len(byWeight[w]) == 3; w++ {
				sum, carry := carrySave(byWeight[w][0], byWeight[w][1], byWeight[w][2])
				byWeight[w], byWeight[w+1] = []reg.VecVirtual{sum}, append(byWeight[w+1], carry)
			}
		}
		var total reg.VecVirtual // of each byte, at most 128
		for w := len(byWeight) - 1; w >= 0; w-- {
			if total != nil {
				build.VPADDB(total, total, total)
			}
			for _, low := range byWeight[w] {
				high := build.YMM()
				build.VPSRLW(operand.Imm(4), low, high)
				for _, half := range []reg.VecVirtual{low, high} {
					build.VPAND(nibble, half, half)
					build.VPSHUFB(half, table, half)
					if total == nil {
						total = half
					} else {
						build.VPADDB(half, total, total)
					}
				}
			}
		}
		build.VPSADBW(zero, total, total)
		return total
	})
}

// carrySave adds three vectors bit by bit, and overwrites them.
func carrySave(a, b, c reg.VecVirtual) (sum, carry reg.VecVirtual) {
	odd := build.YMM()
	build.VPXOR(a, b, odd)
	build.VPAND(a, b, b)
	build.VPXOR(odd, c, a)
	build.VPAND(odd, c, c)
	build.VPOR(b, c, c)
	return a, c
}
