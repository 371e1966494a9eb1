package related

import (
	"encoding/binary"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/spare"
	"pacstream/operators"
)

// Joiner is the state of one partition of a join. Given the same calls it gives the same results, also when it is
// restored from a snapshot between any two of them.
type Joiner struct {
	*Join // a host
	// Quiet makes it judge and count nothing, while it goes again through rows whose results are stored.
	Quiet bool

	origins []Origins // by source
	traces  func(operators.Position) bool
	history history
	waiting waiting
	members []*members // by collection
	// pending has the records that wait for their deadline: each a time, a place and a body, sized.
	pending     log
	nextPending int    // offset in its first block
	ahead       [2]int // the offsets there of the first whose bucket, and whose member, has not been prefetched
	released    int64  // all rows before this time have been taken
	gaps        Gaps

	parts, pendingParts []part
	fillers             []*filler // one for each join that it serves
}

// pendingBodyAt follows the time and the place.
const pendingBodyAt = 16

// Options says where a Joiner's rows come from, and where its records go.
type Options struct {
	Origins []Origins // by source
	// Schema is that of whatever reads the records. The joiner adds to it, and nothing may be added afterwards.
	Schema *column.Schema
	Judged func(*Judged)
	// Keyed asks for each record's Keys and Times.
	Keyed bool
	// Trace, if set, picks the records whose related ones are to be named.
	Trace func(operators.Position) bool
}

// NewJoiner returns one that has seen no rows. It takes those of the join's host.
func (j *Join) NewJoiner(o Options) *Joiner {
	s := &Joiner{Join: j.Host, origins: o.Origins, traces: o.Trace, parts: make([]part, len(j.collections)), pendingParts: make([]part, len(j.collections))}
	for range j.collections {
		s.members = append(s.members, &members{})
	}
	s.Serve(j, o)
	s.Reset()
	return s
}

// Serve makes it judge the records of another join that has the same host. Only Schema, Judged and Keyed count.
func (s *Joiner) Serve(j *Join, o Options) { s.fillers = append(s.fillers, newFiller(s, j, o)) }

// Reset readies the joiner for another partition.
func (s *Joiner) Reset() {
	s.history, s.waiting, s.nextPending, s.ahead, s.released, s.gaps = newHistory(s.Join), waiting{}, 0, [2]int{}, Earliest, Gaps{}
	s.pending.empty()
	for _, m := range s.members {
		m.reset()
	}
}

// Add takes the data of a Run, which must not change while the joiner uses its memory. That may be nil.
func (s *Joiner) Add(source, origin int, data []byte, memory *spare.Shared) {
	r := s.newRun(source, origin, data)
	memory.Use()
	s.waiting.serial++
	r.serial, r.memory = s.waiting.serial, memory
	s.waiting.push(r)
}

// AddUnseen is Add for a source that is being read from its start. It passes over the rows that it has had before.
func (s *Joiner) AddUnseen(source, origin int, data []byte, memory *spare.Shared) {
	if at := s.history.sources[source].partitions[origin]; at != nil {
		r := s.newRun(source, origin, data)
		for data = r.base.append(nil); r.to < len(r.data); {
			r.readRow()
			if _, offset := r.origins.split(r.place); offset >= at.seen {
				data = append(data, r.data[r.from:r.to]...)
			}
		}
	}
	if len(data) > baseBytes {
		s.Add(source, origin, data, memory)
	}
}

// Load takes a Run of a table that has no times and does not change. It is neither in a snapshot nor in Size.
func (s *Joiner) Load(source int, data []byte) {
	for r := s.newRun(source, 0, data); r.to < len(r.data); {
		r.readRow()
		parseBody(r.body(), s.parts)
		s.admit(&r.row, false)
	}
}

// Miss takes the Gaps of a Share.
func (s *Joiner) Miss(gaps *Gaps) {
	if !s.Quiet {
		s.gaps.Add(gaps)
	}
}

// TakeGaps returns those since the last call, for each join that it serves.
func (s *Joiner) TakeGaps(now time.Time) (all []Gaps) {
	reached := max(s.history.latest, s.released)
	if reached == Earliest {
		reached = now.UnixMicro()
	}
	for _, f := range s.fillers {
		var gaps Gaps
		gaps.Add(&s.gaps)
		gaps.Until = reached + f.join.relevance()
		all = append(all, gaps)
	}
	s.gaps = Gaps{}
	return all
}

// Note takes word of how far a source has come. It follows the rows that it speaks of.
func (s *Joiner) Note(p *Progress) { s.history.note(p) }

// Advance judges the records whose deadline every source has passed.
func (s *Joiner) Advance() { s.advance(s.history.watermark(s.origins)) }

// End says that no more rows will come, and judges all that are left.
func (s *Joiner) End() {
	const shortestRow = headerBytes + 1 + keyBytes
	for i, c := range s.collections {
		if c.before == unbounded { // It keeps every row, so its index may as well be built once.
			s.members[i].reindex(s.members[i].entries + s.waiting.bytes/shortestRow)
		}
	}
	s.history.end()
	s.advance(Latest)
	s.Flush()
}

// Flush hands on the records that have been judged, though they do not fill a batch.
func (s *Joiner) Flush() {
	for _, f := range s.fillers {
		f.flush()
	}
}

func (s *Joiner) advance(to int64) {
	const expireEvery = 4096
	to = max(to, s.released)
	for taken := 1; len(s.waiting.heap) > 0; taken++ {
		r := s.waiting.heap[0].run
		if r.time >= to && r.time > Earliest {
			break
		}
		if len(s.pending.blocks) > 0 {
			s.judgePending(r.time)
		}
		if taken%expireEvery == 0 {
			s.expire(r.time)
		}
		s.prefetchRun(r)
		s.take(r)
		s.waiting.next()
	}
	s.judgePending(to)
	s.released = to
	s.expire(to)
}

func (s *Joiner) take(r *run) {
	body := r.body()
	own := parseBody(body, s.parts)
	late := r.time < s.released && r.time > Earliest
	if late {
		s.turnAway(r, own)
		return
	}
	switch {
	case !r.judged:
	case s.deadline == 0 || r.time == Earliest:
		s.judge(&r.row, s.parts, own, onTime)
	default:
		b, _ := s.pending.open(pendingBodyAt+binary.MaxVarintLen64+len(body), r.time)
		data := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b.data, uint64(r.time)), r.place)
		s.pending.close(b, appendSized(data, body), r.time)
	}
	s.admit(&r.row, false)
}

// admit adds the row at hand to its collections, and reports whether any took it. A late one may only update a table.
func (s *Joiner) admit(r *row, late bool) (admitted bool) {
	for i := range s.parts {
		p, c, m := &s.parts[i], s.collections[i], s.members[i]
		if p.flags&isMember == 0 || late && !c.table {
			continue
		}
		if p.standing() == clearing {
			m.cleared = max(m.cleared, r.time)
			continue
		}
		if late && m.hasLater(p.member, r) {
			continue
		}
		place := r.place
		if s.traces == nil && !c.table && (c.source != Input || s.deadline == 0) {
			place = 0 // Nothing will ask.
		}
		m.add(p.member, r.time, place, p.standing(), p.values)
		admitted = true
	}
	return admitted
}

// turnAway deals with a row whose time has been passed already.
func (s *Joiner) turnAway(r *run, own []byte) {
	var gaps Gaps
	updates := s.admit(&r.row, true)
	for i := range s.parts {
		p := &s.parts[i]
		if p.flags&isMember != 0 && (updates || !s.collections[i].table) {
			gaps.miss(i, 1)
		}
		// A record that asks for nothing has been counted already, as late or as keyless.
		if p.flags&asks != 0 || r.source != Input && gaps.Missed != nil {
			gaps.Late = 1
		}
		p.flags &^= asks
	}
	s.Miss(&gaps)
	if r.judged {
		s.judge(&r.row, s.parts, own, onTime)
	}
}

// judgePending judges the records whose deadline lies before a time.
func (s *Joiner) judgePending(before int64) {
	for len(s.pending.blocks) > 0 && wordAt(s.pending.blocks[0].data[s.nextPending:])+s.deadline < before {
		s.judgeOldest(onTime)
	}
}

func (s *Joiner) judgeOldest(when timing) {
	whole := s.pending.blocks[0].data
	s.prefetchPending(whole)
	data := whole[s.nextPending:]
	r := row{time: wordAt(data), place: binary.LittleEndian.Uint64(data[8:])}
	body, rest := cutSized(data[pendingBodyAt:])
	s.judge(&r, s.pendingParts, parseBody(body, s.pendingParts), when)
	s.nextPending = len(whole) - len(rest)
	if len(rest) == 0 {
		s.nextPending, s.ahead = 0, [2]int{}
		s.pending.dropOldest()
	}
}

// expire forgets the members that no record with a deadline from some time on can need.
func (s *Joiner) expire(from int64) {
	if from == Earliest || from == Latest {
		return
	}
	for i, c := range s.collections {
		switch {
		case s.isStatic(i):
		case c.table:
			s.members[i].compact(from - s.deadline)
		default:
			s.members[i].expire(from - s.deadline - c.before)
		}
	}
}

// isStatic reports whether a collection is one that Load fills.
func (s *Joiner) isStatic(collection int) bool {
	return s.origins[s.collections[collection].source].Files && !s.origins[Input].Files
}
