package live

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/offline"
	"pacstream/stream/output"
	"pacstream/stream/store"
	"pacstream/stream/worker"
)

const (
	// routingKey is in the positions topic, beside startsKey.
	routingKey = "/routing"
	// mostJoinPartitions bounds the messages, since every counter reports to each.
	mostJoinPartitions = 16
)

// rows is a partition of the topic that brings related records together.
func (t topics) rows(index int) kafka.Partition {
	return kafka.Partition{Topic: t.rules.Name + ".related", Index: index}
}

func (t topics) joinState(index int) kafka.Partition {
	return kafka.Partition{Topic: t.rules.Name + ".related-state", Index: index}
}

func (t topics) joinID(index int) string { return fmt.Sprintf("%s.join.%d", t.rules.Name, index) }

// joins is what a monitor needs for its rules across records. Only resting changes once the monitor is connected.
type joins struct {
	*related.Plan
	routing related.Routing
	origins []related.Origins     // by source
	tables  map[int]offline.Table // by source, of those that are files
	readers map[int]*sourceReader // by source, of the others but the input
	resting restingJoins
}

// sourceReader is for the counters of one of `sources`, which only feed the joins.
type sourceReader struct {
	setup
	program *worker.Program
}

func randomSecret() (secret [2]uint64) {
	var bytes [16]byte
	rand.Read(bytes[:])
	return [2]uint64{binary.LittleEndian.Uint64(bytes[:]), binary.LittleEndian.Uint64(bytes[8:])}
}

func (j *joins) code(c *wire.Codec) {
	wire.Int(c, &j.routing.Partitions)
	c.Uint64(&j.routing.Secret[0])
	c.Uint64(&j.routing.Secret[1])
	c.Require(j.routing.Partitions > 0)
}

// router is the task that settles the routing for good. Of instances that race, one wins.
type router struct {
	*setup
	joins     *joins
	positions *store.Table
	stored    []byte
}

func (r *router) restore(ctx context.Context) error {
	r.positions = store.NewTable(r.client, r.topics.positions(0))
	values, err := r.positions.TakeOver(ctx)
	r.stored = values[routingKey]
	return err
}

func (r *router) run(ctx context.Context, t *transaction) error {
	if r.stored != nil {
		return wire.Read(r.stored, r.joins.code)
	}
	return t.commitMessages(ctx, r.positions.Put(nil, routingKey, wire.Append(nil, r.joins.code)))
}

// prepareJoins follows the other start-up checks.
func (m *Monitor) prepareJoins(ctx context.Context, inputs []kafka.Partition) error {
	if m.monitor.Related == nil {
		return nil
	}
	j := &joins{Plan: m.monitor.Related, tables: map[int]offline.Table{}, readers: map[int]*sourceReader{}}
	values, err := store.NewTable(m.client, m.topics.positions(0)).Changes(ctx, 0)
	if stored := values[routingKey]; stored != nil {
		err = wire.Read(stored, j.code)
	} else if err == nil {
		j.routing = related.Routing{Partitions: min(len(inputs), mostJoinPartitions), Secret: m.host.secret()}
		err = m.own(ctx, m.topics.starterID(), func() task { return &router{setup: &m.setup, joins: j} })
	}
	m.joins = j
	for i := 0; err == nil && i < len(j.Sources); i++ {
		err = m.prepareSource(ctx, i)
	}
	if err != nil {
		return err
	}
	if _, err := m.ensureJoinTopics(ctx); err != nil {
		return err
	}
	return m.checkOwn(ctx, m.joinTopics())
}

func (m *Monitor) prepareSource(ctx context.Context, index int) (err error) {
	j, source := m.joins, m.joins.Sources[index]
	settings := source.Rules.Input
	origins := related.Origins{Names: settings.Topics, Files: source.Static()}
	if origins.Files {
		origins.Names = []string{settings.File}
	}
	j.origins = append(j.origins, origins)
	switch {
	case index == related.Input || !source.Used:
	case source.Static():
		j.tables[index], err = offline.ReadTable(ctx, m.monitor, index, j.routing)
	default:
		r := &sourceReader{setup: m.setup}
		r.monitor = m.monitor.ForSource(index, true)
		r.program, j.readers[index] = m.host.pool.NewProgram(r.monitor, worker.Mask{}), r
		r.program.Route(j.routing)
		r.format, err = decode.NewFormat(settings)
	}
	if err != nil {
		return settings.Name.Errorf("%w", err)
	}
	return nil
}

// rowPartitions lists those of the rows topic. Without joins there are none.
func (s *setup) rowPartitions() (partitions []kafka.Partition) {
	for index := 0; s.joins != nil && index < s.joins.routing.Partitions; index++ {
		partitions = append(partitions, s.topics.rows(index))
	}
	return partitions
}

func (s *setup) joinTopics() []kafka.Topic {
	count := s.joins.routing.Partitions
	return []kafka.Topic{
		logTopic(s.topics.rows(0).Topic, count), logTopic(s.topics.tallies(s.topics.rows(0)).Topic, count),
		output.Compacted(s.topics.joinState(0).Topic, count),
	}
}

// ensureJoinTopics also returns how many partitions each topic of each source has.
func (s *setup) ensureJoinTopics(ctx context.Context) (counts [][]int64, err error) {
	if s.joins == nil {
		return nil, nil
	}
	positions := output.Compacted(s.topics.positions(0).Topic, 1)
	counts = make([][]int64, len(s.joins.Sources))
	for i, source := range s.joins.Sources {
		for t := 0; source.Used && t < len(source.Rules.Input.Topics); t++ {
			topic := source.Rules.Input.Topics[t]
			count, err := s.client.Partitions(ctx, topic)
			if err != nil {
				return nil, fmt.Errorf("reading the source %s: %w", source.Name, err)
			}
			if count > related.MostPartitions {
				return nil, fmt.Errorf("%w: rules across records read topics of up to %d partitions, and %s has more", kafka.ErrMisconfigured, related.MostPartitions, topic)
			}
			counts[i], positions.Partitions = append(counts[i], int64(count)), max(positions.Partitions, count)
		}
	}
	return counts, s.client.Ensure(ctx, append(s.joinTopics(), positions)...)
}

// assigned lists the topics whose partitions the group shares out.
func (s *setup) assigned() []string {
	topics := s.monitor.Rules.Input.Topics
	if s.joins == nil {
		return topics
	}
	for source := range s.joins.Sources {
		if r := s.joins.readers[source]; r != nil {
			topics = slices.Concat(topics, r.monitor.Rules.Input.Topics)
		}
	}
	return append(slices.Clip(topics), s.topics.rows(0).Topic)
}

// sourceOf returns the source that reads a topic, and the topic's index there.
func (j *joins) sourceOf(topic string) (source, index int) {
	for source, s := range j.Sources {
		if index := slices.Index(s.Rules.Input.Topics, topic); s.Used && index >= 0 {
			return source, index
		}
	}
	return related.Input, -1
}

// idsOf lists the joins that read a source.
func (j *joins) idsOf(source int) (ids []uint64) {
	for _, join := range j.Hosts() {
		if join.Reads(source) {
			ids = append(ids, join.ID)
		}
	}
	return ids
}

// hashOf changes whenever a source comes to feed other joins.
func (j *joins) hashOf(source int) uint64 {
	return operators.Hash(fmt.Sprint(slices.Sorted(slices.Values(j.idsOf(source)))))
}

// joinWork is what the tasks of one assignment share for the joins.
type joinWork struct {
	counts [][]int64 // of partitions, by source and topic
	pace   *pace
	teams  map[int]*counters // by source
}

// startJoinWork adds the tasks that serve all of an instance's partitions.
func (m *Monitor) startJoinWork(ctx context.Context, start func(func() error), share *kafka.Generation, team *counters, counts [][]int64) {
	if m.joins == nil {
		return
	}
	m.joins.resting.keepOnly(share.Partitions)
	w := &joinWork{counts: counts, pace: newPace(&m.setup, counts), teams: map[int]*counters{related.Input: team}}
	for source, r := range m.joins.readers {
		w.teams[source] = newCounters(&r.setup, r.program, 0)
		start(func() error { w.teams[source].advertise(ctx, share.Advertise); return nil })
	}
	for _, team := range w.teams {
		team.joinWork = w
	}
	if own := lists.Without(share.Partitions, m.isRows); len(own) > 0 && len(own) < w.pace.partitions {
		start(func() error {
			return m.persist(ctx, "telling others how far counters have come", func() error { return w.pace.tell(ctx, own) })
		})
		start(func() error {
			return m.persist(ctx, "hearing how far counters have come", func() error { return w.pace.listen(ctx) })
		})
	}
}

func (s *setup) isRows(p kafka.Partition) bool {
	return s.joins != nil && p.Topic == s.topics.rows(0).Topic
}

// taskFor returns the task of an assigned partition. It is nil for one that someone has added to the rows topic.
func (c *counters) taskFor(p kafka.Partition) (id string, newTask func() task) {
	switch {
	case c.isRows(p) && p.Index >= c.joins.routing.Partitions:
		return "", nil
	case c.isRows(p):
		return c.topics.joinID(p.Index), func() task { return &joinTask{counters: c, rows: p} }
	case c.joins != nil:
		source, _ := c.joins.sourceOf(p.Topic)
		c = c.joinWork.teams[source]
	}
	return c.topics.counterID(p), func() task { return &counter{counters: c, input: p} }
}

// wait returns once the sources' jobs have ended.
func (j *joins) wait() {
	if j == nil {
		return
	}
	for _, r := range j.readers {
		r.program.Wait()
	}
}
