package pipeline

import (
	"context"
	"errors"
	"fmt"

	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// topics names what a monitor keeps in Kafka.
type topics struct{ rules *schemas.Rules }

func (t topics) state() kafka.Partition { return kafka.Partition{Topic: t.rules.Name + ".state"} }

// plans has a partition of its own, so that counters need not read the rest of the state.
func (t topics) plans() kafka.Partition { return kafka.Partition{Topic: t.state().Topic, Index: 1} }

// positions is a compacted topic because a consumer group's offsets expire, after which records would count twice.
func (t topics) positions(index int) kafka.Partition {
	return kafka.Partition{Topic: t.rules.Name + ".positions", Index: index}
}

func (t topics) tallies(input kafka.Partition) kafka.Partition {
	return kafka.Partition{Topic: t.rules.Name + ".tallies." + input.Topic, Index: input.Index}
}

func (t topics) counterID(input kafka.Partition) string {
	return fmt.Sprintf("%s.count.%s.%d", t.rules.Name, input.Topic, input.Index)
}

func (t topics) deciderID() string { return t.rules.Name + ".decide" }

func (t topics) starterID() string { return t.rules.Name + ".start" }

// Small segments let the log cleaner keep a compacted topic short, and so a takeover quick.
var compacted = map[string]string{
	"cleanup.policy": "compact", "segment.bytes": "33554432", "segment.ms": "3600000", "min.compaction.lag.ms": "0",
}

func (t topics) outputs() []kafka.Topic {
	out := t.rules.Output
	outputs := []kafka.Topic{
		{Name: out.Verdicts, Partitions: 1},
		{Name: out.Events, Partitions: 1},
		{Name: out.Stats, Partitions: 1, Config: compacted},
		// A dead letter may be as large as whatever the input topic allows.
		{Name: out.Rejected, Partitions: 1, Config: map[string]string{"max.message.bytes": "104857600", "cleanup.policy": "delete"}},
	}
	named := map[string]bool{"": true}
	for _, rule := range t.rules.Rules {
		if !named[rule.Refuted] {
			named[rule.Refuted] = true
			outputs = append(outputs, kafka.Topic{Name: rule.Refuted, Partitions: 1})
		}
	}
	return outputs
}

// inputs lists the input partitions as they are now, and makes sure that the internal topics have as many.
func (l *Live) inputs(ctx context.Context) ([]kafka.Partition, error) {
	var inputs []kafka.Partition
	internal := []kafka.Topic{
		{Name: l.topics.positions(0).Topic, Config: compacted},
		{Name: l.topics.state().Topic, Partitions: 2, Config: compacted},
	}
	for _, topic := range l.monitor.Rules.Input.Topics {
		count, err := inputPartitions(ctx, l.client, topic)
		if err != nil {
			return nil, err
		}
		for index := range count {
			inputs = append(inputs, kafka.Partition{Topic: topic, Index: index})
		}
		internal[0].Partitions = max(internal[0].Partitions, count)
		internal = append(internal, kafka.Topic{
			Name: l.topics.tallies(kafka.Partition{Topic: topic}).Topic, Partitions: count,
			Config: map[string]string{"cleanup.policy": "delete", "retention.ms": "604800000"},
		})
	}
	return inputs, l.client.Ensure(ctx, internal...)
}

func inputPartitions(ctx context.Context, client *kafka.Client, topic string) (int, error) {
	count, err := client.Partitions(ctx, topic)
	if errors.Is(err, kafka.ErrNoTopic) {
		err = fmt.Errorf("%w; pacstream never creates an input topic, so create it or correct input.topics", err)
	}
	return count, err
}

// checkPolicies refuses topics, made by someone else, that would lose state to retention or tallies to compaction.
func (l *Live) checkPolicies(ctx context.Context) error {
	policies := map[string]string{l.topics.state().Topic: "compact", l.topics.positions(0).Topic: "compact"}
	for _, topic := range l.monitor.Rules.Input.Topics {
		policies[l.topics.tallies(kafka.Partition{Topic: topic}).Topic] = "delete"
	}
	for topic, want := range policies {
		config, err := l.client.Config(ctx, topic)
		if err != nil {
			return err
		}
		if got := config["cleanup.policy"]; got != want {
			return fmt.Errorf("topic %s has cleanup.policy=%s, and needs cleanup.policy=%s", topic, got, want)
		}
	}
	return nil
}
