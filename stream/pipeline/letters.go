package pipeline

import (
	"context"
	"fmt"

	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// DeadLetters describes the last few dead letters of each partition of their topic, latest first.
func (l *Live) DeadLetters(ctx context.Context) (letters []schemas.DeadLetter, err error) {
	const lastOffsets = 12
	topic := l.monitor.Rules.Output.Rejected
	for index := range l.publisher.topics[topic].partitions {
		partition := kafka.Partition{Topic: topic, Index: index}
		offsets, err := l.client.Offsets(ctx, partition)
		if err != nil {
			return nil, err
		}
		cursor := store.NewCursor(l.client, partition, max(offsets.Stable-lastOffsets, offsets.Start))
		for done := false; !done; done = done || cursor.AtEnd() {
			err := cursor.Read(ctx, 0, func(s *kafka.Scanner) error {
				if done = s.Offset >= offsets.Stable; !done {
					letters = append([]schemas.DeadLetter{deadLetter(headerValues(s.Headers()))}, letters...)
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return letters, nil
}

// headerValues keeps the last of each name, which is ours if the original record had one too.
func headerValues(headers []kafka.Header) map[string]string {
	values := map[string]string{}
	for _, header := range headers {
		values[string(header.Key)] = string(header.Value)
	}
	return values
}

func deadLetter(h map[string]string) schemas.DeadLetter {
	return schemas.DeadLetter{Place: fmt.Sprintf("topic %s, partition %s, offset %s", h[topicHeader], h[partitionHeader], h[offsetHeader]), Cause: h[causeHeader]}
}
