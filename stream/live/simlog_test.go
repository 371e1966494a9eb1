package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"pacstream/stream/kafka"
	"pacstream/stream/output"
)

// memoryLog has Kafka's topics and transactions. Only the goroutine that drives a simulation touches it.
type memoryLog struct {
	topics map[string]*memoryTopic
	owners map[string]*memoryOwner // by transactional id
}

type memoryTopic struct {
	config          map[string]string
	partitions      []*memoryPartition
	messages, bytes int   // ever written, before compression
	refusal         error // of every write
}

type memoryPartition struct {
	batches []*memoryBatch
	end     int64
	open    []*memoryBatch // of transactions that have not ended, oldest first
}

type memoryBatch struct {
	partition *memoryPartition
	base      int64
	messages  []kafka.Message
	aborted   bool
	encoded   *kafka.Batch
}

func (b *memoryBatch) next() int64 { return b.base + int64(len(b.messages)) }

type memoryOwner struct {
	epoch   int
	written []*memoryBatch
	began   time.Time
}

func (l *memoryLog) partition(p kafka.Partition) (*memoryPartition, error) {
	if topic := l.topics[p.Topic]; topic != nil && p.Index < len(topic.partitions) {
		return topic.partitions[p.Index], nil
	}
	return nil, fmt.Errorf("%w: %s", kafka.ErrNoTopic, p.Topic)
}

func (l *memoryLog) ensure(topic kafka.Topic) {
	if l.topics[topic.Name] == nil {
		l.topics[topic.Name] = &memoryTopic{config: topic.Config}
	}
	for t := l.topics[topic.Name]; len(t.partitions) < max(topic.Partitions, 1); {
		t.partitions = append(t.partitions, &memoryPartition{})
	}
}

// write appends messages, in a transaction if there is an owner.
func (l *memoryLog) write(messages []kafka.Message, owner *memoryOwner) error {
	batches := map[*memoryPartition]*memoryBatch{}
	for _, m := range messages {
		p, err := l.partition(m.Partition)
		if err != nil {
			return err
		}
		topic := l.topics[m.Partition.Topic]
		if topic.refusal != nil {
			return topic.refusal
		}
		if batches[p] == nil {
			batches[p] = &memoryBatch{partition: p, base: p.end}
			p.batches = append(p.batches, batches[p])
			if owner != nil {
				p.open, owner.written = append(p.open, batches[p]), append(owner.written, batches[p])
			}
		}
		const recordOverhead = 8
		m.Value = slices.Clone(m.Value)
		batches[p].messages, p.end = append(batches[p].messages, m), p.end+1
		topic.messages, topic.bytes = topic.messages+1, topic.bytes+output.Size(&m)+recordOverhead
	}
	return nil
}

// end commits or aborts a transaction. Its marker takes an offset in each partition.
func (o *memoryOwner) end(commit bool) {
	marked := map[*memoryPartition]bool{}
	for _, b := range o.written {
		p := b.partition
		b.aborted, p.open = !commit, slices.DeleteFunc(p.open, func(open *memoryBatch) bool { return open == b })
		if !marked[p] {
			marked[p], p.end = true, p.end+1
		}
	}
	o.written = nil
}

func (o *memoryOwner) fence() {
	o.end(false)
	o.epoch++
}

func (p *memoryPartition) offsets() kafka.Offsets {
	if len(p.open) > 0 {
		return kafka.Offsets{Stable: p.open[0].base, End: p.end}
	}
	return kafka.Offsets{Stable: p.end, End: p.end}
}

// truncate drops the batches from an offset on, as the election of a replica that was behind does.
func (p *memoryPartition) truncate(end int64) {
	p.batches, p.end = slices.DeleteFunc(p.batches, func(b *memoryBatch) bool { return b.base >= end }), end
}

func (p *memoryPartition) fetch(name kafka.Partition, offset int64, into *kafka.Fetch) {
	const mostBatches = 100
	into.Batches, into.Offsets = into.Batches[:0], p.offsets()
	into.Next = max(offset, into.Stable)
	first := sort.Search(len(p.batches), func(i int) bool { return p.batches[i].next() > offset })
	for _, b := range p.batches[first:] {
		switch {
		case b.base >= into.Stable:
			return
		case len(into.Batches) == mostBatches:
			into.Next = b.base
			return
		case b.aborted:
		case offset > b.base:
			into.Batches = append(into.Batches, kafka.NewBatch(name, b.base, offset, b.messages))
		default:
			if b.encoded == nil {
				b.encoded = new(kafka.NewBatch(name, b.base, 0, b.messages))
			}
			into.Batches = append(into.Batches, *b.encoded)
		}
	}
}

// committed returns what a consumer of the topic sees.
func (l *memoryLog) committed(topic string) (messages []kafka.Message) {
	for _, p := range l.topics[topic].partitions {
		for _, b := range p.batches {
			if !b.aborted && b.base < p.offsets().Stable {
				messages = append(messages, b.messages...)
			}
		}
	}
	return messages
}

// The methods of a node make it the client of one instance. Each request waits for the simulation to serve it.

func (n *node) Close() {}

func (n *node) CheckWrite(context.Context, ...string) error { return nil }

func (n *node) TopicID(_ context.Context, topic string) (kafka.TopicID, error) {
	return kafka.TopicID(topic), nil
}

func (n *node) Topics(context.Context) ([]string, error) {
	return nil, errors.New("no simulated monitor has a pattern")
}

func (n *node) Holds(context.Context, kafka.Partition, kafka.TopicID, kafka.Mark) (bool, error) {
	return false, errors.New("no simulated topic is ever replaced")
}

func (n *node) Ensure(ctx context.Context, topics ...kafka.Topic) error {
	return n.request(ctx, request{name: "ensure", serve: func() error {
		for _, topic := range topics {
			n.log.ensure(topic)
		}
		return nil
	}})
}

// about serves a request about a partition.
func (n *node) about(ctx context.Context, p kafka.Partition, r request, serve func(*memoryPartition)) error {
	r.name, r.serve = fmt.Sprint(r.name, " ", p.Topic, "/", p.Index), func() error {
		partition, err := n.log.partition(p)
		if err == nil {
			serve(partition)
		}
		return err
	}
	return n.request(ctx, r)
}

func (n *node) Partitions(ctx context.Context, topic string) (count int, err error) {
	err = n.about(ctx, kafka.Partition{Topic: topic}, request{name: "count"}, func(*memoryPartition) { count = len(n.log.topics[topic].partitions) })
	return count, err
}

func (n *node) Config(ctx context.Context, topic string) (config map[string]string, err error) {
	err = n.about(ctx, kafka.Partition{Topic: topic}, request{name: "config"}, func(*memoryPartition) { config = n.log.topics[topic].config })
	return config, err
}

func (n *node) Offsets(ctx context.Context, p kafka.Partition) (offsets kafka.Offsets, err error) {
	err = n.about(ctx, p, request{name: "offsets"}, func(partition *memoryPartition) { offsets = partition.offsets() })
	return offsets, err
}

// OffsetAt goes by whole batches.
func (n *node) OffsetAt(ctx context.Context, p kafka.Partition, t time.Time) (offset int64, err error) {
	err = n.about(ctx, p, request{name: "offset at"}, func(partition *memoryPartition) {
		offset = partition.offsets().Stable
		for _, b := range partition.batches {
			if slices.ContainsFunc(b.messages, func(m kafka.Message) bool { return !m.Time.Before(t) }) {
				offset = min(offset, b.base)
			}
		}
	})
	return offset, err
}

func (n *node) Fetch(ctx context.Context, p kafka.Partition, offset int64, wait kafka.Wait, into *kafka.Fetch) error {
	const bytesPerRecord = 50
	until := time.Now().Add(wait.For)
	ready := func() bool {
		partition, err := n.log.partition(p)
		return err != nil || (partition.offsets().Stable-offset)*bytesPerRecord >= int64(max(wait.Bytes, 1)) || !time.Now().Before(until)
	}
	var outOfRange error
	err := n.about(ctx, p, request{name: fmt.Sprint("fetch ", offset, wait.For), ready: ready}, func(partition *memoryPartition) {
		if offset > partition.end {
			outOfRange = kafka.ErrOutOfRange
		}
		partition.fetch(p, offset, into)
	})
	if err != nil {
		return err
	}
	return outOfRange
}

func (n *node) FetchAt(ctx context.Context, p kafka.Partition, at kafka.Position, wait kafka.Wait, into *kafka.Fetch) error {
	return n.Fetch(ctx, p, at.Offset, wait, into)
}

func (n *node) Append(ctx context.Context, messages []kafka.Message) error {
	name := fmt.Sprint("append ", messages[0].Partition, string(messages[0].Key))
	return n.request(ctx, request{name: name, serve: func() error { return n.log.write(messages, nil) }})
}

func (n *node) own(ctx context.Context, id string) (producer, error) {
	p := &memoryProducer{node: n, id: id}
	if n.fencesLate {
		return p, nil
	}
	return p, p.fence(ctx)
}

type memoryProducer struct {
	node  *node
	id    string
	owner *memoryOwner
	epoch int
	spent error
}

func (p *memoryProducer) fence(ctx context.Context) error {
	return p.node.request(ctx, request{name: "own " + p.id, serve: func() error {
		owners := p.node.log.owners
		if owners[p.id] == nil {
			owners[p.id] = &memoryOwner{}
		}
		owners[p.id].fence()
		p.owner, p.epoch = owners[p.id], owners[p.id].epoch
		return nil
	}})
}

func (p *memoryProducer) transact(ctx context.Context, step string, serve func() error) error {
	if p.owner == nil && p.spent == nil {
		p.spent = p.fence(ctx)
	}
	if p.spent == nil {
		p.spent = p.node.request(ctx, request{name: step + " " + p.id, owner: p.owner, serve: func() error {
			if p.owner.epoch != p.epoch {
				return kafka.ErrFenced
			}
			return serve()
		}})
	}
	return p.spent
}

func (p *memoryProducer) Write(ctx context.Context, messages []kafka.Message) error {
	return p.transact(ctx, "write", func() error {
		if p.owner.written == nil {
			p.owner.began = time.Now()
		}
		return p.node.log.write(messages, p.owner)
	})
}

func (p *memoryProducer) Commit(ctx context.Context, messages []kafka.Message) error {
	_ = p.Write(ctx, messages) // A failure spends the producer.
	return p.transact(ctx, "commit", func() error { p.owner.end(true); return nil })
}

// join differs from Kafka's in that a new owner does not wait for the old one to let go, which is the harder case.
func (n *node) Join(ctx context.Context, m kafka.Membership, work func(context.Context, *kafka.Generation) error) error {
	err := n.request(ctx, request{name: "join", serve: func() error { n.membership = &m; return nil }})
	stop, failed := func() {}, make(chan error, 1)
	defer func() { stop() }()
	member, leave := context.WithCancel(ctx)
	defer leave()
	for known := 0; member.Err() == nil && err == nil; {
		var share kafka.Generation
		changed := func() bool { return n.generation != known && !time.Now().Before(n.deafUntil) }
		if n.request(member, request{name: "heartbeat", ready: changed, serve: func() error { known, share = n.generation, n.share; return nil }}) != nil {
			continue
		}
		stop()
		generation, cancel := context.WithCancel(member)
		done := make(chan struct{})
		stop = func() { cancel(); <-done }
		go func() {
			defer close(done)
			if err := work(generation, &share); err != nil {
				failed <- err
				leave()
			}
		}()
	}
	if len(failed) > 0 {
		return <-failed
	}
	return err
}
