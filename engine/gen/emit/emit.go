// Package emit has what the generators of vector kernels share.
package emit

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Loop emits a body that runs count times, and then the function's return.
func Loop(count reg.Register, body func(), results ...reg.Register) {
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef("done"))
	build.Label("loop")
	body()
	build.DECQ(count)
	build.JNZ(operand.LabelRef("loop"))
	build.Label("done")
	Return(results...)
}

// Return ends a function.
func Return(results ...reg.Register) {
	for i, result := range results {
		build.Store(result, build.ReturnIndex(i))
	}
	build.VZEROUPPER()
	build.RET()
}

// Pointer loads a parameter that is one.
func Pointer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// Base loads the address of a slice parameter's first element.
func Base(slice string) reg.Register { return build.Load(build.Param(slice).Base(), build.GP64()) }

// Length loads the length of a slice parameter.
func Length(slice string) reg.Register { return build.Load(build.Param(slice).Len(), build.GP64()) }

// Apply emits an instruction of two operands, in Go's order, and returns its result, as wide as the first.
func Apply(instruction func(...operand.Op), second, first operand.Op) reg.VecVirtual {
	result := build.YMM()
	if operand.IsZMM(first) {
		result = build.ZMM()
	}
	instruction(second, first, result)
	return result
}
