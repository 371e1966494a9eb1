// Package relatedtest has random records, rules across them, and a naive twin that judges each by a look at all the others.
package relatedtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"pacstream/schemas"
)

// Masked stands for a field that a record does not show.
const Masked = -1

// Record is an order or a payment. Its time is in seconds.
type Record struct {
	ID, Parent, Time, N, OK int
	// Late is for whoever knows how the record arrived. Place orders those of equal time.
	Late  bool
	Place int
}

// Random returns a record with one of so many keys, which masks each field once in so many times.
func Random(random *rand.Rand, time, keys, maskedOneIn int) Record {
	r := Record{ID: random.IntN(keys), Parent: random.IntN(keys), Time: time, N: random.IntN(4), OK: min(random.IntN(4), 1)}
	for _, field := range []*int{&r.ID, &r.Parent, &r.Time, &r.N, &r.OK} {
		if random.IntN(maskedOneIn) == 0 {
			*field = Masked
		}
	}
	return r
}

// String is the record as JSON.
func (r Record) String() string {
	spell := func(value int) string {
		if value == Masked {
			return "null"
		}
		return fmt.Sprint(value)
	}
	ok := map[int]string{Masked: "null", 0: "false", 1: "true"}[r.OK]
	return fmt.Sprintf(`{"id":%s,"parent":%s,"t":%s,"n":%s,"ok":%s}`, spell(r.ID), spell(r.Parent), spell(r.Time), spell(r.N), ok)
}

// Time is the `time` of both the input and the source payments.
const Time = "time: {fields: t, unit: s}"

// Rules returns the keys related and rules.
func Rules(complete bool) string {
	return fmt.Sprintf(`related:
  earlier: {match: id, before: 5s, complete: %t}
  later:   {match: id, after: 3s, where: ok, complete: %[1]t}
  around:  {match: {id: parent}, before: 2s, after: 2s, complete: %[1]t}
  payment: {from: payments, match: id, after: 4s, complete: %[1]t}
  deposit: {from: payments, match: {parent: id}, before: 3s, where: ok, complete: %[1]t}
rules:
  - {name: unique, expect: 'unique(id, 4s)'}
  - {name: few, expect: len(earlier) < 2}
  - {name: rises, expect: n > last(earlier).n}
  - {name: next, expect: first(later).n = 1}
  - {name: followed, expect: len(later) >= 1}
  - {name: parent, expect: 'forall(p in around, p.n < 3)'}
  - {name: paid, expect: 'exists(p in payment, p.n = 2)'}
  - {name: deposit, expect: last(deposit).n < 2}
  - {name: both, expect: 'has(around) or has(payment) or has(earlier)'}
`, complete)
}

// truth is false, unknown or true, so that "and" is min and "or" is max.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func holds(known, is bool) truth {
	switch {
	case !known:
		return unknown
	case is:
		return yes
	}
	return no
}

type member struct {
	Record
	belongs truth
}

// collection has its members in order, and says on which side there may be more.
type collection struct {
	members            []member
	openStart, openEnd bool
}

type entry struct {
	from          []Record
	own           bool
	theirs, ours  func(Record) int
	before, after int // Masked if it is not set
	where         bool
	complete      bool
}

func (e entry) of(r Record) (c collection) {
	if r.Late || r.Time == Masked || e.ours(r) == Masked {
		return collection{openStart: true, openEnd: true}
	}
	from, to := r.Time-max(e.before, 0), r.Time+max(e.after, 0)
	c.openStart, c.openEnd = !e.complete, !e.complete
	for _, other := range e.from {
		if other.Time == Masked {
			continue
		}
		c.openStart, c.openEnd = c.openStart && other.Time > from, c.openEnd && other.Time < to
		tied := e.own && other.Time == r.Time && (other.Place == r.Place || other.Place < r.Place && e.before == Masked || other.Place > r.Place && e.after == Masked)
		belongs := holds(!e.where || other.OK != Masked, !e.where || other.OK == 1)
		if !other.Late && e.theirs(other) == e.ours(r) && from <= other.Time && other.Time <= to && !tied && belongs != no {
			c.members = append(c.members, member{other, belongs})
		}
	}
	slices.SortFunc(c.members, func(a, b member) int { return cmp.Or(a.Time-b.Time, a.Place-b.Place) })
	return c
}

func (c collection) exists(test func(Record) truth) truth {
	found := holds(!c.openStart && !c.openEnd, false)
	for _, m := range c.members {
		found = max(found, min(m.belongs, test(m.Record)))
	}
	return found
}

// n is that of the first or the last member, or Masked.
func (c collection) n(last bool) int {
	if len(c.members) == 0 {
		return Masked
	}
	m, open := c.members[0], c.openStart
	if last {
		m, open = c.members[len(c.members)-1], c.openEnd
	}
	if open || m.belongs != yes {
		return Masked
	}
	return m.N
}

// Outcomes judges the input by Rules.
func Outcomes(input, payments []Record, complete bool) map[string]schemas.Outcomes {
	id, parent := func(r Record) int { return r.ID }, func(r Record) int { return r.Parent }
	always := func(Record) truth { return yes }
	all := map[string]schemas.Outcomes{}
	for _, r := range input {
		twins := entry{input, true, id, id, 4, Masked, false, true}.of(r)
		earlier, later := entry{input, true, id, id, 5, Masked, false, complete}.of(r), entry{input, true, id, id, Masked, 3, true, complete}.of(r)
		around := entry{input, true, id, parent, 2, 2, false, complete}.of(r)
		payment, deposit := entry{payments, false, id, id, Masked, 4, false, complete}.of(r), entry{payments, false, parent, id, 3, Masked, true, complete}.of(r)
		for rule, outcome := range map[string]truth{
			"unique":   yes - twins.exists(always),
			"few":      holds(len(earlier.members) >= 2 || !earlier.openStart && !earlier.openEnd, len(earlier.members) < 2),
			"rises":    holds(r.N != Masked && earlier.n(true) != Masked, r.N > earlier.n(true)),
			"next":     holds(later.n(false) != Masked, later.n(false) == 1),
			"followed": later.exists(always),
			"parent":   yes - around.exists(func(p Record) truth { return holds(p.N != Masked, p.N >= 3) }),
			"paid":     payment.exists(func(p Record) truth { return holds(p.N != Masked, p.N == 2) }),
			"deposit":  holds(deposit.n(true) != Masked, deposit.n(true) < 2),
			"both":     max(around.exists(always), payment.exists(always), earlier.exists(always)),
		} {
			counts := all[rule]
			*[]*int64{&counts.Refuted, &counts.Unknown, &counts.Proved}[outcome]++
			all[rule] = counts
		}
	}
	return all
}

// OutcomesOf returns those of a status by rule.
func OutcomesOf(status *schemas.Status) map[string]schemas.Outcomes {
	all := map[string]schemas.Outcomes{}
	for _, rule := range status.Rules {
		all[rule.Name] = rule.Outcomes
	}
	return all
}
