package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/createpartitions"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/describeconfigs"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partitions asks the cluster how many partitions a topic has. It never creates the topic.
func (c *Client) Partitions(ctx context.Context, topic string) (int, error) {
	leaders, err := c.describe(ctx, topic)
	return len(leaders), err
}

// TopicID asks the cluster for the id of the topic that has a name now.
func (c *Client) TopicID(ctx context.Context, topic string) (TopicID, error) {
	leaders, err := c.describe(ctx, topic)
	if err != nil {
		return "", err
	}
	return leaders[0].topic, nil
}

func (c *Client) describe(ctx context.Context, topic string) (leaders []leader, err error) {
	err = c.retry(ctx, func() (err error) {
		leaders, err = c.lookUp(ctx, topic)
		return err
	})
	return leaders, err
}

// Topic describes a topic that must exist. Its settings apply only if it has to be created.
type Topic struct {
	Name       string
	Partitions int
	Config     map[string]string
	Preferred  map[string]string // settings that it does without if the cluster refuses them, as hosted ones do
}

// Ensure creates topics with the broker's default replication, or adds partitions to them, and returns once they are
// usable. It is safe when raced, and needs no permission but Describe for a topic that is as it should be.
func (c *Client) Ensure(ctx context.Context, topics ...Topic) error {
	var changed []Topic
	for _, topic := range topics {
		topic.Partitions = max(topic.Partitions, 1)
		grown := false
		err := c.retry(ctx, func() error {
			leaders, err := c.lookUp(ctx, topic.Name)
			if err != nil && !errors.Is(err, ErrNoTopic) || len(leaders) >= topic.Partitions {
				return err
			}
			grown = true
			if err := c.grow(ctx, topic, len(leaders)); err != nil {
				return err
			}
			// Look again: a rival may have made it with fewer partitions.
			return transient{fmt.Errorf("topic %q does not have %d partitions yet", topic.Name, topic.Partitions)}
		})
		if err != nil {
			return err
		}
		if grown {
			changed = append(changed, topic)
		}
	}
	for _, topic := range changed {
		for index := range topic.Partitions {
			if _, err := c.listOffset(ctx, Partition{topic.Name, index}, latest, readUncommitted); err != nil {
				return err
			}
		}
	}
	return nil
}

// grow asks the controller for a topic's missing partitions. It is no error if somebody else was quicker.
func (c *Client) grow(ctx context.Context, topic Topic, has int) error {
	return c.withAnyBroker(func(address string) error {
		view, err := c.metadataFrom(ctx, address)
		if err != nil {
			return err
		}
		if controller, ok := view.addresses[view.ControllerID]; ok {
			address = controller
		}
		if has == 0 {
			return c.create(ctx, address, topic)
		}
		return c.addPartitions(ctx, address, topic, has)
	})
}

func (c *Client) create(ctx context.Context, address string, topic Topic) error {
	const inEarnest, asTrial = false, true
	err := c.askToCreate(ctx, address, topic, inEarnest, topic.Config, topic.Preferred)
	if !refusesSettings(err) || len(topic.Preferred) == 0 {
		return err
	}
	// Each service words its refusal in its own way, so each setting is tried alone.
	accepted := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(topic.Preferred)) {
		value := topic.Preferred[name]
		switch err := c.askToCreate(ctx, address, topic, asTrial, topic.Config, map[string]string{name: value}); {
		case refusesSettings(err):
			slog.InfoContext(ctx, "creating a topic without a setting that Kafka refuses", "topic", topic.Name, "setting", name+"="+value, "cause", err)
		case err != nil:
			return err
		default:
			accepted[name] = value
		}
	}
	err = c.askToCreate(ctx, address, topic, inEarnest, topic.Config, accepted)
	if refusesSettings(err) && len(accepted) > 0 { // Not every service applies its limits to a trial.
		slog.InfoContext(ctx, "creating a topic with only the settings that it needs", "topic", topic.Name, "cause", err)
		return c.askToCreate(ctx, address, topic, inEarnest, topic.Config)
	}
	return err
}

func refusesSettings(err error) bool {
	return errors.Is(err, kafkago.PolicyViolation) || errors.Is(err, kafkago.InvalidConfiguration) || errors.Is(err, kafkago.InvalidRequest)
}

func (c *Client) askToCreate(ctx context.Context, address string, topic Topic, validateOnly bool, settings ...map[string]string) error {
	wanted := createtopics.RequestTopic{Name: topic.Name, NumPartitions: int32(topic.Partitions), ReplicationFactor: -1}
	for _, some := range settings {
		for name, value := range some {
			wanted.Configs = append(wanted.Configs, createtopics.RequestConfig{Name: name, Value: value})
		}
	}
	response, err := ask[*createtopics.Response](ctx, c, address, c.brokerTimeout(),
		&createtopics.Request{Topics: []createtopics.RequestTopic{wanted}, TimeoutMs: milliseconds(c.brokerTimeout()), ValidateOnly: validateOnly})
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		if kafkago.Error(result.ErrorCode) != kafkago.TopicAlreadyExists {
			return onTopic("Create", topic.Name).check(result.ErrorCode, result.ErrorMessage)
		}
	}
	return nil
}

func (c *Client) addPartitions(ctx context.Context, address string, topic Topic, has int) error {
	response, err := ask[*createpartitions.Response](ctx, c, address, c.brokerTimeout(), &createpartitions.Request{
		Topics:    []createpartitions.RequestTopic{{Name: topic.Name, Count: int32(topic.Partitions)}},
		TimeoutMs: milliseconds(c.brokerTimeout()),
	})
	if err != nil {
		return err
	}
	for _, result := range response.Results {
		err := onTopic("Alter", topic.Name).check(result.ErrorCode, result.ErrorMessage)
		if err != nil && !errors.Is(err, kafkago.InvalidPartitionNumber) {
			return fmt.Errorf("growing from %d partitions to %d: %w", has, topic.Partitions, err)
		}
	}
	return nil
}

// Config returns a topic's settings, defaults included.
func (c *Client) Config(ctx context.Context, topic string) (config map[string]string, err error) {
	resource := describeconfigs.RequestResource{ResourceType: int8(kmsg.ConfigResourceTypeTopic), ResourceName: topic}
	err = c.withLeader(ctx, Partition{Topic: topic}, func(l leader) (err error) {
		config, err = c.describeConfig(ctx, l.address, onTopic("DescribeConfigs", topic), resource)
		return err
	})
	return config, err
}

func (c *Client) describeConfig(ctx context.Context, address string, describe access, resource describeconfigs.RequestResource) (map[string]string, error) {
	response, err := ask[*describeconfigs.Response](ctx, c, address, 0, &describeconfigs.Request{Resources: []describeconfigs.RequestResource{resource}})
	if err != nil {
		return nil, err
	}
	if len(response.Resources) == 0 {
		return nil, describe.incomplete()
	}
	result, config := response.Resources[0], map[string]string{}
	for _, entry := range result.ConfigEntries {
		config[entry.ConfigName] = entry.ConfigValue
	}
	return config, describe.check(result.ErrorCode, result.ErrorMessage)
}

// CheckWrite names each of the topics on which the permission Write is missing, and writes nothing. A cluster that
// does not tell its clients what they may do passes.
func (c *Client) CheckWrite(ctx context.Context, topics ...string) error {
	var view cluster
	topics = slices.Compact(slices.Sorted(slices.Values(topics)))
	err := c.retryAnywhere(ctx, func(address string) (err error) {
		view, err = c.askMetadata(ctx, address, &kmsg.MetadataRequest{IncludeTopicAuthorizedOperations: true}, topics)
		return err
	})
	if err != nil {
		return err
	}
	var refusals []error
	for _, topic := range view.Topics {
		may := func(operation kmsg.ACLOperation) bool { return topic.AuthorizedOperations&(1<<operation) != 0 }
		hidden := kafkago.Error(topic.ErrorCode) == kafkago.TopicAuthorizationFailed
		// Whoever gets an answer may describe the topic, so a list without that operation was not filled in.
		if topic.Topic != nil && (hidden || may(kmsg.ACLOperationDescribe) && !may(kmsg.ACLOperationWrite)) {
			refusals = append(refusals, onTopic("Write", *topic.Topic).check(int16(kafkago.TopicAuthorizationFailed), ""))
		}
	}
	return errors.Join(refusals...)
}

// Offsets are the bounds of a partition.
type Offsets struct {
	Start  int64 // the first offset that retention has left
	Stable int64 // the first offset of an open transaction, or else End
	End    int64 // the high watermark
}

const (
	latest   = -1
	earliest = -2

	readUncommitted = 0
	readCommitted   = 1

	consumerReplica = -1
)

// Offsets returns the bounds of a partition, with Start ≤ Stable ≤ End.
func (c *Client) Offsets(ctx context.Context, p Partition) (o Offsets, err error) {
	o.Start, err = c.listOffset(ctx, p, earliest, readUncommitted)
	if err != nil {
		return Offsets{}, err
	}
	o.Stable, err = c.listOffset(ctx, p, latest, readCommitted)
	if err != nil {
		return Offsets{}, err
	}
	o.Stable = max(o.Stable, o.Start)
	o.End, err = c.listOffset(ctx, p, latest, readUncommitted)
	return o, err
}

// OffsetAt returns the first offset whose timestamp is t or later, or the stable offset if there is none.
func (c *Client) OffsetAt(ctx context.Context, p Partition, t time.Time) (int64, error) {
	// The end is asked for first, so that a record that arrives in between is not passed over.
	stable, err := c.listOffset(ctx, p, latest, readCommitted)
	if err != nil {
		return 0, err
	}
	offset, err := c.listOffset(ctx, p, max(t.UnixMilli(), 0), readCommitted)
	if offset < 0 {
		return stable, err
	}
	return offset, err
}

func (c *Client) listOffset(ctx context.Context, p Partition, timestamp int64, isolation int8) (offset int64, err error) {
	describe := onTopic("Describe", p.Topic)
	err = c.withLeader(ctx, p, func(l leader) error {
		response, err := ask[*listoffsets.Response](ctx, c, l.address, 0, &listoffsets.Request{
			ReplicaID:      consumerReplica,
			IsolationLevel: isolation,
			Topics: []listoffsets.RequestTopic{{Topic: p.Topic, Partitions: []listoffsets.RequestPartition{
				{Partition: int32(p.Index), CurrentLeaderEpoch: l.epoch, Timestamp: timestamp},
			}}},
		})
		if err != nil {
			return err
		}
		if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
			return describe.incomplete()
		}
		result := response.Topics[0].Partitions[0]
		offset = result.Offset
		return describe.check(result.ErrorCode, "")
	})
	return offset, err
}

// Topics lists, in order, those that the client may describe.
func (c *Client) Topics(ctx context.Context) (topics []string, err error) {
	err = c.retryAnywhere(ctx, func(address string) error {
		const newestNeeded = 9
		response, err := c.sendMetadata(ctx, address, new(kmsg.MetadataRequest), newestNeeded)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			if topic.Topic != nil {
				topics = append(topics, *topic.Topic)
			}
		}
		return nil
	})
	slices.Sort(topics)
	return topics, err
}
