package verdict

// Doubts counts the outcomes that a missing related record may overturn, and notes windows that were cut short.
type Doubts struct {
	// Proved and Refuted count those that a record which is missing from their collections may overturn.
	Proved, Refuted int64
	// Incomplete says that their windows were cut short. A success may show at once and a failure never, so they are no
	// evidence for holds. Their time alone picks them, which leaves the others a fair sample.
	Incomplete bool
}

// apply returns the counts as evidence.
func (d *Doubts) apply(c Counts) Counts {
	proved, refuted := min(d.Proved, c.Proved), min(d.Refuted, c.Refuted)
	if d.Incomplete {
		proved = c.Proved
	}
	c.Proved, c.Refuted, c.Unknown = c.Proved-proved, c.Refuted-refuted, c.Unknown+proved+refuted
	c.MayFail, c.MayPass = c.MayFail+proved+refuted, c.MayPass+proved+refuted
	if d.Incomplete {
		c.MayFail = -c.Refuted // which leaves the sample of unproved records empty
	}
	return c
}

// doubted is by how much a group's evidence differs from its totals. It is for a finite input, and is not stored.
type doubted struct{ counts, withoutKnowledge Counts }

func (g *group) noteDoubts(o *Observation) {
	if g.doubted == nil {
		g.doubted = &doubted{}
	}
	g.doubted.counts.add(new(o.Doubts.apply(o.Counts).minus(o.Counts)))
	g.doubted.withoutKnowledge.add(new(o.Doubts.apply(o.WithoutKnowledge).minus(o.WithoutKnowledge)))
}

func (d *doubted) amend(totals *Counts, distrusted bool) {
	switch {
	case d == nil:
	case distrusted:
		totals.add(&d.withoutKnowledge)
	default:
		totals.add(&d.counts)
	}
}
