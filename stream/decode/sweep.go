package decode

import (
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// The most records and bytes that one sweep should take, so that they stay in the processor's own caches.
const (
	RunRecords = route.RunRecords
	RunBytes   = 512 << 10
)

// shortestRun is the fewest records that repay the fixed cost of a sweep.
const shortestRun = 8

// Run is up to RunRecords consecutive messages whose values lie in one buffer.
type Run struct {
	Data       []byte
	From, To   []uint32 // of each value; a tombstone starts after it ends
	Offsets    []int64
	HasHeaders bool // some message may have any
	Message    func(i int) *Message
}

type sweeper struct {
	run route.Run
	route.Backoff
	removal bool // the record that is being read alone was swept, and is a valid delete or truncate
}

// rests reports whether the next run is not to be swept. A document's size needs the records one at a time.
func (r *records) rests() bool { return r.sweeper.Rests() || r.tree.Documents }

// startRun returns nil unless the records are worth sweeping and safe to.
func (r *records) startRun(data []byte, from, to []uint32, b *column.Batch) *route.Run {
	s, n := &r.sweeper, len(from)
	if r.rests() || n < shortestRun || int64(to[n-1])-int64(from[0]) > route.MaxRecord {
		return nil
	}
	if r.changes != nil {
		clear(r.changes.swept[:])
	}
	r.tree.Bind(b)
	s.run.Start(data, from, to, b.Len)
	return &s.run
}

// sweepFile sweeps some records of a file, and has those that it leaves read alone until that fails.
func (r *records) sweepFile(data []byte, from, to []uint32, places []int64, b *column.Batch, sweep func(*route.Run), alone func(i int) error) (err error) {
	run := r.startRun(data, from, to, b)
	if run != nil {
		sweep(run)
		if r.tree.Ambiguous != nil { // Only reading the records one by one tells which has such a value.
			r.tree.Ambiguous = nil
			run.LeaveAll()
		}
	}
	r.finishRun(run != nil, places, b, func(i int) bool {
		err = alone(i)
		return err == nil
	})
	return err
}

// finishRun accepts the swept records, and in between has the others read alone, until that returns false.
func (r *records) finishRun(swept bool, offsets []int64, b *column.Batch, alone func(i int) bool) {
	if !swept {
		for i := 0; i < len(offsets) && alone(i); i++ {
			continue
		}
		return
	}
	run, done := &r.sweeper.run, 0
	var removals column.Selection
	if r.changes != nil {
		removals = r.changes.leaveUnusual(run)
	}
	r.sweeper.Review(run.Left.Count(0, len(offsets))-removals.Count(), len(offsets))
	for i := run.NextLeft(0); i < len(offsets); i = run.NextLeft(done) {
		b.Adopt(run.Row+done, offsets[done:i])
		b.Erase(run.Row + i)
		done = i + 1
		r.sweeper.removal = removals.Has(uint8(i))
		goesOn := alone(i)
		r.sweeper.removal = false
		if !goesOn {
			for ; done < len(offsets); done++ {
				b.Erase(run.Row + done)
			}
			return
		}
	}
	b.Adopt(run.Row+done, offsets[done:])
}

// Sweep decodes a run into b, which has room for it. It takes the usual messages many at once, and calls alone, in
// their turn, for the others. That must Decode the message, or else return false to give up on the rest.
func (d *Decoder) Sweep(messages *Run, b *column.Batch, alone func(i int) bool) {
	run := d.startRun(messages.Data, messages.From, messages.To, b)
	sweeper, sweeps := d.values.(messageSweeper)
	swept := sweeps && run != nil && sweeper.sweep(messages, run)
	for i := 0; swept && d.metadata != nil && i < len(run.At); i++ {
		if !d.metadata.readIfReady(messages.Message(i), run.Row+i) {
			run.Leave(i)
		}
	}
	d.finishRun(swept, messages.Offsets, b, alone)
}
