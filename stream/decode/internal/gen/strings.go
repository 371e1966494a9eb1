package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"pacstream/engine/gen/emit"
)

// plainStrings mirrors findPortable in package jsonrec, for 32 bytes at a time and up to 64 records.
func plainStrings() {
	const width = 32
	build.TEXT("plainStringsAVX2", build.NOSPLIT, "func(data []byte, places, ends *uint32, some uint64, row int, spans *uint64, rows *int32) uint64")
	build.Pragma("noescape")
	data, last, places, ends := emit.Base("data"), emit.Length("data"), emit.Pointer("places"), emit.Pointer("ends")
	span, row, firstRow := emit.Pointer("spans"), emit.Pointer("rows"), build.Load(build.Param("row"), build.GP64())
	left, taken, record, at, found := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.Load(build.Param("some"), left)
	build.MOVQ(left, taken)
	build.SUBQ(operand.Imm(width+1), last)
	// With this bit flipped the quote and the control characters are the least, and the comparison, being signed, takes in all but ASCII.
	flip, plain, backslash := load(words(('"'^' ')*everyByte)), load(words((' '+1)*everyByte)), load(words('\\'*everyByte))
	text, of := operand.Mem{Base: data, Index: at, Scale: 1}, func(array operand.Mem) operand.Mem { return array.Idx(record, 4) }
	failIf := func(jump func(operand.Op)) { jump(operand.LabelRef("fail")) }

	build.Label("record")
	build.TZCNTQ(left, record)
	build.MOVL(of(operand.Mem{Base: places}), at.As32())
	build.CMPQ(at, last)
	failIf(build.JG)
	build.CMPB(text, operand.Imm('"'))
	failIf(build.JNE)
	build.INCL(at.As32())
	build.MOVL(at.As32(), operand.Mem{Base: span, Disp: 4})

	build.Label("scan")
	block := load(text)
	build.VPMOVMSKB(or(emit.Apply(build.VPCMPGTB, xor(flip, block), plain), emit.Apply(build.VPCMPEQB, block, backslash)), found.As32())
	build.TESTL(found.As32(), found.As32())
	build.JZ(operand.LabelRef("further"))
	build.TZCNTL(found.As32(), found.As32())
	build.ADDL(found.As32(), at.As32())
	build.CMPL(at.As32(), of(operand.Mem{Base: ends}))
	failIf(build.JAE)
	build.CMPB(text, operand.Imm('"'))
	failIf(build.JNE)
	build.MOVL(at.As32(), operand.Mem{Base: span})
	build.INCL(at.As32())
	build.MOVL(at.As32(), of(operand.Mem{Base: places}))
	build.ADDQ(firstRow, record)
	build.MOVL(record.As32(), operand.Mem{Base: row})
	build.ADDQ(operand.Imm(8), span)
	build.ADDQ(operand.Imm(4), row)

	build.Label("next")
	build.LEAQ(operand.Mem{Base: left, Disp: -1}, found)
	build.ANDQ(found, left)
	build.JNZ(operand.LabelRef("record"))
	build.Store(taken, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()

	build.Label("further")
	build.ADDL(operand.Imm(width), at.As32())
	build.CMPQ(at, last)
	failIf(build.JG)
	build.CMPL(at.As32(), of(operand.Mem{Base: ends}))
	build.JB(operand.LabelRef("scan"))

	build.Label("fail")
	build.BTRQ(record, taken)
	build.JMP(operand.LabelRef("next"))
}

// closeBraces mirrors closeBracesPortable in package jsonrec, for 64 bytes at a time.
func closeBraces() {
	const width = 64
	build.TEXT("closeBracesAVX2", build.NOSPLIT, "func(data []byte, elements []struct{from, to, owner uint32})")
	build.Pragma("noescape")
	data, last, element, count := emit.Base("data"), emit.Length("data"), emit.Base("elements"), emit.Length("elements")
	build.SUBQ(operand.Imm(width), last)
	opening, closing := load(words('{'*everyByte)), load(words('}'*everyByte))
	emit.Loop(count, func() {
		at, depth, found, more := build.GP64(), build.GP64(), build.GP64(), build.GP64()
		from, to, text := operand.Mem{Base: element}, operand.Mem{Base: element, Disp: 4}, operand.Mem{Base: data, Index: at, Scale: 1}
		build.MOVL(from, at.As32())
		build.CMPQ(at, last)
		build.JG(operand.LabelRef("fail"))
		build.CMPB(text, operand.Imm('{'))
		build.JNE(operand.LabelRef("fail"))
		build.INCL(at.As32())
		build.MOVL(operand.U32(1), depth.As32())

		build.Label("scan")
		build.CMPQ(at, last)
		build.JG(operand.LabelRef("fail"))
		build.CMPL(at.As32(), to)
		build.JAE(operand.LabelRef("fail"))
		for i, mask := range []operand.Op{found.As32(), more.As32()} {
			block := load(text.Offset(32 * i))
			build.VPMOVMSKB(or(emit.Apply(build.VPCMPEQB, block, opening), emit.Apply(build.VPCMPEQB, block, closing)), mask)
		}
		build.SHLQ(operand.Imm(32), more)
		build.ORQ(more, found)
		build.JNZ(operand.LabelRef("brace"))
		build.ADDL(operand.Imm(width), at.As32())
		build.JMP(operand.LabelRef("scan"))

		build.Label("fail")
		build.MOVL(from, at.As32())
		build.JMP(operand.LabelRef("store"))

		build.Label("brace")
		build.TZCNTQ(found, found)
		build.ADDL(found.As32(), at.As32())
		build.MOVBLZX(text, found.As32())
		build.INCL(at.As32())
		build.ADDL(operand.Imm('|'), depth.As32()) // which lies between the braces
		build.SUBL(found.As32(), depth.As32())
		build.JNZ(operand.LabelRef("scan"))
		build.CMPL(at.As32(), to)
		build.JA(operand.LabelRef("fail"))

		build.Label("store")
		build.MOVL(at.As32(), to)
		build.ADDQ(operand.Imm(12), element)
	})
}
