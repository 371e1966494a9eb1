package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pacstream/engine/lists"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/addpartitionstotxn"
	"github.com/segmentio/kafka-go/protocol/endtxn"
)

const (
	// transactionTimeout is how long a crashed owner with no successor can hold up the readers of its topics.
	transactionTimeout = time.Minute
	// farewellTimeout bounds the requests that tidy up after a context has ended.
	farewellTimeout = time.Second
)

// Producer owns a transactional id, for one goroutine.
//
// Its transactions share an epoch, so a broker cannot tell a delayed request from one of the next transaction.
// Writes are safe, since they carry sequence numbers. A delayed commit is not: it would commit half of the next
// transaction. So an epoch is given up once any request to the coordinator has gone unanswered, and a failed
// transaction is aborted by moving to a new epoch, which also shuts out its delayed writes.
type Producer struct {
	writer      *writer
	coordinator coordinator
	unanswered  bool
	open        bool // Write has begun a transaction
	spent       error
}

// Own fences the earlier owner of a transactional id, and returns once that owner's open transaction is settled.
func (c *Client) Own(ctx context.Context, transactionalID string) (*Producer, error) {
	write := access{"Write", "transactional id", transactionalID}
	p := &Producer{writer: newWriter(c, write, transactionalID), coordinator: coordinator{write, kafkago.CoordinatorKeyTypeTransaction}}
	if err := p.newEpoch(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// renew moves to the very next epoch. Kafka refuses that to a fenced Producer, but the embedded broker does not:
// there a skipped epoch shows that the id has had another owner.
func (p *Producer) renew(ctx context.Context) error {
	w := p.writer
	id, epoch := w.id, w.epoch
	if err := p.newEpoch(ctx); err != nil {
		return err
	}
	if w.id != id || w.epoch != epoch+1 {
		return w.access.check(int16(kafkago.ProducerFenced), "")
	}
	p.unanswered = false
	return nil
}

func (p *Producer) newEpoch(ctx context.Context) error {
	return p.writer.client.withCoordinator(ctx, p.coordinator, func(address string) error { return p.writer.identify(ctx, address) })
}

// Commit writes messages in one transaction with those of any calls of Write, in order within each partition. Readers
// see them a moment after it returns. After an error the outcome is in doubt and the Producer is spent: Own the id
// again and read what was stored.
func (p *Producer) Commit(ctx context.Context, messages []Message) error {
	if err := p.Write(ctx, messages); err != nil || !p.open {
		return err
	}
	p.open = false
	return p.spend(ctx, p.end(ctx))
}

// Write sends part of the next Commit ahead, so that a large transaction need not be held in memory.
func (p *Producer) Write(ctx context.Context, messages []Message) error {
	if p.spent != nil || len(messages) == 0 {
		return p.spent
	}
	return p.spend(ctx, p.write(ctx, messages))
}

func (p *Producer) spend(ctx context.Context, err error) error {
	p.spent = err
	if err != nil && !errors.Is(err, ErrFenced) {
		p.abort(ctx)
	}
	return err
}

func (p *Producer) write(ctx context.Context, messages []Message) error {
	if p.unanswered && !p.open { // A new epoch would abort what is already written.
		if err := p.renew(ctx); err != nil {
			return err
		}
	}
	p.open = true
	queues := p.writer.enqueue(messages)
	if err := p.begin(ctx, queues); err != nil {
		return err
	}
	return p.writer.write(ctx, queues)
}

func (p *Producer) end(ctx context.Context) error {
	w := p.writer
	request := &endtxn.Request{TransactionalID: w.transactionalID, ProducerID: w.id, ProducerEpoch: w.epoch, Committed: true}
	return w.client.withCoordinator(ctx, p.coordinator, func(address string) error {
		response, err := ask[*endtxn.Response](ctx, w.client, address, 0, request)
		if err != nil {
			p.unanswered = true
			return err
		}
		return w.access.check(response.ErrorCode, "")
	})
}

func (p *Producer) begin(ctx context.Context, queues []*queue) error {
	w := p.writer
	request := &addpartitionstotxn.Request{TransactionalID: w.transactionalID, ProducerID: w.id, ProducerEpoch: w.epoch}
	for topic, queues := range byTopic(queues) {
		indexes := lists.Map(queues, func(q *queue) int32 { return int32(q.partition.Index) })
		request.Topics = append(request.Topics, addpartitionstotxn.RequestTopic{Name: topic, Partitions: indexes})
	}
	return w.client.withCoordinator(ctx, p.coordinator, func(address string) error {
		// Asking for the leaders tells a deleted topic from one that the coordinator has yet to hear of.
		for _, q := range queues {
			if _, err := w.client.leader(ctx, q.partition); err != nil {
				return err
			}
		}
		response, err := ask[*addpartitionstotxn.Response](ctx, w.client, address, 0, request)
		if err != nil {
			p.unanswered = true
			return err
		}
		return p.checkAdded(response)
	})
}

// checkAdded returns every lasting refusal, so that all missing permissions are named at once, or else a passing one.
func (p *Producer) checkAdded(response *addpartitionstotxn.Response) error {
	const notAttempted = 55 // the code of the partitions that were not at fault
	var lasting []error
	var passing, skipped error
	for _, topic := range response.Results {
		for _, result := range topic.Results {
			err := p.writer.check(topic.Name, result.ErrorCode, "")
			if errors.Is(err, kafkago.UnknownTopicOrPartition) {
				p.writer.client.doubtLeaders(topic.Name)
			}
			switch {
			case result.ErrorCode == notAttempted:
				skipped = err
			case isTransient(err):
				passing = err
			case err != nil:
				lasting = append(lasting, err)
			}
		}
	}
	slices.SortFunc(lasting, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	lasting = slices.CompactFunc(lasting, func(a, b error) bool { return a.Error() == b.Error() })
	return cmp.Or(errors.Join(lasting...), passing, skipped)
}

// abort spares readers the wait for the transaction's timeout. If it fails, that or the next owner does the job.
func (p *Producer) abort(ctx context.Context) {
	ctx, cancel := farewell(ctx)
	defer cancel()
	_ = p.writer.client.withCoordinator(ctx, p.coordinator, func(address string) error {
		if err := p.writer.identify(ctx, address); !errors.Is(err, kafkago.ConcurrentTransactions) {
			return err
		}
		return nil // the transaction is being settled
	})
}

func farewell(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
}
