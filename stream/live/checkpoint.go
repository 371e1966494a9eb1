package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/tick"
)

// checkpoint is an offset of an input partition, with what it takes to tell whether the offset still means the same.
type checkpoint struct {
	next   int64      // the offset to fetch
	end    int64      // of the partition, as last seen
	last   kafka.Mark // of the last batch that was read
	epochs kafka.Epochs

	// All three are empty on brokers that have no topic ids.
	topic  kafka.TopicID
	former kafka.TopicID // the deleted topic whose name it took
	// home is the id of the positions topic. It changes if and only if the checkpoint is copied elsewhere, unlike a
	// cluster's id, which its operator chooses.
	home kafka.TopicID
}

func (b *checkpoint) code(c *wire.Codec) {
	c.Ints(&b.next, &b.end, &b.last.Next, &b.last.Checksum)
	wire.Text(c, &b.topic)
	wire.Text(c, &b.former)
	wire.Text(c, &b.home)
	if c.Since(wire.Guarded) {
		c.Ints(&b.epochs.Leader, &b.epochs.Batch)
	}
}

func (b *checkpoint) advance(f *kafka.Fetch) {
	b.next, b.end, b.epochs = f.Next, f.End, f.Epochs
	if n := len(f.Batches); n > 0 {
		b.last = f.Batches[n-1].Mark()
	}
}

// seek moves to an offset that was not reached by reading, and so has no epochs until the next fetch.
func (b *checkpoint) seek(offset int64) { b.next, b.epochs = offset, kafka.Epochs{} }

// read fetches at a checkpoint, and moves it on. If the records that belong there are gone, it fetches none, moves the
// checkpoint to where reading can go on, and returns what is lost by that.
func (s *setup) read(ctx context.Context, input kafka.Partition, b *checkpoint, wait kafka.Wait, f *kafka.Fetch) (lost tick.Entry, err error) {
	cause := s.client.FetchAt(ctx, input, kafka.Position{Topic: b.topic, Offset: b.next, Epochs: b.epochs}, wait, f)
	if cause == nil {
		b.advance(f)
		return lost, nil
	}
	truncation, truncated := errors.AsType[*kafka.Truncation](cause)
	if !truncated && !errors.Is(cause, kafka.ErrOutOfRange) && !errors.Is(cause, kafka.ErrReplaced) {
		return lost, cause
	}
	f.Offsets, err = s.client.Offsets(ctx, input)
	if err != nil {
		return lost, err
	}
	switch {
	case errors.Is(cause, kafka.ErrReplaced):
		*b, lost, err = s.relocate(ctx, input, *b)
	case truncated:
		// The log may have grown after the last look, so this is the least that it has lost.
		lost = tick.Entry{Lost: schemas.InputTruncated, Consumed: max(max(b.end, b.next)-truncation.Resume, 1)}
		b.end, b.last = f.End, kafka.Mark{}
		b.seek(truncation.Resume)
	case b.next < f.Start:
		lost = tick.Entry{Lost: schemas.InputExpired, Consumed: f.Start - b.next}
		b.seek(f.Start)
	case b.next > f.End:
		// Its records may be new or may be ones that were counted. Counting one twice would make a false claim.
		lost = tick.Entry{Lost: schemas.InputRewound, Consumed: max(f.Stable-f.Start, 1)}
		b.seek(f.Stable)
	}
	if err == nil && lost.Consumed > 0 {
		slog.WarnContext(ctx, "records were lost", "topic", input.Topic, "partition", input.Index, "records", lost.Consumed, "cause", lost.Lost)
	}
	return lost, err
}

// bind ties a checkpoint to the topic that has the input's name now.
func (s *setup) bind(ctx context.Context, input kafka.Partition, b *checkpoint) (err error) {
	b.topic, err = s.client.TopicID(ctx, input.Topic)
	if err != nil {
		return err
	}
	b.home, err = s.client.TopicID(ctx, s.topics.positions(0).Topic)
	return err
}

var errStaleTopic = errors.New("a broker has yet to hear that the topic was recreated")

// relocate finds where to go on in the topic that has taken the name of the checkpoint's, and what is lost by that.
func (s *setup) relocate(ctx context.Context, input kafka.Partition, old checkpoint) (b checkpoint, lost tick.Entry, err error) {
	b = old
	if err := s.bind(ctx, input, &b); err != nil {
		return old, lost, err
	}
	if b.topic == old.topic || old.former != "" && b.topic == old.former {
		return old, lost, fmt.Errorf("%v: %w", input, errStaleTopic)
	}
	b.former, b.epochs = "", kafka.Epochs{} // Even a copy has leaders of its own.
	if b.home == old.home {
		b.former = old.topic
	}
	if same, err := s.client.Holds(ctx, input, b.topic, old.last); err != nil || same {
		return b, lost, err // A copy that kept the offsets.
	}
	b.next, b.end, b.last = 0, 0, kafka.Mark{}
	if b.home == old.home {
		// Nobody can tell what the old topic got after the last look, so even a partition that was read to its end has a loss.
		return b, tick.Entry{Lost: schemas.InputRecreated, Consumed: max(old.end-old.next, 1)}, nil
	}
	if old.next == 0 {
		return b, lost, nil
	}
	// The monitor's own topics were copied, so this one likely was too. Counting a record twice would make a false claim.
	offsets, err := s.client.Offsets(ctx, input)
	b.next, b.end = offsets.Stable, offsets.End
	return b, tick.Entry{Lost: schemas.InputMoved, Consumed: max(offsets.Stable-offsets.Start, 1)}, err
}
