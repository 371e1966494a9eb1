// Package live runs monitors on Kafka.
//
// A Host runs any number of monitors on one pool of workers. Each Monitor joins its own consumer group, and runs the
// tasks that the group gives it. A counter for each input partition commits tallies with its position. One decider sums
// the tallies of each tick, and commits verdicts with its state. After any doubt a task drops its memory and restores
// from Kafka.
package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/alert"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/store"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// setup is what all tasks of a monitor share. None of it changes once the monitor is connected.
type setup struct {
	host      *Host
	monitor   *monitor.Monitor // whose input topics are no patterns
	listed    *spec.Rules      // as the file has them
	client    client
	topics    topics
	format    *decode.Format
	publisher *output.Publisher
	receivers *alert.Receivers
	starts    starts
	joins     *joins // nil unless some rule looks at other records
}

func (s *setup) flushInterval() time.Duration { return tick.FlushInterval(s.monitor.Rules.Tick) }

// stallAfter leaves a silent counter's partitions time to find a new owner.
func (s *setup) stallAfter() time.Duration { return s.monitor.Rules.Kafka.SessionTimeout * 3 / 2 }

// Monitor is one instance of a monitor on Kafka.
type Monitor struct {
	setup
	loaded       time.Time
	failures     sync.Map // by transactional id, the error of a task that could not commit and has not since
	reports      reports
	mirror       mirror
	lastProgress atomic.Pointer[schemas.Progress] // as Health last read it
}

// Connect makes the start-up checks and creates the monitor's own topics.
func (h *Host) Connect(ctx context.Context, compiled *monitor.Monitor) (_ *Monitor, err error) {
	rules := compiled.Rules
	if compiled.Related != nil {
		if err := compiled.Related.CheckStream(); err != nil {
			return nil, err
		}
	}
	m := &Monitor{setup: setup{host: h, topics: topics{rules}}, loaded: time.Now()}
	if m.format, err = decode.NewFormat(rules.Input); err != nil {
		return nil, err
	}
	if m.receivers, err = alert.NewReceivers(rules.Alerts); err != nil {
		return nil, err
	}
	ctx = withName(ctx, rules.Name)
	if m.client, err = h.dial(ctx, rules.Kafka); err != nil {
		return nil, err
	}
	if err := m.prepare(ctx, compiled); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Monitor) prepare(ctx context.Context, compiled *monitor.Monitor) error {
	if err := m.matchTopics(ctx, compiled); err != nil {
		return err
	}
	inputs, err := m.inputs(ctx)
	if err != nil {
		return err
	}
	// This comes before any topic is made or grown, since they may be another monitor's.
	if err := m.readStarts(ctx); err != nil {
		return err
	}
	if err := m.client.Ensure(ctx, m.topics.internal(inputs)...); err != nil {
		return err
	}
	if m.publisher, err = output.NewPublisher(ctx, m.client, m.monitor.Rules); err != nil {
		return err
	}
	err = m.checkOwn(ctx, m.topics.internal(inputs), m.publisher.Topics...)
	if err == nil && !m.starts.cover(inputs) {
		err = m.own(ctx, m.topics.starterID(), func() task { return &starter{setup: &m.setup, inputs: inputs} })
	}
	if err != nil {
		return err
	}
	return m.prepareJoins(ctx, inputs)
}

// Close releases the connections.
func (m *Monitor) Close() { m.client.Close() }

// Run does this instance's share of the work until the context ends, or until an error that no retry can mend.
func (m *Monitor) Run(ctx context.Context) error {
	rules := m.monitor.Rules
	ctx = withName(ctx, rules.Name)
	program := m.host.pool.NewProgram(m.monitor, worker.Mask{})
	defer program.Wait()
	defer m.joins.wait()
	if m.joins != nil {
		program.Route(m.joins.routing)
	}
	// The instance that read its rules last decides, so a rolling restart retires an old rule once and for all.
	membership := kafka.Membership{
		Group: rules.Name, Topics: m.assigned(), Lead: m.topics.state(), Rank: m.loaded.UnixNano(),
		SessionTimeout: rules.Kafka.SessionTimeout,
	}
	if m.joins != nil {
		membership.Sticky = m.topics.rows(0).Topic
	}
	var refusal error
	err := m.persist(ctx, "joining the group", func() error {
		err := m.client.Join(ctx, membership, func(ctx context.Context, share *kafka.Generation) error {
			if err := m.work(ctx, share, program); ctx.Err() == nil {
				return err
			}
			return nil
		})
		if errors.Is(err, kafka.ErrNoTopic) {
			return fmt.Errorf("waiting for a deleted input topic to be created again: %w", err)
		}
		refusal = err
		return nil
	})
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(err, refusal)
}

// work runs the tasks of one assignment.
func (m *Monitor) work(ctx context.Context, share *kafka.Generation, program *worker.Program) error {
	var inputs []kafka.Partition
	var counts [][]int64
	err := m.persist(ctx, "listing the input partitions", func() (err error) {
		inputs, counts, err = m.ensureTopics(ctx)
		return err
	})
	if err != nil {
		return err
	}
	own := lists.Without(share.Partitions, func(p kafka.Partition) bool { return !slices.Contains(m.monitor.Rules.Input.Topics, p.Topic) })
	slog.InfoContext(ctx, "counting", "partitions", len(own), "of", len(inputs))
	tasks, ctx := errgroup.WithContext(ctx)
	if share.Leads {
		tasks.Go(func() error { return m.own(ctx, m.topics.deciderID(), func() task { return m.newDecider(inputs) }) })
	}
	if m.monitor.Plans() {
		planned := make(chan struct{})
		ready := sync.OnceFunc(func() { close(planned) })
		tasks.Go(func() error {
			defer ready()
			return m.persist(ctx, "reading plans", func() error { return m.followPlans(ctx, program, ready) })
		})
		<-planned
	}
	m.host.partitions.Add(int64(len(share.Partitions)))
	defer m.host.partitions.Add(-int64(len(share.Partitions)))
	team := newCounters(&m.setup, program, len(share.Partitions))
	m.startJoinWork(ctx, tasks.Go, share, team, counts)
	for _, partition := range share.Partitions {
		if id, newTask := team.taskFor(partition); newTask != nil {
			tasks.Go(func() error { return m.own(ctx, id, newTask) })
		}
	}
	tasks.Go(func() error {
		return m.persist(ctx, "reporting idle partitions", func() error { return team.reportIdle(ctx) })
	})
	team.advertise(ctx, share.Advertise)
	return tasks.Wait()
}

func (m *Monitor) followPlans(ctx context.Context, program *worker.Program, ready func()) error {
	table, plans := store.NewTable(m.client, m.topics.shared()), operators.Plans{}
	for wait := time.Duration(0); ; wait = time.Second {
		values, err := table.Changes(ctx, wait)
		if err != nil {
			return err
		}
		for key, value := range values {
			if name, isPlan := strings.CutPrefix(key, monitor.PlanPrefix); isPlan {
				plans[name] = value
				program.SetPlans(maps.Clone(plans))
			}
		}
		ready()
	}
}
