package pipeline

import (
	"context"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
)

// replayJobs is how many chunks a replay has under way. It does not depend on the machine, and so no result does.
const replayJobs = 32

// replay passes a history through lanes, as a live run does. One goroutine chooses what to read, collect and weigh
// next, and never goes by which worker is done first.
type replay struct {
	*finiteRun
	relay *relay
	lanes lanes
	feeds []*feed
	jobs  int

	running []replayJob // oldest first
	// waiting is set while the oldest job waits at the end of an epoch, and unweighed until that epoch's coarse tallies
	// have been weighed.
	waiting   chan struct{}
	unweighed bool
}

// feed fills the lane of one partition.
type feed struct {
	rangeReader
	lane    *lane
	running int
}

type replayJob struct {
	*job
	feed *feed
}

func newReplay(run *finiteRun, h *History) *replay {
	r, c := &replay{finiteRun: run, jobs: replayJobs}, newFiniteCutter(run.monitor)
	c.timed, c.resting = true, map[operators.Source]clock{}
	var length int64
	for _, offsets := range h.ranges {
		length += offsets.to - offsets.from
		l := newLane(offsets.Partition, place{}, time.Time{})
		r.lanes, r.feeds = append(r.lanes, l), append(r.feeds, &feed{rangeReader: rangeReader{history: h, offsetRange: offsets}, lane: l})
		c.resting[operators.Source{Name: offsets.Topic, Partition: offsets.Index}] = c.clock
	}
	if c.epochs {
		// What is read ahead is counted under the old plans. In short steps even a short history sees them change.
		const steps = 32
		c.epochLimit = min(max(length/steps, firstEpoch), longestEpoch)
		r.jobs = int(min(max(length/steps/chunkRecords, 1), replayJobs))
	}
	r.relay = run.pool.newRelay(c, true)
	return r
}

func (r *replay) run(ctx context.Context) error {
	for {
		if err := r.fill(ctx); err != nil {
			return err
		}
		end, more := r.lanes.next(0, 0)
		if !more {
			return nil
		}
		slice, sum, err := r.lanes.sum(r.monitor, end, r.decider.Lose)
		if err != nil {
			return err
		}
		sum.Merge(&r.coarse)
		r.coarse, r.unweighed = monitor.Tally{}, false
		r.decider.Decide(slice, sum)
		if err := r.settle(ctx); err != nil {
			return err
		}
	}
}

// fill reads a little ahead in every partition, and then waits until each has had its say about its first slice.
func (r *replay) fill(ctx context.Context) error {
	ahead := int64(max(r.jobs/len(r.feeds), 1)) * chunkRecords
	for _, f := range r.feeds {
		for !f.done() && !f.lane.full() && int64(f.running)*chunkRecords+f.lane.received-f.lane.place.weighed < ahead && len(r.running) < r.jobs {
			if err := r.submit(ctx, f); err != nil {
				return err
			}
		}
	}
	for _, f := range r.feeds {
		for r.awaits(f) {
			step := r.collect
			if !f.done() && int64(f.running)*chunkRecords < ahead && len(r.running) < r.jobs {
				step = func() error { return r.submit(ctx, f) }
			}
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaits reports whether more of a lane's first slice may come. Where time stands still, the slice is weighed in parts,
// when the lane is full or an epoch is over.
func (r *replay) awaits(f *feed) bool {
	queue := f.lane.queue
	if f.done() && f.running == 0 {
		return false
	}
	return len(queue) == 0 || queue[0].to.Equal(queue[len(queue)-1].to) && !f.lane.full() && !r.unweighed
}

func (r *replay) submit(ctx context.Context, f *feed) error {
	next, err := f.next(ctx)
	if err == nil {
		r.running = append(r.running, replayJob{r.relay.submit(ctx, next), f})
		f.running++
	}
	return err
}

// collect queues one result of the oldest job.
func (r *replay) collect() error {
	if r.waiting != nil {
		r.resume(r.waiting)
	}
	j := r.running[0]
	res, err := j.await()
	if err != nil {
		return err
	}
	for _, p := range res.pieces {
		if p.encoded == nil {
			p.encoded = r.monitor.Encode(p.tally)
		}
		j.feed.lane.push(queued{entry: entry{consumed: p.consumed, from: p.slice.From, to: p.slice.To, tally: p.encoded}})
	}
	r.accept(j.chunk.source(), &res)
	if r.waiting = res.resume; r.waiting != nil {
		r.unweighed = true
		return nil
	}
	r.running[0], r.running = replayJob{}, r.running[1:]
	j.feed.running--
	return nil
}
