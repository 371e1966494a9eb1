package reason

import (
	"maps"
	"math/big"
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

// These bound an argument, past which it no longer helps a reader.
const (
	mostDeductions = 24
	mostIntervals  = 3
)

// deduction is a range for a masked number, which follows from some lines and the deductions before it.
type deduction struct {
	unknown   int
	intervals []reals.Interval
	lines     []int
}

func together(deductions []deduction) *reals.Formula {
	return reals.And(lists.Map(deductions, deduction.formula)...)
}

func (d deduction) formula() *reals.Formula {
	within := func(interval reals.Interval) *reals.Formula { return reals.Within(reals.Variable(d.unknown), interval) }
	return reals.Or(lists.Map(d.intervals, within)...)
}

// argue shows that the record leaves no room for a formula, or returns nil.
func (n *inquiry) argue(denied ref) *Argument {
	refutes := func(lines []int) bool { return n.impossible(n.by(lines...), n.restrict(n.formula(denied))) }
	lines := n.linesOf(n.given)
	if !refutes(lines) {
		return nil
	}
	lines = shrink(lines, refutes)
	all := n.values
	defer func() { n.values = all }()
	only := func(unknowns []int) map[int]*big.Rat {
		values := map[int]*big.Rat{}
		for _, unknown := range unknowns {
			values[unknown] = all[unknown]
		}
		return values
	}
	named := reals.And(n.known(n.from(n.given, lines), n.hidden), n.formula(denied)).Variables()
	observed := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(unknown int) bool { return !slices.Contains(named, unknown) })
	observed = shrink(observed, func(fewer []int) bool {
		n.values = only(fewer)
		return refutes(lines)
	})
	n.values = only(observed)
	return &Argument{n.observations(observed), n.narrate(lines, n.restrict(n.formula(denied)))}
}

func (n *inquiry) observations(unknowns []int) (observed []Observation) {
	var classes []int
	for _, unknown := range unknowns {
		switch number := n.number(unknown); {
		case number == nil:
			classes = append(classes, unknown)
		case number.Op == lang.Field:
			observed = append(observed, Observation{Field: number.Expr.Path})
		default:
			observed = append(observed, Observation{Claim: number.words([]reals.Interval{reals.Point(n.values[unknown])})})
		}
	}
	return append(n.program.observations(classes), observed...)
}

// narrate works out the numbers one line at a time, for as long as that leads on.
func (n *inquiry) narrate(lines []int, denied *reals.Formula) (steps []Step) {
	var deductions []deduction
	end, used := Concludes, lines
	for len(deductions) <= mostDeductions {
		known := together(deductions)
		if n.impossible(n.by(), known, denied) {
			used = nil
			break
		}
		if i := slices.IndexFunc(lines, func(line int) bool { return n.impossible(n.by(line), known) }); i >= 0 {
			end, used, denied = Breaks, lines[i:i+1], reals.True
			break
		}
		d, ok := n.deduce(lines, known, denied)
		if !ok {
			break
		}
		deductions = append(deductions, d)
	}
	// Without an earlier deduction, a later one may be weaker and yet be enough.
	redo := func(plan []deduction) (redone []deduction) {
		for _, d := range plan {
			d.intervals = n.rangeOf(d.unknown, reals.And(n.by(d.lines...), together(redone)))
			if d.intervals != nil {
				redone = append(redone, d)
			}
		}
		return redone
	}
	shrink(deductions, func(fewer []deduction) bool {
		redone := redo(fewer)
		enough := n.impossible(n.by(used...), together(redone), denied)
		if enough {
			deductions = redone
		}
		return enough
	})
	for _, d := range deductions {
		steps = append(steps, n.program.step(0, Computes, n.number(d.unknown).words(d.intervals), d.lines...))
	}
	return append(steps, n.program.step(0, end, nil, used...))
}

// deduce narrows one number by one line. Failing that, it tries all the lines on a number that the conclusion names.
func (n *inquiry) deduce(lines []int, known, denied *reals.Formula) (deduction, bool) {
	narrowed := func(unknowns []int, lines ...int) (deduction, bool) {
		for _, unknown := range unknowns {
			if n.number(unknown) == nil || !slices.Contains(n.hidden, unknown) {
				continue
			}
			d := deduction{unknown, n.rangeOf(unknown, reals.And(n.by(lines...), known)), lines}
			if d.intervals != nil && len(d.intervals) <= mostIntervals && !sameRange(d.intervals, n.rangeOf(unknown, reals.And(n.by(), known))) {
				return d, true
			}
		}
		return deduction{}, false
	}
	for _, line := range lines {
		if d, ok := narrowed(n.by(line).Variables(), line); ok {
			return d, true
		}
	}
	return narrowed(denied.Variables(), lines...)
}
