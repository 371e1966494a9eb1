package classic

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"pacstream/engine/learn"
	"pacstream/engine/learn/linear"
	"pacstream/engine/lists"
)

const (
	// faintRidge only keeps the weights finite, so that separable points end up separated.
	faintRidge = 1e-6
	planeSteps = 80
	mostDigits = 7
)

// Point holds the values of some numeric fields. A masked one is NaN.
type Point []float64

// Hyperplane learns a halfspace over real numbers: for two fields, a line in the plane. It adds fields to a logistic
// regression, the most helpful first, and rounds the weights to the fewest digits that serve.
type Hyperplane struct{ Fields []string }

// Inequality says whether a weighted sum of some fields is above a threshold, or with Below under it. It abstains if
// one of them is masked.
type Inequality struct {
	Fields    []string // all, by coordinate
	Used      []int
	Weights   []float64 // of the used ones; the first is 1
	Threshold float64
	Below     bool
	Length    float64 // in nats
}

// Learn implements learn.Learner. The hypothesis is an Inequality.
func (h Hyperplane) Learn(ctx context.Context, examples []learn.Example[Point]) (learn.Hypothesis[Point], error) {
	signs := linear.Signs(examples)
	columns, deviations := standardise(examples, len(h.Fields))
	best, bestCost := Inequality{Fields: h.Fields}.place(examples)
	var used []int
	weights := []float64{0}
	for stale := 0; stale < patience && ctx.Err() == nil; stale++ {
		slopes := linear.Fit(newDense(columns, used, examples), signs, weights, faintRidge, planeSteps)
		for digits := 1; digits <= mostDigits && len(used) > 0; digits++ {
			if rule, cost := h.round(used, weights[1:], deviations, digits).place(examples); cost < bestCost {
				best, bestCost, stale = rule, cost, -1
			}
		}
		gradient := make([]float64, len(columns))
		columns.Correlate(slopes, gradient)
		fresh := slices.DeleteFunc(linear.Strongest(gradient, len(columns)), func(field int) bool {
			return deviations[field] == 0 || slices.Contains(used, field)
		})
		if len(fresh) == 0 {
			break
		}
		for _, field := range lists.First(fresh, 1+len(used)/3) {
			used, weights = append(used, field), append(weights, 0)
		}
	}
	return best, ctx.Err()
}

// dense is a linear.Design, by column.
type dense [][]float64

func (d dense) Sum(weights, sums []float64) {
	clear(sums)
	for i, column := range d {
		floats.AddScaled(sums, weights[i], column)
	}
}

func (d dense) Correlate(values, products []float64) {
	for i, column := range d {
		products[i] = floats.Dot(values, column)
	}
}

// standardise gives each field a mean of 0 and a deviation of 1, and a masked value 0. It also returns the former
// deviations, which are 0 for a field that is of no use.
func standardise(examples []learn.Example[Point], fields int) (dense, []float64) {
	columns, deviations := make(dense, fields), make([]float64, fields)
	for field := range columns {
		values := lists.Map(examples, func(e learn.Example[Point]) float64 { return e.Instance[field] })
		columns[field] = make([]float64, len(examples))
		mean, deviation := stat.MeanStdDev(lists.Without(values, math.IsNaN), nil)
		if !(deviation > 0) || math.IsInf(deviation, 0) {
			continue
		}
		deviations[field] = deviation
		for i, value := range values {
			if !math.IsNaN(value) {
				columns[field][i] = (value - mean) / deviation
			}
		}
	}
	return columns, deviations
}

// newDense returns a constant and the used columns. An example on which the rule would abstain is all zero, and so has no say.
func newDense(columns dense, used []int, examples []learn.Example[Point]) dense {
	d := dense{make([]float64, len(examples))}
	for i, e := range examples {
		if !slices.ContainsFunc(used, func(field int) bool { return math.IsNaN(e.Instance[field]) }) {
			d[0][i] = 1
		}
	}
	for _, field := range used {
		d = append(d, floats.MulTo(make([]float64, len(examples)), columns[field], d[0]))
	}
	return d
}

// round returns the inequality, with no threshold yet, whose weights are in the fields' own units and have so many digits.
func (h Hyperplane) round(used []int, weights, deviations []float64, digits int) Inequality {
	order := linear.Strongest(weights, len(weights))
	unit := weights[order[0]] / deviations[used[order[0]]]
	q := Inequality{Fields: h.Fields, Below: unit < 0}
	for _, i := range order {
		if weight := significant(weights[i]/deviations[used[i]]/unit, digits); weight != 0 && !math.IsNaN(weight) && !math.IsInf(weight, 0) {
			q.Used, q.Weights = append(q.Used, used[i]), append(q.Weights, weight)
			q.Length += math.Log(float64(2*len(h.Fields))) + float64(digits)*math.Ln10
		}
	}
	return q
}

func significant(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return rounded
}

func (q Inequality) sum(p Point) (sum float64) {
	for i, field := range q.Used {
		sum += float64(q.Weights[i] * p[field]) // never fused, so that all machines agree
	}
	return sum
}

// place sets the threshold that errs least, and returns the rule with its learn.Cost.
func (q Inequality) place(examples []learn.Example[Point]) (Inequality, float64) {
	type placed struct {
		sum   float64
		above bool // where its label would have it
	}
	var line []placed
	for _, e := range examples {
		if sum := q.sum(e.Instance); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			line = append(line, placed{sum, e.Label != q.Below})
		}
	}
	slices.SortFunc(line, func(a, b placed) int { return cmp.Compare(a.sum, b.sum) })
	low, high := -1.0, 1.0
	lead, most := 0, 0 // how many more examples are right than at the lowest threshold
	for i, p := range line {
		if i == 0 {
			low, high = p.sum-2*(1+math.Abs(p.sum)), p.sum
		}
		if p.above {
			lead--
		} else {
			lead++
		}
		next := p.sum + 2*(1+math.Abs(p.sum))
		if i+1 < len(line) {
			next = line[i+1].sum
		}
		// Rules are judged in exact arithmetic, so a gap that may be only rounding is none.
		const rounding = 1e-12
		if lead > most && next-p.sum > rounding*(1+math.Abs(next)) {
			low, high, most = p.sum, next, lead
		}
	}
	q.Threshold = roundest(low+(high-low)/8, high-(high-low)/8)
	return q, learn.Cost(q.Length, learn.Test(q.Classify, examples))
}

// roundest returns a number of few digits between two others.
func roundest(low, high float64) float64 {
	if low <= 0 && 0 <= high {
		return 0
	}
	const allDigits = 17
	middle := low/2 + high/2
	for digits := 1; digits < allDigits; digits++ {
		if x := significant(middle, digits); low <= x && x <= high {
			return x
		}
	}
	return middle
}

// Classify implements learn.Hypothesis.
func (q Inequality) Classify(p Point) learn.Answer {
	sum := q.sum(p)
	if math.IsNaN(sum) {
		return learn.Unknown
	}
	return learn.Known(q.Below && sum < q.Threshold || !q.Below && sum > q.Threshold)
}

// String spells the rule in the rule language.
func (q Inequality) String() string {
	if len(q.Used) == 0 {
		return strconv.FormatBool(q.Classify(nil) == learn.Yes)
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	var text strings.Builder
	for i, field := range q.Used {
		switch {
		case q.Weights[i] < 0:
			text.WriteString(" - ")
		case i > 0:
			text.WriteString(" + ")
		}
		if weight := math.Abs(q.Weights[i]); weight != 1 {
			text.WriteString(number(weight) + " * ")
		}
		text.WriteString(q.Fields[field])
	}
	if q.Below {
		return text.String() + " < " + number(q.Threshold)
	}
	return text.String() + " > " + number(q.Threshold)
}

// LogClass implements learn.Hypothesis. The class is infinite; see VC.
func (Inequality) LogClass() float64 { return math.Inf(1) }

// VC describes the halfspaces over the fields that the rule uses, which are one choice among all sets of fields.
func (q Inequality) VC() learn.VC {
	all, used := len(q.Fields), len(q.Used)
	return learn.VC{Dimension: used + 1, Choice: math.Log(float64(all+1)) + combin.LogGeneralizedBinomial(float64(all), float64(used))}
}
