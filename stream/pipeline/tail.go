package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/linkedin/goavro/v2"
	"golang.org/x/sync/errgroup"

	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// Tail reads a monitor's output topics from their start.
type Tail struct {
	Rules  *schemas.Rules
	Topics []string
	// Follow waits for more records, and for topics that do not exist yet, until the context ends.
	Follow bool
	// Show gets the JSON of each record, one at a time. Of a dead letter it gets the cause and position, not the bytes.
	Show func(json []byte) error
}

// Run reads every partition of the topics.
func (t Tail) Run(ctx context.Context) error {
	client, err := kafka.Dial(ctx, t.Rules.Kafka)
	if err != nil {
		return err
	}
	defer client.Close()
	var mutex sync.Mutex
	show := func(json []byte) error {
		mutex.Lock()
		defer mutex.Unlock()
		return t.Show(json)
	}
	tasks, running := errgroup.WithContext(ctx)
	for _, topic := range t.Topics {
		tasks.Go(func() error {
			count, err := client.Partitions(running, topic)
			for errors.Is(err, kafka.ErrNoTopic) && t.Follow && sleep(running, shortestPause) {
				count, err = client.Partitions(running, topic)
			}
			for index := range count {
				tasks.Go(func() error { return t.read(running, client, kafka.Partition{Topic: topic, Index: index}, show) })
			}
			return err
		})
	}
	if err := tasks.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (t Tail) read(ctx context.Context, client *kafka.Client, p kafka.Partition, show func([]byte) error) (err error) {
	var codec *goavro.Codec
	if kind := kindOf(t.Rules.Output, p.Topic); kind != nil {
		if codec, err = avroCodec(kind); err != nil {
			return err
		}
	}
	cursor := store.NewCursor(client, p, 0)
	for wait := time.Duration(0); ; wait = time.Second {
		err := cursor.Read(ctx, wait, func(s *kafka.Scanner) error {
			if codec == nil {
				return show(describeLetter(s.Headers()))
			}
			json, err := toJSON(codec, s.Value)
			if err != nil {
				return err
			}
			return show(json)
		})
		if err != nil || !t.Follow && cursor.AtEnd() {
			return err
		}
	}
}

// toJSON goes by the first byte, since a topic keeps the records of an earlier output format.
func toJSON(codec *goavro.Codec, value []byte) ([]byte, error) {
	const registryPrefix = 5
	read := codec.NativeFromSingle
	switch {
	case bytes.HasPrefix(value, []byte("{")):
		return value, nil
	case len(value) > registryPrefix && value[0] == 0:
		read, value = codec.NativeFromBinary, value[registryPrefix:]
	}
	native, _, err := read(value)
	if err != nil {
		return nil, fmt.Errorf("not a record that pacstream wrote: %w", err)
	}
	return codec.TextualFromNative(nil, native)
}

func describeLetter(headers []kafka.Header) []byte {
	h := headerValues(headers)
	letter := deadLetter(h)
	return schemas.Marshal(map[string]string{"type": "rejected", "time": h[timeHeader], "kind": h[kindHeader], "summary": letter.Place + ": " + letter.Cause})
}
