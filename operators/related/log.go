package related

import "pacstream/engine/spare"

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
	// The time of its first entry, and the latest.
	began, latest int64
}

// spareBlocks has those that a window has moved past.
var spareBlocks spare.Pool[byte]

func (l *log) start() int64 { return l.first << blockBits }

func (l *log) blockOf(reference int64) *block { return &l.blocks[reference>>blockBits-l.first] }

func (l *log) at(reference int64) []byte { return l.blockOf(reference).data[reference&(blockBytes-1):] }

// open returns the block that takes an entry of up to some size, and the reference that the entry will have.
func (l *log) open(size int, time int64) (*block, int64) {
	last := len(l.blocks) - 1
	if last < 0 || len(l.blocks[last].data)+size > blockBytes {
		l.addBlock(time)
		last++
	}
	return &l.blocks[last], (l.first+int64(last))<<blockBits + int64(len(l.blocks[last].data))
}

func (l *log) addBlock(time int64) {
	next := block{began: time, latest: Earliest}
	if len(l.blocks) > 0 { // The first grows as needed, since most logs stay small.
		next.data = spareBlocks.Take(blockBytes)
	}
	l.blocks = append(l.blocks, next)
}

// close takes the block's data with one more entry.
func (l *log) close(b *block, data []byte, time int64) {
	l.bytes, l.entries = l.bytes+int64(len(data)-len(b.data)), l.entries+1
	b.data, b.entries, b.latest = data, b.entries+1, max(b.latest, time)
}

// dropOldest ends the life of that block's entries.
func (l *log) dropOldest() {
	b := l.blocks[0]
	l.blocks[0], l.blocks = block{}, l.blocks[1:]
	l.first, l.bytes, l.entries = l.first+1, l.bytes-int64(len(b.data)), l.entries-b.entries
	spareBlocks.Give(b.data)
}

func (l *log) empty() {
	for len(l.blocks) > 0 {
		l.dropOldest()
	}
	*l = log{first: 1}
}
