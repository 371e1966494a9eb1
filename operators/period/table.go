package period

import (
	"cmp"
	"maps"
	"slices"

	"pacstream/engine/derive"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// table is the sums of one rule in one period, with a row for each group that may have a member.
type table struct {
	period int64
	// Of all the period's records, whether or not `when` picks them.
	records, earliest, contradictions int64
	broken                            map[string]int64 // contradictions by line

	keys   []verdict.Key
	index  map[verdict.Key]int // nil while the keys are few
	counts []int64
	values []derive.Bounds
}

const fewKeys = 8

func newTable(period int64) *table { return &table{period: period, earliest: endOfTime} }

// size counts the table as a row too.
func (t *table) size() int { return 1 + len(t.keys) }

func (t *table) row(l *layout, i int) row {
	return row{t.counts[i*l.counts:][:l.counts], t.values[i*len(l.folds):][:len(l.folds)]}
}

func find[K ~string | ~[]byte](t *table, key K) (i int, found bool) {
	if t.index != nil {
		i, found = t.index[verdict.Key(key)]
		return i, found
	}
	for i := range t.keys {
		if string(t.keys[i]) == string(key) {
			return i, true
		}
	}
	return 0, false
}

// rowFor returns the index of a key's row, which it adds if that is new.
func rowFor[K ~string | ~[]byte](t *table, l *layout, key K) int {
	i, found := find(t, key)
	if found {
		return i
	}
	t.keys, t.counts, t.values = append(t.keys, verdict.Key(key)), append(t.counts, make([]int64, l.counts)...), l.appendStarts(t.values)
	if t.index == nil && len(t.keys) > fewKeys {
		t.index = map[verdict.Key]int{}
	}
	for t.index != nil && len(t.index) < len(t.keys) {
		t.index[t.keys[len(t.index)]] = len(t.index)
	}
	return len(t.keys) - 1
}

// merge returns how many rows it added.
func (t *table) merge(l *layout, other *table) (added int) {
	before := len(t.keys)
	t.records, t.earliest, t.contradictions = t.records+other.records, min(t.earliest, other.earliest), t.contradictions+other.contradictions
	operators.AddCounts(&t.broken, other.broken)
	for i, key := range other.keys {
		at := rowFor(t, l, key)
		into, more := t.row(l, at), other.row(l, i)
		for j, n := range more.counts {
			into.counts[j] += n
		}
		for j, f := range l.folds {
			f.apply(&into.values[j], &more.values[j])
		}
	}
	return len(t.keys) - before
}

func (t *table) code(c *wire.Codec, l *layout) {
	c.Ints(&t.period, &t.records, &t.earliest, &t.contradictions)
	wire.Map(c, &t.broken, wire.Int)
	keys := slices.Sorted(slices.Values(t.keys))
	wire.Slice(c, &keys, func(c *wire.Codec, key *verdict.Key) {
		wire.Text(c, key)
		at := rowFor(t, l, *key)
		r := t.row(l, at)
		wire.Row(c, r.counts)
		for i := range r.values {
			r.values[i].Code(c)
		}
	})
}

func inOrder(tables map[int64]*table) []*table {
	return slices.SortedFunc(maps.Values(tables), func(a, b *table) int { return cmp.Compare(a.period, b.period) })
}
