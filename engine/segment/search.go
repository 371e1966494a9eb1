package segment

import (
	"cmp"
	"math"
	"slices"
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
	nLogN         []float64
	conditionCost float64
	bins          []counts
}

type counts struct{ failed, others int32 }

func (r Rows) counts() counts { return counts{int32(len(r.Failed)), int32(len(r.Others))} }

func (c counts) plus(other counts) counts {
	return counts{c.failed + other.failed, c.others + other.others}
}

func (c counts) minus(other counts) counts {
	return counts{c.failed - other.failed, c.others - other.others}
}

func newSearcher(t Table, rows int) *searcher {
	s := &searcher{Table: t, nLogN: make([]float64, rows+1), conditionCost: math.Log(float64(len(t))) + wariness}
	for n := 1; n <= rows; n++ {
		s.nLogN[n] = float64(n) * math.Log(float64(n))
	}
	return s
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
func (f *Field) testCost(test Test, value Code) float64 {
	switch test {
	case IsAbsent, IsPresent:
		return 0
	case Equals:
		return math.Log(float64(f.Values))
	case Differs:
		return math.Log(float64(f.Values)) + 1
	default:
		return f.CutCosts[value-FirstValue]
	}
}

func (s *searcher) cost(segment Segment) (cost float64) {
	for _, c := range segment {
		cost += s.conditionCost + s.Table[c.Field].testCost(c.Test, c.Value)
	}
	return cost
}

// candidate is a segment, judged among some rows.
type candidate struct {
	Segment
	inside counts
	score  float64 // its gain less its cost
}

func bestFirst(a, b candidate) int { return cmp.Compare(b.score, a.score) }

func (s *searcher) judge(segment Segment, rows Rows) candidate {
	inside, _ := s.Split(rows, segment)
	return candidate{segment, inside.counts(), s.gain(inside.counts(), rows.counts()) - s.cost(segment)}
}

func (s *searcher) allFields() []int {
	fields := make([]int, len(s.Table))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

// best returns the segment with the highest score among the rows. It is worth having if that is above zero.
func (s *searcher) best(rows Rows) candidate {
	fields := s.allFields()
	level := s.extend(nil, rows, fields)
	slices.SortStableFunc(level, bestFirst)
	fields = fields[:0]
	for _, c := range level[:min(len(level), mostCombined)] {
		fields = append(fields, c.Segment[0].Field)
	}
	slices.Sort(fields)
	var met []candidate
	for depth := 0; depth <= MostFields+1 && len(level) > 0; depth++ {
		beam := distinctBest(level, beamWidth)
		met, level = append(met, beam...), nil
		for _, parent := range beam {
			children := s.extend(parent.Segment, rows, fields)
			level = append(level, slices.DeleteFunc(children, func(c candidate) bool { return c.score <= parent.score })...)
		}
	}
	var best candidate
	for _, c := range distinctBest(met, polished) {
		c = s.polish(c, rows, fields)
		if c.score > best.score {
			best = c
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
func (s *searcher) polish(c candidate, rows Rows, fields []int) candidate {
	const noise = 1e-6
	for {
		neighbours := s.extend(c.Segment, rows, fields)
		for i := range c.Segment {
			shorter := slices.Delete(slices.Clone(c.Segment), i, i+1)
			neighbours = append(neighbours, s.judge(shorter, rows))
			neighbours = append(neighbours, s.extend(shorter, rows, fields)...)
		}
		next := slices.MinFunc(neighbours, bestFirst)
		if next.score <= c.score+noise || len(next.Segment) == 0 {
			return c
		}
		c = next
	}
}

// extend returns the segment with the best further condition on each of the fields that can take one.
func (s *searcher) extend(parent Segment, rows Rows, fields []int) (children []candidate) {
	inside, _ := s.Split(rows, parent)
	_, where := s.Parts(parent)
	full := len(slices.CompactFunc(where, func(a, b Condition) bool { return a.Field == b.Field })) == MostFields
	for _, field := range fields {
		at := slices.IndexFunc(parent, func(c Condition) bool { return c.Field == field })
		if at >= 0 && parent[at].Test < AtLeast || at < 0 && full && !s.Table[field].Clock {
			continue
		}
		condition, child, found := s.bestCondition(field, at >= 0 || s.Table[field].Clock, inside, rows.counts())
		if found {
			segment := parent.with(condition)
			children = append(children, candidate{segment, child, s.gain(child, rows.counts()) - s.cost(segment)})
		}
	}
	return children
}

// bestCondition finds the one that best narrows the rows inside a segment, and what it leaves of them.
func (s *searcher) bestCondition(field int, onlyThresholds bool, inside Rows, all counts) (best Condition, left counts, found bool) {
	f, whole := &s.Table[field], inside.counts()
	bins := s.histogram(f, inside)
	bestScore := math.Inf(-1)
	consider := func(test Test, value Code, c counts, cost float64) {
		if c.failed == 0 || c == whole {
			return
		}
		if gain := s.gain(c, all); gain > 0 && gain-cost > bestScore {
			best, left, found, bestScore = Condition{field, test, value}, c, true, gain-cost
		}
	}
	present := whole.minus(bins[Absent])
	observed := present.minus(bins[Unread])
	if !onlyThresholds {
		consider(IsAbsent, 0, bins[Absent], 0)
		consider(IsPresent, 0, present, 0)
		equals, differs := f.testCost(Equals, 0), f.testCost(Differs, 0)
		for i, bin := range bins[FirstValue:] {
			if bin.failed > 0 {
				consider(Equals, FirstValue+Code(i), bin, equals)
			}
			if bin.others > 0 {
				consider(Differs, FirstValue+Code(i), observed.minus(bin), differs)
			}
		}
	}
	var below counts
	for i := 1; i < len(f.CutCosts); i++ {
		value := FirstValue + Code(i)
		below = below.plus(bins[value-1])
		consider(Below, value, below, f.CutCosts[i])
		consider(AtLeast, value, observed.minus(below), f.CutCosts[i])
	}
	return best, left, found
}

// histogram counts the rows by code. It is valid until the next call.
func (s *searcher) histogram(f *Field, rows Rows) []counts {
	s.bins = append(s.bins[:0], make([]counts, int(FirstValue)+f.Values)...)
	bins, codes := s.bins, f.Codes
	for _, row := range rows.Failed {
		bins[codes[row]].failed++
	}
	for _, row := range rows.Others {
		bins[codes[row]].others++
	}
	return bins
}
