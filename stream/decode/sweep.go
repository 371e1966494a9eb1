package decode

import (
	"bytes"
	"encoding/binary"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// The most records and bytes that one sweep should take, to stay in the processor's nearest cache.
const (
	RunRecords = route.RunRecords
	RunBytes   = 24 << 10
)

// shortestRun is the fewest records that repay the fixed cost of a sweep.
const shortestRun = 8

// Run is up to RunRecords consecutive messages whose values lie in one buffer.
type Run struct {
	Data       []byte
	From, To   []uint32 // of each value; a tombstone starts after it ends
	HasHeaders bool     // some message may have any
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

// sweeps reports whether a run is worth sweeping and safe to. A change event's op and a document's size each need the
// records one at a time.
func (r *records) sweeps(run *route.Run) bool {
	if r.sweeper.resting > 0 {
		r.sweeper.resting--
		return false
	}
	n := len(run.At)
	return n >= shortestRun && run.End[n-1]-run.At[0] <= route.MaxRecord && r.envelope != schemas.Debezium && !r.documents
}

// Sweep decodes the usual messages of a run, many at once, into the rows from b.Len on, for which b has room. It
// returns the messages that it left, whose rows stay empty. The caller takes the others with b.Adopt, and gives these
// to Decode, all in order.
func (d *Decoder) Sweep(messages *Run, b *column.Batch) (left bitmap.Bitmap) {
	run := &d.sweeper.run
	run.Start(messages.Data, messages.From, messages.To, b.Len)
	d.tree.Bind(b)
	if !d.sweeps(run) || !d.sweepFormat(messages, run) {
		run.LeaveAll()
		return run.Left
	}
	d.sweeper.review()
	for i := 0; d.metadata != nil && i < len(run.At); i++ {
		d.metadata.read(messages.Message(i), run.Row+i)
	}
	for i := range run.Left.Ones(0, len(run.At)) {
		b.Erase(run.Row + i)
	}
	return run.Left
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
