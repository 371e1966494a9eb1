package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	latencyTick = 100 * time.Millisecond
	// probeRule is an invariant with a group for each probe, so that every probe tips a verdict of its own. A probe's
	// group is the time at which it was sent.
	probeRule = `  - {name: probe, expect: not has(sent), validity: 100%, by: [sent], max_groups: 2000}` + "\n"
)

// latency times verdicts, from handing the record to a producer until a read-committed consumer has the verdict.
func latency(ctx context.Context, l *lab) ([]line, error) {
	perSecond, probes := 100_000, 1000
	if l.quick {
		perSecond, probes = 1000, 20
	}
	w, err := l.flightWorkload(jsonFormat)
	if err != nil {
		return nil, err
	}
	w.rules = fmt.Sprintf("tick: %s\n%s%s", latencyTick, w.rules, probeRule)
	values, err := w.format.encode(w)
	if err != nil {
		return nil, err
	}
	t, err := l.emptyTopic(ctx, w)
	if err != nil {
		return nil, err
	}
	m, err := l.startMonitor(ctx, t)
	if err != nil {
		return nil, err
	}
	defer m.stop()

	ctx, finish := context.WithCancel(m.alive)
	defer finish()
	group, ctx := errgroup.WithContext(ctx)
	live := make(chan struct{})
	group.Go(func() error { return sendSteadily(ctx, t, values, perSecond, live, probes) })
	var delays []time.Duration
	group.Go(func() error {
		defer finish()
		var st status
		// Probes wait until the monitor has started and has counted a second's records.
		if err := m.await(latencyTick, func() bool { return ctx.Err() != nil || m.status(&st) == nil && st.Records > perSecond }); err != nil {
			return err
		}
		time.AfterFunc(time.Second, func() { close(live) })
		return t.broker.follow(ctx, m.name+".verdicts", func(r *kgo.Record) bool {
			var v struct {
				State string
				Group struct{ Sent time.Time }
			}
			if json.Unmarshal(r.Value, &v) == nil && v.State == "violated" && !v.Group.Sent.IsZero() {
				delays = append(delays, time.Since(v.Group.Sent))
			}
			return len(delays) == probes
		})
	})
	if err := group.Wait(); err != nil {
		return nil, m.failure(fmt.Errorf("after %d verdicts of %d: %w", len(delays), probes, err))
	}

	slices.Sort(delays)
	median, p99 := delays[probes/2], delays[probes*99/100]
	return []line{{
		workload: "latency", measure: "median and p99, ms", ours: fmt.Sprintf("%d, %d", median.Milliseconds(), p99.Milliseconds()),
		goal: verdict(fmt.Sprintf("p99 %d ms", 5*latencyTick.Milliseconds()), p99 <= 5*latencyTick),
	}}, nil
}

// sendSteadily produces values at a fixed rate until ctx ends. Once live is closed, probes go among them.
func sendSteadily(ctx context.Context, t topic, values [][]byte, perSecond int, live <-chan struct{}, probes int) error {
	producer, err := t.broker.producer(t.name)
	if err != nil {
		return err
	}
	defer producer.Close()
	failed := make(chan error, 1)
	send := func(value []byte) {
		producer.Produce(ctx, &kgo.Record{Value: value}, func(_ *kgo.Record, err error) {
			if err != nil && ctx.Err() == nil && len(failed) == 0 { // promises are called one at a time
				failed <- err
			}
		})
	}
	// The step does not divide the tick, so probes fall at every phase of it.
	steps := time.NewTicker(13 * time.Millisecond)
	defer steps.Stop()
	for began, sent := time.Now(), 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failed:
			return err
		case <-steps.C:
		}
		due := int(time.Since(began).Seconds() * float64(perSecond))
		if due-sent > 10*perSecond {
			return fmt.Errorf("this machine is too busy to send %d records a second", perSecond)
		}
		for ; sent < due; sent++ {
			send(values[sent%len(values)])
		}
		select {
		case <-live:
			if probes > 0 {
				probes--
				send(fmt.Appendf(nil, `{"sent":%q}`, time.Now().Format(time.RFC3339Nano)))
			}
		default:
		}
	}
}
