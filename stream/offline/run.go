// Package offline runs a monitor over an input that ends, in one process: files, or the history of topics.
package offline

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// run counts and decides an input that ends, in one process.
type run struct {
	monitor   *monitor.Monitor
	mask      worker.Mask
	ticks     bool // verdicts matter, so no tick may be split to save memory
	published func(schemas.Published)
	rejected  func(source string, skip decode.Skip)

	// For a monitor that has joins. Only the run of its input reads the sources.
	joining    *joining
	fronts     map[operators.Source]*related.Front
	readSource func(ctx context.Context, source int) error
	coarse     bool

	decider     *monitor.Decider
	program     *worker.Program
	collector   worker.Collector
	planVersion int
	groups      int // the decider's, when last counted
}

func (r *run) newCutter() *tick.Cutter {
	return &tick.Cutter{Clock: tick.NewClock(r.monitor.Rules.Tick), Epochs: r.monitor.Plans(), Fronts: r.fronts}
}

// pass starts the decider and the workers, lets weigh go through the input, and ends them.
func (r *run) pass(ctx context.Context, weigh func(context.Context) error) error {
	r.decider, r.collector = r.monitor.NewDecider(), worker.Collector{Monitor: r.monitor, Weigh: r.weigh}
	r.decider.Resume(time.Time{})
	if !r.ticks {
		r.decider.WholeOnly()
		r.collector.Fits = r.fits
	}
	r.program, r.planVersion = worker.NewPool().NewProgram(r.monitor, r.mask), r.decider.PlanVersion()
	r.program.SetPlans(r.decider.Plans())
	if r.joining != nil {
		r.program.Route(r.joining.routing)
	}
	if r.readSource != nil {
		defer r.joining.close()
	}
	if r.readSource != nil && r.published != nil {
		var flush func()
		r.published, flush = inOrderOfTime(r.published)
		defer flush()
	}
	working, stop := context.WithCancel(ctx)
	err := weigh(working)
	stop()
	r.program.Wait()
	if err == nil {
		err = r.finishJoins(ctx)
	}
	if err != nil {
		return err
	}
	r.decider.End()
	return r.settle(ctx)
}

// inOrder weighs the chunks in the order in which read submits them, and releases each when it is counted.
func (r *run) inOrder(ctx context.Context, c *tick.Cutter, read func(context.Context, func(worker.Chunk) error) error, release func(worker.Chunk)) error {
	tasks, running := errgroup.WithContext(ctx)
	source, jobs := r.program.NewSource(c, false), make(chan *worker.Job, worker.InFlight())
	tasks.Go(func() error {
		defer close(jobs)
		return read(running, func(next worker.Chunk) error {
			select {
			case jobs <- source.Submit(running, next):
				return nil
			case <-running.Done():
				return running.Err()
			}
		})
	})
	tasks.Go(func() error {
		for j := range jobs {
			if err := r.finish(running, j); err != nil {
				return err
			}
			release(j.Chunk)
		}
		return nil
	})
	if err := tasks.Wait(); err != nil {
		return err
	}
	return r.endEpoch(ctx)
}

// finish collects a job to its end, and weighs each epoch that ends in it.
func (r *run) finish(ctx context.Context, j *worker.Job) error {
	for {
		paused, err := r.collect(j)
		if err != nil || paused == nil {
			return err
		}
		if err := r.endEpoch(ctx); err != nil {
			return err
		}
		r.resume(paused)
	}
}

// fits bounds a tally. It may grow with the groups that the decider keeps anyway, since adding to it costs less than weighing.
func (r *run) fits(size int) bool {
	const perGroup = 150
	if size >= worker.TallyBytes+perGroup*r.groups {
		r.groups = 0
		for _, rule := range r.decider.Totals().Rules {
			for _, groups := range rule.Groups {
				r.groups += groups
			}
		}
	}
	return size < worker.TallyBytes+perGroup*r.groups
}

// collect takes one result of a job. If that ends an epoch, it returns what to resume.
func (r *run) collect(j *worker.Job) (paused chan struct{}, err error) {
	remains, err := r.collector.Collect(j)
	if err != nil {
		return nil, err
	}
	r.publish(remains.Outputs)
	source := j.Chunk.Source()
	if r.joining != nil {
		if err := r.joining.add(r.monitor.Source, source, remains.Rows); err != nil {
			return nil, err
		}
	}
	if source.Partition != operators.NoPartition {
		source.Name = tick.Name(source)
	}
	if r.rejected != nil {
		for _, rejection := range remains.Rejected {
			r.rejected(source.Name, rejection.Skip())
		}
	}
	return remains.Resume, nil
}

func (r *run) weigh(slice operators.Slice, sum *monitor.Tally) {
	r.decider.Decide(slice, sum)
	r.publish(r.decider.Outputs())
}

func (r *run) endEpoch(ctx context.Context) error {
	r.collector.Flush()
	return r.settle(ctx)
}

// settle runs the decider's jobs until there are none.
func (r *run) settle(ctx context.Context) error {
	for jobs := r.decider.Jobs(); jobs != nil; jobs = r.decider.Jobs() {
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			finish, err := jobs[name](ctx)
			if err != nil {
				return err
			}
			r.decider.Finish(name, finish)
		}
	}
	r.publish(r.decider.Outputs())
	return nil
}

// resume hands the plans to the workers, which wait at the end of an epoch, and lets them go on.
func (r *run) resume(waiting chan<- struct{}) {
	if version := r.decider.PlanVersion(); version != r.planVersion {
		r.planVersion = version
		r.program.SetPlans(r.decider.Plans())
	}
	close(waiting)
}

func (r *run) publish(outputs []schemas.Published) {
	if r.published != nil {
		for _, output := range outputs {
			r.published(output)
		}
	}
}
