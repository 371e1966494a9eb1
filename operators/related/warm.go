package related

import "runtime"

// The state is far larger than the processor's cache, so each search would wait for memory once or twice. The functions
// here read ahead what the next few will need, in loops so tight that the waits overlap. They change no result.

// keysAhead has the first key of each of some rows, which is mostly that of all its parts.
type keysAhead struct {
	keys [32]key
	n    int
}

func (a *keysAhead) full() bool { return a.n == len(a.keys) }

func (a *keysAhead) add(body []byte) {
	if len(body) > keyBytes {
		a.keys[a.n] = keyAt(body[1:])
	}
	a.n++
}

func (s *Joiner) warmRun(r *run) {
	var ahead keysAhead
	data := r.data[r.from:]
	for !ahead.full() && len(data) > 0 {
		length := headerOf(data).rowLength()
		ahead.add(data[headerBytes:length])
		data = data[length:]
	}
	r.warmTo = len(r.data) - len(data)
	for i, m := range s.members {
		if s.collections[i].source == r.source || r.source == Input && s.deadline == 0 {
			m.index.warm(ahead.keys[:ahead.n])
		}
	}
}

// warmOldest is for the records that wait for their deadline, which mostly find a member.
func (s *Joiner) warmOldest() {
	var ahead keysAhead
	whole := s.pending.blocks[0].data
	data := whole[s.nextPending:]
	for !ahead.full() && len(data) > 0 {
		var body []byte
		body, data = cutSized(data[headerBytes:])
		ahead.add(body)
	}
	s.warmPending = len(whole) - len(data)
	for _, m := range s.members {
		m.index.warm(ahead.keys[:ahead.n])
		m.warmEntries(&ahead)
	}
}

// warm reads each key's bucket, and the one that it overflows into.
func (x *index) warm(keys []key) {
	var sum uint32
	for _, k := range keys {
		at := x.home(k)
		sum += x.buckets[at].used + x.buckets[x.after(at)].used
	}
	runtime.KeepAlive(sum)
}

func (m *members) warmEntries(ahead *keysAhead) {
	var references [len(ahead.keys)]int64
	found := 0
	for _, k := range ahead.keys[:ahead.n] {
		b := &m.index.buckets[m.index.home(k)]
		if matches := b.matches(k); matches != 0 {
			references[found] = m.index.reference(b, firstPosition(matches), k)
			found++
		}
	}
	var sum byte
	for _, reference := range references[:found] {
		if reference >= m.start() {
			sum += m.at(reference)[keyBytes]
		}
	}
	runtime.KeepAlive(sum)
}
