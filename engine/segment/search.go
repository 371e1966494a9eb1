package segment

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/lists"
)

const (
	beamWidth = 8
	// The best few of the beam are improved one condition at a time.
	polished = 3
	// Only the fields that do best on their own are combined.
	mostCombined = 48
	// wariness is what a condition must gain, in nats, beyond the cost of its description.
	wariness = 4
)

// searcher looks for segments of a table. It is for one goroutine.
type searcher struct {
	Table
	nLogN          []float64
	conditionCost  float64
	valueCosts     []float64 // by field: that of naming one of its values
	cheapestCuts   []float64 // by field
	bins           []counts  // all zero between uses
	scratch, spare Rows
	bursts         []burst
}

type counts struct{ failed, others int32 }

func (r Rows) counts() counts { return counts{int32(len(r.Failed)), int32(len(r.Others))} }

func (c counts) rate() float64 { return float64(c.failed) / float64(max(c.failed+c.others, 1)) }

func (c counts) plus(other counts) counts {
	return counts{c.failed + other.failed, c.others + other.others}
}

func (c counts) minus(other counts) counts {
	return counts{c.failed - other.failed, c.others - other.others}
}

func newSearcher(t Table, all Rows) *searcher {
	rows := all.Len()
	s := &searcher{Table: slices.Clone(t), nLogN: make([]float64, rows+1), conditionCost: math.Log(float64(len(t))) + wariness}
	for n := 1; n <= rows; n++ {
		s.nLogN[n] = float64(n) * math.Log(float64(n))
	}
	mostValues := 0
	for i := range s.Table {
		f := &s.Table[i]
		if f.Clock {
			// A period begins and ends at a failure. Still its ends cost more than a value, which says more when it fits as well.
			const leastCost = 4
			f.CutCosts = slices.Repeat([]float64{max(math.Log(float64(len(all.Failed))), leastCost)}, f.Values)
		}
		cheapest := math.Inf(1)
		for _, cost := range f.CutCosts[min(len(f.CutCosts), 1):] {
			cheapest = min(cheapest, cost)
		}
		s.valueCosts, s.cheapestCuts = append(s.valueCosts, math.Log(float64(f.Values))), append(s.cheapestCuts, cheapest)
		mostValues = max(mostValues, f.Values)
	}
	s.bins, s.scratch = make([]counts, int(FirstValue)+mostValues), Rows{make([]int32, len(all.Failed)), make([]int32, len(all.Others))}
	return s
}

// inside returns the rows that lie in a segment. They are valid until the next call.
func (s *searcher) inside(rows Rows, segment Segment) Rows {
	return Rows{s.filter(rows.Failed, segment, s.scratch.Failed), s.filter(rows.Others, segment, s.scratch.Others)}
}

// rest returns the rows that lie in none of the segments. They are valid until the next call, which may take them.
func (s *searcher) rest(rows Rows, segments []Segment) Rows {
	s.spare = s.outside(rows, segments, s.spare)
	return s.spare
}

// likelihood is the log-likelihood of some records that all fail at one rate.
func (s *searcher) likelihood(c counts) float64 {
	return s.nLogN[c.failed] + s.nLogN[c.others] - s.nLogN[c.failed+c.others]
}

// gain is what the likelihood of all gains when the inside has a rate of its own. It is zero unless that is the higher.
func (s *searcher) gain(inside, all counts) float64 {
	if int64(inside.failed)*int64(all.others) <= int64(inside.others)*int64(all.failed) {
		return 0
	}
	return s.likelihood(inside) + s.likelihood(all.minus(inside)) - s.likelihood(all)
}

// testCost is the cost of saying what is asked of a field.
func (s *searcher) testCost(c Condition) float64 {
	switch c.Test {
	case IsAbsent, IsPresent:
		return 0
	case Equals:
		return s.valueCosts[c.Field]
	case Differs:
		return s.valueCosts[c.Field] + 1
	default:
		return s.Table[c.Field].CutCosts[c.Value-FirstValue]
	}
}

// cost is what a segment must gain. The two ends of a period are one condition.
func (s *searcher) cost(segment Segment) (cost float64) {
	for i, c := range segment {
		cost += s.testCost(c)
		if i == 0 || !s.Table[c.Field].Clock || segment[i-1].Field != c.Field {
			cost += s.conditionCost
		}
	}
	return cost
}

// length is that of a segment's description. It owes nothing to which records fail, and e^−length sums to less than a half
// over all segments, and so to less than one over all lists of them.
func (s *searcher) length(segment Segment) (length float64) {
	for _, c := range segment {
		if s.Table[c.Field].Clock {
			length += s.conditionCost + s.valueCosts[c.Field]
		} else {
			length += s.conditionCost + s.testCost(c)
		}
	}
	return length
}

// candidate is a segment, judged among some rows.
type candidate struct {
	Segment
	inside counts
	score  float64 // its gain less its cost
}

func bestFirst(a, b candidate) int { return cmp.Compare(b.score, a.score) }

func (s *searcher) judge(segment Segment, rows Rows) candidate {
	return s.scored(segment, s.inside(rows, segment).counts(), rows.counts())
}

func (s *searcher) scored(segment Segment, inside, all counts) candidate {
	return candidate{segment, inside, s.gain(inside, all) - s.cost(segment)}
}

func (s *searcher) allFields() []int {
	fields := make([]int, len(s.Table))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

// climb is a search among some rows, on some fields.
type climb struct {
	*searcher
	rows   Rows
	fields []int
	met    []family
}

// family is a segment, and those that improve on it by one more condition.
type family struct {
	parent   candidate
	children []candidate
}

func (f *family) adopt(child candidate) {
	if child.score > f.parent.score || len(f.parent.Segment) == 0 {
		f.children = append(f.children, child)
	}
}

// best returns the segment with the highest score among the rows. It is worth having if that is above zero.
func (s *searcher) best(rows Rows) candidate {
	c := &climb{searcher: s, rows: rows, fields: s.allFields()}
	level := slices.Clone(c.family(nil).children)
	slices.SortStableFunc(level, bestFirst)
	c.fields = slices.DeleteFunc(c.fields, func(field int) bool { return !c.Table[field].Clock })
	for _, child := range lists.First(level, mostCombined) {
		c.fields = append(c.fields, child.Segment[0].Field)
	}
	slices.Sort(c.fields)
	c.fields = slices.Compact(c.fields)
	var met []candidate
	for depth := 0; depth <= MostFields+1 && len(level) > 0; depth++ {
		beam := distinctBest(level, beamWidth)
		met, level = append(met, beam...), nil
		for _, parent := range beam {
			level = append(level, c.family(parent.Segment).children...)
		}
	}
	var best candidate
	for _, start := range distinctBest(met, polished) {
		if end := c.polish(start); end.score > best.score {
			best = end
		}
	}
	return best
}

// distinctBest takes candidates with equal counts for other spellings of one segment.
func distinctBest(candidates []candidate, most int) (best []candidate) {
	slices.SortStableFunc(candidates, bestFirst)
	for _, c := range candidates {
		if len(best) < most && !slices.ContainsFunc(best, func(kept candidate) bool { return kept.inside == c.inside }) {
			best = append(best, c)
		}
	}
	return best
}

// polish drops, replaces or adds one condition, for as long as that helps.
func (c *climb) polish(best candidate) candidate {
	const noise = 1e-6
	for {
		neighbours := append([]candidate{best}, c.family(best.Segment).children...)
		for i := range best.Segment {
			shorter := c.family(slices.Delete(slices.Clone(best.Segment), i, i+1))
			neighbours = append(append(neighbours, shorter.parent), shorter.children...)
		}
		next := slices.MinFunc(neighbours, bestFirst)
		if next.score <= best.score+noise || len(next.Segment) == 0 {
			return best
		}
		best = next
	}
}

// family finds the best further condition on each of the fields that can take one. With no condition yet, any that has
// more than its share of the failures is a start.
func (c *climb) family(parent Segment) family {
	if i := slices.IndexFunc(c.met, func(f family) bool { return slices.Equal(f.parent.Segment, parent) }); i >= 0 {
		return c.met[i]
	}
	inside, all := c.inside(c.rows, parent), c.rows.counts()
	f := family{parent: c.scored(parent, inside.counts(), all)}
	_, where := c.Parts(parent)
	full := len(slices.CompactFunc(where, func(a, b Condition) bool { return a.Field == b.Field })) == MostFields
	for _, field := range c.fields {
		at := slices.IndexFunc(parent, func(old Condition) bool { return old.Field == field })
		if at >= 0 && parent[at].Test < AtLeast || at < 0 && full && !c.Table[field].Clock {
			continue
		}
		if at < 0 && c.Table[field].Clock {
			if period, left := c.bestPeriod(field, inside, all); period != nil {
				f.adopt(c.scored(parent.with(period[0]).with(period[1]), left, all))
			}
		}
		n := narrowing{searcher: c.searcher, field: field, all: all, whole: inside.counts(), bar: c.gain(inside.counts(), all)}
		if len(parent) == 0 {
			n.bar = math.Inf(-1)
		} else if at < 0 { // Otherwise it may take the place of a condition, and of its cost.
			n.bar += c.conditionCost
		}
		if n.search(inside, at >= 0 || c.Table[field].Clock) {
			f.adopt(c.scored(parent.with(n.best), n.left, all))
		}
	}
	c.met = append(c.met, f)
	return f
}
