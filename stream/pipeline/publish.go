package pipeline

import (
	"bytes"
	"context"
	"fmt"

	"github.com/linkedin/goavro/v2"

	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
)

// publisher turns outputs into messages.
type publisher struct {
	output schemas.Output
	topics map[string]*outputTopic
}

type outputTopic struct {
	partitions int
	codec      *goavro.Codec // nil for JSON
	prefix     []byte        // the registry's framing; without a registry, Avro's single-object encoding is used
}

// kindOf returns an example of the records that an output topic holds, or nil for dead letters.
func kindOf(output schemas.Output, topic string) schemas.Published {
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

// avroCodec converts between a record's plain JSON and its Avro form.
func avroCodec(kind schemas.Published) (*goavro.Codec, error) {
	return goavro.NewCodecForStandardJSONFull(kind.AvroSchema())
}

// newPublisher creates the output topics, and registers their schemas.
func newPublisher(ctx context.Context, client *kafka.Client, names topics) (_ *publisher, err error) {
	p := &publisher{output: names.rules.Output, topics: map[string]*outputTopic{}}
	if err := client.Ensure(ctx, names.outputs()...); err != nil {
		return nil, err
	}
	for _, topic := range names.outputs() {
		t, kind := &outputTopic{}, kindOf(p.output, topic.Name)
		p.topics[topic.Name] = t
		if t.partitions, err = client.Partitions(ctx, topic.Name); err != nil {
			return nil, err
		}
		if kind == nil || p.output.Format != schemas.Avro {
			continue
		}
		if t.codec, err = avroCodec(kind); err == nil && p.output.Registry != nil {
			t.prefix, err = decode.Register(ctx, p.output.Registry, topic.Name, kind.AvroSchema())
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *publisher) appendAll(messages []kafka.Message, outputs []schemas.Published) ([]kafka.Message, error) {
	for _, output := range outputs {
		m, err := p.message(output)
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func (p *publisher) message(output schemas.Published) (kafka.Message, error) {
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
	value, err := p.topics[topic].encode(schemas.Marshal(output))
	if err != nil {
		return kafka.Message{}, fmt.Errorf("encoding a record for %s: %w", topic, err)
	}
	return p.route(topic, kafka.Message{Key: output.Key(), Value: value}), nil
}

func (p *publisher) route(topic string, m kafka.Message) kafka.Message {
	m.Partition = kafka.Partition{Topic: topic, Index: kafka.PartitionFor(m.Key, p.topics[topic].partitions)}
	return m
}

func (t *outputTopic) encode(json []byte) ([]byte, error) {
	if t.codec == nil {
		return json, nil
	}
	native, _, err := t.codec.NativeFromTextual(json)
	if err != nil {
		return nil, err
	}
	if t.prefix == nil {
		return t.codec.SingleFromNative(nil, native)
	}
	return t.codec.BinaryFromNative(bytes.Clone(t.prefix), native)
}
