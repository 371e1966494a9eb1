package pipeline

import (
	"context"
	"maps"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// startsKey cannot be the name of a topic, as the other keys of the positions topic are.
const startsKey = "/starts"

// starts holds, for each input topic, where the first run began its partitions.
type starts map[string][]bookmark

func (s *starts) code(c *wire.Codec) {
	wire.Map(c, (*map[string][]bookmark)(s), func(c *wire.Codec, all *[]bookmark) {
		wire.Slice(c, all, func(c *wire.Codec, b *bookmark) { b.code(c) })
	})
}

// agreeOnStarts reads the starts, and records them for a topic that is new. Of instances that race, one wins.
func (l *Live) agreeOnStarts(ctx context.Context, inputs []kafka.Partition) error {
	values, err := store.NewTable(l.client, l.topics.positions(0)).Changes(ctx, 0)
	if err != nil {
		return err
	}
	if added, err := l.completeStarts(ctx, values[startsKey], inputs); err != nil || !added {
		return err
	}
	producer, err := l.client.Own(ctx, l.topics.starterID())
	if err != nil {
		return err
	}
	table := store.NewTable(l.client, l.topics.positions(0))
	if values, err = table.TakeOver(ctx); err != nil {
		return err
	}
	if added, err := l.completeStarts(ctx, values[startsKey], inputs); err != nil || !added {
		return err
	}
	return commit(ctx, producer, table.Put(nil, startsKey, wire.Append(nil, l.starts.code)))
}

// completeStarts takes the stored starts, adds those that are missing, and reports whether any were.
func (l *Live) completeStarts(ctx context.Context, value []byte, inputs []kafka.Partition) (added bool, err error) {
	var stored starts
	if value != nil {
		if err := wire.Read(value, stored.code); err != nil {
			return false, err
		}
	}
	l.starts = starts{}
	maps.Copy(l.starts, stored)
	for _, input := range inputs {
		if stored[input.Topic] != nil {
			continue
		}
		var start bookmark
		if err := l.bind(ctx, input, &start); err != nil {
			return false, err
		}
		offsets, err := l.client.Offsets(ctx, input)
		if err != nil {
			return false, err
		}
		if start.next, start.end = offsets.Start, offsets.End; l.monitor.Rules.Input.Start == schemas.Latest {
			start.next = offsets.Stable
		}
		l.starts[input.Topic], added = append(l.starts[input.Topic], start), true
	}
	return added, nil
}
