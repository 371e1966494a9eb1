package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/stream/alert"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// Live is one instance of a monitor on Kafka.
type Live struct {
	monitor   *monitor.Monitor
	client    *kafka.Client
	topics    topics
	format    *decode.Format
	publisher *publisher
	starts    starts
	loaded    time.Time
	mirror    mirror
	desk      atomic.Pointer[desk] // nil unless this instance decides
	receivers *alert.Receivers
	vitals    vitals
}

// Connect makes the start-up checks and creates the monitor's own topics.
func Connect(ctx context.Context, m *monitor.Monitor) (_ *Live, err error) {
	l := &Live{monitor: m, topics: topics{m.Rules}, loaded: time.Now()}
	if l.format, err = decode.NewFormat(m.Rules.Input); err != nil {
		return nil, err
	}
	if l.receivers, err = alert.NewReceivers(m.Rules.Alerts); err != nil {
		return nil, err
	}
	if l.client, err = kafka.Dial(ctx, m.Rules.Kafka); err != nil {
		return nil, err
	}
	if err := l.prepare(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Live) prepare(ctx context.Context) error {
	inputs, err := l.inputs(ctx)
	if err != nil {
		return err
	}
	if err := l.checkPolicies(ctx); err != nil {
		return err
	}
	if l.publisher, err = newPublisher(ctx, l.client, l.topics); err != nil {
		return err
	}
	return persist(ctx, "recording where to start", func() error { return l.agreeOnStarts(ctx, inputs) })
}

// Close releases the connections.
func (l *Live) Close() { l.client.Close() }

// beat is the pace at which counters flush.
func (l *Live) beat() time.Duration { return min(l.monitor.Rules.Tick, time.Second) }

// stallAfter leaves a silent counter's partitions time to find a new owner.
func (l *Live) stallAfter() time.Duration { return l.monitor.Rules.Kafka.SessionTimeout * 3 / 2 }

// Run does this instance's share of the work until the context ends, or until an error that no retry can mend.
func (l *Live) Run(ctx context.Context) error {
	rules := l.monitor.Rules
	workers := newPool(l.monitor, Mask{}, operators.Plans{})
	defer workers.close()
	// The instance that read its rules last decides, so a rolling restart retires an old rule once and for all.
	membership := kafka.Membership{
		Group: rules.Name, Topics: rules.Input.Topics, Lead: l.topics.state(), Rank: l.loaded.UnixNano(),
		SessionTimeout: rules.Kafka.SessionTimeout,
	}
	own := func(ctx context.Context, g *kafka.Generation) error {
		if err := l.work(ctx, g, workers); ctx.Err() == nil {
			return err
		}
		return nil
	}
	err := l.client.Join(ctx, membership, own)
	for pause := shortestPause; errors.Is(err, kafka.ErrNoTopic) && sleep(ctx, pause); pause = min(2*pause, longestPause) {
		slog.Warn("waiting for a deleted input topic to be created again", "error", err)
		err = l.client.Join(ctx, membership, own)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// work counts the partitions of one generation of the consumer group, and decides if this instance leads.
func (l *Live) work(ctx context.Context, g *kafka.Generation, workers *pool) error {
	var inputs []kafka.Partition
	if err := persist(ctx, "listing the input partitions", func() (err error) { inputs, err = l.inputs(ctx); return err }); err != nil {
		return err
	}
	slog.Info("counting", "monitor", l.monitor.Rules.Name, "partitions", len(g.Partitions), "of", len(inputs))
	tasks, ctx := errgroup.WithContext(ctx)
	if g.Leads {
		tasks.Go(func() error { return persist(ctx, "deciding", func() error { return l.decide(ctx, inputs) }) })
	}
	planned := make(chan struct{})
	if ready := sync.OnceFunc(func() { close(planned) }); l.monitor.Plans() {
		tasks.Go(func() error {
			defer ready()
			return persist(ctx, "reading plans", func() error { return l.followPlans(ctx, workers, ready) })
		})
		<-planned
	}
	var mutex sync.Mutex
	offsets := map[kafka.Partition]int64{}
	for _, input := range g.Partitions {
		progress := func(offset int64) {
			mutex.Lock()
			defer mutex.Unlock()
			offsets[input] = offset
		}
		tasks.Go(func() error {
			return persist(ctx, "counting "+laneName(input), func() error { return l.count(ctx, workers, input, fetchShare(len(g.Partitions)), progress) })
		})
	}
	for sleep(ctx, advertiseEvery) {
		mutex.Lock()
		reached := maps.Clone(offsets)
		mutex.Unlock()
		if err := g.Advertise(reached); err != nil {
			slog.Debug("could not show the group's offsets to lag tools", "error", err)
		}
	}
	return tasks.Wait()
}

func (l *Live) followPlans(ctx context.Context, workers *pool, ready func()) error {
	table, plans := store.NewTable(l.client, l.topics.plans()), operators.Plans{}
	for wait := time.Duration(0); ; wait = time.Second {
		values, err := table.Changes(ctx, wait)
		if err != nil {
			return err
		}
		for key, value := range values {
			plans[strings.TrimPrefix(key, monitor.PlanPrefix)] = value
		}
		if len(values) > 0 {
			workers.plans.Store(new(maps.Clone(plans)))
		}
		ready()
	}
}

const (
	shortestPause  = 200 * time.Millisecond
	longestPause   = 10 * time.Second
	advertiseEvery = 2 * time.Second
	// commitGrace lets a commit finish at shutdown: an open transaction would hold up consumers until it timed out.
	commitGrace = 5 * time.Second
)

// persist repeats an attempt until it succeeds, the context ends, or it fails in a way that only a person can mend.
func persist(ctx context.Context, what string, attempt func() error) error {
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		for _, lasting := range []error{kafka.ErrDenied, wire.ErrCorrupt, wire.ErrNewerFormat, errRecounted} {
			if errors.Is(err, lasting) {
				return err
			}
		}
		if time.Since(began) > longestPause {
			pause = shortestPause
		}
		slog.Warn("starting over from what is stored", "while", what, "error", err)
		// Two owners who each believe in their claim must not fence each other in step.
		if !sleep(ctx, pause+rand.N(pause)) {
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

func commit(ctx context.Context, producer *kafka.Producer, messages []kafka.Message) error {
	return gracefully(ctx, func(ctx context.Context) error { return producer.Commit(ctx, messages) })
}

// gracefully starts a transaction only while the context lasts, and gives it commitGrace beyond that.
func gracefully(ctx context.Context, transact func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { sleep(graceful, commitGrace); cancel() })()
	return transact(graceful)
}
