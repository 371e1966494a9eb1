package validity

import "slices"

// migrate lays out tables of the original stored format as today's. Only rules with arithmetic, and rules about
// deletes, were laid out otherwise.
func (o *Operator) migrate(tables []table) []table {
	for _, g := range o.groupings {
		at := slices.IndexFunc(tables, func(t table) bool { return t.layout.by == g.by })
		if at < 0 || tables[at].layout.by == g.layout.by && tables[at].layout.equal(g.layout) {
			continue
		}
		migrated := o.migrateTable(&tables[at], g)
		tables = append(tables, migrated)
	}
	// A migrated table takes the place of the one that it was made from.
	slices.Reverse(tables)
	seen := map[uint64]bool{}
	return slices.DeleteFunc(tables, func(t table) bool {
		again := seen[t.layout.by]
		seen[t.layout.by] = true
		return again
	})
}

func (o *Operator) migrateTable(old *table, g grouping) table {
	t := table{layout: newLayout(g.layout.by), sources: old.sources, groups: slices.Clone(old.groups), keys: slices.Clone(old.keys)}
	index := old.layout.index()
	var rules []*rule
	for _, i := range g.rules {
		r := &o.rules[i]
		if at, counted := index[r.originalHash()]; counted && slices.Contains([]int{0, 1}, r.originalReasoned(old.layout.sections[at].width)) {
			rules = append(rules, r)
			t.layout.add(r.Hash, r.width())
		}
	}
	for group := range old.groups {
		row := old.row(group)
		t.counts = append(t.counts, row[:sharedCounters]...)
		for section, r := range rules {
			at := index[r.originalHash()]
			t.counts = r.appendOriginal(t.counts, row[recordsCounter], row[old.layout.sections[at].from:][:old.layout.sections[at].width])
			if cells := old.cells(group); cells != nil {
				for link := cells[at]; link != 0; link = old.sample(link).next {
					t.addSample(group, section, old.sample(link).place(), old.shownBy(link))
				}
			}
		}
	}
	return t
}

func (r *rule) originalHash() uint64 {
	if r.OriginalHash != 0 {
		return r.OriginalHash
	}
	return r.Hash
}

// originalOutcomes is the number of counters of outcomes that the rule had. One that has another hash used no knowledge.
func (r *rule) originalOutcomes() int {
	if r.OriginalHash != 0 {
		return outcomeCounters
	}
	return r.reasonedAt()
}

// originalReasoned is how many counters of reasoned records a section of that width had.
func (r *rule) originalReasoned(width int) int {
	return width - r.originalOutcomes() - (r.width() - r.masksFrom())
}

func (r *rule) appendOriginal(counts []int32, records int32, old []int32) []int32 {
	outcomes, rest := old[:r.originalOutcomes()], old[r.originalOutcomes():]
	plain, bare := outcomes[:outcomeCounters], outcomes[len(outcomes)-outcomeCounters:]
	reasoned := int32(readCounts(records, bare).Unknown - readCounts(records, plain).Unknown)
	if r.originalReasoned(len(old)) == 1 {
		reasoned, rest = rest[0], rest[1:]
	}
	counts = append(counts, plain...)
	if r.UsesKnowledge {
		counts = append(counts, bare...)
	}
	if r.outdoes {
		counts = append(counts, reasoned)
	}
	return append(counts, rest...)
}
