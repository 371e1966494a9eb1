package related

import (
	"encoding/binary"
)

// members holds those of one collection in the order of time. Each entry points to the one before it with its key, and
// an index to the latest of each key.
//
// An entry is a key and the rest, sized: a stamp, what the stamp's flags announce, and the member's values. The stamp has
// the milliseconds since its block began, those flags and the standing.
type members struct {
	log
	index index
	// A record is mostly looked up by the key that it then joins with, so the last search is kept until anything changes.
	sought search

	evicted   int64 // members up to this time may have been dropped for want of memory
	cleared   int64 // when a table was last emptied
	compacted int64 // a table's bytes after it was last rid of old rows
}

const (
	hasMicroseconds = 1 << (standingBits + iota)
	hasPrevious     // the distance back to it
	hasPlace
	stampBits = standingBits + iota

	// mostBlocks, which is 3 GiB, keeps the references of a collection well within the 32 bits of a slot.
	mostBlocks = 3 << (30 - blockBits)
)

type search struct {
	key    key
	slot   slot  // has no bucket if there has been no search
	latest int64 // a reference, or zero
}

// reset keeps the memory.
func (m *members) reset() {
	m.empty()
	*m = members{log: m.log, index: m.index, evicted: Earliest, cleared: Earliest}
	m.reindex(int64(m.index.used))
}

// size does not depend on when the index was built, so that a restored Joiner evicts just as its original did.
func (m *members) size() int64 { return m.bytes + indexBytes*withRoom(m.entries) }

// withRoom is how many keys an index grows to. A small one gets more to spare, so that it is built less often.
func withRoom(keys int64) int64 { return keys + min(keys*3/4, 200_000) }

type member struct {
	time     int64
	place    uint64
	previous int64 // a reference, or zero
	standing standing
	values   []byte
}

func (m *members) read(reference int64, into *member) {
	b := m.blockOf(reference)
	data, _ := cutSized(b.data[reference&(blockBytes-1)+keyBytes:])
	stamp, data := cutNumber(data)
	into.time, into.standing, into.previous, into.place = b.began+int64(stamp)>>stampBits*1000, standing(stamp&standingMask), 0, 0
	if stamp&hasMicroseconds != 0 {
		into.time, data = into.time+int64(int16(binary.LittleEndian.Uint16(data))), data[2:]
	}
	if stamp&hasPrevious != 0 {
		var distance uint64
		distance, data = cutNumber(data)
		if previous := reference - int64(distance); previous >= m.start() {
			into.previous = previous
		}
	}
	if stamp&hasPlace != 0 {
		into.place, data = cutNumber(data)
	}
	into.values = data
}

// find returns the reference of a key's latest entry, or zero.
func (m *members) find(k key) int64 {
	if m.sought.key != k || m.sought.slot.bucket == nil {
		m.search(k)
	}
	return m.sought.latest
}

func (m *members) search(k key) {
	x := &m.index
	for at := x.home(k); ; at = x.after(at) {
		b := x.bucket(at)
		for matches := b.matches(k); matches != 0; matches &= matches - 1 {
			position := firstPosition(matches)
			if reference := x.reference(b, position, k); reference >= m.start() && keyAt(m.at(reference)) == k {
				m.sought = search{k, slot{b, position}, reference}
				return
			}
		}
		if b.used < bucketSlots {
			m.sought = search{k, slot{b, b.used}, 0}
			return
		}
	}
}

// add takes a place of zero if nothing will ask for it.
func (m *members) add(k key, time int64, place uint64, how standing, values []byte) {
	const mostFraming = 4 * binary.MaxVarintLen64
	for len(m.blocks) > mostBlocks {
		m.evict()
	}
	b, reference := m.open(keyBytes+mostFraming+len(values), time)
	if m.index.needsRoom(reference) {
		m.reindex(withRoom(m.index.countFrom(m.start())))
	}
	previous, elapsed := m.find(k), time-b.began
	m.index.set(m.sought.slot, k, reference)
	m.sought.latest = reference

	stamp := uint64(elapsed/1000<<stampBits) | uint64(how)
	if elapsed%1000 != 0 {
		stamp |= hasMicroseconds
	}
	if previous != 0 {
		stamp |= hasPrevious
	}
	if place != 0 {
		stamp |= hasPlace
	}
	data := binary.AppendUvarint(append(k.append(b.data), 0), stamp)
	if stamp&hasMicroseconds != 0 {
		data = binary.LittleEndian.AppendUint16(data, uint16(elapsed%1000))
	}
	if previous != 0 {
		data = binary.AppendUvarint(data, uint64(reference-previous))
	}
	if place != 0 {
		data = binary.AppendUvarint(data, place)
	}
	if len(values) > 0 {
		data = append(data, values...)
	}
	m.close(b, sizeFrom(data, len(b.data)+keyBytes), time)
}

// reindex builds the index from the log, for so many keys. It leaves room for more where few keys have many entries,
// since it would otherwise have to read all those too often.
func (m *members) reindex(keys int64) {
	const usualEntry = 32
	m.index.reset(max(keys, m.entries/4), m.start()-1, 2*max(int64(len(m.blocks)+1)*blockBytes, keys*usualEntry))
	// Each entry waits in this ring until its bucket has been fetched.
	var ring [16]unindexed
	next := uint(0)
	for reference, entry := range m.all {
		rest, _ := cutSized(entry[keyBytes:])
		u := &ring[next%uint(len(ring))]
		m.point(u)
		u.key, u.reference, u.repeats = keyAt(entry), reference, rest[0]&hasPrevious != 0
		m.index.prefetch(u.key)
		next++
	}
	for i := range uint(len(ring)) {
		m.point(&ring[(next+i)%uint(len(ring))])
	}
	m.sought = search{}
}

type unindexed struct {
	key       key
	reference int64 // zero if there is no entry
	repeats   bool  // an earlier entry has its key
}

func (m *members) point(u *unindexed) {
	switch {
	case u.repeats:
		m.search(u.key)
		m.index.set(m.sought.slot, u.key, u.reference)
	case u.reference != 0:
		m.index.set(m.index.free(u.key), u.key, u.reference)
	}
}

// all yields the reference of each entry, and the data from there on.
func (m *members) all(yield func(int64, []byte) bool) {
	for i := range m.blocks {
		whole := m.blocks[i].data
		for data := whole; len(data) > 0; _, data = cutSized(data[keyBytes:]) {
			if !yield((m.first+int64(i))<<blockBits+int64(len(whole)-len(data)), data) {
				return
			}
		}
	}
}

// expire drops the blocks that hold only members from before a time.
func (m *members) expire(before int64) {
	for len(m.blocks) > 0 && m.blocks[0].latest < before {
		m.drop()
	}
}

func (m *members) drop() {
	m.dropOldest()
	m.sought = search{}
	if int64(m.index.buckets)*fewestPerBucket > withRoom(m.entries)*3/2+1024 {
		m.reindex(m.entries)
	}
}

func (m *members) evict() {
	m.evicted = max(m.evicted, m.blocks[0].latest)
	m.drop()
}

// asOf finds the row that a table has for a key at some time, and returns its reference or zero.
func (m *members) asOf(k key, time int64, into *member) int64 {
	reference := m.find(k)
	for ; reference != 0; reference = into.previous {
		m.read(reference, into)
		if into.time <= time {
			break
		}
	}
	return reference
}

// hasLater reports whether a table's latest row for a key is this one, or one that follows it.
func (m *members) hasLater(k key, r *row) bool {
	var current member
	return m.asOf(k, Latest, &current) != 0 && (current.time > r.time || current.time == r.time && current.place >= r.place)
}

// compact drops the rows of a table that were replaced or removed before a time, once it has doubled.
func (m *members) compact(before int64) {
	if m.bytes < 2*m.compacted+4*blockBytes {
		return
	}
	kept := &members{log: log{first: m.first + int64(len(m.blocks))}, evicted: m.evicted, cleared: m.cleared}
	kept.reindex(m.index.countFrom(m.start()))
	var e, current member
	for reference, entry := range m.all {
		k := keyAt(entry)
		m.read(reference, &e)
		if e.time >= before || e.standing != removal && m.asOf(k, before-1, &current) == reference {
			kept.add(k, e.time, e.place, e.standing, e.values)
		}
	}
	kept.compacted = kept.bytes
	*m = *kept
}
