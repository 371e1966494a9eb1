package period

import (
	"fmt"
	"math/big"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lang"
	"pacstream/engine/reals"
	"pacstream/engine/reason"
)

// measure is what a row keeps for an aggregate, whichever period that is asked of.
type measure struct {
	function string
	of       *lang.Expr // nil for count()
	logical  int        // its rule in the program
	at       int        // its first count or value in a row

	value  *reason.Value
	unseen [2]derive.Bounds // by version: the value in a record that was not read
}

func (m *measure) String() string { return fmt.Sprint(m.function, m.of) }

func (m *measure) ofValues() bool { return m.function != "count" && m.function != "share" }

// The versions of a row's sums. A rule on which no knowledge bears has only the first.
const informed, bare = 0, 1

// A version starts with counts of the records that `when` surely picks, and that it may pick.
const sureMembers, possibleMembers, memberCounts = 0, 1, 2

// The counts of a condition: the members that surely meet it and surely fail it, and the records that may.
const surelyTrue, surelyFalse, possiblyTrue, possiblyFalse, conditionCounts = 0, 1, 2, 3, 4

// fold says how a value of a row takes in another. The greatest value is kept negated, as a least one.
type fold uint8

const (
	sum fold = iota
	least
	hull
)

var foldStarts = [...]derive.Bounds{sum: derive.Zero, least: derive.Highest, hull: derive.Nothing}

func (f fold) apply(into, more *derive.Bounds) {
	switch f {
	case sum:
		into.Add(more)
	case least:
		*into = into.Least(*more)
	default:
		*into = into.Hull(*more)
	}
}

// A mean keeps the sum of its sure members, and the range of the others' values.
var foldsOf = map[string][]fold{"sum": {sum}, "mean": {sum, hull}, "min": {least}, "max": {least}}

// layout places a rule's measures in a row. The counts of all versions are followed by those of masked fields.
type layout struct {
	scope    int // the rule in the program that says which records `when` picks
	measures []*measure
	versions int

	countsInVersion, valuesInVersion int
	counts                           int
	folds                            []fold // one for each value of a row
}

// measure returns the index of an aggregate's measure, which it adds if that is new.
func (l *layout) measure(a lang.Aggregate) int {
	m := &measure{function: a.Function, of: a.Of}
	if i := slices.IndexFunc(l.measures, func(other *measure) bool { return other.String() == m.String() }); i >= 0 {
		return i
	}
	l.measures = append(l.measures, m)
	return len(l.measures) - 1
}

func (l *layout) arrange(program *reason.Program, fields int) (err error) {
	l.versions, l.countsInVersion = 1, memberCounts
	if program.UsesKnowledge(l.scope) || slices.ContainsFunc(l.measures, func(m *measure) bool { return program.UsesKnowledge(m.logical) }) {
		l.versions = 2
	}
	for _, m := range l.measures {
		switch {
		case m.ofValues():
			m.at, l.folds = len(l.folds), append(l.folds, foldsOf[m.function]...)
			m.value, err = program.Value(m.of)
			if err != nil {
				return err
			}
			var schema column.Schema
			m.unseen[informed], m.unseen[bare] = program.NewJudge(&schema).NewValueReader(m.value, &schema).Unseen()
			if l.versions == 1 {
				m.unseen[informed] = m.unseen[bare]
			}
		case m.of != nil:
			m.at, l.countsInVersion = l.countsInVersion, l.countsInVersion+conditionCounts
		}
	}
	l.valuesInVersion, l.folds, l.counts = len(l.folds), slices.Repeat(l.folds, l.versions), l.versions*l.countsInVersion+fields
	return nil
}

// row is the sums of one group in one period, or one version of those.
type row struct {
	counts []int64
	values []derive.Bounds
}

func (l *layout) emptyRow() row { return row{make([]int64, l.counts), l.appendStarts(nil)} }

func (l *layout) appendStarts(values []derive.Bounds) []derive.Bounds {
	for _, f := range l.folds {
		values = append(values, foldStarts[f])
	}
	return values
}

func (l *layout) version(r row, version int) row {
	return row{r.counts[version*l.countsInVersion:], r.values[version*l.valuesInVersion:]}
}

// masked counts, for each of the claim's fields, the possible members that mask it.
func (l *layout) masked(r row) []int64 { return r.counts[l.versions*l.countsInVersion:] }

// take adds one record's value to the measure's part of a row, given whether the record is surely a member.
func (m *measure) take(own []derive.Bounds, value *derive.Bounds, sure bool) {
	switch m.function {
	case "mean":
		if sure {
			own[0].Add(value)
		} else {
			own[1] = own[1].Hull(*value)
		}
	case "sum":
		if sure {
			own[0].Add(value)
		} else {
			own[0].Add(new(value.Hull(derive.Zero)))
		}
	default:
		candidate := *value
		if m.function == "max" {
			candidate = value.Negated()
		}
		if !sure {
			candidate = candidate.Hull(derive.Highest)
		}
		own[0] = own[0].Least(candidate)
	}
}

// countless stands for a number of lost records that nothing bounds. Sums of a few of them are still exact as floats.
const countless = 1 << 44

// estimate returns the aggregate of one version of a row, to which so many unread records may belong.
func (m *measure) estimate(r row, version int, unread int64) reason.Estimate {
	sure, possible := r.counts[sureMembers], r.counts[possibleMembers]+unread
	e := reason.Estimate{MayLack: sure == 0, Lacks: possible == 0}
	switch {
	case m.of == nil:
		return reason.Estimate{Interval: countRange(sure, possible)}
	case m.function == "count":
		return reason.Estimate{Interval: countRange(r.counts[m.at+surelyTrue], r.counts[m.at+possiblyTrue]+unread)}
	case m.function == "sum":
		total := r.values[m.at]
		if unread > 0 {
			total.Add(new(m.unseen[version].Hull(derive.Zero).Times(derive.Exactly(unread))))
		}
		return reason.Estimate{Interval: total.Interval()}
	case e.Lacks:
	case m.function == "share":
		e.Interval = shareRange(r.counts[m.at:], unread)
	default:
		own := slices.Clone(r.values[m.at:][:len(foldsOf[m.function])])
		if unread > 0 {
			m.take(own, &m.unseen[version], false)
		}
		e.Interval = m.fromValues(own, sure, possible).Interval()
	}
	return e
}

func countRange(low, high int64) reals.Interval {
	i := reals.Point(new(big.Rat).SetInt64(low))
	if high >= countless {
		i.High.Value = nil
	} else if high > low {
		i.High.Value = new(big.Rat).SetInt64(high)
	}
	return i
}

// shareRange is lowest when each record that may fail does, and no other doubtful one is a member.
func shareRange(counts []int64, unread int64) reals.Interval {
	share := func(meet, fail, ofNone int64) reals.End {
		if meet+fail == 0 {
			return reals.End{Value: big.NewRat(ofNone, 1)}
		}
		return reals.End{Value: big.NewRat(meet, meet+fail)}
	}
	return reals.Interval{
		Low:  share(counts[surelyTrue], counts[possiblyFalse]+unread, 1),
		High: share(counts[possiblyTrue]+unread, counts[surelyFalse], 0),
	}
}

// fromValues returns a min, a max or a mean. A mean moves one way as doubtful members join, so it is furthest with all or none.
func (m *measure) fromValues(own []derive.Bounds, sure, possible int64) derive.Bounds {
	switch {
	case m.function == "min":
		return own[0]
	case m.function == "max":
		return own[0].Negated()
	case sure == 0:
		return own[1]
	}
	mean := own[0].Over(derive.Exactly(sure))
	if possible > sure {
		own[0].Add(new(own[1].Times(derive.Exactly(possible - sure))))
		mean = mean.Hull(own[0].Over(derive.Exactly(possible)))
	}
	return mean
}
