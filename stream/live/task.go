package live

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/store"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// task is work that one instance at a time may do, under a transactional id. A value serves for one attempt: after
// any error nothing in memory can be trusted.
type task interface {
	// restore reads what earlier owners stored. They have been fenced by then.
	restore(context.Context) error
	// run works until it is done or fails. All that it does must show through the transaction.
	run(context.Context, *transaction) error
}

// own takes a transactional id and runs a new task under it, again and again until one succeeds.
func (m *Monitor) own(ctx context.Context, id string, newTask func() task) error {
	defer m.failures.Delete(id)
	return m.persist(ctx, id, func() (err error) {
		defer worker.Recover(&err)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		producer, err := m.client.own(ctx, id)
		if err != nil {
			return err
		}
		t := newTask()
		if err := t.restore(ctx); err != nil {
			return err
		}
		return t.run(ctx, &transaction{id: id, producer: producer, failures: &m.failures})
	})
}

// lasting lists the errors that only a person can mend.
var lasting = []error{
	kafka.ErrDenied, kafka.ErrMisconfigured, wire.ErrCorrupt, wire.ErrNewerFormat, tick.ErrRecounted, worker.ErrBug, errStateLost, errNameTaken,
}

// persist repeats an attempt until it succeeds, the context ends, or it fails in a lasting way.
// If a topic was missing, it first makes the monitor's own again.
func (m *Monitor) persist(ctx context.Context, what string, attempt func() error) error {
	const longestPause = 10 * time.Second
	pauses := m.host.pauses(200*time.Millisecond, longestPause)
	for topicMissing := false; ; {
		began := time.Now()
		var err error
		if topicMissing {
			_, _, err = m.ensureTopics(ctx)
		}
		if err == nil {
			err = attempt()
		}
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		if slices.ContainsFunc(lasting, func(cause error) bool { return errors.Is(err, cause) }) {
			return err
		}
		if time.Since(began) > longestPause {
			pauses.Reset()
		}
		topicMissing = errors.Is(err, kafka.ErrNoTopic)
		slog.WarnContext(ctx, "starting over from what is stored", "task", what, "error", err)
		if !sleep(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

const (
	// sendBytes is how much a task gathers before it sends. It also bounds what the decider reads at once.
	sendBytes = 1 << 20
	// commitGrace lets a commit finish at shutdown: an open transaction would hold up consumers until it timed out.
	commitGrace = 5 * time.Second
	// longestCommit is Kafka's timeout for the transaction.
	longestCommit = time.Minute
)

// transaction is what a task will commit next. It sends its messages ahead once they are many, so that memory does not
// grow with them.
type transaction struct {
	id       string
	producer producer
	failures *sync.Map

	unsent             []kafka.Message
	unsentBytes, bytes int // in memory, and in all
}

func (t *transaction) add(ctx context.Context, messages ...kafka.Message) {
	const overhead = 100
	for i := range messages {
		size := output.Size(&messages[i]) + overhead*(1+len(messages[i].Headers))
		t.unsentBytes, t.bytes = t.unsentBytes+size, t.bytes+size
	}
	t.unsent = append(t.unsent, messages...)
	if t.unsentBytes >= sendBytes {
		_ = t.producer.Write(ctx, t.unsent) // A failure spends the producer, so Commit returns it.
		recycleDense(t.unsent)
		t.unsent, t.unsentBytes = t.unsent[:0], 0
	}
}

func (t *transaction) put(ctx context.Context, table *store.Table, key string, value []byte) {
	t.add(ctx, table.Put(nil, key, value)...)
}

func (t *transaction) publish(ctx context.Context, p *output.Publisher, outputs iter.Seq[schemas.Published]) error {
	for published := range outputs {
		m, err := p.Message(published)
		if err != nil {
			return err
		}
		t.add(ctx, m)
	}
	return nil
}

// commit adds what fill does, and commits. It starts only while the context lasts, and has commitGrace beyond that.
func (t *transaction) commit(ctx context.Context, fill func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	graceful, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestCommit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { sleep(graceful, commitGrace); cancel() })()
	err := fill(graceful)
	if err == nil {
		err = t.producer.Commit(graceful, t.unsent)
		recycleDense(t.unsent)
	}
	t.unsent, t.unsentBytes, t.bytes = nil, 0, 0
	if err == nil {
		t.forgetFailure()
	} else if !errors.Is(err, kafka.ErrFenced) {
		t.failures.Store(t.id, err)
	}
	return err
}

// commitMessages is commit, with these as the last messages.
func (t *transaction) commitMessages(ctx context.Context, messages []kafka.Message) error {
	t.unsent = append(t.unsent, messages...)
	return t.commit(ctx, func(context.Context) error { return nil })
}

// failing reports whether this instance's last commit under the id failed, for another reason than a new owner.
func (t *transaction) failing() bool {
	_, failed := t.failures.Load(t.id)
	return failed
}

func (t *transaction) forgetFailure() { t.failures.Delete(t.id) }
