package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// numbers writes the kernels of package jsonrec that each mirror shortNumber for one form of number. They find the digits
// in lanes of 64 bits, for half a group at a time, and do the rest for the whole group in lanes of 32.
func numbers() {
	numberKernel("smallIntegersAVX2", func(g *group) parsed { return parseSmall(g, false) })
	numberKernel("smallDecimalsAVX2", func(g *group) parsed { return parseSmall(g, true) })
	numberKernel("longIntegersAVX2", parseLong)
}

type vector = reg.VecVirtual

// parsed is the numbers that a group's texts start with.
type parsed struct {
	size, failed vector
	floats       func(quartet int) vector
}

func numberKernel(name string, parse func(*group) parsed) {
	build.TEXT(name, build.NOSPLIT, "func(data []byte, places []uint32, some *[4]uint64, numbers *[256]float64)")
	build.Pragma("noescape")
	numbers := emit.Pointer("numbers")
	eachGroup(16, func(g *group) vector {
		p, offset := parse(g), build.GP64()
		taken := andNot(g.selectedLanes(), p.failed)
		build.VMOVMSKPS(taken, g.selected.As32())
		build.IMUL3Q(operand.Imm(64), g.index, offset)
		for quartet := range 2 {
			to, floats, mask := operand.Mem{Base: numbers, Index: offset, Scale: 1, Disp: 32 * quartet}, p.floats(quartet), build.YMM()
			build.VPMOVSXDQ(quartetOf(taken, quartet), mask)
			build.VBLENDVPD(mask, floats, load(to), floats)
			build.VMOVUPD(floats, to)
		}
		return and(taken, p.size)
	})
}

// parseSmall takes numbers of up to seven characters. A minus sign passes for a zero in front of the digits.
func parseSmall(g *group, fractions bool) parsed {
	var signs, wholeBits, points, bits, afters, fours [2]vector
	for half := range 2 {
		word := digitValues(g.half(half), 0)
		signs[half] = and(words(0xff), emit.Apply(build.VPCMPEQB, words('-'^'0'), word))
		word = andNot(word, signs[half])
		var leading vector
		leading, bits[half], afters[half] = leadingDigits(word)
		if fractions {
			wholeBits[half], points[half] = bits[half], and(words(8), emit.Apply(build.VPCMPEQQ, words('.'^'0'), and(words(0xff), afters[half])))
			word = or(and(leading, word), andNot(emit.Apply(build.VPSRLVQ, points[half], word), leading))
			_, bits[half], afters[half] = leadingDigits(word)
		}
		fours[half] = foursOf(word, bits[half])
	}
	negative, size, value := over(lowHalves(signs), 0), bytesOf(bits), valueOf(fours)
	digits := emit.Apply(build.VPADDD, negative, size)
	failed := startsBadly(value, digits)
	var divisor vector
	if fractions {
		point, whole := bytesOf(points), bytesOf(wholeBits)
		places, wholeDigits := emit.Apply(build.VPSUBD, whole, size), emit.Apply(build.VPADDD, negative, whole)
		failed = or(andNot(failed, is(wholeDigits, 1)), or(is(wholeDigits, 0), emit.Apply(build.VPCMPGTD, places, point)))
		size, divisor = emit.Apply(build.VPADDD, point, size), powerOfTen(places)
	}
	failed = or(failed, or(over(size, 7), goesOn(lowHalves(afters))))
	value = emit.Apply(build.VPSUBD, negative, xor(negative, value))
	return parsed{size, failed, func(quartet int) vector {
		if fractions {
			return emit.Apply(build.VDIVPD, toFloats(divisor, quartet), toFloats(value, quartet))
		}
		return toFloats(value, quartet)
	}}
}

// parseLong takes integers of up to 15 digits, with no sign.
func parseLong(g *group) parsed {
	var headBits, tailBits, afters, headFours, tailFours [2]vector
	for half := range 2 {
		four := g.half(half)
		head := digitValues(four, 0)
		_, bits, afterHead := leadingDigits(head)
		headBits[half], headFours[half] = bits, foursOf(head, bits)
		full, tail := emit.Apply(build.VPCMPEQQ, words(64), bits), digitValues(four, 8)
		_, bits, afterTail := leadingDigits(tail)
		tailBits[half], afters[half] = and(full, bits), or(afterHead, and(full, afterTail))
		tailFours[half] = foursOf(tail, tailBits[half])
	}
	first, second, high, low := bytesOf(headBits), bytesOf(tailBits), valueOf(headFours), valueOf(tailFours)
	size, factor := emit.Apply(build.VPADDD, first, second), powerOfTen(second)
	failed := or(startsBadly(high, first), or(over(size, 15), goesOn(lowHalves(afters))))
	return parsed{size, failed, func(quartet int) vector {
		return emit.Apply(build.VADDPD, toFloats(low, quartet), emit.Apply(build.VMULPD, toFloats(factor, quartet), toFloats(high, quartet)))
	}}
}

// half returns the texts of half a group, so divided that packing the halves puts the records back in order.
func (g *group) half(half int) [4]operand.Mem {
	return [4]operand.Mem{g.text(2 * half), g.text(2*half + 1), g.text(2*half + 4), g.text(2*half + 5)}
}

// digitValues gathers a word of each text, and turns its digits into their values. The instruction for gathering is slower, on most processors.
func digitValues(texts [4]operand.Mem, offset int) vector {
	all := build.YMM()
	build.VPBROADCASTQ(texts[0].Offset(offset), all)
	for lane := 1; lane < len(texts); lane++ {
		one := build.YMM()
		build.VPBROADCASTQ(texts[lane].Offset(offset), one)
		build.VPBLENDD(operand.Imm(0b11<<(2*lane)), one, all, all)
	}
	return xor(words('0'*everyByte), all)
}

// leadingDigits returns their mask and its size in bits, and what comes after them.
func leadingDigits(word vector) (leading, bits, after vector) {
	digits := emit.Apply(build.VPCMPEQB, word, emit.Apply(build.VPMINUB, words(9*everyByte), word))
	leading = andNot(digits, emit.Apply(build.VPADDQ, words(1), digits))
	bits = emit.Apply(fixed(build.VPSADBW), words(0), and(words(8*everyByte), leading))
	return leading, bits, emit.Apply(build.VPSRLVQ, bits, word)
}

// foursOf joins the first digits of each word into two numbers of four.
func foursOf(word, bits vector) vector {
	const tens, hundreds = 0x010a010a010a010a, 0x0001006400010064
	aligned := emit.Apply(build.VPSLLVQ, emit.Apply(build.VPSUBQ, bits, load(words(64))), word)
	return emit.Apply(build.VPMADDWD, words(hundreds), emit.Apply(build.VPMADDUBSW, words(tens), aligned))
}

func valueOf(fours [2]vector) vector {
	return emit.Apply(build.VPMADDWD, lanes(1<<16|10000), emit.Apply(build.VPACKUSDW, fours[1], fours[0]))
}

func lowHalves(halves [2]vector) vector {
	all := build.YMM()
	build.VSHUFPS(operand.Imm(0b10_00_10_00), halves[1], halves[0], all)
	return all
}

func bytesOf(bits [2]vector) vector { return emit.Apply(build.VPSRLD, operand.Imm(3), lowHalves(bits)) }

func is(values vector, constant uint32) vector {
	return emit.Apply(build.VPCMPEQD, lanes(constant), values)
}

func over(values vector, constant uint32) vector {
	return emit.Apply(build.VPCMPGTD, lanes(constant), values)
}

// startsBadly marks a value that has fewer digits than were written, so that they start with a zero, or that has none.
func startsBadly(value, digits vector) vector {
	least := lanes(1e7, 0, 10, 100, 1e3, 1e4, 1e5, 1e6) // eight digits wrap around
	return emit.Apply(build.VPCMPGTD, value, emit.Apply(build.VPERMD, least, digits))
}

// goesOn marks a point or an exponent after the digits.
func goesOn(after vector) vector {
	const anyCase = 0xff &^ 0x20
	return or(is(and(lanes(0xff), after), '.'^'0'), is(and(lanes(anyCase), after), ('e'^'0')&anyCase))
}

func powerOfTen(exponent vector) vector {
	return emit.Apply(build.VPERMD, lanes(1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7), exponent)
}

// quartetOf returns the first four lanes, or the last.
func quartetOf(values vector, quartet int) reg.Register {
	if quartet == 0 {
		return values.AsX()
	}
	last := build.XMM()
	build.VEXTRACTI128(operand.Imm(1), values, last)
	return last
}

func toFloats(values vector, quartet int) vector {
	floats := build.YMM()
	build.VCVTDQ2PD(quartetOf(values, quartet), floats)
	return floats
}
