package live

import (
	"context"
	"fmt"
	"slices"

	"pacstream/engine/lists"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/worker"
)

// topics names what a monitor keeps in Kafka.
type topics struct{ rules *spec.Rules }

func (t topics) state() kafka.Partition { return kafka.Partition{Topic: t.rules.Name + ".state"} }

// shared holds what instances tell each other, so that they need not read the rest of the state: plans from the
// decider, and to it the reports of idle partitions and requests for its state.
func (t topics) shared() kafka.Partition { return kafka.Partition{Topic: t.state().Topic, Index: 1} }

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

// internal lists the topics that only the monitor reads. The inputs are in order.
func (t topics) internal(inputs []kafka.Partition) []kafka.Topic {
	all := []kafka.Topic{output.Compacted(t.positions(0).Topic, 1), output.Compacted(t.state().Topic, 2)}
	for _, input := range inputs {
		if input.Index == 0 {
			all = append(all, logTopic(t.tallies(input).Topic, 1))
		}
		all[0].Partitions, all[len(all)-1].Partitions = max(all[0].Partitions, input.Index+1), input.Index+1
	}
	return all
}

// logTopic describes one whose messages are read once, soon after they are written.
func logTopic(name string, partitions int) kafka.Topic {
	return kafka.Topic{
		Name: name, Partitions: partitions,
		Config: map[string]string{"cleanup.policy": "delete"}, Preferred: map[string]string{"retention.ms": "604800000"},
	}
}

// inputs lists the input partitions as they are now.
func (s *setup) inputs(ctx context.Context) (inputs []kafka.Partition, err error) {
	for _, topic := range s.monitor.Rules.Input.Topics {
		partitions, err := worker.InputPartitions(ctx, s.client.Partitions, topic)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, partitions...)
	}
	return inputs, nil
}

// ensureTopics makes those of the monitor's own that were deleted, and grows them with the inputs. It returns the
// input partitions, and what ensureJoinTopics does.
func (s *setup) ensureTopics(ctx context.Context) (inputs []kafka.Partition, counts [][]int64, err error) {
	if inputs, err = s.inputs(ctx); err != nil {
		return nil, nil, err
	}
	if counts, err = s.ensureJoinTopics(ctx); err != nil {
		return nil, nil, err
	}
	return inputs, counts, s.client.Ensure(ctx, slices.Concat(s.topics.internal(inputs), s.publisher.Topics)...)
}

// checkOwn refuses topics, made by someone else, that would lose state to retention or tallies to compaction, and
// any that the monitor may not write.
func (s *setup) checkOwn(ctx context.Context, internal []kafka.Topic, outputs ...kafka.Topic) error {
	for _, topic := range internal {
		config, err := s.client.Config(ctx, topic.Name)
		if err != nil {
			return err
		}
		if got, want := config["cleanup.policy"], topic.Config["cleanup.policy"]; got != want {
			return fmt.Errorf("topic %s has cleanup.policy=%s, and needs cleanup.policy=%s", topic.Name, got, want)
		}
	}
	written := lists.Map(slices.Concat(internal, outputs), func(topic kafka.Topic) string { return topic.Name })
	return s.client.CheckWrite(ctx, written...)
}
