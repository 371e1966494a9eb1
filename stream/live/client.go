package live

import (
	"context"
	"time"

	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/store"
)

// client is what a monitor asks of Kafka. The methods are those of a kafka.Client; a simulation has others.
type client interface {
	store.Reader
	output.Admin
	CheckWrite(ctx context.Context, topics ...string) error
	OffsetAt(context.Context, kafka.Partition, time.Time) (int64, error)
	Topics(context.Context) ([]string, error)
	TopicID(ctx context.Context, topic string) (kafka.TopicID, error)
	FetchAt(context.Context, kafka.Partition, kafka.Position, kafka.Wait, *kafka.Fetch) error
	Holds(context.Context, kafka.Partition, kafka.TopicID, kafka.Mark) (bool, error)
	Append(context.Context, []kafka.Message) error
	own(ctx context.Context, transactionalID string) (producer, error)
	Join(context.Context, kafka.Membership, func(context.Context, *kafka.Generation) error) error
	Close()
}

// producer is a kafka.Producer.
type producer interface {
	Write(context.Context, []kafka.Message) error
	Commit(context.Context, []kafka.Message) error
}

type kafkaClient struct{ *kafka.Client }

func dialKafka(ctx context.Context, config spec.Kafka) (client, error) {
	dialled, err := kafka.Dial(ctx, config)
	return kafkaClient{dialled}, err
}

func (k kafkaClient) own(ctx context.Context, transactionalID string) (producer, error) {
	return k.Own(ctx, transactionalID)
}
