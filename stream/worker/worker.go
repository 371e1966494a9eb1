package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"unique"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/tick"
)

// Chunk is a run of messages that are not yet decoded: a *FileChunk or a *TopicChunk.
type Chunk interface {
	Source() operators.Source
	// open starts to read the chunk from its beginning, into the worker's schema.
	open(w *worker) (chunkReader, error)
}

// chunkReader fills an empty batch, and times with each row's Kafka timestamp or tick.NoTime.
type chunkReader func(ctx context.Context, b *column.Batch, times []int64) (skips []tick.Skip, more bool, err error)

// worker decodes chunks and counts them, for one program.
type worker struct {
	program *Program
	state

	// The job at hand.
	job    *Job
	cutter *tick.Cutter // while this worker holds it
	passed bool
	done   int64 // messages of the chunk that are counted
	result result
}

// state is what a worker reuses from job to job. It is reset when the plans change.
type state struct {
	plans   *operators.Plans
	schema  *column.Schema
	time    *TimeReader
	counter *monitor.Counter
	batch   *column.Batch
	times   []int64
	// ownTimes outlasts the cutting, which overwrites times. It is nil unless the monitor is Timed.
	ownTimes []int64

	extractor *related.Extractor // nil unless the monitor has joins

	file     *decode.File
	lines    *decode.Reader
	messages *messageReader
}

// ErrBug reports a panic, which thus stops one monitor and not the process.
var ErrBug = errors.New("pacstream has a bug")

// Recover turns a panic into ErrBug. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n%s", ErrBug, cause, debug.Stack())
	}
}

var errReplanned = errors.New("the plans changed")

func (w *worker) reset(plans *operators.Plans) (err error) {
	s := state{plans: plans, schema: &column.Schema{}}
	if s.time, err = NewTimeReader(w.program.monitor.Background, s.schema); err != nil {
		return err
	}
	s.extractor = w.program.newExtractor(s.schema)
	if s.counter, err = w.program.monitor.NewCounter(s.schema, *plans); err != nil {
		return err
	}
	s.batch = column.NewBatch(s.schema)
	s.times = make([]int64, len(s.batch.Offsets))
	if w.program.monitor.Timed() {
		s.ownTimes = make([]int64, len(s.times))
	}
	w.state = s
	return nil
}

func (w *worker) run() {
	w.cutter, w.passed, w.done, w.result = nil, false, 0, result{}
	err := errReplanned
	for errors.Is(err, errReplanned) {
		err = w.readChunk()
	}
	if errors.Is(err, ErrBug) {
		w.state = state{}
	}
	// Even a failed job hands the cutter on, or the workers behind it would wait for ever.
	if !w.passed {
		w.takeCutter()
		w.passCutter()
	}
	w.result.err = err
	w.deliver()
	w.job = nil
}

func (w *worker) takeCutter() {
	if w.cutter == nil {
		w.cutter = <-w.job.take
		w.cutter.TurnTo(w.job.Chunk.Source())
	}
}

func (w *worker) passCutter() {
	w.job.pass <- w.cutter
	w.cutter, w.passed = nil, true
}

func (w *worker) deliver() {
	select {
	case w.job.delivered <- w.result:
	case <-w.job.ctx.Done():
	}
	w.result = result{}
}

// readChunk counts the messages of the chunk that an earlier attempt, under other plans, has not.
func (w *worker) readChunk() (err error) {
	defer Recover(&err)
	if err := w.job.ctx.Err(); err != nil {
		return err
	}
	if plans := w.program.plans.Load(); plans != w.plans {
		if err := w.reset(plans); err != nil {
			return err
		}
	}
	read, err := w.job.Chunk.open(w)
	if err != nil {
		return err
	}
	for counted, more := w.done, true; more; {
		w.batch.Reset()
		var rest, old tick.Stretch
		if rest.Skips, more, err = read(w.job.ctx, w.batch, w.times); err != nil {
			w.batch.Discard()
			return err
		}
		rest.To = w.batch.Len
		old, rest = rest.Split(counted)
		counted -= old.Len()
		w.readExactTimes()
		if w.ownTimes == nil {
			w.time.Read(w.batch, w.times)
		} else {
			w.time.ReadOwn(w.batch, w.times, w.ownTimes)
		}
		for rest.Len() > 0 {
			if rest, err = w.countStretch(rest, more); err != nil {
				return err
			}
		}
	}
	return nil
}

// countStretch counts up to the end of the stretch or of the epoch, and returns what is left.
func (w *worker) countStretch(s tick.Stretch, more bool) (rest tick.Stretch, err error) {
	w.takeCutter()
	if w.program.plans.Load() != w.plans {
		return s, errReplanned
	}
	room, first := w.cutter.Room(), w.cutter.Records()
	s, rest = s.Split(room)
	parts := w.cutter.Cut(s, w.times)
	w.markLate(s.Span)
	endsEpoch := s.Len() == room
	if !more && !endsEpoch {
		w.passCutter()
	}
	w.program.mask.Apply(w.batch, s.Span, first, w.time)
	w.batch.Seal()
	w.count(parts, first-int64(s.From))
	w.extract(s)
	w.done += s.Len()
	if endsEpoch {
		resume := make(chan struct{})
		w.result.Resume = resume
		w.deliver()
		select {
		case <-resume:
		case <-w.job.ctx.Done():
			return rest, w.job.ctx.Err()
		}
	}
	return rest, nil
}

func (w *worker) count(parts []tick.Part, ordinal int64) {
	spans := lists.Map(parts, func(part tick.Part) operators.Span { return part.Span })
	emit := func(output schemas.Published) { w.result.Outputs = append(w.result.Outputs, output) }
	batch := &operators.Batch{Batch: w.batch, Source: w.job.Chunk.Source(), Ordinal: ordinal, Times: w.times}
	if w.batch.Removals != nil {
		batch.RemovalSpans = removalSpans(parts)
	}
	if w.ownTimes != nil {
		batch.OwnTimes, batch.Rejected = w.ownTimes, lists.Map(parts, rejectedIn)
	}
	tallies, coarse := w.counter.Count(batch, spans, emit)
	w.result.coarse.Merge(coarse)
	for i, tally := range tallies {
		for _, s := range parts[i].Skips {
			switch s.Cause {
			case decode.Tombstone:
				tally.Tombstones++
			case decode.Delete:
				tally.Deletes++
			case decode.Rejected:
				tally.Rejected += 1 + s.More
				operators.AddCount(&tally.RejectedBy, s.Kind, 1+s.More)
				w.result.Rejected = append(w.result.Rejected, Rejection{s.Offset, unique.Make(cause{s.Kind, s.Detail})})
			}
		}
		p := piece{source: w.job.Chunk.Source(), tick: parts[i].Tick, slice: parts[i].Slice, consumed: parts[i].Len(), tally: tally}
		// Only the first and the last piece can share their tick with another batch. Bulky ones wait in far less memory encoded.
		if i > 0 && i < len(tallies)-1 && (w.job.encode || tally.Size()*len(tallies) > TallyBytes) {
			p.tally, p.encoded = nil, w.program.monitor.Encode(tally)
			tally.Release()
		}
		w.result.pieces = append(w.result.pieces, p)
	}
}

func rejectedIn(part tick.Part) (rejected int64) {
	for _, s := range part.Skips {
		if s.Cause == decode.Rejected {
			rejected += 1 + s.More
		}
	}
	return rejected
}

// removalSpans gives each part its rows of the batch's Removals.
func removalSpans(parts []tick.Part) []operators.Span {
	spans, end := make([]operators.Span, len(parts)), 0
	for i, part := range parts {
		spans[i] = operators.Span{From: end, To: end}
		for _, s := range part.Skips {
			if !s.Kept {
				continue
			}
			if spans[i].From == spans[i].To {
				spans[i].From = s.Removal
			}
			spans[i].To, end = s.Removal+1, s.Removal+1
		}
	}
	return spans
}
