package reason

import (
	"math/big"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/lang"
	"pacstream/engine/reals"
)

// NearMiss is an equation that a record breaks by no more than floating-point arithmetic loses.
type NearMiss struct {
	Equation *lang.Expr
	By       *big.Rat
}

// equation is one between numbers, within a rule or a line.
type equation struct {
	*lang.Expr
	reading *reading
	check   reals.Check
}

func (p *Program) equations(condition *lang.Expr) (equations []equation) {
	if p.arithmetic == nil {
		return nil
	}
	for e := range condition.All() {
		tests := p.table.Tests(e)
		if e.Op != lang.Equal || len(tests) != 1 || p.table.Variables[tests[0].Variable].Against == nil {
			continue
		}
		if r := &p.arithmetic.readings[tests[0].Variable]; r.value != nil {
			equations = append(equations, equation{e, r, reals.NewCheck(r.value.Within(reals.Point(zero), p.arithmetic.isWhole))})
		}
	}
	return equations
}

func (j *Judge) nearlyHolds(e *equation, row int) bool {
	class := j.atoms.Class(j.program.table.Variables[j.program.table.Tests(e.Expr)[0].Variable], row)
	return (class == less || class == greater) && j.refiner.records.Nearly(&e.check, row)
}

// OffByRounding returns the refuted rows in which an equation of the rule is a NearMiss, or nil if the rule expects no
// equation. They are valid until the next call.
func (j *Judge) OffByRounding(rule int) bitmap.Bitmap {
	equations, found := j.equations[rule]
	if !found {
		equations = j.program.equations(j.program.rules[rule].Expect)
		j.equations[rule] = equations
	}
	if equations == nil {
		return nil
	}
	o, rows := j.Outcome(rule), j.offByRounding
	for w := range bitmap.Words(j.rows) {
		rows[w] = o.CanFail[w] &^ o.unknown(w)
	}
	for row := range rows.Ones(0, j.rows) {
		near := false
		for i := range equations {
			near = near || j.nearlyHolds(&equations[i], row)
		}
		if !near {
			rows.Clear(row)
		}
	}
	return rows
}

func (j *Judge) nearMisses(row int, conditions ...*lang.Expr) (misses []NearMiss) {
	for _, condition := range conditions {
		for _, e := range j.program.equations(condition) {
			if j.nearlyHolds(&e, row) && !slices.ContainsFunc(misses, func(m NearMiss) bool { return m.Equation == e.Expr }) {
				by := e.reading.value.At(func(unknown int) *big.Rat { return j.refiner.shown(unknown, row) })
				misses = append(misses, NearMiss{e.Expr, new(big.Rat).Abs(by)})
			}
		}
	}
	return misses
}
