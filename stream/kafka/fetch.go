package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes is what a fetch usually asks for. A broker sends a larger first batch whole.
const fetchBytes = 1 << 20

// Wait lets a fetch return after For, or once it has Bytes. It asks for AtMost bytes, or else for a megabyte.
type Wait struct {
	For           time.Duration
	Bytes, AtMost int
}

// Fetch is the result of a fetch. The zero value is ready. Fetching into it again reuses its memory,
// which ends the life of its batches and their records.
type Fetch struct {
	Batches []Batch // committed data only
	Next    int64   // where to fetch next: past markers, aborted transactions and gaps
	Offsets

	buffer   []byte
	aborting map[int64]bool // producers inside an aborted transaction, at the batch being walked
}

// The versions of Fetch that name a topic by its name, and by its id (Kafka 3.1).
const (
	fetchByName = 11
	fetchByID   = 13
)

// Fetch reads committed records from offset on, in whichever topic has the name.
func (c *Client) Fetch(ctx context.Context, p Partition, offset int64, wait Wait, into *Fetch) error {
	return c.FetchFrom(ctx, p, "", offset, wait, into)
}

// FetchFrom is Fetch from the topic with the given id, unless that is empty. It returns ErrReplaced if another has its name.
func (c *Client) FetchFrom(ctx context.Context, p Partition, id TopicID, offset int64, wait Wait, into *Fetch) error {
	into.Batches, into.Next = into.Batches[:0], offset
	read := onTopic("Read", p.Topic)
	return c.withLeader(ctx, p, func(l leader) error {
		response, err := c.askLeader(ctx, p, id, l, fetchRequest(p, l, offset, wait), &into.buffer)
		if err != nil {
			return err
		}
		if err := read.check(response.ErrorCode, ""); err != nil {
			return err
		}
		if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
			// This is how a broker answers a client that is over its quota.
			sleep(ctx, time.Duration(response.ThrottleMillis)*time.Millisecond)
			return transient{fmt.Errorf("%v: the broker is throttling this client", p)}
		}
		result := &response.Topics[0].Partitions[0]
		if kafkago.Error(result.ErrorCode) == kafkago.OffsetOutOfRange {
			return fmt.Errorf("%w: %v has no offset %d", ErrOutOfRange, p, offset)
		}
		if err := read.check(result.ErrorCode, ""); err != nil {
			return err
		}
		into.Offsets = Offsets{Start: result.LogStartOffset, Stable: result.LastStableOffset, End: result.HighWatermark}
		return into.walk(&origin{p, offset}, result.RecordBatches, result.AbortedTransactions)
	})
}

func fetchRequest(p Partition, l leader, offset int64, wait Wait) *kmsg.FetchRequest {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.CurrentLeaderEpoch = int32(p.Index), l.epoch
	partition.FetchOffset, partition.PartitionMaxBytes = offset, int32(cmp.Or(wait.AtMost, fetchBytes))
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.ReplicaID, request.IsolationLevel = fetchByName, consumerReplica, readCommitted
	request.MaxWaitMillis, request.MinBytes = milliseconds(wait.For), int32(min(max(wait.Bytes, 1), int(partition.PartitionMaxBytes)))
	request.MaxBytes = math.MaxInt32 // the embedded broker omits aborted transactions on reaching this limit
	request.SessionEpoch = -1        // no session
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return request
}

// askLeader makes one attempt at a fetch, and sees to it that the answer is about the topic with the given id, if any.
func (c *Client) askLeader(ctx context.Context, p Partition, id TopicID, l leader, request *kmsg.FetchRequest, buffer *[]byte) (*kmsg.FetchResponse, error) {
	if id != "" {
		if err := c.expectID(p.Topic, id, l); err != nil {
			return nil, err
		}
		newest, err := c.newestVersions(ctx, l.address)
		if err != nil {
			return nil, err
		}
		if newest[kmsg.Fetch] >= fetchByID {
			request.Version = fetchByID
			copy(request.Topics[0].TopicID[:], id)
		}
	}
	response, err := askInPlace[*kmsg.FetchResponse](ctx, c, l.address, time.Duration(request.MaxWaitMillis)*time.Millisecond, request, buffer)
	if err != nil || id == "" || request.Version == fetchByID {
		return response, err
	}
	// Kafka 2.8 and 3.0 have ids but fetch by name. Ids never return, so one that is still there was there all along.
	leaders, err := c.lookUp(ctx, p.Topic)
	if err != nil {
		return nil, err
	}
	return response, c.expectID(p.Topic, id, leaders[0])
}

// expectID doubts a mismatch for a while, since what this client or one broker knows may be stale.
func (c *Client) expectID(topic string, id TopicID, l leader) error {
	if l.topic == id {
		return nil
	}
	c.forgetLeaders(topic)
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
	err := c.FetchFrom(ctx, p, id, mark.Next-1, Wait{}, &f)
	if errors.Is(err, ErrOutOfRange) {
		return false, nil
	}
	return len(f.Batches) > 0 && f.Batches[0].Mark() == mark, err
}

// reusable empties a buffer, or lets go of one that a rare huge batch has blown up.
func reusable(buffer []byte) []byte {
	const huge = 16 << 20
	if cap(buffer) > huge && len(buffer) < cap(buffer)/8 {
		return nil
	}
	return buffer[:0]
}
