package live

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/alert"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/store"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// ticksAtOnce bounds the work between two looks at the clock.
const ticksAtOnce = 256

// decider is the task that weighs the tallies of all partitions. A monitor has one.
type decider struct {
	*setup
	inputs  []kafka.Partition
	tallied []kafka.Partition // the inputs, and then those of the rows topic
	reports *reports
	began   time.Time

	state, shared *store.Table
	topicIDs      map[string]kafka.TopicID // of the internal topics, when this decider began
	operators     *monitor.Decider
	merger        *tick.Merger
	alerts        *alert.Dispatcher
	historyEnds   time.Time
	inquiries     inquiries

	// What other goroutines hand to the loop. Each then wakes it.
	wake         chan struct{}
	feeds        []feed // one for each queue of the merger
	idle         chan idleReport
	finished     chan func()
	requests     *statusRequests
	remoteWaits  atomic.Bool // another instance waits for the state to be stored
	goroutines   *errgroup.Group
	requestsDue  time.Time
	queuesByName map[operators.Source]*tick.Queue

	commits
}

// feed holds the flushes of one fetch. The next is made once they are queued, so a slow decider makes lag, not memory.
type feed struct {
	fetched chan []arrival
	emptied chan struct{}
	left    []arrival
}

type arrival struct {
	tick.Flush
	offset, next int64
}

func (m *Monitor) newDecider(inputs []kafka.Partition) *decider {
	d := &decider{
		setup: &m.setup, inputs: inputs, reports: &m.reports, began: time.Now(), operators: m.monitor.NewDecider(),
		wake: make(chan struct{}, 1), idle: make(chan idleReport, 16), finished: make(chan func()), queuesByName: map[operators.Source]*tick.Queue{},
	}
	d.tallied = slices.Concat(inputs, m.rowPartitions())
	d.requests, d.alerts = newStatusRequests(d.wake), d.newDispatcher()
	return d
}

func (d *decider) run(ctx context.Context, t *transaction) error {
	defer d.reports.withdraw(d.requests)
	defer d.alerts.Close()
	d.transaction = t
	d.operators.Resume(time.Now())
	slog.InfoContext(ctx, "deciding", "took", time.Since(d.began).Round(time.Millisecond))
	d.goroutines, ctx = errgroup.WithContext(ctx)
	follow := func(p kafka.Partition, offset int64, pass func([]store.Entry) error) {
		d.goroutines.Go(func() error { return store.NewLog(pinnedReader{d.client, d.topicIDs}, p, offset).Follow(ctx, pass) })
	}
	d.feeds = make([]feed, len(d.tallied))
	for i, queue := range d.merger.Queues {
		d.feeds[i], d.queuesByName[queue.Source] = feed{fetched: make(chan []arrival, 1), emptied: make(chan struct{}, 1)}, queue
		follow(d.topics.tallies(d.tallied[i]), queue.Checkpoint().Offset, func(e []store.Entry) error { return d.passTallies(ctx, e, &d.feeds[i]) })
	}
	follow(d.topics.shared(), d.shared.Offset(), func(e []store.Entry) error { return d.passShared(ctx, e) })
	d.goroutines.Go(func() error { return d.loop(ctx) })
	return d.goroutines.Wait()
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// passTallies hands the flushes of one fetch to the loop, and waits until it has queued them.
func (d *decider) passTallies(ctx context.Context, entries []store.Entry, in *feed) error {
	arrivals := make([]arrival, len(entries))
	for i, e := range entries {
		arrivals[i].offset, arrivals[i].next = e.Offset, e.Next
		if err := wire.Read(e.Value, arrivals[i].Code); err != nil {
			return fmt.Errorf("tallies at offset %d: %w", e.Offset, err)
		}
	}
	in.fetched <- arrivals
	signal(d.wake)
	select {
	case <-in.emptied:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// passShared hands the loop what other instances have said.
func (d *decider) passShared(ctx context.Context, entries []store.Entry) error {
	for _, e := range entries {
		switch e.Key {
		case requestKey:
			d.remoteWaits.Store(true)
		case idleKey:
			var report idleReport
			if err := wire.Read(e.Value, report.code); err != nil {
				return err
			}
			select {
			case d.idle <- report:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		signal(d.wake)
	}
	return nil
}

func (d *decider) loop(ctx context.Context) (err error) {
	defer worker.Recover(&err)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-d.wake:
		case <-timer.C:
		case finish := <-d.finished:
			finish()
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			d.storeOnLeaving(ctx)
			return ctx.Err()
		}
		busy, err := d.weigh()
		if err != nil {
			return err
		}
		d.startJobs(ctx)
		d.outputs = append(d.outputs, d.operators.Outputs()...)
		if !time.Now().Before(d.commitDue()) {
			if err := d.commit(ctx); err != nil {
				return err
			}
		}
		due := earlier(d.serveRequests(), d.tendCauses(ctx))
		if err := d.tendAlerts(ctx); err != nil {
			return err
		}
		if busy {
			due = time.Now()
		}
		timer.Reset(time.Until(earlier(due, d.commitDue())))
	}
}

// weigh decides the ticks that are ready, and reports whether there may be more.
func (d *decider) weigh() (busy bool, err error) {
	for range ticksAtOnce {
		if err := d.receive(); err != nil {
			return false, err
		}
		busy, err = d.merger.Weigh(d.operators, d.monitor.Decode)
		if err != nil {
			return false, err
		}
		if !busy {
			break
		}
		d.moved = true
	}
	if stalled := d.merger.Advance(d.operators); stalled {
		d.mustStore = true // A successor would not know of it.
	}
	return busy, nil
}

// receive queues what has been fetched, as far as there is room.
func (d *decider) receive() error {
	now := time.Now()
	for i, queue := range d.merger.Queues {
		in := &d.feeds[i]
		if len(in.fetched) > 0 {
			in.left = <-in.fetched
		}
		for len(in.left) > 0 && !queue.Full() {
			a := &in.left[0]
			if err := queue.Receive(&a.Flush, a.offset, a.next, now); err != nil {
				return err
			}
			*a, in.left = arrival{}, in.left[1:]
			if len(in.left) == 0 {
				signal(in.emptied)
			}
		}
	}
	for len(d.idle) > 0 {
		report := <-d.idle
		for topic, partitions := range report.topics {
			for _, p := range partitions {
				// During a rolling restart, others may count topics that this instance does not have.
				if queue := d.queuesByName[operators.Source{Name: topic, Partition: int(p.index)}]; queue != nil {
					queue.ReceiveEnd(p.consumed, report.counted, now)
				}
			}
		}
	}
	return nil
}

func (d *decider) startJobs(ctx context.Context) {
	for name, job := range d.operators.Jobs() {
		d.goroutines.Go(func() (err error) {
			defer worker.Recover(&err)
			finish, err := d.host.runJob(ctx, name, job)
			if err != nil {
				return err
			}
			select {
			case d.finished <- func() { d.operators.Finish(name, finish); d.mustStore = true }:
			case <-ctx.Done():
			}
			return nil
		})
	}
}

func (d *decider) newDispatcher() *alert.Dispatcher {
	rules := d.monitor.Rules
	return d.receivers.NewDispatcher(alert.Verdicts{
		Client: d.client, Monitor: rules.Name, Topic: rules.Output.Verdicts, Partitions: d.publisher.Partitions(rules.Output.Verdicts),
		JSON: output.JSONReader(schemas.Verdict{}),
	}, d.operators.Firing)
}

// tendAlerts arms new receivers once the input's history is weighed and published, so that it pages nobody.
func (d *decider) tendAlerts(ctx context.Context) error {
	if !d.alerts.Armed() && d.caughtUp() && len(d.outputs) == 0 {
		if err := d.alerts.Arm(ctx); err != nil {
			return err
		}
	}
	d.moved = d.moved || d.alerts.HasChanges()
	return nil
}

// caughtUp reports whether each partition has been weighed up to an end that it reached since this decider began.
func (d *decider) caughtUp() bool {
	if d.historyEnds.IsZero() {
		d.historyEnds = d.merger.EndsSince(d.began)
	}
	return !d.historyEnds.IsZero() && d.merger.Horizon().After(d.historyEnds)
}
