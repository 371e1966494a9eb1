package related

import (
	"encoding/binary"
)

const (
	blockBits  = 18
	blockBytes = 1 << blockBits
)

// log is a queue of entries in blocks, which hold no pointers and never change once they are full. An entry's
// reference is its block's number and its offset there. None is zero.
type log struct {
	blocks []block
	first  int64 // the number of blocks[0], counting from 1

	bytes, entries int64
}

type block struct {
	data    []byte
	entries int64
	latest  int64 // of its entries' times
}

func (l *log) start() int64 { return l.first << blockBits }

func (l *log) at(reference int64) []byte {
	return l.blocks[reference>>blockBits-l.first].data[reference&(blockBytes-1):]
}

// open returns the block that takes an entry of up to some size, and the reference that the entry will have.
func (l *log) open(size int) (*block, int64) {
	last := len(l.blocks) - 1
	if last < 0 || len(l.blocks[last].data)+size > blockBytes {
		next := block{latest: Earliest}
		if last >= 0 { // The first grows as needed, since most logs stay small.
			next.data = make([]byte, 0, max(size, blockBytes))
		}
		l.blocks, last = append(l.blocks, next), last+1
	}
	return &l.blocks[last], (l.first+int64(last))<<blockBits + int64(len(l.blocks[last].data))
}

// close takes the block's data with one more entry.
func (l *log) close(b *block, data []byte, time int64) {
	l.bytes, l.entries = l.bytes+int64(len(data)-len(b.data)), l.entries+1
	b.data, b.entries, b.latest = data, b.entries+1, max(b.latest, time)
}

func (l *log) dropOldest() {
	b := l.blocks[0]
	l.blocks[0], l.blocks = block{}, l.blocks[1:]
	l.first, l.bytes, l.entries = l.first+1, l.bytes-int64(len(b.data)), l.entries-b.entries
}

// members holds those of one collection in the order of time. Each entry points to the one before it with its key, and
// an index to the latest of each key. An entry is a key, a time, the distance to that one, a place and a membership.
type members struct {
	log
	// A slot has the first bits of a key, and above base the reference of its latest entry, which may since have been dropped.
	slots []uint64
	used  int
	base  int64

	evicted   int64 // members up to this time may have been dropped for want of memory
	cleared   int64 // when a table was last emptied
	compacted int64 // a table's bytes after it was last rid of old rows
}

const (
	referenceBits = 35
	referenceMask = 1<<referenceBits - 1
	// mostBlocks keeps the references of a collection within their bits.
	mostBlocks = 1<<(referenceBits-blockBits) - 1024
	// indexBytes is what the index takes for a key when it has just been built.
	indexBytes = 15
)

func newMembers() *members { return &members{log: log{first: 1}, evicted: Earliest, cleared: Earliest} }

// size does not depend on when the index was built, so that a restored Joiner evicts just as its original did.
func (m *members) size() int64 { return m.bytes + indexBytes*m.entries }

type member struct {
	time     int64
	place    uint64
	previous int64 // a reference, or zero
	standing standing
	values   []byte
}

// read also returns the entry's length.
func (m *members) read(reference int64, into *member) int {
	data := m.at(reference)
	into.time = int64(binary.LittleEndian.Uint64(data[keyBytes:]))
	distance, rest := cutNumber(data[keyBytes+8:])
	into.previous = reference - int64(distance)
	if distance == 0 || into.previous < m.start() {
		into.previous = 0
	}
	into.place, rest = cutNumber(rest)
	into.standing = standing(rest[0])
	into.values, rest = cutSized(rest[1:])
	return len(data) - len(rest)
}

// home takes a slot, or the first word of a key. It keeps their order, so the index can move without a look at the entries.
func (m *members) home(held uint64) int {
	return int(held >> referenceBits * uint64(len(m.slots)) >> (64 - referenceBits))
}

// find returns the key's slot and its latest entry, or else a free slot and zero.
func (m *members) find(k key) (slot int, latest int64) {
	if len(m.slots) == 0 {
		return 0, 0
	}
	for slot = m.home(k[0]); m.slots[slot] != 0; {
		if held := m.slots[slot]; (held^k[0])>>referenceBits == 0 {
			if reference := m.base + int64(held&referenceMask); reference >= m.start() && keyAt(m.at(reference)) == k {
				return slot, reference
			}
		}
		slot++
		if slot == len(m.slots) {
			slot = 0
		}
	}
	return slot, 0
}

func (m *members) point(k key, reference int64) (previous int64) {
	slot, previous := m.find(k)
	if previous == 0 {
		m.used++
	}
	m.slots[slot] = k[0]&^referenceMask | uint64(reference-m.base)
	return previous
}

func (m *members) add(k key, time int64, place uint64, membership []byte) {
	for len(m.blocks) > mostBlocks {
		m.evict()
	}
	if 5*m.used >= 4*len(m.slots) || (m.first+int64(len(m.blocks))+1)<<blockBits-m.base > referenceMask {
		m.resize(m.liveKeys())
	}
	b, reference := m.open(keyBytes + 8 + 2*binary.MaxVarintLen64 + len(membership))
	var distance int64
	if previous := m.point(k, reference); previous != 0 {
		distance = reference - previous
	}
	data := binary.LittleEndian.AppendUint64(k.append(b.data), uint64(time))
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(distance)), place)
	m.close(b, append(data, membership...), time)
}

func (m *members) liveKeys() (keys int64) {
	for _, held := range m.slots {
		if held != 0 && m.base+int64(held&referenceMask) >= m.start() {
			keys++
		}
	}
	return keys
}

// resize moves the index to a table for so many keys, and leaves out the slots whose entries were dropped.
func (m *members) resize(keys int64) {
	old, moved := m.slots, uint64(m.start()-1-m.base)
	m.slots, m.used, m.base = make([]uint64, keys*9/5+64), 0, m.start()-1
	for _, held := range old {
		if held&referenceMask <= moved {
			continue
		}
		slot := m.home(held)
		for m.slots[slot] != 0 {
			slot = (slot + 1) % len(m.slots)
		}
		m.slots[slot] = held - moved
		m.used++
	}
}

// index builds that of a restored log.
func (m *members) index() {
	m.resize(m.entries)
	m.each(func(k key, reference int64, _ *member) { m.point(k, reference) })
}

func (m *members) each(visit func(k key, reference int64, e *member)) {
	var e member
	for i := range m.blocks {
		start := (m.first + int64(i)) << blockBits
		for reference := start; reference < start+int64(len(m.blocks[i].data)); {
			length := m.read(reference, &e)
			visit(keyAt(m.at(reference)), reference, &e)
			reference += int64(length)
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
	if int64(len(m.slots)) > 4*m.entries+1024 {
		m.resize(m.entries)
	}
}

func (m *members) evict() {
	m.evicted = max(m.evicted, m.blocks[0].latest)
	m.drop()
}

// asOf finds the row that a table has for a key at some time, and returns its reference or zero.
func (m *members) asOf(k key, time int64, into *member) int64 {
	_, reference := m.find(k)
	for ; reference != 0; reference = into.previous {
		m.read(reference, into)
		if into.time <= time {
			break
		}
	}
	return reference
}

// compact drops the rows of a table that were replaced or removed before a time, once it has doubled.
func (m *members) compact(before int64) {
	if m.bytes < 2*m.compacted+4*blockBytes {
		return
	}
	kept := &members{log: log{first: m.first + int64(len(m.blocks))}, evicted: m.evicted, cleared: m.cleared}
	kept.resize(m.liveKeys())
	var current member
	var membership []byte
	m.each(func(k key, reference int64, e *member) {
		if e.time >= before || e.standing != removal && m.asOf(k, before-1, &current) == reference {
			membership = appendSized(append(membership[:0], byte(e.standing)), e.values)
			kept.add(k, e.time, e.place, membership)
		}
	})
	kept.compacted = kept.bytes
	*m = *kept
}
