package output

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// Tail reads a monitor's output topics from their start.
type Tail struct {
	Rules  *spec.Rules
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
			count, err := t.partitions(running, client, topic)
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

// partitions waits for the topic to exist, if it is followed.
func (t Tail) partitions(ctx context.Context, client *kafka.Client, topic string) (int, error) {
	return backoff.Retry(ctx, func() (int, error) {
		count, err := client.Partitions(ctx, topic)
		if !t.Follow || !errors.Is(err, kafka.ErrNoTopic) {
			err = backoff.Permanent(err)
		}
		return count, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(0))
}

func (t Tail) read(ctx context.Context, client *kafka.Client, p kafka.Partition, show func([]byte) error) error {
	kind := kindOf(t.Rules.Output, p.Topic)
	toJSON := JSONReader(kind)
	cursor := store.NewCursor(client, p, 0)
	for wait := time.Duration(0); ; wait = time.Second {
		err := cursor.Read(ctx, wait, func(s *kafka.Scanner) error {
			if kind == nil {
				return show(describeLetter(s.Headers()))
			}
			if s.Value == nil { // The stats of a group that is gone.
				return nil
			}
			json, err := toJSON(s.Value)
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

func describeLetter(headers []kafka.Header) []byte {
	h := headerValues(headers)
	letter := describe(h)
	return schemas.Marshal(map[string]string{"type": "rejected", "time": h[timeHeader], "kind": h[kindHeader], "summary": letter.Place + ": " + letter.Cause})
}
