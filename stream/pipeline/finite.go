package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
)

// finiteRun counts and decides an input that ends, in one process.
type finiteRun struct {
	monitor   *monitor.Monitor
	mask      Mask
	ticks     bool // verdicts matter, so no tick may be split to save memory
	published func(schemas.Published)
	rejected  func(source string, skip decode.Skip)

	decider     *monitor.Decider
	pool        *pool
	coarse      monitor.Tally
	planVersion int
	groups      int // the decider's, when last counted

	// The tick that inOrder has not yet weighed.
	open       *piece
	openSource operators.Source
}

func newFiniteCutter(m *monitor.Monitor) *cutter {
	return &cutter{clock: newClock(m.Rules.Tick), longest: unlimited, epochs: m.Plans()}
}

// run starts the decider and the workers, lets weigh go through the input, and ends them.
func (r *finiteRun) run(ctx context.Context, weigh func(context.Context) error) error {
	r.decider = r.monitor.NewDecider()
	if r.decider.Resume(time.Time{}); !r.ticks {
		r.decider.WholeOnly()
	}
	r.pool, r.planVersion = newPool(r.monitor, r.mask, r.decider.Plans()), r.decider.PlanVersion()
	working, stop := context.WithCancel(ctx)
	err := weigh(working)
	stop()
	if r.pool.close(); err != nil {
		return err
	}
	r.decider.End()
	return r.settle(ctx)
}

// inOrder weighs the chunks in the order in which read submits them, and releases each when it is counted.
func (r *finiteRun) inOrder(ctx context.Context, c *cutter, read func(context.Context, func(chunk) error) error, release func(chunk)) error {
	tasks, running := errgroup.WithContext(ctx)
	relay, jobs := r.pool.newRelay(c, false), make(chan *job, inFlight())
	tasks.Go(func() error {
		defer close(jobs)
		return read(running, func(next chunk) error {
			select {
			case jobs <- relay.submit(running, next):
				return nil
			case <-running.Done():
				return running.Err()
			}
		})
	})
	tasks.Go(func() error {
		for j := range jobs {
			if err := r.collect(running, j); err != nil {
				return err
			}
			release(j.chunk)
		}
		return nil
	})
	if err := tasks.Wait(); err != nil {
		return err
	}
	return r.endEpoch(ctx)
}

func (r *finiteRun) collect(ctx context.Context, j *job) error {
	for source := j.chunk.source(); ; {
		res, err := j.await()
		if err != nil {
			return err
		}
		for _, p := range res.pieces {
			if p.encoded != nil {
				if p.tally, err = r.monitor.Decode(p.encoded); err != nil {
					return err
				}
			}
			if r.open != nil && r.openSource == source && r.joins(&p) {
				r.open.tally.Merge(p.tally)
				r.open.tick, r.open.slice = p.tick, p.slice
				continue
			}
			r.closeTick()
			r.open, r.openSource = &p, source
		}
		if r.accept(source, &res); res.resume == nil {
			return nil
		}
		if err := r.endEpoch(ctx); err != nil {
			return err
		}
		r.resume(res.resume)
	}
}

// joins reports whether a piece belongs with the open tick: as more of it, or as the clock's return from a stray time.
func (r *finiteRun) joins(p *piece) bool {
	if r.open.tick == p.tick {
		return r.ticks || r.fits(r.open.tally.Size())
	}
	return p.slice.To.Before(r.open.slice.To) && r.open.tally.Records < majority
}

// fits bounds a tally. It may grow with the groups that the decider keeps anyway, since adding to it costs less than weighing.
func (r *finiteRun) fits(size int) bool {
	const perGroup = 150
	if size >= tallyBytes+perGroup*r.groups {
		r.groups = 0
		for _, rule := range r.decider.Census().Rules {
			for _, groups := range rule.Groups {
				r.groups += groups
			}
		}
	}
	return size < tallyBytes+perGroup*r.groups
}

// accept takes all of a result but its pieces.
func (r *finiteRun) accept(source operators.Source, res *result) {
	r.coarse.Merge(&res.coarse)
	r.publish(res.outputs)
	if r.rejected == nil {
		return
	}
	if source.Partition != operators.NoPartition {
		source.Name = laneName(kafka.Partition{Topic: source.Name, Index: source.Partition})
	}
	for _, s := range res.skips {
		r.rejected(source.Name, s.Skip)
	}
}

func (r *finiteRun) closeTick() {
	if r.open != nil {
		r.decider.Decide(r.open.slice, r.open.tally)
		r.publish(r.decider.Outputs())
		r.open = nil
	}
}

// endEpoch weighs the open tick together with the coarse tallies.
func (r *finiteRun) endEpoch(ctx context.Context) error {
	if r.open != nil {
		r.open.tally.Merge(&r.coarse)
		r.coarse = monitor.Tally{}
		r.closeTick()
	}
	return r.settle(ctx)
}

// settle runs the decider's jobs until there are none.
func (r *finiteRun) settle(ctx context.Context) error {
	for jobs := r.decider.Jobs(); jobs != nil; jobs = r.decider.Jobs() {
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			result, err := jobs[name](ctx)
			if err != nil {
				return err
			}
			r.decider.Finish(name, result)
		}
	}
	r.publish(r.decider.Outputs())
	return nil
}

// resume hands the plans to the workers, which wait at the end of an epoch, and lets them go on.
func (r *finiteRun) resume(waiting chan<- struct{}) {
	if version := r.decider.PlanVersion(); version != r.planVersion {
		r.planVersion = version
		r.pool.plans.Store(new(r.decider.Plans()))
	}
	close(waiting)
}

func (r *finiteRun) publish(outputs []schemas.Published) {
	if r.published != nil {
		for _, output := range outputs {
			r.published(output)
		}
	}
}
