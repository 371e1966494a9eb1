package segment

import (
	"math"
	"slices"

	"pacstream/engine/confidence"
)

// A segment is worth naming if the odds of failure are at least this many times as high inside it.
const leastOddsRatio = 2

// Find chooses segments on some rows and returns those that other rows confirm, the highest failure rate first.
//
// If the records of the second set are independent draws, then with probability 1 − δ every segment that it returns does
// fail more often than the rest. One with a period is compared with the rest of that period, unless it is only a period.
func Find(t Table, choosing, confirming Rows, delta float64) (confirmed []Segment) {
	all := Rows{slices.Concat(choosing.Failed, confirming.Failed), slices.Concat(choosing.Others, confirming.Others)}
	s := newSearcher(t, all.Len())
	chosen := s.choose(choosing)
	alpha := delta / float64(2*len(chosen))
	for i, segment := range chosen {
		if t.confirms(segment, confirming, alpha) {
			// All the rows place a threshold better than half of them do. The result has then seen the rows that confirm it,
			// so it must pass a test that holds of all segments at once: e^−cost sums to less than one over them.
			sharper := s.sharpen(chosen, i, all)
			if !t.confirms(sharper, confirming, alpha*math.Exp(-s.cost(sharper))) {
				sharper = segment
			}
			confirmed = append(confirmed, sharper)
		}
		// The failures of a worse segment must not speak for the next.
		_, confirming = t.Split(confirming, segment)
	}
	return confirmed
}

// confirms reports whether a segment certifiably holds a larger share of the failures than of the other records.
func (t Table) confirms(s Segment, rows Rows, alpha float64) bool {
	if period, where := t.Parts(s); len(where) > 0 {
		rows, _ = t.Split(rows, period)
	}
	inside, _ := t.Split(rows, s)
	ofFailed := confidence.Sample{N: float64(len(rows.Failed)), K: float64(len(inside.Failed))}
	ofOthers := confidence.Sample{N: float64(len(rows.Others)), K: float64(len(inside.Others))}
	low, _ := ofFailed.Interval(alpha / 2)
	_, high := ofOthers.Interval(alpha / 2)
	return low > high && ofFailed.K*(ofOthers.N-ofOthers.K) >= leastOddsRatio*ofOthers.K*(ofFailed.N-ofFailed.K)
}
