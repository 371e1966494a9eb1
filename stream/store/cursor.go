package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pacstream/stream/kafka"
)

// Reader is the part of a kafka.Client that reads partitions.
type Reader interface {
	Fetch(ctx context.Context, p kafka.Partition, offset int64, wait kafka.Wait, into *kafka.Fetch) error
	Offsets(context.Context, kafka.Partition) (kafka.Offsets, error)
}

// Cursor reads the committed records of one partition in order.
type Cursor struct {
	// Expired counts the offsets that retention deleted before they were read.
	Expired int64

	client    Reader
	partition kafka.Partition
	offset    int64
	fetch     kafka.Fetch
	scanner   kafka.Scanner
}

// NewCursor starts at the given offset, or at the partition's start if that offset is not in it.
func NewCursor(client Reader, partition kafka.Partition, offset int64) *Cursor {
	return &Cursor{client: client, partition: partition, offset: offset}
}

// Read visits the records of one fetch, which waits up to the given time for the first.
func (c *Cursor) Read(ctx context.Context, wait time.Duration, visit func(*kafka.Scanner) error) error {
	err := c.client.Fetch(ctx, c.partition, c.offset, kafka.Wait{For: wait, Bytes: 1}, &c.fetch)
	if errors.Is(err, kafka.ErrOutOfRange) {
		c.fetch.Offsets, err = c.client.Offsets(ctx, c.partition)
		if err == nil {
			c.offset, c.Expired = c.fetch.Start, c.Expired+max(c.fetch.Start-c.offset, 0)
		}
		return err
	}
	if err != nil {
		return err
	}
	for i := range c.fetch.Batches {
		if err := c.scanner.Start(&c.fetch.Batches[i]); err != nil {
			return err
		}
		for c.scanner.Next() {
			if err := visit(&c.scanner); err != nil {
				return fmt.Errorf("topic %s, partition %d, offset %d: %w", c.partition.Topic, c.partition.Index, c.scanner.Offset, err)
			}
		}
		if err := c.scanner.Err(); err != nil {
			return err
		}
	}
	c.offset = c.fetch.Next
	return nil
}

// Partition is the one that is read.
func (c *Cursor) Partition() kafka.Partition { return c.partition }

// Offset is where the next Read begins.
func (c *Cursor) Offset() int64 { return c.offset }

// AtEnd reports whether the last Read left no committed record unread.
func (c *Cursor) AtEnd() bool { return c.offset >= c.fetch.Stable }

// Unread is the number of offsets that the last Read left, up to the last committed record.
func (c *Cursor) Unread() int64 { return max(c.fetch.Stable-c.offset, 0) }
