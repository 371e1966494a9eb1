package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// After a commit the decider works for this many times as long before the next, unless it has news to publish.
const workPerCommit = 4

// commitDue hurries verdicts, unless they are of a backlog. Ticks that published nothing can wait, since a successor
// would only weigh them again.
func (d *decision) commitDue() time.Time {
	pause := max(d.beat()/2, workPerCommit*d.commitTook)
	switch {
	case len(d.outputs) > 0 && !d.lanes.backlogged():
		pause = d.commitTook
	case len(d.outputs) == 0 && !d.unstored:
		return d.statsDue
	}
	if d.office.waiting.Load() > 0 {
		pause = min(pause, longestWait)
	}
	return earlier(d.statsDue, d.committed.Add(pause))
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// commit writes the outputs, the changed state and the decider's places in one transaction.
func (d *decision) commit(ctx context.Context) error {
	began := time.Now()
	progress := d.lanes.progress(began, began.Add(-d.stallAfter()))
	if !slices.Equal(progress.Stalled, d.progress.Stalled) && len(progress.Stalled) > 0 {
		slog.Warn("verdicts wait for partitions that nobody is counting", "partitions", progress.Stalled)
	}
	d.progress = progress
	statsDue := !began.Before(d.statsDue)
	if err := gracefully(ctx, func(ctx context.Context) error { return d.transact(ctx, began, statsDue) }); err != nil {
		return err
	}
	d.outputs, d.unstored, d.committed, d.commitTook = nil, false, time.Now(), time.Since(began)
	d.alerts.Committed(ctx)
	d.takeCensus()
	d.desk.Store(d.office)
	if statsDue {
		d.statsDue = began.Add(max(d.monitor.Rules.Output.Every, workPerCommit*d.commitTook))
	}
	return nil
}

func (d *decision) transact(ctx context.Context, now time.Time, withStats bool) error {
	t := transaction{producer: d.producer}
	publish := func(output schemas.Published) error {
		m, err := d.publisher.message(output)
		if err == nil {
			t.grow(ctx, append(t.messages, m))
		}
		return err
	}
	for _, output := range d.outputs {
		if err := publish(output); err != nil {
			return err
		}
	}
	if withStats {
		for output := range d.decider.Stats(d.progress) {
			if err := publish(output); err != nil {
				return err
			}
		}
	}
	put := func(key string, value []byte) {
		table := d.state
		if strings.HasPrefix(key, monitor.PlanPrefix) {
			table = d.plans
		}
		t.grow(ctx, table.Put(t.messages, key, value))
	}
	d.decider.Changes(put)
	d.alerts.Changes(d.outputs, now, put)
	for _, l := range d.lanes {
		d.places[laneName(l.input)] = l.stored()
	}
	put(placesKey, wire.Append(nil, d.codePlaces))
	// Progress goes last, where Health looks for it.
	put(progressKey, wire.Append(nil, func(c *wire.Codec) { codeProgress(c, &d.progress) }))
	return d.producer.Commit(ctx, t.messages)
}

// transaction sends its messages ahead once they are many, so that a commit's memory does not grow with the groups.
type transaction struct {
	producer *kafka.Producer
	messages []kafka.Message // not yet sent
	bytes    int
}

// grow takes the messages that are not yet sent, with more appended.
func (t *transaction) grow(ctx context.Context, messages []kafka.Message) {
	for _, m := range messages[len(t.messages):] {
		t.bytes += len(m.Key) + len(m.Value)
	}
	if t.messages = messages; t.bytes >= sendBytes {
		_ = t.producer.Write(ctx, messages) // A failure spends the producer, so Commit returns it.
		t.messages, t.bytes = messages[:0], 0
	}
}
