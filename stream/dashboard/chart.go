package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/operators/wording"
	"pacstream/schemas"
)

// chart is a rule's validity over time. Both coordinates run from 0 to 100, from the top left.
type chart struct {
	Seen, Margin, Upper, Lower string // paths
	Target                     float64
	TargetLabel, Axis          string
	Rows, Columns              []mark
	Steps                      []step
}

type mark struct {
	At    float64
	Label string
}

// step is one period's place on the chart.
type step struct {
	schemas.Period
	X, Width float64
	Label    string
}

// newChart returns nil if no period has a record in scope.
func newChart(periods []schemas.Period, target float64) *chart {
	if !slices.ContainsFunc(periods, func(p schemas.Period) bool { return p.InScope() > 0 }) {
		return nil
	}
	c := &chart{TargetLabel: wording.Percent(target)}
	c.place(periods)
	y := c.scale(target)
	c.Target = y(target)
	for _, run := range c.runs() {
		edge := func(share func(step) float64) (points []string) {
			for _, s := range run {
				points = append(points, fmt.Sprintf("%.1f,%.1f", s.X, y(share(s))), fmt.Sprintf("%.1f,%.1f", s.X+s.Width, y(share(s))))
			}
			return points
		}
		upper, lower := edge(func(s step) float64 { return s.Seen.High }), edge(func(s step) float64 { return s.Seen.Low })
		c.Upper, c.Lower, c.Seen = c.Upper+line(upper), c.Lower+line(lower), c.Seen+area(upper, lower)
		c.Margin += area(edge(func(s step) float64 { return s.Margin.High }), edge(func(s step) float64 { return s.Margin.Low }))
	}
	return c
}

func line(points []string) string { return "M" + strings.Join(points, " ") }

func area(upper, lower []string) string {
	back := slices.Clone(lower)
	slices.Reverse(back)
	return line(slices.Concat(upper, back)) + "Z"
}

// place lays the periods out by event time or, where that is missing or in no order, by record.
func (c *chart) place(periods []schemas.Period) {
	c.Axis = "Records, as they arrived"
	ends := func(p schemas.Period) (from, to float64) { return float64(p.FromRecord), float64(p.ToRecord) }
	label := func(at float64) string { return "record " + humanize.Comma(int64(at)) }
	if timed := inTimeOrder(periods); timed != nil {
		periods, c.Axis = timed, "Event time, UTC"
		layout := timeLayout(periods[len(periods)-1].To.Sub(periods[0].From))
		ends = func(p schemas.Period) (from, to float64) {
			return float64(p.From.UnixMilli()), float64(p.To.UnixMilli())
		}
		label = func(at float64) string { return time.UnixMilli(int64(at)).UTC().Format(layout) }
	}
	first, last := periods[0], periods[len(periods)-1]
	start, _ := ends(first)
	_, end := ends(last)
	for _, at := range []float64{0, 50, 100} {
		c.Columns = append(c.Columns, mark{at, label(start + (end-start)*at/100)})
	}
	// A short silence is no gap, and the briefest period can still be seen.
	const shortestGap, narrowest = 5., 0.8
	x := func(at float64) float64 { return math.Round(1000*(at-start)/max(end-start, 1)) / 10 }
	var reached float64
	var state schemas.State
	for _, p := range periods {
		from, to := ends(p)
		left, right := x(from), x(to)
		if left-reached < shortestGap {
			left = reached
		}
		left = max(min(left, right-narrowest), 0)
		state = cmp.Or(p.State, state)
		p.State, reached = state, max(right, left+narrowest)
		text := label(from) + " to " + label(to)
		if state != "" {
			text += ": " + spaced(state)
		}
		c.Steps = append(c.Steps, step{p, left, math.Round(10*(reached-left)) / 10, text})
	}
}

// inTimeOrder returns periods that follow each other in time. A stray one, as of a late batch, counts with the one that
// arrived before it. It returns nil if time is missing, stands still, or is in no order for most of the periods.
func inTimeOrder(periods []schemas.Period) []schemas.Period {
	// The longest chain of periods whose ends ascend: its length, and the previous link, for each period that could end it.
	length, previous, last := make([]int, len(periods)), make([]int, len(periods)), 0
	for i, p := range periods {
		if p.To.IsZero() {
			continue
		}
		length[i], previous[i] = 1, -1
		for j := range i {
			if length[j] >= length[i] && periods[j].To.Before(p.To) {
				length[i], previous[i] = length[j]+1, j
			}
		}
		if length[i] > length[last] {
			last = i
		}
	}
	if len(periods) == 0 || 2*length[last] <= len(periods) {
		return nil
	}
	chained := make([]bool, len(periods))
	for i := last; i >= 0; i = previous[i] {
		chained[i] = true
	}
	var ordered []schemas.Period
	for i, p := range periods {
		if !chained[i] {
			continue
		}
		if len(ordered) > 0 && p.From.Before(ordered[len(ordered)-1].To) {
			p.From = ordered[len(ordered)-1].To
		}
		if p.From.IsZero() || p.From.After(p.To) {
			p.From = p.To
		}
		ordered = append(ordered, p)
	}
	at := -1
	for i, p := range periods {
		if chained[i] {
			at++
		} else {
			absorb(&ordered[max(at, 0)], p)
		}
	}
	return ordered
}

// absorb adds the records of a stray period to another. Its bands are their means, weighted by their records.
func absorb(p *schemas.Period, stray schemas.Period) {
	weight := float64(stray.InScope()) / float64(max(p.InScope()+stray.InScope(), 1))
	mean := func(own, other schemas.Validity) schemas.Validity {
		return schemas.Validity{Low: own.Low + weight*(other.Low-own.Low), High: own.High + weight*(other.High-own.High)}
	}
	p.Seen, p.Margin = mean(p.Seen, stray.Seen), mean(p.Margin, stray.Margin)
	p.Proved, p.Refuted, p.Unknown = p.Proved+stray.Proved, p.Refuted+stray.Refuted, p.Unknown+stray.Unknown
	if p.State == "" || stray.State != "" && worstStateFirst(stray.State, p.State) < 0 {
		p.State = stray.State
	}
}

// extent returns the event time that the periods cover, or zero times if they have none.
func extent(periods []schemas.Period) (from, to time.Time) {
	if ordered := inTimeOrder(periods); ordered != nil {
		return ordered[0].From, ordered[len(ordered)-1].To
	}
	return from, to
}

func timeLayout(span time.Duration) string {
	switch {
	case span < time.Hour:
		return "Jan 2 15:04:05"
	case span < 14*24*time.Hour:
		return "Jan 2 15:04"
	}
	return time.DateOnly
}

// scale runs from 100% down to a round share below the target and all that was seen.
func (c *chart) scale(target float64) func(share float64) float64 {
	const mostRows, headroom = 4, 1.25
	depth := headroom * (1 - target)
	for _, s := range c.Steps {
		if s.InScope() > 0 {
			depth = max(depth, 1-s.Seen.Low)
		}
	}
	depth = cmp.Or(min(depth, 1), 0.01)
	power := math.Pow(10, math.Floor(math.Log10(depth/mostRows)))
	multiples := []float64{1, 2, 2.5, 5, 10, 20}
	row := power * multiples[slices.IndexFunc(multiples, func(m float64) bool { return m*power*mostRows >= depth })]
	rows := math.Ceil(depth/row - 1e-9)
	for i := 0.; i <= rows; i++ {
		c.Rows = append(c.Rows, mark{math.Round(1000*i/rows) / 10, wording.Percent(math.Round(1e10*max(1-i*row, 0)) / 1e10)})
	}
	return func(share float64) float64 { return math.Round(1000*min((1-share)/(rows*row), 1)) / 10 }
}

// runs divides the steps that have records in scope at the gaps between them.
func (c *chart) runs() (runs [][]step) {
	reached := math.Inf(-1)
	for _, s := range c.Steps {
		if s.InScope() == 0 {
			continue
		}
		if s.X > reached+0.2 {
			runs = append(runs, nil)
		}
		runs[len(runs)-1], reached = append(runs[len(runs)-1], s), s.X+s.Width
	}
	return runs
}
