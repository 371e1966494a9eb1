package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/engine/wire"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/alert"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// The pipeline's own keys in the state topic.
const (
	placesKey   = "places"
	progressKey = "progress"
)

// ticksAtOnce bounds the work between two looks at the clock.
const ticksAtOnce = 256

// decision is the one decider of a monitor, for as long as nothing goes wrong.
type decision struct {
	*Live
	producer     *kafka.Producer
	state, plans *store.Table
	decider      *monitor.Decider
	places       map[string]place // also of the topics that have left the rules file, in case they return

	lanes     lanes
	arrivals  []chan arrival // one for each lane
	wake      chan struct{}
	finished  chan func()
	tasks     *errgroup.Group
	office    *desk
	visitsDue time.Time

	outputs             []schemas.Published
	unstored            bool
	horizon             time.Time
	committed, statsDue time.Time
	commitTook          time.Duration
	progress            schemas.Progress // as last committed

	alerts                        *alert.Dispatcher
	began, historyEnds, censusDue time.Time
}

type arrival struct {
	flush
	offset, next int64
}

// decide weighs tallies until an error, after which nothing in memory can be trusted.
func (l *Live) decide(ctx context.Context, inputs []kafka.Partition) (err error) {
	d := &decision{Live: l, decider: l.monitor.NewDecider(), wake: make(chan struct{}, 1), finished: make(chan func())}
	d.began, d.office = time.Now(), newDesk(d.wake)
	defer d.closeDesk()
	if d.alerts, err = l.newDispatcher(d.decider.Firing); err != nil {
		return err
	}
	defer d.alerts.Close()
	defer l.vitals.deciding.Store(nil)
	if d.producer, err = l.client.Own(ctx, l.topics.deciderID()); err != nil {
		return err
	}
	if err := d.restore(ctx); err != nil {
		return err
	}
	d.decider.Resume(time.Now())
	slog.Info("deciding", "monitor", l.monitor.Rules.Name, "took", time.Since(d.began).Round(time.Millisecond))
	d.tasks, ctx = errgroup.WithContext(ctx)
	for _, input := range inputs {
		at, arrivals := d.places[laneName(input)], make(chan arrival, 1)
		d.lanes, d.arrivals = append(d.lanes, newLane(input, at, time.Now())), append(d.arrivals, arrivals)
		d.tasks.Go(func() error {
			return d.follow(ctx, store.NewLog(l.client, l.topics.tallies(input), at.offset), arrivals)
		})
	}
	d.tasks.Go(func() error { return d.loop(ctx) })
	return d.tasks.Wait()
}

func (d *decision) restore(ctx context.Context) error {
	d.state, d.plans = store.NewTable(d.client, d.topics.state()), store.NewTable(d.client, d.topics.plans())
	for _, table := range []*store.Table{d.state, d.plans} {
		values, err := table.TakeOver(ctx)
		if err != nil {
			return err
		}
		if value := values[placesKey]; value != nil {
			if err := wire.Read(value, d.codePlaces); err != nil {
				return err
			}
		}
		if err := errors.Join(restore(d.decider, values), d.alerts.Restore(values)); err != nil {
			return err
		}
	}
	if d.places == nil {
		d.places = map[string]place{}
	}
	return nil
}

func restore(decider *monitor.Decider, values map[string][]byte) error {
	for key, value := range values {
		if key == placesKey || key == progressKey {
			continue
		}
		if err := decider.Restore(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (d *decision) codePlaces(c *wire.Codec) { wire.Map(c, &d.places, codePlace) }

// follow passes on one partition's flushes. It blocks while the lane is full, so a slow decider makes lag, not memory.
func (d *decision) follow(ctx context.Context, log *store.Log, arrivals chan<- arrival) error {
	for {
		entries, err := log.Read(ctx, time.Second)
		if err != nil {
			return err
		}
		for _, e := range entries {
			a := arrival{offset: e.Offset, next: e.Next}
			if err := wire.Read(e.Value, a.code); err != nil {
				return fmt.Errorf("tallies at offset %d: %w", e.Offset, err)
			}
			select {
			case arrivals <- a:
			case <-ctx.Done():
				return ctx.Err()
			}
			select {
			case d.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (d *decision) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-d.wake:
		case <-timer.C:
		case finish := <-d.finished:
			finish()
		case <-ctx.Done():
			return ctx.Err()
		}
		busy, err := d.weigh()
		if err != nil {
			return err
		}
		d.startJobs(ctx)
		d.outputs = append(d.outputs, d.decider.Outputs()...)
		if !time.Now().Before(d.commitDue()) {
			if err := d.commit(ctx); err != nil {
				return err
			}
		}
		due := d.receiveVisits()
		if err := d.tendAlerts(ctx); err != nil {
			return err
		}
		if timer.Reset(time.Until(earlier(due, d.commitDue()))); busy {
			timer.Reset(0)
		}
	}
}

// weigh decides the slices that are ready, and reports whether there may be more.
func (d *decision) weigh() (busy bool, err error) {
	for range ticksAtOnce {
		for i, l := range d.lanes {
			for !l.full() && len(d.arrivals[i]) > 0 {
				a := <-d.arrivals[i]
				if err := l.receive(&a.flush, a.offset, a.next, time.Now()); err != nil {
					return false, err
				}
			}
		}
		var end time.Time
		if end, busy = d.lanes.next(d.monitor.Rules.Tick, d.beat()); !busy {
			break
		}
		if err := d.weighSlice(end); err != nil {
			return false, err
		}
	}
	if horizon := d.lanes.horizon(); horizon.After(d.horizon) {
		d.horizon = horizon
		d.decider.Advance(horizon)
	}
	return busy, nil
}

func (d *decision) weighSlice(end time.Time) error {
	slice, sum, err := d.lanes.sum(d.monitor, end, d.decider.Lose)
	if err != nil {
		return err
	}
	if !slice.Timed() { // No record has been decoded yet to set the clock.
		slice.From, slice.To = slice.Counted, slice.Counted
	}
	if sum.Consumed() > 0 {
		d.decider.Decide(slice, sum)
	}
	d.unstored = true
	return nil
}

func (d *decision) startJobs(ctx context.Context) {
	for name, job := range d.decider.Jobs() {
		d.tasks.Go(func() error {
			result, err := job(ctx)
			if err != nil {
				return err
			}
			select {
			case d.finished <- func() { d.decider.Finish(name, result); d.unstored = true }:
			case <-ctx.Done():
			}
			return nil
		})
	}
}
