package segment

// blockBins is how many values are passed over at once, when not even all of them together could make a better condition.
const blockBins = 16

// narrowing is the search of one field for the condition that best narrows the rows inside a segment.
type narrowing struct {
	*searcher
	field      int
	all, whole counts  // of the rows, and of those inside
	bar        float64 // what the gain of a condition, less the cost of its test, must pass

	found bool
	best  Condition
	left  counts // by that
}

// passes reports whether a condition that leaves some rows is the best so far. Fewer failures or more others never do better.
func (n *narrowing) passes(left counts, cost float64) bool {
	gain := n.gain(left, n.all)
	return gain > 0 && gain-cost > n.bar
}

func (n *narrowing) consider(test Test, value int, left counts, cost float64) {
	if left != n.whole && n.passes(left, cost) {
		n.best, n.left, n.found, n.bar = Condition{n.field, test, Code(value)}, left, true, n.gain(left, n.all)-cost
	}
}

// search reports whether any condition passes the bar.
func (n *narrowing) search(inside Rows, onlyThresholds bool) bool {
	f := &n.Table[n.field]
	if !n.passes(counts{failed: n.whole.failed}, 0) {
		return false
	}
	bins := n.bins[:int(FirstValue)+f.Values]
	count(bins, f.Codes, inside)
	present := n.whole.minus(bins[Absent])
	observed := present.minus(bins[Unread])
	if !onlyThresholds {
		n.consider(IsAbsent, 0, bins[Absent], 0)
		n.consider(IsPresent, 0, present, 0)
	}
	var below counts
	for first := int(FirstValue); first < len(bins); first += blockBins {
		block, sum := bins[first:min(first+blockBins, len(bins))], counts{}
		for _, bin := range block {
			sum = sum.plus(bin)
		}
		if !onlyThresholds {
			n.searchValues(first, block, sum, observed)
		}
		if f.CutCosts != nil {
			n.searchCuts(first, block, sum, below, observed)
		}
		below = below.plus(sum)
	}
	clear(bins)
	return n.found
}

// count adds the rows to the bins of their codes.
func count(bins []counts, codes []Code, rows Rows) {
	for _, row := range rows.Failed {
		bins[codes[row]].failed++
	}
	for _, row := range rows.Others {
		bins[codes[row]].others++
	}
}

func (n *narrowing) searchValues(first int, block []counts, sum, observed counts) {
	equals, differs := n.testCost(Condition{n.field, Equals, 0}), n.testCost(Condition{n.field, Differs, 0})
	if sum.failed > 0 && n.passes(counts{failed: sum.failed}, equals) {
		for i, bin := range block {
			n.consider(Equals, first+i, bin, equals)
		}
	}
	if sum.others > 0 && n.passes(observed.minus(counts{others: sum.others}), differs) {
		for i, bin := range block {
			if bin.others > 0 {
				n.consider(Differs, first+i, observed.minus(bin), differs)
			}
		}
	}
}

func (n *narrowing) searchCuts(first int, block []counts, sum, below, observed counts) {
	cheapest := n.cheapestCuts[n.field]
	if !n.passes(below.plus(counts{failed: sum.failed}), cheapest) && !n.passes(observed.minus(below).minus(counts{others: sum.others}), cheapest) {
		return
	}
	costs := n.Table[n.field].CutCosts[first-int(FirstValue):]
	for i, bin := range block {
		if first+i > int(FirstValue) {
			n.consider(Below, first+i, below, costs[i])
			n.consider(AtLeast, first+i, observed.minus(below), costs[i])
		}
		below = below.plus(bin)
	}
}
