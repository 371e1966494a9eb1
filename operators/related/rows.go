package related

import (
	"encoding/binary"

	"pacstream/engine/wire"
)

// key is the keyed hash of the values that must match.
type key [2]uint64

const keyBytes = 16

func (k key) append(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, k[0]), k[1])
}

func keyAt(data []byte) key {
	return key{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])}
}

// A row is what one partition of a join needs of one record: its time in eight bytes, its offset, and its body, sized.
// The body is a byte that says whether the record is judged here; a part for each collection; and if so its own values.
// A part is a byte of these flags; the key that the record asks for; its key as a member, unless that is the same; and
// its membership, which is a standing and its values, sized.
const (
	asks = 1 << iota
	isMember
	sameKey
)

// standing says how a record belongs to a collection.
type standing byte

const (
	sure     standing = iota
	possible          // its `where` is unknown
	removal           // a table no longer has a row for the key
	clearing          // nor for any key
)

// part is a decoded part of a body.
type part struct {
	flags         byte
	asked, member key
	membership    []byte
}

// parseBody fills the parts, and returns the record's own values if it is judged.
func parseBody(body []byte, parts []part) (own []byte, judged bool) {
	judged, body = body[0] != 0, body[1:]
	for i := range parts {
		p := &parts[i]
		p.flags, body = body[0], body[1:]
		if p.flags&asks != 0 {
			p.asked, body = keyAt(body), body[keyBytes:]
		}
		if p.flags&isMember == 0 {
			continue
		}
		p.member = p.asked
		if p.flags&sameKey == 0 {
			p.member, body = keyAt(body), body[keyBytes:]
		}
		_, rest := cutSized(body[1:])
		p.membership, body = body[:len(body)-len(rest)], rest
	}
	return body, judged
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

// Share is what they give to one.
type Share struct {
	Runs []Run
	Gaps Gaps
}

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
}

// Empty reports whether nothing is counted.
func (g *Gaps) Empty() bool { return g.Keyless+g.Late+g.Rejected == 0 && g.Missed == nil }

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
}

// Code writes or reads the gaps.
func (g *Gaps) Code(c *wire.Codec) {
	c.Ints(&g.Keyless, &g.Late, &g.Rejected, &g.Until)
	c.Counters(&g.Missed)
	c.Counters(&g.Absent)
}
