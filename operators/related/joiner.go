package related

import (
	"encoding/binary"
	"runtime"
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/operators"
)

// Joiner is the state of one partition of a join. Given the same calls it gives the same results, also when it is
// restored from a snapshot between any two of them.
type Joiner struct {
	*Join
	// Quiet makes it judge and count nothing, while it goes again through rows whose results are stored.
	Quiet bool

	origins []Origins // by source
	traces  func(operators.Position) bool
	history history
	waiting waiting
	members []*members // by collection
	// pending has the records that wait for their deadline: each a time, a place and a body, sized.
	pending     log
	nextPending int   // offset in its first block
	released    int64 // all rows before this time have been taken
	gaps        Gaps

	parts, pendingParts []part
	filler              *filler
}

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

// NewJoiner returns one that has seen no rows.
func (j *Join) NewJoiner(o Options) *Joiner {
	s := &Joiner{Join: j, origins: o.Origins, traces: o.Trace, parts: make([]part, len(j.collections)), pendingParts: make([]part, len(j.collections))}
	s.filler = newFiller(s, o)
	s.Reset()
	return s
}

// Reset readies the joiner for another partition.
func (s *Joiner) Reset() {
	s.history, s.waiting, s.members = newHistory(s.Join), waiting{}, nil
	s.pending, s.nextPending, s.released, s.gaps = log{first: 1}, 0, Earliest, Gaps{}
	for range s.collections {
		s.members = append(s.members, newMembers())
	}
}

// Add takes the data of a Run, which must not change afterwards.
func (s *Joiner) Add(source, origin int, data []byte) {
	s.waiting.serial++
	s.waiting.push(&run{data: data, origins: &s.origins[source], source: source, origin: origin, serial: s.waiting.serial})
}

// AddUnseen is Add for a source that is being read from its start. It passes over the rows that it has had before.
func (s *Joiner) AddUnseen(source, origin int, data []byte) {
	at := s.history.sources[source].partitions[origin]
	if at != nil {
		var unseen []byte
		for len(data) > 0 {
			offset, rest := cutNumber(data[8:])
			_, rest = cutSized(rest)
			if int64(offset) >= at.seen {
				unseen = append(unseen, data[:len(data)-len(rest)]...)
			}
			data = rest
		}
		data = unseen
	}
	if len(data) > 0 {
		s.Add(source, origin, data)
	}
}

// Load takes a Run of a table that has no times and does not change. It is neither in a snapshot nor in Size.
func (s *Joiner) Load(source int, data []byte) {
	for r := (run{data: data, origins: &s.origins[source], source: source}); len(r.data) > 0; r.data = r.after {
		r.readRow()
		parseBody(r.body, s.parts)
		s.admit(&r.row, false)
	}
}

// Miss takes the Gaps of a Share.
func (s *Joiner) Miss(gaps *Gaps) {
	if !s.Quiet {
		s.gaps.Add(gaps)
	}
}

// TakeGaps returns those since the last call.
func (s *Joiner) TakeGaps(now time.Time) Gaps {
	gaps, reached := s.gaps, max(s.history.latest, s.released)
	if reached == Earliest {
		reached = now.UnixMicro()
	}
	s.gaps, gaps.Until = Gaps{}, reached+s.relevance()
	return gaps
}

// Note takes word of how far a source has come. It follows the rows that it speaks of.
func (s *Joiner) Note(p *Progress) { s.history.note(p) }

// Advance judges the records whose deadline every source has passed.
func (s *Joiner) Advance() { s.advance(s.history.watermark(s.origins)) }

// End says that no more rows will come, and judges all that are left.
func (s *Joiner) End() {
	const shortestRow = 30
	for i, c := range s.collections {
		if c.before == unbounded { // It keeps every row, so its index may as well be built once.
			s.members[i].resize(s.members[i].entries + s.waiting.bytes/shortestRow)
		}
	}
	s.history.end()
	s.advance(Latest)
	s.Flush()
}

// Flush hands on the records that have been judged, though they do not fill a batch.
func (s *Joiner) Flush() { s.filler.flush() }

// Released is the time before which every row has been taken, or Earliest.
func (s *Joiner) Released() int64 { return s.released }

func (s *Joiner) advance(to int64) {
	const expireEvery = 4096
	to = max(to, s.released)
	for taken := 1; len(s.waiting.runs) > 0; taken++ {
		r := s.waiting.runs[0]
		if r.time >= to && r.time > Earliest {
			break
		}
		if len(s.pending.blocks) > 0 {
			s.judgePending(r.time)
		}
		if taken%expireEvery == 0 {
			s.expire(r.time)
		}
		if r.warmed == 0 {
			s.warm(r)
		}
		r.warmed--
		s.take(r)
		s.waiting.next()
	}
	s.judgePending(to)
	s.released = to
	s.expire(to)
}

// warm brings into the processor's cache the slots of a run's next rows. In a loop this tight, the waits for memory overlap.
func (s *Joiner) warm(r *run) {
	const rows, fewSlots = 32, 1 << 18
	r.warmed = rows
	for i, m := range s.members {
		var homes [rows]int
		n := 0
		for data := r.data; n < rows && len(data) > 0 && len(m.slots) > fewSlots; n++ {
			var body []byte
			_, data = cutNumber(data[8:])
			body, data = cutSized(data)
			parseBody(body, s.pendingParts)
			homes[n] = m.home(s.pendingParts[i].member[0])
		}
		var sum uint64
		for _, home := range homes[:n] {
			sum += m.slots[home]
		}
		runtime.KeepAlive(sum)
	}
}

func (s *Joiner) take(r *run) {
	own, judged := parseBody(r.body, s.parts)
	late := r.time < s.released && r.time > Earliest
	if late {
		s.turnAway(r, own, judged)
		return
	}
	switch {
	case !judged:
	case s.deadline == 0 || r.time == Earliest:
		s.judge(&r.row, s.parts, own, onTime)
	default:
		b, _ := s.pending.open(16 + binary.MaxVarintLen64 + len(r.body))
		data := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b.data, uint64(r.time)), r.place)
		s.pending.close(b, appendSized(data, r.body), r.time)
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
		if standing(p.membership[0]) == clearing {
			m.cleared = max(m.cleared, r.time)
			continue
		}
		var current member
		if late && m.asOf(p.member, Latest, &current) != 0 && (current.time > r.time || current.time == r.time && current.place >= r.place) {
			continue
		}
		place := r.place
		if s.traces == nil && !c.table && (c.source != Input || s.deadline == 0) {
			place = 0 // Nothing will ask.
		}
		m.add(p.member, r.time, place, p.membership)
		admitted = true
	}
	return admitted
}

// turnAway deals with a row whose time has been passed already.
func (s *Joiner) turnAway(r *run, own []byte, judged bool) {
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
	if judged {
		s.judge(&r.row, s.parts, own, onTime)
	}
}

// judgePending judges the records whose deadline lies before a time.
func (s *Joiner) judgePending(before int64) {
	for len(s.pending.blocks) > 0 && int64(binary.LittleEndian.Uint64(s.pending.blocks[0].data[s.nextPending:]))+s.deadline < before {
		s.judgeOldest(onTime)
	}
}

func (s *Joiner) judgeOldest(when timing) {
	whole := s.pending.blocks[0].data
	data := whole[s.nextPending:]
	r := row{time: int64(binary.LittleEndian.Uint64(data)), place: binary.LittleEndian.Uint64(data[8:])}
	r.body, data = cutSized(data[16:])
	own, _ := parseBody(r.body, s.pendingParts)
	s.judge(&r, s.pendingParts, own, when)
	s.nextPending = len(whole) - len(data)
	if len(data) == 0 {
		s.nextPending = 0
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

func (s *Joiner) memberSizes() []int64 {
	sizes := make([]int64, len(s.members))
	for i, m := range s.members {
		if !s.isStatic(i) {
			sizes[i] = m.size()
		}
	}
	return sizes
}

// Size is about the bytes that the joiner holds.
func (s *Joiner) Size() int64 {
	const perRun = 160
	size := s.waiting.bytes + perRun*int64(len(s.waiting.runs)) + s.pending.bytes
	for _, own := range s.memberSizes() {
		size += own
	}
	return size
}

// Shrink gives up the oldest of whatever takes most memory. The records that would have needed it are incomplete.
// The size must not be zero.
func (s *Joiner) Shrink() {
	sizes := s.memberSizes()
	largest := slices.Max(sizes)
	switch {
	case largest > max(s.waiting.bytes, s.pending.bytes):
		s.members[slices.Index(sizes, largest)].evict()
	case s.pending.bytes > s.waiting.bytes:
		for first := s.pending.first; s.pending.first == first; {
			s.judgeOldest(early)
		}
	default:
		for shed := s.waiting.bytes - blockBytes; len(s.waiting.runs) > 0 && s.waiting.bytes > shed; s.waiting.next() {
			s.shed(s.waiting.runs[0])
		}
	}
}

// shed gives up a row before its time has come.
func (s *Joiner) shed(r *run) {
	own, judged := parseBody(r.body, s.parts)
	for i := range s.parts {
		switch p := &s.parts[i]; {
		case p.flags&isMember == 0:
		case r.time > s.history.latest+time.Hour.Microseconds() && s.history.latest > Earliest: // A wild time must not spoil all windows up to it.
			var gaps Gaps
			gaps.miss(i, 1)
			s.Miss(&gaps)
		default:
			s.members[i].evicted = max(s.members[i].evicted, r.time)
		}
	}
	if judged {
		s.judge(&r.row, s.parts, own, unplaced)
	}
}
