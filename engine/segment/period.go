package segment

// burst is the records of a moment at which some failed, with the others since the last such moment.
type burst struct {
	moment Code
	counts
	between int32
}

// bestPeriod finds the start and the end that together best narrow the rows inside a segment. Either alone would gain
// little for a fault in the middle, and a field such as the month would take their place.
//
// Whatever the best period is, it has the most failures less so much for each other record. This tries a few such prices.
func (s *searcher) bestPeriod(clock int, inside Rows, all counts) (period Segment, left counts) {
	const firstPrice, growth, mostPrice = 1.5, 3, 20
	f := &s.Table[clock]
	bins, between := s.bins[:int(FirstValue)+f.Values], int32(0)
	count(bins, f.Codes, inside)
	s.bursts = s.bursts[:0]
	for i, bin := range bins[FirstValue:] {
		if bin.failed == 0 {
			between += bin.others
		} else {
			s.bursts, between = append(s.bursts, burst{FirstValue + Code(i), bin, between}), 0
		}
	}
	clear(bins)
	bestGain, price := 0.0, firstPrice*float64(len(inside.Failed))/float64(len(inside.Others)+1)
	for ; len(s.bursts) > 0 && price < mostPrice; price *= growth {
		first, last, sum := richest(s.bursts, price)
		gain := s.gain(sum, all)
		if gain > bestGain && first > FirstValue && int(last) < len(bins)-1 {
			period, left, bestGain = Segment{{clock, AtLeast, first}, {clock, Below, last + 1}}, sum, gain
		}
		if sum.others == 0 { // A higher price would change nothing.
			break
		}
	}
	return period, left
}

// richest returns the run of bursts with the most failures, less a price for each other record.
func richest(bursts []burst, price float64) (first, last Code, best counts) {
	var start Code
	var sum counts
	var worth, bestWorth float64
	for _, b := range bursts {
		worth, sum.others = worth-price*float64(b.between), sum.others+b.between
		if worth <= 0 {
			start, sum, worth = b.moment, counts{}, 0
		}
		worth, sum = worth+float64(b.failed)-price*float64(b.others), sum.plus(b.counts)
		if worth > bestWorth {
			first, last, best, bestWorth = start, b.moment, sum, worth
		}
	}
	return first, last, best
}
