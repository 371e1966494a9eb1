package segment

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// A segment is worth naming if the odds of failure are at least this many times as high inside it.
const leastOddsRatio = 2

// Find chooses segments on some rows and returns those that other rows confirm, the highest failure rate first.
//
// If the records are independent draws, then with probability 1 − δ every segment that it returns does fail more often
// than the rest. One with a period is compared with the rest of that period, unless it is only a period.
func Find(t Table, choosing, confirming Rows, delta float64) (confirmed []Segment) {
	all := Rows{slices.Concat(choosing.Failed, confirming.Failed), slices.Concat(choosing.Others, confirming.Others)}
	s := newSearcher(t, all)
	chosen := s.choose(choosing)
	const testsOfEach = 3
	logAlpha, rest, described := math.Log(delta/float64(testsOfEach*len(chosen))), all, 0.0
	for i, segment := range chosen {
		// All the rows place a threshold better than half of them do. The result has then seen the rows that confirm it, so it
		// must pass a test that holds at once of all segments, and of all that may come before.
		sharper := s.sharpen(chosen, i, all)
		period, where := t.Parts(segment)
		switch {
		case len(where) > 0 && t.isTheNorm(segment, rest, all):
		case t.confirms(sharper, rest, logAlpha-described-s.length(sharper)):
			confirmed = append(confirmed, sharper)
		case t.confirms(segment, confirming, logAlpha):
			confirmed = append(confirmed, segment)
		case len(where) > 0 && len(period) > 0 && t.confirms(period, confirming, logAlpha):
			confirmed = append(confirmed, period)
		}
		// The failures of a worse segment must not speak for the next.
		confirming, rest = t.Outside(confirming, chosen[i:i+1]), t.Outside(rest, chosen[i:i+1])
		described += s.length(segment)
	}
	return confirmed
}

// isTheNorm reports whether a segment has most of the rows that worse ones leave, and fails no more often than all do.
// The few that it leaves are then what stands out.
func (t Table) isTheNorm(s Segment, rest, all Rows) bool {
	inside := t.counts(rest, s)
	return 2*int(inside.others) > len(rest.Others) && inside.rate() <= all.counts().rate()
}

func (t Table) counts(rows Rows, s Segment) counts {
	return counts{int32(t.Count(Rows{Failed: rows.Failed}, s)), int32(t.Count(Rows{Others: rows.Others}, s))}
}

// confirms reports whether a segment certifiably holds a larger share of the failures than of the other records.
func (t Table) confirms(s Segment, rows Rows, logAlpha float64) bool {
	if period, where := t.Parts(s); len(where) > 0 && len(period) > 0 {
		rows = t.Inside(rows, period)
	}
	inside := t.counts(rows, s)
	outside := rows.counts().minus(inside)
	higher, lower := int64(inside.failed)*int64(outside.others), int64(inside.others)*int64(outside.failed)
	return higher > 0 && higher >= leastOddsRatio*lower && logTail(inside, outside) <= logAlpha
}

// logTail is Fisher's exact test: the log of the chance that at least so many of the failures would fall inside, were they
// dealt at random. The inside must have the higher rate.
func logTail(inside, outside counts) float64 {
	a, b, c, d := float64(inside.failed), float64(inside.others), float64(outside.failed), float64(outside.others)
	logChoose := combin.LogGeneralizedBinomial
	first := logChoose(a+b, a) + logChoose(c+d, c) - logChoose(a+b+c+d, a+c)
	sum := 1.0 // of the terms, each as a multiple of the first
	for term := 1.0; b > 0 && c > 0; a, b, c, d = a+1, b-1, c-1, d+1 {
		term *= b * c / ((a + 1) * (d + 1))
		sum += term
	}
	return first + math.Log(sum)
}
