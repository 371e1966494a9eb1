package pipeline

import (
	"context"
	"errors"
	"fmt"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// bookmark is an offset of an input partition, with what it takes to tell whether the offset still means the same.
type bookmark struct {
	next int64      // the offset to fetch
	end  int64      // of the partition, as last seen
	last kafka.Mark // of the last batch that was read

	// All three are empty on brokers that have no topic ids.
	topic  kafka.TopicID
	former kafka.TopicID // the deleted topic whose name it took
	// home is the id of the positions topic. It changes if and only if the bookmark is copied elsewhere, unlike a
	// cluster's id, which its operator chooses.
	home kafka.TopicID
}

func (b *bookmark) code(c *wire.Codec) {
	c.Ints(&b.next, &b.end, &b.last.Next, &b.last.Checksum)
	wire.Text(c, &b.topic)
	wire.Text(c, &b.former)
	wire.Text(c, &b.home)
}

func (b *bookmark) advance(f *kafka.Fetch) {
	b.next, b.end = f.Next, f.End
	if n := len(f.Batches); n > 0 {
		b.last = f.Batches[n-1].Mark()
	}
}

// bind ties a bookmark to the topic that has the input's name now.
func (l *Live) bind(ctx context.Context, input kafka.Partition, b *bookmark) (err error) {
	if b.topic, err = l.client.TopicID(ctx, input.Topic); err != nil {
		return err
	}
	b.home, err = l.client.TopicID(ctx, l.topics.positions(0).Topic)
	return err
}

var errStaleTopic = errors.New("a broker has yet to hear that the topic was recreated")

// relocate finds where to go on in the topic that has taken the name of the bookmark's, and what is lost by that.
func (l *Live) relocate(ctx context.Context, input kafka.Partition, old bookmark) (b bookmark, lost entry, err error) {
	b = old
	if err := l.bind(ctx, input, &b); err != nil {
		return old, lost, err
	}
	if b.topic == old.topic || old.former != "" && b.topic == old.former {
		return old, lost, fmt.Errorf("%v: %w", input, errStaleTopic)
	}
	if b.former = ""; b.home == old.home {
		b.former = old.topic
	}
	if same, err := l.client.Holds(ctx, input, b.topic, old.last); err != nil || same {
		return b, lost, err // A copy that kept the offsets.
	}
	b.next, b.end, b.last = 0, 0, kafka.Mark{}
	if b.home == old.home {
		// Nobody can tell what the old topic got after the last look, so even a partition that was read to its end has a loss.
		return b, entry{lost: schemas.InputRecreated, consumed: max(old.end-old.next, 1)}, nil
	}
	if old.next == 0 {
		return b, lost, nil
	}
	// The monitor's own topics were copied, so this one likely was too. Counting a record twice would make a false claim.
	offsets, err := l.client.Offsets(ctx, input)
	b.next, b.end = offsets.Stable, offsets.End
	return b, entry{lost: schemas.InputMoved, consumed: max(offsets.Stable-offsets.Start, 1)}, err
}
