// Package output writes and reads what a monitor publishes: verdicts, stats, events, refuted records and dead letters.
package output

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/linkedin/goavro/v2"

	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
)

// Admin is the part of a kafka.Client that makes and describes topics.
type Admin interface {
	Ensure(context.Context, ...kafka.Topic) error
	Partitions(ctx context.Context, topic string) (int, error)
	Config(ctx context.Context, topic string) (map[string]string, error)
}

// Compacted describes a compacted topic. Small segments let the log cleaner keep it short, and so a takeover quick.
// Confluent Cloud takes none under 50 MiB.
func Compacted(name string, partitions int) kafka.Topic {
	return kafka.Topic{
		Name: name, Partitions: partitions, Config: map[string]string{"cleanup.policy": "compact"},
		Preferred: map[string]string{"segment.bytes": "67108864", "segment.ms": "3600000", "min.compaction.lag.ms": "0"},
	}
}

// Publisher turns outputs into messages. It is safe for concurrent use.
type Publisher struct {
	// Topics lists the output topics as they were found. Ensuring them makes a deleted one again.
	Topics []kafka.Topic

	output      spec.Output
	formats     map[string]*format
	letterBytes atomic.Int64 // the most that the topic of dead letters takes
}

// format is how the records of one topic are written.
type format struct {
	partitions int
	codec      *goavro.Codec // nil for JSON
	prefix     []byte        // the registry's framing; without a registry, Avro's single-object encoding is used
}

// kindOf returns an example of the records that an output topic holds, or nil for dead letters.
func kindOf(output spec.Output, topic string) schemas.Published {
	switch topic {
	case output.Verdicts:
		return schemas.Verdict{}
	case output.Stats:
		return schemas.Stats{}
	case output.Events:
		return schemas.Event{}
	case output.Rejected:
		return nil
	}
	return schemas.Refuted{}
}

// NewPublisher creates the output topics, and registers their schemas.
func NewPublisher(ctx context.Context, admin Admin, rules *spec.Rules) (*Publisher, error) {
	out := rules.Output
	p := &Publisher{output: out, formats: map[string]*format{}}
	topics := []kafka.Topic{{Name: out.Verdicts}, {Name: out.Events}, Compacted(out.Stats, 1)}
	for _, rule := range rules.Rules {
		topics = append(topics, kafka.Topic{Name: rule.Refuted})
	}
	for _, topic := range topics {
		if err := p.open(ctx, admin, topic); err != nil {
			return nil, err
		}
	}
	if !p.KeepsDeadLetters() {
		return p, nil
	}
	return p, p.openDeadLetters(ctx, admin, rules.Input.Topics)
}

func (p *Publisher) open(ctx context.Context, admin Admin, topic kafka.Topic) (err error) {
	if topic.Name == "" || p.formats[topic.Name] != nil {
		return nil
	}
	if err := admin.Ensure(ctx, topic); err != nil {
		return err
	}
	topic.Partitions, err = admin.Partitions(ctx, topic.Name)
	if err != nil {
		return err
	}
	f, kind := &format{partitions: topic.Partitions}, kindOf(p.output, topic.Name)
	p.Topics, p.formats[topic.Name] = append(p.Topics, topic), f
	if kind == nil || p.output.Format != spec.Avro {
		return nil
	}
	f.codec, err = goavro.NewCodecForStandardJSONFull(kind.AvroSchema())
	if err == nil && p.output.Registry != nil {
		f.prefix, err = decode.Register(ctx, p.output.Registry, topic.Name, kind.AvroSchema())
	}
	return err
}

// Partitions returns how many an output topic has.
func (p *Publisher) Partitions(topic string) int { return p.formats[topic].partitions }

// Message encodes an output for its topic.
func (p *Publisher) Message(output schemas.Published) (kafka.Message, error) {
	topic := p.output.Events
	switch output := output.(type) {
	case schemas.Verdict:
		topic = p.output.Verdicts
	case schemas.Stats:
		topic = p.output.Stats
	case schemas.Tombstone:
		return p.route(p.output.Stats, kafka.Message{Key: output.Key()}), nil
	case schemas.Refuted:
		topic = output.Destination
	}
	value, err := p.formats[topic].encode(schemas.Marshal(output))
	if err != nil {
		return kafka.Message{}, fmt.Errorf("encoding a record for %s: %w", topic, err)
	}
	return p.route(topic, kafka.Message{Key: output.Key(), Value: value}), nil
}

func (p *Publisher) route(topic string, m kafka.Message) kafka.Message {
	m.Partition = kafka.Partition{Topic: topic, Index: kafka.PartitionFor(m.Key, p.Partitions(topic))}
	return m
}

func (f *format) encode(json []byte) ([]byte, error) {
	if f.codec == nil {
		return json, nil
	}
	native, _, err := f.codec.NativeFromTextual(json)
	if err != nil {
		return nil, err
	}
	if f.prefix == nil {
		return f.codec.SingleFromNative(nil, native)
	}
	return f.codec.BinaryFromNative(bytes.Clone(f.prefix), native)
}
