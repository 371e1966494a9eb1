package decode

import (
	"bytes"
	"encoding/binary"

	"pacstream/engine/column"
	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// The most records and bytes that one sweep should take, so that they stay in the processor's own caches.
const (
	RunRecords = route.RunRecords
	RunBytes   = 256 << 10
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

// sweeper rests for a while after each sweep that leaves most of its run, so records that cannot be swept cost no more.
type sweeper struct {
	run           route.Run
	resting, rest int // in runs
}

func (s *sweeper) review() {
	const longestRest = 64
	if n := len(s.run.At); 2*s.run.Left.Count(0, n) > n {
		s.resting, s.rest = s.rest, min(2*s.rest+1, longestRest)
	} else {
		s.rest = 0
	}
}

// startRun returns nil unless the records are worth sweeping and safe to. A change event's op and a document's size
// each need the records one at a time.
func (r *records) startRun(data []byte, from, to []uint32, b *column.Batch) *route.Run {
	s, n := &r.sweeper, len(from)
	if s.resting > 0 {
		s.resting--
		return nil
	}
	if n < shortestRun || int64(to[n-1])-int64(from[0]) > route.MaxRecord || r.envelope == schemas.Debezium || r.documents {
		return nil
	}
	r.tree.Bind(b)
	s.run.Start(data, from, to, b.Len)
	return &s.run
}

// finishRun accepts the swept records, and in between has the others read alone, until that returns false.
func (r *records) finishRun(swept bool, offsets []int64, b *column.Batch, alone func(i int) bool) {
	if !swept {
		for i := 0; i < len(offsets) && alone(i); i++ {
			continue
		}
		return
	}
	r.sweeper.review()
	run, done := &r.sweeper.run, 0
	for i := run.NextLeft(0); i < len(offsets); i = run.NextLeft(done) {
		b.Adopt(run.Row+done, offsets[done:i])
		b.Erase(run.Row + i)
		if done = i + 1; !alone(i) {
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
	swept := run != nil && d.sweepFormat(messages, run)
	for i := 0; swept && d.metadata != nil && i < len(run.At); i++ {
		d.metadata.read(messages.Message(i), run.Row+i)
	}
	d.finishRun(swept, messages.Offsets, b, alone)
}

func (d *Decoder) sweepFormat(messages *Run, run *route.Run) bool {
	switch d.format.input.Format {
	case schemas.Vector:
		return false
	case schemas.Avro:
		program := d.unframe(messages, run)
		if program == nil || !program.Sweeps() {
			return false
		}
		d.avro.Sweep(program, run)
		return true
	}
	if !d.json.Sweeps() {
		return false
	}
	if first := messages.Message(0).Value; framed(first) {
		passPrefix(run, first[:frameLength])
	}
	d.json.Sweep(run)
	return true
}

// unframe moves each record past the framing that the first one has, leaves those that have another, and returns the
// program that Decode would try first on them all. It returns nil if that takes a call on the registry.
func (d *Decoder) unframe(messages *Run, run *route.Run) *avro.Program {
	first, p := messages.Message(0), d.programs
	var inHeader []byte
	if d.format.registry != nil && messages.HasHeaders {
		inHeader, _ = schemaInHeader(first)
		for i := range run.At {
			if id, found := schemaInHeader(messages.Message(i)); found != (inHeader != nil) || !bytes.Equal(id, inHeader) {
				run.Leave(i)
			}
		}
		first = messages.Message(0)
	}
	switch value, own := first.Value, d.format.schema; {
	case inHeader != nil:
		if validID(inHeader) {
			return p.known(inHeader)
		}
	case d.format.registry != nil && framed(value):
		if own == nil || likelyID(value) {
			passPrefix(run, value[:frameLength])
			return p.known(value[:frameLength])
		}
	case own != nil && singleObject(value) && own.HasFingerprint(binary.LittleEndian.Uint64(value[2:])):
		passPrefix(run, value[:singleLength])
		return p.own
	case own != nil:
		d.leaveFramed(run)
		return p.own
	}
	return nil
}

func passPrefix(run *route.Run, prefix []byte) {
	for i, at := range run.At {
		if to := at + uint32(len(prefix)); to <= run.End[i] && string(run.Data[at:to]) == string(prefix) {
			run.At[i] = to
		} else {
			run.Leave(i)
		}
	}
}

// leaveFramed keeps only the records that can be nothing but bare.
func (d *Decoder) leaveFramed(run *route.Run) {
	data, ends := run.Data, run.End[:len(run.At)]
	for i, at := range run.At {
		if at >= ends[i] || data[at] != 0 && data[at] != singleMarker[0] {
			continue
		}
		if value := data[at:ends[i]]; singleObject(value) || framed(value) && (d.format.registry != nil || likelyID(value)) {
			run.Leave(i)
		}
	}
}
