package related

import (
	"cmp"
	"slices"

	"pacstream/engine/lists"
)

// mostSharedValues keeps a join from sharing state so bulky that the same memory would hold less of its history.
const mostSharedValues = 3

// chooseHosts lets a join use the rows and the state of another, as unique(id, 1h) can those of a day's records by id.
// No result depends on that, and the choice does not depend on the order of the rules.
func (p *Plan) chooseHosts() {
	hosts := lists.Without(p.Joins, func(j *Join) bool {
		return slices.ContainsFunc(p.Joins, func(other *Join) bool { return other.covers(j) && (other.ID < j.ID || !j.covers(other)) })
	})

	slices.SortFunc(hosts, func(a, b *Join) int { return cmp.Compare(a.ID, b.ID) })
	for _, j := range p.Joins {
		j.Host = j
		if i := slices.IndexFunc(hosts, func(host *Join) bool { return host.covers(j) }); i >= 0 {
			j.Host = hosts[i]
		}
	}
}

// covers reports whether j holds all that another join needs, and judges each record at the same moment.
func (j *Join) covers(other *Join) bool {
	return includes(j.own, other.own) && slices.EqualFunc(j.collections, other.collections, func(c, theirs *joined) bool {
		return c.source == theirs.source && c.table == theirs.table && c.after == theirs.after && c.before >= theirs.before &&
			slices.Equal(c.definition, theirs.definition) && includes(c.values, theirs.values) &&
			slices.Equal(describeFields(c.theirs), describeFields(theirs.theirs)) && slices.Equal(describeFields(c.ours), describeFields(theirs.ours))
	})
}

// includes reports whether a few plain values have some others among them.
func includes(values, others []value) bool {
	lacks := func(other value) bool {
		return !slices.ContainsFunc(values, func(v value) bool { return describeField(v.Field) == describeField(other.Field) })
	}
	return len(values) <= mostSharedValues && !slices.ContainsFunc(values, func(v value) bool { return v.Kind.IsList() }) && !slices.ContainsFunc(others, lacks)
}

// Hosts lists the joins that have rows and state.
func (p *Plan) Hosts() []*Join {
	return lists.Without(p.Joins, func(j *Join) bool { return j.Host != j })
}

// Guests lists the other joins that a host serves.
func (j *Join) Guests() []*Join {
	return lists.Without(j.plan.Joins, func(other *Join) bool { return other.Host != j || other == j })
}
