package period

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// Beside the ledger's keys there are clockKey, one for each partition, and under sumsPrefix and a rule's sumsHash one
// for the rule, one for each table and one for each group.
const (
	clockKey        = "clock"
	partitionPrefix = "partition/"
	sumsPrefix      = "sums/"
	tablePrefix     = "period/"
	groupPrefix     = "group/"
)

// storage is what a decider needs only to store and restore itself.
type storage struct {
	changed bool
	tables  map[*series]map[int64]*table // that have been restored, until Resume
	stale   map[string]bool              // the keys that today's rules file has no use for
}

func newStorage() storage {
	return storage{tables: map[*series]map[int64]*table{}, stale: map[string]bool{}}
}

func partitionKey(source operators.Source) string {
	return fmt.Sprintf("%s%s/%d", partitionPrefix, source.Name, source.Partition)
}

func (s *series) prefix() string { return sumsPrefix + s.sumsHash + "/" }

func (d *decider) Restore(key string, value []byte) error {
	if key != clockKey && !strings.HasPrefix(key, partitionPrefix) && !strings.HasPrefix(key, sumsPrefix) {
		return d.Ledger.Restore(key, value)
	}
	for _, s := range d.series {
		if rest, found := strings.CutPrefix(key, s.prefix()); found {
			return d.restoreSums(s, rest, value)
		}
	}
	switch {
	case value == nil:
		delete(d.stale, key)
	case d.Traits().Idle || strings.HasPrefix(key, sumsPrefix):
		d.stale[key] = true
	case key == clockKey:
		return wire.Read(value, d.code)
	default:
		return wire.Read(value, func(c *wire.Codec) {
			var source operators.Source
			codeSource(c, &source)
			d.clock.partition(source).code(c)
		})
	}
	return nil
}

func (d *decider) code(c *wire.Codec) {
	c.Ints(&d.counted)
	d.clock.code(c)
}

func (d *decider) restoreSums(s *series, key string, value []byte) error {
	if number, isTable := strings.CutPrefix(key, tablePrefix); isTable {
		period, err := strconv.ParseInt(number, 10, 64)
		if err != nil || value == nil {
			delete(d.tables[s], period)
			return err
		}
		if d.tables[s] == nil {
			d.tables[s] = map[int64]*table{}
		}
		d.tables[s][period] = &table{}
		return wire.Read(value, func(c *wire.Codec) { d.tables[s][period].code(c, &s.layout) })
	}
	if quoted, isGroup := strings.CutPrefix(key, groupPrefix); isGroup {
		text, err := strconv.Unquote(quoted)
		if err != nil || value == nil {
			delete(s.groups.byKey, verdict.Key(text))
			return err
		}
		g := &group{key: verdict.Key(text)}
		s.groups.byKey[g.key] = g
		return wire.Read(value, g.code)
	}
	return wire.ReadIfAny(value, s.code)
}

// Resume also deletes the sums of the rules that have changed, and forgets the topics that have left.
func (d *decider) Resume(now time.Time, step *operators.Step) {
	d.Ledger.Resume(now, step)
	for source, p := range d.clock.partitions {
		p.unstored = false
		d.clock.settle(p)
		if topics := d.background.Rules.Input.Topics; len(topics) > 0 && !slices.Contains(topics, source.Name) {
			d.stale[partitionKey(source)] = true
			delete(d.clock.partitions, source)
		}
	}
	for _, s := range d.series {
		s.add(&s.layout, inOrder(d.tables[s]))
		if len(s.by) == 0 {
			s.groups.byKey[""] = cmp.Or(s.groups.byKey[""], &group{periods: 1})
		}
		s.groups.findPresent()
		if !now.IsZero() {
			s.unstored, s.groups.unstored = map[int64]bool{}, map[verdict.Key]bool{}
		}
	}
	clear(d.tables)
}

func (d *decider) Changes(store func(string, []byte)) {
	for _, key := range slices.Sorted(maps.Keys(d.stale)) {
		store(key, nil)
	}
	clear(d.stale)
	if d.changed {
		d.changed = false
		store(clockKey, wire.Append(nil, d.code))
		for _, source := range slices.SortedFunc(maps.Keys(d.clock.partitions), compareSources) {
			if p := d.clock.partitions[source]; p.unstored {
				p.unstored = false
				store(partitionKey(source), wire.Append(nil, func(c *wire.Codec) { codeSource(c, &source); p.code(c) }))
			}
		}
		for _, s := range d.series {
			s.changes(store)
		}
	}
	d.Ledger.Changes(store)
}

func (s *series) changes(store func(string, []byte)) {
	store(s.prefix(), wire.Append(nil, s.code))
	for _, period := range slices.Sorted(maps.Keys(s.unstored)) {
		var value []byte
		if t := s.at(period).table; t != nil {
			value = wire.Append(nil, func(c *wire.Codec) { t.code(c, &s.layout) })
		}
		store(s.prefix()+tablePrefix+strconv.FormatInt(period, 10), value)
	}
	for _, key := range slices.Sorted(maps.Keys(s.groups.unstored)) {
		var value []byte
		if g := s.groups.byKey[key]; g != nil {
			value = wire.Append(nil, g.code)
		}
		store(s.prefix()+groupPrefix+strconv.Quote(string(key)), value)
	}
	clear(s.unstored)
	clear(s.groups.unstored)
}
