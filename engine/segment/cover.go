package segment

import (
	"cmp"
	"slices"

	"pacstream/engine/lists"
)

const (
	// MostSegments bounds a result.
	MostSegments = 5
	// A segment must add this share of the failures.
	leastShare = 0.01
)

// cover is a list of segments, each with a failure rate of its own, that is being fitted to some rows.
type cover struct {
	*searcher
	rows     Rows
	segments []Segment
	score    float64
	searched []search
}

// search is the best segment of the rows that some others leave.
type search struct {
	others []Segment
	best   candidate
}

// choose returns the segments that account for the failures among the rows, those with the highest rate first.
func (s *searcher) choose(rows Rows) []Segment {
	c := &cover{searcher: s, rows: rows}
	c.score = c.likelihood(rows.counts())
	// A segment that is dropped makes room for another, so the rounds need a bound of their own.
	for range 2 * MostSegments {
		if len(c.segments) == MostSegments || !c.adopt(c.grown(c.segments)) {
			break
		}
		c.refit()
	}
	for _, segment := range c.segments {
		if len(c.segments) < MostSegments && c.divide(segment) {
			c.refit()
		}
	}
	return c.segments
}

// grown adds the best segment of the rows that the given ones leave, if any is worth it.
func (c *cover) grown(segments []Segment) []Segment {
	i := slices.IndexFunc(c.searched, func(s search) bool { return slices.EqualFunc(s.others, segments, slices.Equal) })
	if i < 0 {
		i, c.searched = len(c.searched), append(c.searched, search{segments, c.best(c.rest(c.rows, segments))})
	}
	next := c.searched[i].best
	if next.score <= 0 || float64(next.inside.failed) < leastShare*float64(len(c.rows.Failed)) {
		return segments
	}
	return append(slices.Clip(segments), next.Segment)
}

// weigh orders a list by failure rate, and scores it. A record counts in the first segment that has it.
func (s *searcher) weigh(segments []Segment, rows Rows) (ordered []Segment, score float64) {
	rate := func(segment Segment) float64 { return s.inside(rows, segment).counts().rate() }
	ordered = slices.SortedStableFunc(slices.Values(segments), func(a, b Segment) int { return cmp.Compare(rate(b), rate(a)) })
	for _, segment := range ordered {
		before := rows.counts()
		rows = s.rest(rows, []Segment{segment})
		score += s.likelihood(before.minus(rows.counts())) - s.cost(segment)
	}
	return ordered, score + s.likelihood(rows.counts())
}

// adopt takes a list in place of the present one if it is better.
func (c *cover) adopt(segments []Segment) bool {
	const noise = 1e-6
	segments, score := c.weigh(segments, c.rows)
	if score <= c.score+noise {
		return false
	}
	c.segments, c.score = segments, score
	return true
}

// sharpen fits one segment of an ordered list to more rows than it was chosen on, if that makes the list better.
func (s *searcher) sharpen(segments []Segment, i int, rows Rows) Segment {
	best, others := segments[i], without(segments, segments[i])
	_, bestScore := s.weigh(segments, rows)
	// A later segment may lie beside this one, and then distracts from it, or around it, and then must not be left out.
	for _, leftOut := range slices.CompactFunc([][]Segment{others, segments[:i]}, func(a, b []Segment) bool { return len(a) == len(b) }) {
		rest := s.rest(rows, leftOut)
		fitted := (&climb{searcher: s, rows: rest, fields: s.allFields()}).polish(s.judge(segments[i], rest)).Segment
		if _, score := s.weigh(append(slices.Clip(others), fitted), rows); score > bestScore {
			best, bestScore = fitted, score
		}
	}
	return best
}

func without(segments []Segment, s Segment) []Segment {
	return lists.Without(segments, func(other Segment) bool { return slices.Equal(other, s) })
}

// refit chooses each segment anew, now that the others are known.
func (c *cover) refit() {
	for _, s := range c.segments {
		if others := without(c.segments, s); len(others) > 0 && !c.adopt(others) {
			c.adopt(c.grown(others))
		}
	}
}

// divide tries two segments in place of one, which may be what two causes have in common.
func (c *cover) divide(s Segment) bool {
	others := without(c.segments, s)
	core := c.best(c.Inside(c.rest(c.rows, others), s))
	if core.score <= 0 {
		return false
	}
	// The core lacks the conditions that all of the inside meets, so it only serves to uncover the second cause.
	second := without(c.grown(append(slices.Clip(others), core.Segment)), core.Segment)
	return c.adopt(c.grown(second))
}
