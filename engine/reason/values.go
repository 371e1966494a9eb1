package reason

import (
	"encoding/binary"
	"math"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lang"
	"pacstream/engine/reals"
)

const (
	// rangeSteps bounds the elimination for one masked value, since every record may have one.
	rangeSteps = 5_000
	// mostRangesKept bounds the results that a worker remembers.
	mostRangesKept = 1 << 12
)

// RuleAbout returns the rule that a program needs if it is to bound a number. Whether that uses knowledge tells
// whether the bounds do.
func RuleAbout(types *lang.Types, number *lang.Expr) Rule {
	op := map[column.Kind]lang.Op{column.Number: lang.Number, column.Time: lang.Time, column.Duration: lang.Duration}[types.Kind(number)]
	comparison := number.Combine(lang.Greater, number, &lang.Expr{Op: op, Value: one})
	if types.ComparesConditions(comparison) {
		return Rule{Expect: lang.Conjunction(nil)}
	}
	return Rule{Expect: comparison}
}

// Value is a number of each record, compiled.
type Value struct {
	newReader func(*column.Schema) *derive.Value
	// The number over the program's unknowns, or nil if elimination can say nothing of it.
	piecewise *reals.Piecewise
	unknowns  []int
	whole     bool
}

// Value compiles a number for which the program has the RuleAbout.
func (p *Program) Value(number *lang.Expr) (v *Value, err error) {
	v = &Value{whole: p.types.Column(number).Integer}
	v.newReader, err = derive.New(p.types, proveWithin).Knowing(p.lines).PrepareValue(number)
	if a := p.arithmetic; a != nil && a.hasUnknownsFor(number) {
		var r reading
		piecewise := a.value(number, &r)
		if len(r.divisors) == 0 && slices.ContainsFunc(r.unknowns, func(unknown int) bool { return len(a.factsOf[unknown]) > 0 }) {
			v.piecewise, v.unknowns = piecewise, r.unknowns
		}
	}
	return v, err
}

func (a *algebra) hasUnknownsFor(e *lang.Expr) bool {
	if e.Value != nil || e.Op.Arithmetic() || e.PiecewiseLinear() {
		return !slices.ContainsFunc(e.Args, func(arg *lang.Expr) bool { return !a.hasUnknownsFor(arg) })
	}
	_, known := a.byName[e.String()]
	return known
}

// ValueReader bounds a number in each row of its judge's last batch, which it must Read too.
type ValueReader struct {
	*derive.Value
	compiled *Value
	judge    *Judge

	ranges map[string]reals.Interval // by all that a row shows which bears on the number
	key    []byte
	queue  []int
}

// NewValueReader adds the fields that it reads to the schema.
func (j *Judge) NewValueReader(v *Value, schema *column.Schema) *ValueReader {
	return &ValueReader{Value: v.newReader(schema), compiled: v, judge: j, ranges: map[string]reals.Interval{}}
}

// Narrow returns a row's bounds with the knowledge, given those without. A row that contradicts it keeps them.
func (v *ValueReader) Narrow(row int, bare derive.Bounds) derive.Bounds {
	if v.judge.contradictions.Get(row) {
		return bare
	}
	bounds := v.Knowing(row)
	if v.compiled.piecewise == nil {
		return bounds
	}
	v.describe(row)
	interval, known := v.ranges[string(v.key)]
	if !known {
		if len(v.ranges) == mostRangesKept {
			clear(v.ranges)
		}
		interval = v.eliminate(row)
		v.ranges[string(v.key)] = interval
	}
	return bounds.Within(interval)
}

// describe makes the key from the unknowns that an inquiry would gather.
func (v *ValueReader) describe(row int) {
	r := v.judge.refiner
	v.key, v.queue = v.key[:0], append(v.queue[:0], v.compiled.unknowns...)
	for i := 0; i < len(v.queue); i++ {
		switch unknown, c := v.queue[i], r.columns[v.queue[i]]; {
		case r.hides(unknown, row):
			v.key = append(v.key, 0)
			v.follow(unknown)
		case c == nil:
			v.key = binary.AppendUvarint(append(v.key, 1), uint64(r.atoms.Class(r.table.Variables[unknown], row)))
		case c.States[row] == column.Long:
			v.key = append(c.AppendDigits(append(v.key, 2), row), ';')
		default:
			v.key = binary.LittleEndian.AppendUint64(append(v.key, 3), math.Float64bits(c.Numbers[row]))
		}
	}
}

// follow queues the unknowns that share a fact with one.
func (v *ValueReader) follow(unknown int) {
	a := v.judge.program.arithmetic
	for _, f := range a.factsOf[unknown] {
		for _, other := range a.facts[f].variables {
			if !slices.Contains(v.queue, other) {
				v.queue = append(v.queue, other)
			}
		}
	}
}

func (v *ValueReader) eliminate(row int) reals.Interval {
	n := v.judge.inquire(row, v.compiled.unknowns, true)
	if n == nil {
		return reals.Interval{}
	}
	result := n.unknowns()
	intervals := reals.Range(reals.And(n.everything(), n.restrict(equals(v.compiled.piecewise, result))), result, &reals.Budget{Steps: rangeSteps})
	if v.compiled.whole {
		intervals = reals.WholeRange(intervals)
	}
	return hull(intervals)
}

// equals says that a variable has a value.
func equals(value *reals.Piecewise, variable int) *reals.Formula {
	difference := value.Minus(reals.Piece(reals.Variable(variable)))
	if difference == nil {
		return reals.True
	}
	return difference.Within(reals.Point(zero), func(int) bool { return false })
}

// hull joins intervals that are in order. Of none it claims nothing.
func hull(intervals []reals.Interval) reals.Interval {
	if len(intervals) == 0 {
		return reals.Interval{}
	}
	return reals.Interval{Low: intervals[0].Low, High: intervals[len(intervals)-1].High}
}
