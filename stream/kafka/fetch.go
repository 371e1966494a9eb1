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
// It may return sooner, even with nothing, when it shares a request with the fetch of another partition.
type Wait struct {
	For           time.Duration
	Bytes, AtMost int
}

// Fetch is the result of a fetch. The zero value is ready. Fetching into it again reuses its memory,
// which ends the life of its batches and their records.
type Fetch struct {
	Batches []Batch // committed data only
	Next    int64   // where to fetch next: past markers, aborted transactions and gaps
	Epochs  Epochs  // of Next
	Offsets

	buffer     []byte
	batchBytes int            // the mean size of the last answer's batches
	aborting   map[int64]bool // producers inside an aborted transaction, at the batch being walked
}

// The versions of Fetch that name a topic by its name, and by its id (Kafka 3.1).
const (
	fetchByName = 11
	fetchByID   = 13
)

var errThrottled = errors.New("the broker is throttling this client")

// Fetch reads committed records from offset on, in whichever topic has the name.
func (c *Client) Fetch(ctx context.Context, p Partition, offset int64, wait Wait, into *Fetch) error {
	return c.FetchAt(ctx, p, Position{Offset: offset}, wait, into)
}

// FetchAt is Fetch that makes sure that a position still means what it did. It returns ErrReplaced if another topic
// has the name, and a *Truncation if the log no longer leads up to the position.
func (c *Client) FetchAt(ctx context.Context, p Partition, at Position, wait Wait, into *Fetch) error {
	into.Batches, into.Next, into.Epochs = into.Batches[:0], at.Offset, at.Epochs
	return c.withLeader(ctx, p, func(l leader) error {
		if err := c.expectID(p.Topic, at.Topic, l); err != nil {
			return err
		}
		if err := c.validate(ctx, p, at, l); err != nil {
			return err
		}
		err := c.fetchOnce(ctx, p, at, l, wait, into)
		if err == nil {
			into.Epochs.Leader = epochOf(l.epoch)
		}
		return err
	})
}

func (c *Client) fetchOnce(ctx context.Context, p Partition, at Position, l leader, wait Wait, into *Fetch) error {
	pool, err := c.pool(l.address)
	if err != nil {
		return err
	}
	version, err := c.fetchVersion(ctx, l.address, at.Topic)
	if err != nil {
		return err
	}
	allowed := pool.fetchSize.apply(cmp.Or(wait.AtMost, fetchBytes))
	fetch := partitionFetch{
		partition: p, Position: at, leaderEpoch: l.epoch, deadline: time.Now().Add(wait.For),
		least: max(wait.Bytes, 1), most: allowed,
	}
	last := c.lastFetch(p)
	shared := wait.For > 0 && last < busyBytes
	var response *kmsg.FetchResponse
	if shared {
		fetch.most = min(fetch.most, pollBytes)
		response, err = c.poller(pollKind{l.address, version, fetch.least == 1}).wait(ctx, fetch, last)
	} else {
		fetch.most = pool.fetchSize.wholeBatches(fetch.most, into.batchBytes)
		response, err = c.sendFetch(ctx, l.address, fetchRequest(version, fetch), &into.buffer)
	}
	if err != nil {
		return err
	}
	if version == fetchByName && at.Topic != "" {
		// Kafka 2.8 and 3.0 have ids but fetch by name. Ids never return, so one that is still there was there all along.
		leaders, err := c.lookUp(ctx, p.Topic)
		if err != nil {
			return err
		}
		if err := c.expectID(p.Topic, at.Topic, leaders[0]); err != nil {
			return err
		}
	}
	result, err := fetch.result(response)
	if errors.Is(err, errThrottled) {
		pool.fetchSize.throttled(allowed)
		sleep(ctx, time.Duration(response.ThrottleMillis)*time.Millisecond)
	}
	if err != nil {
		return err
	}
	data := result.RecordBatches
	if shared {
		into.buffer = append(reusable(into.buffer), data...)
		data = into.buffer
	}
	into.Offsets = Offsets{Start: result.LogStartOffset, Stable: result.LastStableOffset, End: result.HighWatermark}
	err = into.walk(&origin{p, at.Offset}, data, result.AbortedTransactions)
	into.batchBytes = len(data) / max(len(into.Batches), 1)
	if into.Next < into.Stable {
		pool.fetchSize.leftRecords()
		c.noteFetch(p, busyBytes)
	} else {
		c.noteFetch(p, len(data))
	}
	if shared && errors.Is(err, errCutOff) {
		return nil // Only the first partition of an answer gets a large batch whole. This one now counts as busy.
	}
	return err
}

func (c *Client) lastFetch(p Partition) (bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fetched[p]
}

func (c *Client) noteFetch(p Partition, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetched[p] = bytes
}

func (c *Client) fetchVersion(ctx context.Context, address string, id TopicID) (int16, error) {
	if id == "" {
		return fetchByName, nil
	}
	newest, err := c.newestVersions(ctx, address)
	if newest[kmsg.Fetch] < fetchByID {
		return fetchByName, err
	}
	return fetchByID, nil
}

// partitionFetch is one partition's part of a request.
type partitionFetch struct {
	partition Partition
	Position
	leaderEpoch int32
	deadline    time.Time
	least, most int // bytes
}

func (f *partitionFetch) compareTopics(other *partitionFetch) int {
	return cmp.Or(cmp.Compare(f.partition.Topic, other.partition.Topic), cmp.Compare(f.Topic, other.Topic))
}

// fetchRequest asks for the least and the soonest that any fetch wants. Those of one topic must be adjacent.
func fetchRequest(version int16, fetches ...partitionFetch) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.ReplicaID, request.IsolationLevel = version, consumerReplica, readCommitted
	request.MaxWaitMillis, request.MinBytes = math.MaxInt32, math.MaxInt32
	request.MaxBytes = math.MaxInt32 // the embedded broker omits aborted transactions on reaching this limit
	request.SessionEpoch = -1        // no session
	for i, f := range fetches {
		if i == 0 || f.compareTopics(&fetches[i-1]) != 0 {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: f.partition.Topic})
		}
		topic, partition := &request.Topics[len(request.Topics)-1], kmsg.NewFetchRequestTopicPartition()
		copy(topic.TopicID[:], f.Topic)
		partition.Partition, partition.CurrentLeaderEpoch = int32(f.partition.Index), f.leaderEpoch
		partition.FetchOffset, partition.PartitionMaxBytes = f.Offset, int32(f.most)
		topic.Partitions = append(topic.Partitions, partition)
		roundedUp := max(time.Until(f.deadline)+time.Millisecond-1, 0)
		request.MaxWaitMillis = min(request.MaxWaitMillis, milliseconds(roundedUp))
		request.MinBytes = min(request.MinBytes, int32(min(f.least, f.most)))
	}
	return request
}

func (c *Client) sendFetch(ctx context.Context, address string, request *kmsg.FetchRequest, buffer *[]byte) (*kmsg.FetchResponse, error) {
	return askInPlace[*kmsg.FetchResponse](ctx, c, address, time.Duration(request.MaxWaitMillis)*time.Millisecond, request, buffer)
}

// result finds the partition's part of a response.
func (f *partitionFetch) result(response *kmsg.FetchResponse) (*kmsg.FetchResponseTopicPartition, error) {
	read := onTopic("Read", f.partition.Topic)
	if err := read.check(response.ErrorCode, ""); err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		if topic.Topic != f.partition.Topic && TopicID(topic.TopicID[:]) != f.Topic {
			continue
		}
		for i := range topic.Partitions {
			result := &topic.Partitions[i]
			if int(result.Partition) != f.partition.Index {
				continue
			}
			if kafkago.Error(result.ErrorCode) == kafkago.OffsetOutOfRange {
				return nil, fmt.Errorf("%w: %v has no offset %d", ErrOutOfRange, f.partition, f.Offset)
			}
			return result, read.check(result.ErrorCode, "")
		}
	}
	if response.ThrottleMillis > 0 {
		return nil, transient{fmt.Errorf("%v: %w", f.partition, errThrottled)}
	}
	return nil, read.incomplete()
}

// reusable empties a buffer, or lets go of one that a rare huge batch has blown up.
func reusable(buffer []byte) []byte {
	const huge = 16 << 20
	if cap(buffer) > huge && len(buffer) < cap(buffer)/8 {
		return nil
	}
	return buffer[:0]
}
