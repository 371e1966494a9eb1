package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"pacstream/engine/spare"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/initproducerid"
	"github.com/segmentio/kafka-go/protocol/produce"
	"github.com/segmentio/kafka-go/protocol/rawproduce"
)

const (
	batchBytes   = 512 << 10 // before compression; halved for a topic that refuses it
	requestBytes = 4 << 20   // a request takes no further batch once it is this large
	allReplicas  = -1
)

// Message is a record to write.
type Message struct {
	Partition  Partition
	Key, Value []byte
	Headers    []Header
	Time       time.Time // zero means now
	// Incompressible spares the batch that starts with this message an attempt that would cost more than it saves.
	Incompressible bool
}

// indexes holds 0, 1, 2 and so on, which kafka-go's partitioner wants as a list.
var indexes = sync.Pool{New: func() any { return new([]int) }}

// PartitionFor picks the partition that Java's producer would pick for a key.
func PartitionFor(key []byte, partitions int) int {
	list := indexes.Get().(*[]int)
	defer indexes.Put(list)
	for len(*list) < partitions {
		*list = append(*list, len(*list))
	}
	return kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: key}, (*list)[:partitions]...)
}

// Append writes messages outside any transaction: each once, in order within its partition, to all replicas.
// After an error some of them may have been written.
func (c *Client) Append(ctx context.Context, messages []Message) error {
	if len(messages) == 0 {
		return nil
	}
	w, err := c.appender(ctx, messages[0].Partition.Topic)
	if err != nil {
		return err
	}
	if err := w.write(ctx, w.enqueue(messages)); err != nil {
		return err // and w is dropped, as its sequence numbers are in doubt
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.appenders = append(c.appenders, w)
	return nil
}

func (c *Client) appender(ctx context.Context, topic string) (*writer, error) {
	c.mu.Lock()
	if last := len(c.appenders) - 1; last >= 0 {
		defer c.mu.Unlock()
		w := c.appenders[last]
		c.appenders = c.appenders[:last]
		return w, nil
	}
	c.mu.Unlock()
	w := newWriter(c, onTopic("Write", topic), "")
	return w, c.retryAnywhere(ctx, func(address string) error { return w.identify(ctx, address) })
}

// writer is a producer id with its sequence numbers.
type writer struct {
	client          *Client
	access          access // to the id
	transactionalID string // empty outside transactions
	id              int64
	epoch           int16
	queues          map[Partition]*queue
}

func newWriter(c *Client, a access, transactionalID string) *writer {
	return &writer{client: c, access: a, transactionalID: transactionalID, id: -1, epoch: -1}
}

// identify gets a producer id, or a new epoch for the one that w has.
func (w *writer) identify(ctx context.Context, address string) error {
	response, err := ask[*initproducerid.Response](ctx, w.client, address, 0, &initproducerid.Request{
		TransactionalID: w.transactionalID, TransactionTimeoutMs: milliseconds(transactionTimeout), ProducerID: w.id, ProducerEpoch: w.epoch,
	})
	if err != nil {
		return err
	}
	if err := w.access.check(response.ErrorCode, ""); err != nil {
		return err
	}
	w.id, w.epoch, w.queues = response.ProducerID, response.ProducerEpoch, map[Partition]*queue{}
	return nil
}

// queue is what is left to write to a partition. One batch is in flight at a time, which keeps the order.
type queue struct {
	partition Partition
	sequence  int32
	limit     int
	messages  []*Message
	batch     []byte // of the first count messages; sent unchanged until it is acknowledged
	count     int
	attempts  int   // to send the batch
	err       error // of the last attempt
}

func (w *writer) enqueue(messages []Message) (queues []*queue) {
	var q *queue
	for i := range messages {
		m := &messages[i]
		if q == nil || q.partition != m.Partition {
			q = w.queues[m.Partition]
			if q == nil {
				q = &queue{partition: m.Partition, limit: batchBytes}
				w.queues[m.Partition] = q
			}
		}
		if len(q.messages) == 0 {
			queues = append(queues, q)
		}
		q.messages = append(q.messages, m)
	}
	return queues
}

func (w *writer) write(ctx context.Context, queues []*queue) error {
	for len(queues) > 0 {
		err := w.client.retry(ctx, func() error {
			err := w.round(ctx, queues)
			queues = slices.DeleteFunc(queues, func(q *queue) bool { return len(q.messages) == 0 })
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// round sends each leader one request, all at once, and returns the gravest error.
func (w *writer) round(ctx context.Context, queues []*queue) error {
	requests := map[string][]*queue{}
	sizes := map[string]int{}
	for _, q := range queues {
		l, err := w.client.leader(ctx, q.partition)
		if err != nil {
			return err
		}
		q.err = nil
		if sizes[l.address] >= requestBytes {
			continue
		}
		if q.batch == nil {
			q.attempts = 0
			q.batch, q.count, err = encodeBatch(q.messages, q.limit, !w.client.lz4Refused.Load(), stamp{w.id, w.epoch, q.sequence, w.transactionalID != ""})
			if err != nil {
				return err
			}
		}
		q.attempts++
		requests[l.address] = append(requests[l.address], q)
		sizes[l.address] += len(q.batch)
	}
	var sending sync.WaitGroup
	for address, queues := range requests {
		sending.Go(func() { w.send(ctx, address, queues) })
	}
	sending.Wait()

	var failure error
	for _, q := range queues {
		if isTransient(q.err) {
			w.client.doubtLeaders(q.partition.Topic)
			failure = q.err
		} else if q.err != nil {
			return q.err
		}
	}
	return failure
}

func (w *writer) send(ctx context.Context, address string, queues []*queue) {
	request := &rawproduce.Request{TransactionalID: w.transactionalID, Acks: allReplicas, Timeout: milliseconds(w.client.brokerTimeout())}
	for topic, queues := range byTopic(queues) {
		entry := rawproduce.RequestTopic{Topic: topic}
		for _, q := range queues {
			entry.Partitions = append(entry.Partitions, rawproduce.RequestPartition{
				Partition: int32(q.partition.Index), RecordSet: protocol.RawRecordSet{Reader: bytes.NewReader(q.batch)},
			})
		}
		request.Topics = append(request.Topics, entry)
	}
	response, err := ask[*produce.Response](ctx, w.client, address, w.client.brokerTimeout(), request)
	results := map[Partition]produce.ResponsePartition{}
	if err == nil {
		for _, topic := range response.Topics {
			for _, result := range topic.Partitions {
				results[Partition{topic.Topic, int(result.Partition)}] = result
			}
		}
	}
	for _, q := range queues {
		if result, ok := results[q.partition]; ok {
			q.err = w.settle(ctx, q, result)
		} else {
			q.err = cmp.Or(err, onTopic("Write", q.partition.Topic).incomplete())
		}
	}
}

func (w *writer) settle(ctx context.Context, q *queue, result produce.ResponsePartition) error {
	switch kafkago.Error(result.ErrorCode) {
	case 0, kafkago.DuplicateSequenceNumber:
		q.sequence = (q.sequence + int32(q.count)) & math.MaxInt32
		if q.attempts == 1 { // One that went unanswered may still be on its way out.
			spare.Bytes.Give(q.batch)
		}
		q.messages, q.batch = q.messages[q.count:], nil
		if len(q.messages) == 0 {
			q.messages = nil // so that the caller's messages can be collected
		}
		return nil
	case kafkago.MessageSizeTooLarge, kafkago.RecordListTooLarge:
		if q.count == 1 {
			return fmt.Errorf("%w: %d bytes are more than max.message.bytes of topic %q", ErrTooLarge, len(q.batch), q.partition.Topic)
		}
		q.limit, q.batch = q.limit/2, nil
		return nil
	case kafkago.UnsupportedCompressionType, kafkago.UnsupportedForMessageFormat: // Azure Event Hubs gives the second.
		if isCompressed(q.batch) {
			if !w.client.lz4Refused.Swap(true) {
				slog.InfoContext(ctx, "Kafka refuses lz4, so records are written uncompressed")
			}
			q.batch = nil
			return nil
		}
	}
	return w.check(q.partition.Topic, result.ErrorCode, result.ErrorMessage)
}

// check blames the topic or the transactional id, whichever an error about a partition is due to.
func (w *writer) check(topic string, code int16, message string) error {
	err := onTopic("Write", topic).check(code, message)
	if w.transactionalID != "" && (errors.Is(err, ErrFenced) || kafkago.Error(code) == kafkago.TransactionalIDAuthorizationFailed) {
		return w.access.check(code, message)
	}
	return err
}

// byTopic groups queues in the order of their topics' names.
func byTopic(queues []*queue) iter.Seq2[string, []*queue] {
	topics := map[string][]*queue{}
	for _, q := range queues {
		topics[q.partition.Topic] = append(topics[q.partition.Topic], q)
	}
	return func(yield func(string, []*queue) bool) {
		for _, topic := range slices.Sorted(maps.Keys(topics)) {
			if !yield(topic, topics[topic]) {
				return
			}
		}
	}
}
