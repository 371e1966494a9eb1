package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Position is an offset, with what it takes to tell whether the offset still means the same. Both Topic and Epochs
// may be empty, and then go unchecked.
type Position struct {
	Topic  TopicID
	Offset int64
	Epochs Epochs // from the Fetch that reached the offset
}

// Epochs says under which leaders an offset was reached. Each is Kafka's leader epoch plus one, so that zero is unknown.
type Epochs struct {
	Leader int64 // of the leader that served the last fetch
	Batch  int64 // of the leader that wrote the last batch read
}

func epochOf(leaderEpoch int32) int64 { return max(int64(leaderEpoch)+1, 0) }

// Truncation means that a partition's log has lost records up to a position, as after an unclean leader election.
type Truncation struct {
	Partition Partition
	// Resume is where later leaders began to write. No record from there on has been read.
	Resume int64
}

func (t *Truncation) Error() string {
	return fmt.Sprintf("%v was truncated, and written anew from offset %d", t.Partition, t.Resume)
}

// validate asks a new leader where the epoch of a position ends in its log (KIP-320). The fetch that follows names
// the same leader's epoch, so no election can come between the two.
func (c *Client) validate(ctx context.Context, p Partition, at Position, l leader) error {
	epoch := cmp.Or(at.Epochs.Batch, at.Epochs.Leader)
	if epoch == 0 || l.epoch < 0 || at.Epochs.Leader == epochOf(l.epoch) {
		return nil
	}
	if at.Topic != "" && at.Epochs.Leader > epochOf(l.epoch) {
		return transient{fmt.Errorf("%v: the broker that was asked has yet to hear of its latest leader", p)}
	}
	const forConsumers = 3 // the first version that needs no permission on the cluster
	newest, err := c.newestVersions(ctx, l.address)
	if err != nil || newest[kmsg.OffsetForLeaderEpoch] < forConsumers {
		return err
	}
	response, err := askInPlace[*kmsg.OffsetForLeaderEpochResponse](ctx, c, l.address, 0, &kmsg.OffsetForLeaderEpochRequest{
		Version: forConsumers, ReplicaID: consumerReplica,
		Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: p.Topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
			{Partition: int32(p.Index), CurrentLeaderEpoch: l.epoch, LeaderEpoch: int32(epoch - 1)},
		}}},
	}, new([]byte))
	if err != nil {
		return err
	}
	describe := onTopic("Describe", p.Topic)
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return describe.incomplete()
	}
	end := response.Topics[0].Partitions[0]
	if err := describe.check(end.ErrorCode, ""); err != nil || end.EndOffset < 0 { // A negative offset means that it cannot tell.
		return err
	}
	// A log that lacks the epoch of the last batch has lost that batch, however long the epoch before it is.
	if end.EndOffset < at.Offset || epochOf(end.LeaderEpoch) < at.Epochs.Batch {
		return &Truncation{p, end.EndOffset}
	}
	return nil
}

// expectID doubts a mismatch for a while, since what this client or one broker knows may be stale.
func (c *Client) expectID(topic string, id TopicID, l leader) error {
	if id == "" || l.topic == id {
		return nil
	}
	c.doubtLeaders(topic)
	return missing{fmt.Errorf("%w: %q", ErrReplaced, topic), briefDoubt}
}

// Mark tells a batch from any other, but not from a copy of it at the same offsets. The zero value marks none.
type Mark struct{ Next, Checksum int64 }

// Mark returns the batch's mark. Its checksum covers the producer, the timestamps and the records.
func (b *Batch) Mark() Mark { return Mark{b.Next, int64(b.int32At(atCRC))} }

// Holds reports whether a partition of the topic with the given id has the marked batch.
func (c *Client) Holds(ctx context.Context, p Partition, id TopicID, mark Mark) (bool, error) {
	if mark == (Mark{}) {
		return false, nil
	}
	var f Fetch
	err := c.FetchAt(ctx, p, Position{Topic: id, Offset: mark.Next - 1}, Wait{}, &f)
	if errors.Is(err, ErrOutOfRange) {
		return false, nil
	}
	return len(f.Batches) > 0 && f.Batches[0].Mark() == mark, err
}
