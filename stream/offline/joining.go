package offline

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/worker"
)

// filePartitions is the same on every machine, so that every result is. So many are small enough for a processor's cache.
const filePartitions = 64

// joining gathers the rows of a finite input and of its sources, which may come in any order, and then judges them.
type joining struct {
	monitor  *monitor.Monitor
	routing  related.Routing
	origins  []related.Origins                        // by source
	progress []map[operators.Source]*related.Progress // by source
	runs     [][][]storedRun                          // by host and partition
	gaps     []related.Gaps                           // by join
	look     *Look

	// Runs move to a temporary file once they take half the monitor's memory.
	held    []*runData
	bytes   int64
	aside   *os.File
	written int64
}

type storedRun struct {
	source, origin int
	data           *runData
}

type runData struct {
	bytes  []byte // nil once they are in the file
	at     int64
	length int
}

// Look takes the records of one join, in place of the rules that would count them.
type Look struct {
	Join *related.Join
	related.Options
}

// newJoining returns nil for a monitor that has no joins. In order is for verdicts, which need one partition.
func newJoining(m *monitor.Monitor, inOrder bool, look *Look) *joining {
	if m.Related == nil {
		return nil
	}
	j := &joining{
		monitor: m, routing: related.Routing{Partitions: filePartitions}, look: look,
		origins: make([]related.Origins, len(m.Related.Sources)), gaps: make([]related.Gaps, len(m.Related.Joins)),
	}
	if inOrder {
		j.routing.Partitions = 1
	}
	for range m.Related.Joins {
		j.runs = append(j.runs, make([][]storedRun, j.routing.Partitions))
	}
	for range m.Related.Sources {
		j.progress = append(j.progress, map[operators.Source]*related.Progress{})
	}
	return j
}

// needs reports whether a source must be read.
func (j *joining) needs(source int) bool {
	if j.look != nil {
		return j.look.Join.Reads(source)
	}
	return j.monitor.Related.Sources[source].Used
}

// expect announces a file or a partition of a source.
func (j *joining) expect(source int, from operators.Source) *related.Progress {
	origins := &j.origins[source]
	origins.Files = from.Partition == operators.NoPartition
	origins.Names = operators.Union(origins.Names, from.Name)
	origin := origins.Of(slices.Index(origins.Names, from.Name), from.Partition)
	p := &related.Progress{Source: source, Origin: origin, Times: related.NoTimes, Front: related.Earliest, Looked: related.Latest}
	p.Lateness, p.Table = j.monitor.Related.Sources[source].Lateness, j.monitor.Related.Sources[source].Table
	j.progress[source][from] = p
	return p
}

func (j *joining) add(source int, from operators.Source, all []related.Rows) error {
	p := j.progress[source][from]
	for _, rows := range all {
		p.Add(rows.Times)
		for join, share := range rows.Shares {
			if j.look != nil && j.look.Join.Host.Index != join {
				continue
			}
			j.gaps[join].Add(&share.Gaps)
			for _, run := range share.Runs {
				data := &runData{bytes: run.Data, length: len(run.Data)}
				j.runs[join][run.Partition] = append(j.runs[join][run.Partition], storedRun{source, p.Origin, data})
				j.held, j.bytes = append(j.held, data), j.bytes+int64(data.length)
			}
		}
	}
	if memory := j.monitor.Rules.Memory; memory > 0 && j.bytes > memory/2 {
		return j.putAside()
	}
	return nil
}

func (j *joining) putAside() (err error) {
	if j.aside == nil {
		j.aside, err = os.CreateTemp("", "pacstream-")
		if err != nil {
			return err
		}
		// Where an open file can be removed, no interrupt then leaves records behind.
		os.Remove(j.aside.Name())
	}
	buffered := bufio.NewWriterSize(j.aside, 1<<20)
	for _, data := range j.held {
		_, _ = buffered.Write(data.bytes) // Flush returns the first error.
		data.bytes, data.at, j.written = nil, j.written, j.written+int64(data.length)
	}
	j.held, j.bytes = j.held[:0], 0
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("putting related records aside, as they exceed memory: %w", err)
	}
	return nil
}

func (j *joining) close() {
	if j != nil && j.aside != nil {
		j.aside.Close()
		os.Remove(j.aside.Name())
	}
}

// judgePartition gives a join's joiner all that one partition holds, and frees that unless a later join needs it too.
func (j *joining) judgePartition(ctx context.Context, joiner *related.Joiner, join, partition int) error {
	runs := &j.runs[joiner.Index][partition]
	joiner.Reset()
	for _, all := range j.progress {
		for _, p := range all {
			joiner.Note(p)
		}
	}
	for _, run := range *runs {
		data := run.data.bytes
		if data == nil {
			data = make([]byte, run.data.length)
			if _, err := j.aside.ReadAt(data, run.data.at); err != nil {
				return err
			}
		}
		joiner.Add(run.source, run.origin, data, nil)
	}
	if !slices.ContainsFunc(j.monitor.Related.Joins[join+1:], func(later *related.Join) bool { return later.Host == joiner.Join }) {
		*runs = nil
	}
	joiner.End()
	return ctx.Err()
}

// judge weighs the records of every join, once all rows are in.
func (j *joining) judge(ctx context.Context, r *run) (err error) {
	defer worker.Recover(&err)
	j.held = nil
	for join, definition := range j.monitor.Related.Joins {
		switch {
		case j.look == nil:
			err = j.weigh(ctx, r, join)
		case j.look.Join == definition:
			j.look.Origins = j.origins
			joiner := definition.NewJoiner(j.look.Options)
			for i := 0; i < j.routing.Partitions && err == nil; i++ {
				err = j.judgePartition(ctx, joiner, join, i)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *joining) weigh(ctx context.Context, r *run, join int) error {
	counter, err := j.monitor.NewJoinCounter(join)
	if err != nil {
		return err
	}
	r.decider.Rewind()
	// A file's order says nothing of which records a missing one bears on, so it is charged against them all.
	var gaps related.Gaps
	gaps.Add(&j.gaps[j.monitor.Related.Joins[join].Host.Index])
	if !gaps.Empty() {
		gaps.Until = related.Latest
		r.weigh(operators.Slice{}, counter.CountGaps(gaps))
	}
	if !r.ticks {
		return j.weighWhole(ctx, r, join)
	}
	width := j.tickWidth(r.coarse)
	joiner := j.newJoiner(join, counter.Schema, func(judged *related.Judged) {
		longest := longestTick
		if judged.Deadlines[0] == related.Timeless && !r.coarse {
			longest = untimedTick
		}
		spans, ticks := judged.Cut(width, longest)
		for i, tally := range counter.Count(judged, spans, func(output schemas.Published) { r.publish([]schemas.Published{output}) }) {
			r.weigh(ticks[i], tally)
		}
	})
	return j.judgePartition(ctx, joiner, join, 0)
}

func (j *joining) newJoiner(join int, schema *column.Schema, judged func(*related.Judged)) *related.Joiner {
	return j.monitor.Related.Joins[join].NewJoiner(related.Options{Origins: j.origins, Schema: schema, Judged: judged})
}

// tickWidth makes no more coarse ticks than a chart needs.
func (j *joining) tickWidth(coarse bool) time.Duration {
	const coarseTicks = 2000
	times := related.NoTimes
	for _, p := range j.progress[related.Input] {
		times.Add(p.Times)
	}
	if !coarse || times.Latest < times.Earliest {
		return j.monitor.Rules.Tick
	}
	return max(j.monitor.Rules.Tick, time.Duration((times.Latest-times.Earliest)/coarseTicks)*time.Microsecond)
}

// weighWhole judges the partitions on every core, and weighs the sum of each in their order.
func (j *joining) weighWhole(ctx context.Context, r *run, join int) error {
	partitions := j.routing.Partitions
	sums, outputs := make([]monitor.Tally, partitions), make([][]schemas.Published, partitions)
	var next atomic.Int64
	tasks, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		tasks.Go(func() (err error) {
			defer worker.Recover(&err)
			counter, err := j.monitor.NewJoinCounter(join)
			if err != nil {
				return err
			}
			var at int64
			emit := func(output schemas.Published) { outputs[at] = append(outputs[at], output) }
			joiner := j.newJoiner(join, counter.Schema, func(judged *related.Judged) {
				sums[at].Merge(counter.Count(judged, []operators.Span{{To: judged.Len}}, emit)[0])
			})
			for at = next.Add(1) - 1; at < int64(partitions) && err == nil; at = next.Add(1) - 1 {
				err = j.judgePartition(ctx, joiner, join, int(at))
			}
			return err
		})
	}
	if err := tasks.Wait(); err != nil {
		return err
	}
	for i := range sums {
		r.publish(outputs[i])
		r.weigh(operators.Slice{}, &sums[i])
	}
	return nil
}

// inOrderOfTime holds the outputs back until flush, since the rules of each join are weighed after all the others.
func inOrderOfTime(published func(schemas.Published)) (hold func(schemas.Published), flush func()) {
	var verdicts []schemas.Verdict
	hold = func(output schemas.Published) {
		if v, isVerdict := output.(schemas.Verdict); isVerdict {
			verdicts = append(verdicts, v)
		} else {
			published(output)
		}
	}
	return hold, func() {
		slices.SortStableFunc(verdicts, func(a, b schemas.Verdict) int { return a.Time.Compare(b.Time) })
		for _, v := range verdicts {
			published(v)
		}
	}
}
