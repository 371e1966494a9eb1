package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/operators/related"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

const (
	// A joiner's snapshot is renewed once a new owner would have to read so many bytes of rows again.
	snapshotBytes = 32 << 20
	// It is also renewed this often, so that the rows topic need keep nothing for as long as a window.
	snapshotEvery = 15 * time.Minute
	// A join that this rules file does not have is kept for so long after its last rows. During a rolling restart it may be the newer one.
	formerJoinKept = time.Hour

	// The other keys of the state topic start with a join's prefix.
	joinCheckpointKey = "checkpoint"
	snapshotKey       = "snapshot"
)

func joinPrefix(id uint64) string { return fmt.Sprintf("%016x/", id) }

// joinCheckpoint is how far a joinTask has come.
type joinCheckpoint struct {
	next     int64 // offset
	consumed int64 // by all its flushes
	topic    kafka.TopicID
	joins    map[string]*joinMark // by prefix
}

// joinMark is how far one join has come.
type joinMark struct {
	// Its snapshot has the deliveries before one offset, and its tallies those before the other.
	snapshot, judged int64
	memory           int64     // its budget since the snapshot
	at               time.Time // of the snapshot; or, for a join of another rules file, of its last rows
}

func (p *joinCheckpoint) code(c *wire.Codec) {
	c.Ints(&p.next, &p.consumed)
	wire.Text(c, &p.topic)
	wire.Map(c, &p.joins, wire.Pointer(func(m *joinMark, c *wire.Codec) {
		c.Ints(&m.snapshot, &m.judged, &m.memory)
		c.Time(&m.at)
	}))
}

// memoryShare is the same for each partition of each join, so that what one evicts depends on no other.
func (t *joinTask) memoryShare() int64 {
	return t.monitor.Rules.Memory / int64(t.joins.routing.Partitions*len(t.joins.Hosts()))
}

func (t *joinTask) restore(ctx context.Context) error {
	if resumed, err := t.resume(ctx); resumed || err != nil {
		return err
	}
	t.state = store.NewTable(t.client, t.topics.joinState(t.rows.Index))
	values, err := t.state.TakeOver(ctx)
	if err != nil {
		return err
	}
	if err := wire.ReadIfAny(values[joinCheckpointKey], t.stored.code); err != nil {
		return err
	}
	offsets, err := t.checkRows(ctx)
	if err != nil {
		return err
	}
	t.parts, t.next = map[string]bool{}, max(t.stored.next, offsets.Start)
	for key, value := range values {
		if value != nil && key != joinCheckpointKey {
			prefix, _, _ := strings.Cut(key, "/")
			t.parts[key] = t.stored.joins[prefix+"/"] != nil
		}
	}
	fresh := t.next
	for _, host := range t.joins.Hosts() {
		j, err := t.restoreJoiner(host, values, fresh)
		if err != nil {
			return err
		}
		t.joiners, t.next = append(t.joiners, j), min(t.next, j.snapshot)
	}
	return nil
}

// checkRows gives up the joins whose rows are gone. What the counters send next shows the gap in their history.
func (t *joinTask) checkRows(ctx context.Context) (offsets kafka.Offsets, err error) {
	id, err := t.client.TopicID(ctx, t.rows.Topic)
	if err == nil {
		offsets, err = t.client.Offsets(ctx, t.rows)
	}
	if err != nil {
		return offsets, err
	}
	if replaced := t.stored.topic != "" && t.stored.topic != id; replaced || t.stored.next > offsets.End {
		t.stored.joins, t.stored.next, t.lost = nil, offsets.Start, 1
		if offsets.End > offsets.Start { // It may be a copy, and judging a record twice would make a false claim.
			t.stored.next = offsets.Stable
		}
	}
	t.stored.topic = id
	if t.stored.joins == nil {
		t.stored.joins = map[string]*joinMark{}
	}
	for prefix, mark := range t.stored.joins {
		if mark.snapshot < offsets.Start {
			delete(t.stored.joins, prefix)
			t.lost = max(offsets.Start-mark.judged, 1)
		}
	}
	return offsets, nil
}

// restoreJoiner starts a join that has no mark at the given offset.
func (t *joinTask) restoreJoiner(host *related.Join, values map[string][]byte, fresh int64) (*joiner, error) {
	j, err := t.newJoiner(host)
	if err != nil {
		return nil, err
	}
	prefix := joinPrefix(j.ID)
	if t.stored.joins[prefix] == nil {
		t.stored.joins[prefix] = &joinMark{snapshot: fresh, judged: fresh}
	}
	j.joinMark = t.stored.joins[prefix]
	if j.memory == 0 {
		j.memory, j.at = t.memoryShare(), time.Now()
	}
	for source, table := range t.joins.tables {
		for _, run := range table[host.Index][t.rows.Index] {
			j.Load(source, run)
		}
	}
	if !t.parts[prefix+snapshotKey] {
		return j, nil
	}
	part := func(name string, data *[]byte) {
		if value := values[prefix+name]; value != nil {
			_, *data = wire.Split(value)
		}
	}
	return j, wire.Read(values[prefix+snapshotKey], func(c *wire.Codec) { j.Code(c, part) })
}

// noteOthers marks where the rows of the joins that this rules file does not have begin.
func (t *joinTask) noteOthers(d *delivery, offset int64) {
	note := func(id uint64) {
		if offset < t.stored.next || slices.ContainsFunc(t.joiners, func(j *joiner) bool { return j.ID == id }) {
			return
		}
		if t.stored.joins[joinPrefix(id)] == nil {
			t.stored.joins[joinPrefix(id)] = &joinMark{snapshot: offset, judged: offset}
		}
		t.stored.joins[joinPrefix(id)].at = time.Now()
	}
	for _, run := range d.runs {
		note(run.join)
	}
	for _, id := range d.joins {
		note(id)
	}
}

// store adds the checkpoint to the transaction, with the snapshots that are due.
func (t *joinTask) store(ctx context.Context) {
	t.stored.next = max(t.stored.next, t.next)
	own := map[string]bool{}
	for _, j := range t.joiners {
		own[joinPrefix(j.ID)], j.judged = true, max(j.judged, t.next)
		due := j.read >= snapshotBytes || time.Since(j.at) >= t.host.snapshotEvery || j.memory != t.memoryShare()
		if due && j.dirty && j.judged == t.next {
			t.takeSnapshot(ctx, j)
		}
	}
	maps.DeleteFunc(t.stored.joins, func(prefix string, mark *joinMark) bool {
		return !own[prefix] && time.Since(mark.at) > formerJoinKept && time.Since(t.began) > formerJoinKept
	})
	t.deleteParts(ctx, func(key string) bool {
		prefix, _, _ := strings.Cut(key, "/")
		return !t.parts[key] || t.stored.joins[prefix+"/"] == nil
	})
	t.transaction.put(ctx, t.state, joinCheckpointKey, wire.Append(nil, t.stored.code))
}

// takeSnapshot writes only the parts that are new.
func (t *joinTask) takeSnapshot(ctx context.Context, j *joiner) {
	prefix := joinPrefix(j.ID)
	used := map[string]bool{prefix + snapshotKey: true}
	format := wire.Join(wire.Latest, nil)
	part := func(name string, data *[]byte) {
		used[prefix+name] = true
		if !t.parts[prefix+name] {
			value := append(append(spare.Bytes.Take(len(format)+len(*data)), format...), *data...)
			t.transaction.add(ctx, dense(t.state.Put(nil, prefix+name, value))...)
			spare.Bytes.Give(value)
		}
	}
	t.transaction.put(ctx, t.state, prefix+snapshotKey, wire.Append(nil, func(c *wire.Codec) { j.Code(c, part) }))
	t.deleteParts(ctx, func(key string) bool { return strings.HasPrefix(key, prefix) && !used[key] })
	maps.Copy(t.parts, used)
	j.snapshot, j.memory, j.at, j.read, j.dirty = t.next, t.memoryShare(), time.Now(), 0, false
}

func (t *joinTask) deleteParts(ctx context.Context, unused func(key string) bool) {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(t.parts)), func(key string) bool { return !unused(key) })
	slices.Sort(keys)
	for _, key := range keys {
		delete(t.parts, key)
		t.transaction.put(ctx, t.state, key, nil)
	}
}
