package live

import (
	"context"
	"errors"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators/monitor"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// The keys of the state topic that belong to no operator.
const (
	checkpointsKey = "places"
	progressKey    = "progress"
	topicIDsKey    = "topics"
	// createdKey is written only once, so a topic that lacks it has been deleted since.
	createdKey = "created"
	// These two are in the shared partition.
	idleKey    = "idle"
	requestKey = "request"
)

var emptyValue = wire.Append(nil, func(*wire.Codec) {})

func (d *decider) restore(ctx context.Context) error {
	d.state, d.shared = store.NewTable(d.client, d.topics.state()), store.NewTable(d.client, d.topics.shared())
	state, err := d.state.TakeOver(ctx)
	if err != nil {
		return err
	}
	shared, err := d.shared.TakeOver(ctx)
	if err != nil {
		return err
	}
	d.unmarked = state[createdKey] == nil
	if progress := state[progressKey]; d.unmarked && (progress == nil || wire.Format(progress[0]) != wire.Original) {
		return d.topics.stateLost()
	}
	var stored tick.State
	err = errors.Join(wire.ReadIfAny(state[checkpointsKey], stored.Code), wire.ReadIfAny(state[progressKey], d.progress.code),
		restoreOperators(d.operators, state), restoreOperators(d.operators, shared), d.alerts.Restore(state))
	partitions := lists.Map(d.tallied, worker.SourceOf)
	d.merger = tick.NewMerger(partitions, d.monitor.Rules.Tick, stored, time.Now())
	d.merger.WatchedUntil(d.progress.horizon)
	d.storedWeighed = d.merger.Weighed()
	if err != nil {
		return err
	}
	return d.checkTopicIDs(ctx, state)
}

// checkTopicIDs reads from its start a tallies topic that was made again. One that was copied with the state keeps its offsets.
func (d *decider) checkTopicIDs(ctx context.Context, state map[string][]byte) (err error) {
	if err := wire.ReadIfAny(state[topicIDsKey], d.codeTopicIDs); err != nil {
		return err
	}
	stored := d.topicIDs
	d.topicIDs = map[string]kafka.TopicID{}
	for _, topic := range d.topics.internal(d.tallied) {
		d.topicIDs[topic.Name], err = d.client.TopicID(ctx, topic.Name)
		if err != nil {
			return err
		}
	}
	replaced := func(topic string) bool { return stored[topic] != "" && stored[topic] != d.topicIDs[topic] }
	for i, input := range d.tallied {
		if replaced(d.topics.tallies(input).Topic) && !replaced(d.topics.state().Topic) {
			d.merger.Queues[i].Rewind()
		}
	}
	return nil
}

func (d *decider) codeTopicIDs(c *wire.Codec) { wire.Map(c, &d.topicIDs, wire.Text) }

// pinnedReader fails once a topic has been replaced by another of its name.
type pinnedReader struct {
	client
	ids map[string]kafka.TopicID
}

func (r pinnedReader) Fetch(ctx context.Context, p kafka.Partition, offset int64, wait kafka.Wait, into *kafka.Fetch) error {
	return r.FetchAt(ctx, p, kafka.Position{Topic: r.ids[p.Topic], Offset: offset}, wait, into)
}

// restoreOperators relies on a decider to pass over the keys that are not its own.
func restoreOperators(decider *monitor.Decider, values map[string][]byte) error {
	for key, value := range values {
		if err := decider.Restore(key, value); err != nil {
			return err
		}
	}
	return nil
}
