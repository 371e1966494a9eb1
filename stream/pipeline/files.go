package pipeline

import (
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/decode"
)

// Files is a finite input, and how to go through it.
type Files struct {
	Names []string
	Open  func(name string) (io.ReadCloser, error)
	Mask  Mask
	// Ticks weighs the records tick by tick, as a live run does. Without it only the final report means anything.
	Ticks bool
	// AllowUnseen is for a few records, which may well lack a field that the rules name.
	AllowUnseen bool
	// Published and Rejected are called in the order of the input. Either may be nil.
	Published func(schemas.Published)
	Rejected  func(file string, skip decode.Skip)
}

// A file with no time field has ticks of untimedTick records. In one whose time stands still they end at longestTick.
const untimedTick, longestTick = 64, 4096

// fileChunk is a chunk of a file. Its memory is reused once its job is done.
type fileChunk struct {
	decode.Chunk
	name string
	file *decode.File
}

func (c *fileChunk) source() operators.Source {
	return operators.Source{Name: c.name, Partition: operators.NoPartition}
}

func (c *fileChunk) open(w *worker) (chunkReader, error) {
	if w.file != c.file {
		lines, err := c.file.NewReader(w.schema)
		if err != nil {
			return nil, err
		}
		w.file, w.lines = c.file, lines
	}
	w.lines.Start(&c.Chunk)
	return func(_ context.Context, b *column.Batch, times []int64) ([]skip, bool, error) {
		skipped, more, err := w.lines.Read(b)
		for row := range b.Len {
			times[row] = noTime
		}
		skips := make([]skip, len(skipped))
		for i, s := range skipped {
			skips[i].Skip = s
		}
		return skips, more, err
	}, nil
}

// fileRun counts and decides in one process.
type fileRun struct {
	Files
	monitor *monitor.Monitor
	decider *monitor.Decider
	pool    *pool
	first   *fileChunk // kept, to suggest names from

	open        *piece
	openFile    *decode.File
	coarse      *monitor.Tally
	planVersion int
}

// Decide runs the monitor over the files, and returns the decider that has weighed them all.
func (f Files) Decide(ctx context.Context, m *monitor.Monitor) (*monitor.Decider, error) {
	r := &fileRun{Files: f}
	return r.run(ctx, m, r.read)
}

// run weighs the chunks that read submits, in their order. Read may reuse the spare chunks of files.
func (r *fileRun) run(ctx context.Context, m *monitor.Monitor, read func(context.Context, chan<- *job, <-chan *fileChunk) error) (*monitor.Decider, error) {
	r.monitor, r.decider, r.coarse = m, m.NewDecider(), &monitor.Tally{}
	r.decider.Resume(time.Time{})
	r.pool, r.planVersion = newPool(m, r.Mask, r.decider.Plans()), r.decider.PlanVersion()
	group, running := errgroup.WithContext(ctx)
	jobs, spare := make(chan *job, inFlight()), make(chan *fileChunk, inFlight()+2)
	group.Go(func() error {
		defer close(jobs)
		return read(running, jobs, spare)
	})
	group.Go(func() error { return r.collect(running, jobs, spare) })
	err := group.Wait()
	r.pool.close()
	if err == nil {
		err = r.endEpoch(ctx)
	}
	if err != nil {
		return nil, err
	}
	r.decider.End()
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	return r.decider, r.checkNames()
}

func (r *fileRun) read(ctx context.Context, jobs chan<- *job, spare <-chan *fileChunk) error {
	c := &cutter{clock: newClock(r.monitor.Rules.Tick), longest: unlimited, epochs: r.monitor.Plans()}
	if r.Ticks {
		if c.longest, c.timed = untimedTick, r.monitor.Rules.Input.Time != nil; c.timed {
			c.longest = longestTick
		}
	}
	relay := r.pool.newRelay(c, false)
	return r.eachFile(r.monitor.Rules.Input, func(name string, file *decode.File) error {
		for {
			next := &fileChunk{}
			select {
			case next = <-spare:
			default:
			}
			next.name, next.file = name, file
			if err := file.Next(&next.Chunk); err != nil {
				return err
			}
			select {
			case jobs <- relay.submit(ctx, next):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
}

// eachFile opens the files in turn. The visitor ends a file by returning io.EOF.
func (f Files) eachFile(input schemas.Input, visit func(name string, file *decode.File) error) error {
	for _, name := range f.Names {
		contents, err := f.Open(name)
		if err != nil {
			return err
		}
		file, err := decode.Open(name, contents, input)
		if err == nil {
			err = visit(name, file)
		}
		contents.Close()
		if err != io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return err
		}
	}
	return nil
}

func (r *fileRun) collect(ctx context.Context, jobs <-chan *job, spare chan<- *fileChunk) error {
	for j := range jobs {
		c, inFile := j.chunk.(*fileChunk)
		if !inFile {
			c = &fileChunk{name: laneName(j.chunk.(*topicChunk).partition)}
		}
		for more := true; more; {
			res, err := j.await()
			if err == nil {
				err = r.weigh(ctx, c, &res)
			}
			if err != nil {
				return err
			}
			if more = res.resume != nil; more {
				close(res.resume)
			}
		}
		if !inFile {
			continue
		}
		if r.first == nil {
			r.first = c
			continue
		}
		select {
		case spare <- c:
		default:
		}
	}
	return nil
}

func (r *fileRun) weigh(ctx context.Context, c *fileChunk, res *result) error {
	for i, p := range res.pieces {
		if r.open != nil && r.open.tick == p.tick && r.openFile == c.file && (r.Ticks || r.open.tally.Size() < flushBytes) {
			r.open.tally.Merge(p.tally)
			continue
		}
		r.closeTick()
		r.open, r.openFile = &res.pieces[i], c.file
	}
	r.coarse.Merge(&res.coarse)
	r.publish(res.outputs)
	if r.Rejected != nil {
		for _, s := range res.skips {
			r.Rejected(c.name, s.Skip)
		}
	}
	if res.resume != nil {
		return r.endEpoch(ctx)
	}
	return nil
}

func (r *fileRun) closeTick() {
	if r.open != nil {
		r.decider.Decide(r.open.slice, r.open.tally)
		r.publish(r.decider.Outputs())
		r.open = nil
	}
}

func (r *fileRun) endEpoch(ctx context.Context) error {
	if r.open != nil {
		r.open.tally.Merge(r.coarse)
		r.coarse = &monitor.Tally{}
		r.closeTick()
	}
	return r.settle(ctx)
}

// settle runs jobs until there are none, and then hands the workers the plans.
func (r *fileRun) settle(ctx context.Context) error {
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
	if version := r.decider.PlanVersion(); version != r.planVersion {
		r.planVersion = version
		r.pool.plans.Store(new(r.decider.Plans()))
	}
	return nil
}

func (r *fileRun) publish(outputs []schemas.Published) {
	if r.Published != nil {
		for _, output := range outputs {
			r.Published(output)
		}
	}
}
