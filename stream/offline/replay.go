package offline

import (
	"context"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// replayJobs is how many chunks a replay has under way. It does not depend on the machine, and so no result does.
const replayJobs = 32

// replay passes a history through a tick.Merger, as a live run does. One goroutine chooses what to read, collect and
// weigh next, and never goes by which worker is done first.
type replay struct {
	*run
	source *worker.Source
	merger *tick.Merger
	feeds  []*feed
	jobs   int

	running []replayJob // oldest first
	// paused is set while the oldest job waits at the end of an epoch, and unweighed until that epoch's coarse tallies
	// have been weighed.
	paused    chan struct{}
	unweighed bool
}

// feed fills the queue of one partition.
type feed struct {
	rangeReader
	queue   *tick.Queue
	running int
}

type replayJob struct {
	*worker.Job
	feed *feed
}

func newReplay(run *run, h *History) *replay {
	r, c := &replay{run: run, jobs: replayJobs}, run.newCutter()
	c.Timed, c.Resting = true, map[operators.Source]tick.Clock{}
	var partitions []operators.Source
	var length int64
	for _, offsets := range h.ranges {
		partitions, length = append(partitions, worker.SourceOf(offsets.Partition)), length+offsets.to-offsets.from
	}
	r.merger = tick.NewMerger(partitions, run.monitor.Rules.Tick, tick.State{}, time.Time{})
	for i, queue := range r.merger.Queues {
		r.feeds = append(r.feeds, &feed{rangeReader: rangeReader{history: h, offsetRange: h.ranges[i]}, queue: queue})
		c.Resting[queue.Source] = c.Clock
	}
	if c.Epochs {
		// What is read ahead is counted under the old plans. In short steps even a short history sees them change.
		const steps = 32
		c.EpochLimit = min(max(length/steps, tick.FirstEpoch), tick.LongestEpoch)
		r.jobs = int(min(max(length/steps/worker.ChunkRecords, 1), replayJobs))
	}
	r.source = run.program.NewSource(c, true)
	return r
}

// withCoarse is the decider of a replay, in which coarse tallies go with whichever tick is weighed next.
type withCoarse struct {
	*monitor.Decider
	replay *replay
}

func (d withCoarse) Decide(slice operators.Slice, sum *monitor.Tally) {
	d.replay.collector.MoveCoarse(sum)
	d.replay.unweighed = false
	d.Decider.Decide(slice, sum)
}

func (r *replay) weighAll(ctx context.Context) error {
	for {
		if err := r.fill(ctx); err != nil {
			return err
		}
		if more, err := r.merger.Weigh(withCoarse{r.decider, r}, r.monitor.Decode); err != nil || !more {
			return err
		}
		if err := r.settle(ctx); err != nil {
			return err
		}
	}
}

// fill reads a little ahead in every partition, and then waits until each has had its say about its first slice.
func (r *replay) fill(ctx context.Context) error {
	ahead := int64(max(r.jobs/len(r.feeds), 1)) * worker.ChunkRecords
	for _, f := range r.feeds {
		for !f.done() && !f.queue.Full() && int64(f.running)*worker.ChunkRecords+f.queue.Waiting() < ahead && len(r.running) < r.jobs {
			if err := r.submit(ctx, f); err != nil {
				return err
			}
		}
	}
	for _, f := range r.feeds {
		for r.awaits(f) {
			step := r.collectOldest
			if !f.done() && int64(f.running)*worker.ChunkRecords < ahead && len(r.running) < r.jobs {
				step = func() error { return r.submit(ctx, f) }
			}
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaits reports whether more of a queue's first slice may come. Where time stands still, the slice is weighed in parts,
// when the queue is full or an epoch is over.
func (r *replay) awaits(f *feed) bool {
	if f.done() && f.running == 0 {
		return false
	}
	return f.queue.Waiting() == 0 || !f.queue.MovedOn() && !f.queue.Full() && !r.unweighed
}

func (r *replay) submit(ctx context.Context, f *feed) error {
	next, err := f.next(ctx)
	if err == nil {
		r.running = append(r.running, replayJob{r.source.Submit(ctx, next), f})
		f.running++
	}
	return err
}

// collectOldest queues one result of the oldest job.
func (r *replay) collectOldest() (err error) {
	if r.paused != nil {
		r.resume(r.paused)
	}
	j := r.running[0]
	r.collector.Send = j.feed.queue.Push
	r.paused, err = r.collect(j.Job)
	if err != nil {
		return err
	}
	r.collector.CloseTick()
	if r.paused != nil {
		r.unweighed = true
		return nil
	}
	r.running[0], r.running = replayJob{}, r.running[1:]
	j.feed.running--
	return nil
}
