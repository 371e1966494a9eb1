package related

import (
	"encoding/binary"
	"slices"

	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/operators"
)

// key is 96 bits of the keyed hash of the values that must match. Among a billion keys in a window, a record meets a
// wrong one with a chance of 1 in 10²⁰.
type key struct {
	high uint64 // picks its place in an index
	low  uint32 // picks its partition
}

const keyBytes = 12

func (k key) append(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, k.high), k.low)
}

func keyAt(data []byte) key {
	_ = data[keyBytes-1]
	return key{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint32(data[8:])}
}

// A run begins with a base, which is the time and the offset of its first row. A row is what one partition of a join
// needs of one record: a header, its time and its offset if the header has no room for them, and a body. The body is a
// part for each collection, and then the own values of a record that is judged.
type base struct{ time, offset int64 }

const baseBytes = 16

func (b base) append(dst []byte) []byte { return appendWord(appendWord(dst, b.time), b.offset) }

func cutBase(data []byte) (base, []byte) {
	return base{wordAt(data), wordAt(data[8:])}, data[baseBytes:]
}

func appendWord(dst []byte, word int64) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(word))
}

func wordAt(data []byte) int64 { return int64(binary.LittleEndian.Uint64(data)) }

// header has, from its lowest bits up: these flags, the row's length, and its offset and its time less the base's.
type header int64

const (
	isJudged = 1 << iota
	farTime
	farOffset
	lengthShift = iota

	lengthBits, nearOffsetBits = 19, 15
	offsetShift                = lengthShift + lengthBits
	timeShift                  = offsetShift + nearOffsetBits
	headerBytes                = 8
)

// appendHeader leaves the length to setLength.
func (b base) appendHeader(dst []byte, time, offset int64, judged bool) []byte {
	var h int64
	if judged {
		h = isJudged
	}
	if elapsed := time - b.time; uint64(elapsed) < 1<<(63-timeShift) {
		h |= elapsed << timeShift
	} else {
		h |= farTime
	}
	if further := offset - b.offset + 1<<(nearOffsetBits-1); uint64(further) < 1<<nearOffsetBits {
		h |= further << offsetShift
	} else {
		h |= farOffset
	}
	dst = appendWord(dst, h)
	if h&farTime != 0 {
		dst = appendWord(dst, time)
	}
	if h&farOffset != 0 {
		dst = appendWord(dst, offset)
	}
	return dst
}

func setLength(row []byte) {
	binary.LittleEndian.PutUint64(row, uint64(wordAt(row))|uint64(len(row))<<lengthShift)
}

func (h header) rowLength() int { return int(h >> lengthShift & (1<<lengthBits - 1)) }

func (h header) bodyAt() int {
	return headerBytes + int(h&farTime*(8/farTime)+h&farOffset*(8/farOffset))
}

// locate returns a row's time and offset.
func (b base) locate(row []byte) (time, offset int64) {
	h := wordAt(row)
	time, offset = b.time+h>>timeShift, b.offset+h>>offsetShift&(1<<nearOffsetBits-1)-1<<(nearOffsetBits-1)
	if h&farTime != 0 {
		time = wordAt(row[headerBytes:])
	}
	if h&farOffset != 0 {
		offset = wordAt(row[header(h).bodyAt()-8:])
	}
	return time, offset
}

// A part is a byte of a standing and these flags; the key that the record asks for; its key as a member, unless that is
// the same; and its values as a member, sized.
const (
	asks = 1 << (standingBits + iota)
	isMember
	sameKey
	hasValues
)

// standing says how a record belongs to a collection.
type standing byte

const (
	sure     standing = iota
	possible          // its `where` is unknown
	removal           // a table no longer has a row for the key
	clearing          // nor for any key

	standingBits = 2
	standingMask = 1<<standingBits - 1
)

// part is a decoded part of a body.
type part struct {
	flags         byte
	asked, member key
	values        []byte
}

func (p *part) standing() standing { return standing(p.flags & standingMask) }

// parseBody fills the parts, and returns the record's own values.
func parseBody(body []byte, parts []part) (own []byte) {
	for i := range parts {
		p, flags := &parts[i], body[0]
		p.flags, body = flags, body[1:]
		if flags&asks != 0 {
			k := keyAt(body)
			p.asked, p.member, body = k, k, body[keyBytes:]
		}
		if flags&(isMember|sameKey) == isMember {
			p.member, body = keyAt(body), body[keyBytes:]
		}
		p.values = p.values[:0]
		if flags&hasValues != 0 {
			p.values, body = cutSized(body)
		}
	}
	return body
}

// Run is some rows for one partition, from one file or partition of a source, in the order of time and then of offset.
type Run struct {
	Partition int
	Data      []byte
}

// Rows is what some consecutive records give to the joins.
type Rows struct {
	Times
	Shares []Share // one for each join of the plan
}

// Share is the rows that some consecutive records give to one join, and the count of those records that it must do without.
type Share struct {
	Runs []Run
	Gaps Gaps

	memory []byte // of the runs
}

// hold copies the runs of a share.
func (s *Share) hold(byPartition [][]byte) {
	size := 0
	for _, data := range byPartition {
		size += len(data)
	}
	s.memory, s.Runs = spare.Bytes.Take(size), slices.Grow(s.Runs, len(byPartition))
	for partition, data := range byPartition {
		if len(data) > 0 {
			s.memory = append(s.memory, data...)
			s.Runs = append(s.Runs, Run{partition, slices.Clip(s.memory[len(s.memory)-len(data):])})
		}
	}
}

// Release ends the life of the runs' data. It is for a caller that has copied them, and is optional.
func (s *Share) Release() { spare.Bytes.Give(s.memory) }

// Times sums up the times of some consecutive records. First is that of the first which has one.
type Times struct{ First, Earliest, Latest int64 }

// NoTimes is those of no records.
var NoTimes = Times{Latest, Latest, Earliest}

// Add takes in the records that follow.
func (t *Times) Add(next Times) {
	if t.First == Latest {
		t.First = next.First
	}
	t.Earliest, t.Latest = min(t.Earliest, next.Earliest), max(t.Latest, next.Latest)
}

// Gaps counts the records that are missing from the collections of a join.
type Gaps struct {
	Keyless, Late int64
	Rejected      int64 // of the input
	// By collection: all of them, and those of these that have no value at all for some part of the key.
	Missed, Absent []int64
	// Until is the last deadline of the records that they may bear on. A Joiner sets it.
	Until int64
	// Seen has the Undescribed fields that some record had.
	Seen []string
}

// Empty reports whether nothing is counted.
func (g *Gaps) Empty() bool {
	return g.Keyless+g.Late+g.Rejected == 0 && g.Missed == nil && len(g.Seen) == 0
}

func (g *Gaps) miss(collection int, records int64) { addAt(&g.Missed, collection, records) }

func addAt(counts *[]int64, index int, n int64) {
	for len(*counts) <= index {
		*counts = append(*counts, 0)
	}
	(*counts)[index] += n
}

// Add takes in other gaps.
func (g *Gaps) Add(other *Gaps) {
	if other.Empty() {
		return
	}
	if g.Empty() || other.Until > g.Until {
		g.Until = other.Until
	}
	g.Keyless, g.Late, g.Rejected = g.Keyless+other.Keyless, g.Late+other.Late, g.Rejected+other.Rejected
	for collection, records := range other.Missed {
		g.miss(collection, records)
	}
	for collection, records := range other.Absent {
		addAt(&g.Absent, collection, records)
	}
	g.Seen = operators.Union(g.Seen, other.Seen...)
}

// Code writes or reads the gaps.
func (g *Gaps) Code(c *wire.Codec) {
	c.Ints(&g.Keyless, &g.Late, &g.Rejected, &g.Until)
	c.Counters(&g.Missed)
	c.Counters(&g.Absent)
	wire.Slice(c, &g.Seen, wire.Text)
}
