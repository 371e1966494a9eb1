package pipeline

import (
	"errors"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/decode"
)

// worker decodes chunks and counts them. All that it reuses is made anew when the plans change.
type worker struct {
	pool *pool
	kit

	// The job at hand.
	job    *job
	cutter *cutter // while this worker holds it
	passed bool
	done   int64 // messages of the chunk that are counted
	result result
}

type kit struct {
	plans   *operators.Plans
	schema  *column.Schema
	time    *timeReader
	counter *monitor.Counter
	batch   *column.Batch
	times   []int64

	file     *decode.File
	lines    *decode.Reader
	messages *messageReader
}

var errReplanned = errors.New("the plans changed")

func (w *worker) equip(plans *operators.Plans) (err error) {
	k := kit{plans: plans, schema: &column.Schema{}}
	if k.time, err = newTimeReader(w.pool.monitor.Background, k.schema); err != nil {
		return err
	}
	if k.counter, err = w.pool.monitor.NewCounter(k.schema, *plans); err != nil {
		return err
	}
	k.batch = column.NewBatch(k.schema)
	k.times = make([]int64, len(k.batch.Offsets))
	w.kit = k
	return nil
}

func (w *worker) run(j *job) {
	w.job, w.cutter, w.passed, w.done, w.result = j, nil, false, 0, result{}
	err := errReplanned
	for errors.Is(err, errReplanned) {
		err = w.readChunk()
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
		w.cutter.turnTo(w.job.chunk.source())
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
func (w *worker) readChunk() error {
	if err := w.job.ctx.Err(); err != nil {
		return err
	}
	if plans := w.pool.plans.Load(); plans != w.plans {
		if err := w.equip(plans); err != nil {
			return err
		}
	}
	read, err := w.job.chunk.open(w)
	if err != nil {
		return err
	}
	for counted, more := w.done, true; more; {
		w.batch.Reset()
		var rest, old stretch
		if rest.skips, more, err = read(w.job.ctx, w.batch, w.times); err != nil {
			w.batch.Discard()
			return err
		}
		rest.To = w.batch.Len
		old, rest = rest.split(counted)
		counted -= old.len()
		w.time.read(w.batch, w.times)
		for rest.len() > 0 {
			if rest, err = w.countStretch(rest, more); err != nil {
				return err
			}
		}
	}
	return nil
}

// countStretch counts up to the end of the stretch or of the epoch, and returns what is left.
func (w *worker) countStretch(s stretch, more bool) (rest stretch, err error) {
	w.takeCutter()
	if w.pool.plans.Load() != w.plans {
		return s, errReplanned
	}
	room, first := w.cutter.room(), w.cutter.records
	s, rest = s.split(room)
	pieces, parts := w.cutter.cut(s, w.times)
	endsEpoch := s.len() == room
	if !more && !endsEpoch {
		w.passCutter()
	}
	w.pool.mask.apply(w.batch, s.Span, first, w.time)
	w.batch.Seal()
	w.count(pieces, parts, first-int64(s.From))
	w.done += s.len()
	if endsEpoch {
		resume := make(chan struct{})
		w.result.resume = resume
		w.deliver()
		select {
		case <-resume:
		case <-w.job.ctx.Done():
			return rest, w.job.ctx.Err()
		}
	}
	return rest, nil
}

func (w *worker) count(pieces []piece, parts []stretch, ordinal int64) {
	spans := make([]operators.Span, len(parts))
	for i, part := range parts {
		spans[i] = part.Span
	}
	emit := func(output schemas.Published) { w.result.outputs = append(w.result.outputs, output) }
	batch := &operators.Batch{Batch: w.batch, Source: w.job.chunk.source(), Ordinal: ordinal}
	if w.batch.Removals != nil {
		batch.RemovalSpans = removalSpans(parts)
	}
	tallies, coarse := w.counter.Count(batch, spans, emit)
	w.result.coarse.Merge(coarse)
	for i, tally := range tallies {
		for _, s := range parts[i].skips {
			switch s.Cause {
			case decode.Tombstone:
				tally.Tombstones++
			case decode.Delete:
				tally.Deletes++
			case decode.Rejected:
				tally.Rejected++
				operators.AddCount(&tally.RejectedBy, s.Kind, 1)
				w.result.skips = append(w.result.skips, s)
			}
		}
		// Only the first and the last piece can share their tick with another batch. Bulky ones wait in far less memory encoded.
		if i > 0 && i < len(tallies)-1 && (w.job.encode || tally.Size()*len(tallies) > tallyBytes) {
			pieces[i].encoded = w.pool.monitor.Encode(tally)
			tally.Release()
		} else {
			pieces[i].tally = tally
		}
	}
	w.result.pieces = append(w.result.pieces, pieces...)
}

// removalSpans gives each stretch its rows of the batch's Removals.
func removalSpans(parts []stretch) []operators.Span {
	spans, end := make([]operators.Span, len(parts)), 0
	for i, part := range parts {
		spans[i] = operators.Span{From: end, To: end}
		for _, s := range part.skips {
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
