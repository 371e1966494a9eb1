package kafka

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes is what one fetch asks for. A broker sends a larger first batch whole.
const fetchBytes = 1 << 20

// Wait lets a fetch return after For, or once it has Bytes.
type Wait struct {
	For   time.Duration
	Bytes int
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

// Fetch reads about a megabyte of committed records from offset on.
func (c *Client) Fetch(ctx context.Context, p Partition, offset int64, wait Wait, into *Fetch) error {
	into.Batches, into.Next = into.Batches[:0], offset
	read := onTopic("Read", p.Topic)
	return c.withLeader(ctx, p, func(l leader) error {
		request := &fetch.Request{
			ReplicaID:      consumerReplica,
			MaxWaitTime:    milliseconds(wait.For),
			MinBytes:       int32(min(max(wait.Bytes, 1), fetchBytes)),
			MaxBytes:       math.MaxInt32, // the embedded broker omits aborted transactions on reaching this limit
			IsolationLevel: readCommitted,
			SessionEpoch:   -1, // no session
			Topics: []fetch.RequestTopic{{Topic: p.Topic, Partitions: []fetch.RequestPartition{{
				Partition: int32(p.Index), CurrentLeaderEpoch: l.epoch, FetchOffset: offset, LogStartOffset: -1, PartitionMaxBytes: fetchBytes,
			}}}},
		}
		// An abandoned exchange may go on writing to the buffer, so only one that succeeds gives it back.
		response := &fetchResponse{buffer: reusable(into.buffer)}
		into.buffer = nil
		_, err := c.roundTrip(ctx, l.address, request, wait.For, func(conn *protocol.Conn, version int16, progress func()) (protocol.Message, error) {
			if err := protocol.WriteRequest(conn, version, 0, clientID, request); err != nil {
				return nil, err
			}
			return nil, response.read(conn, version, progress)
		})
		if err != nil {
			return err
		}
		into.buffer = response.buffer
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

// fetchResponse is parsed in place, where kafka-go would copy every record.
type fetchResponse struct {
	kmsg.FetchResponse
	buffer []byte
}

func (r *fetchResponse) read(conn io.Reader, version int16, progress func()) error {
	var head [8]byte // size and correlation id
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return fmt.Errorf("connection lost: %w", err)
	}
	size := int64(binary.BigEndian.Uint32(head[:])) - 4
	if size < 0 || size > maxBatchBytes+fetchBytes {
		return fmt.Errorf("a response of %d bytes is past the limit of %d MiB", size, maxBatchBytes>>20)
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	for part := range slices.Chunk(r.buffer, 256<<10) {
		progress()
		if _, err := io.ReadFull(conn, part); err != nil {
			return fmt.Errorf("connection lost: %w", err)
		}
	}
	r.Version = version
	return r.ReadFrom(r.buffer)
}

// reusable empties a buffer, or lets go of one that a rare huge batch has blown up.
func reusable(buffer []byte) []byte {
	const huge = 16 << 20
	if cap(buffer) > huge && len(buffer) < cap(buffer)/8 {
		return nil
	}
	return buffer[:0]
}
