package monitor

import (
	"cmp"
	"slices"
	"sync"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
)

// Intake counts what became of the input, whatever the operators make of it.
type Intake struct {
	Records, Rejected, Tombstones, Deletes int64
	Joined                                 int64 // the records that a join has judged, and its reports of gaps
	RejectedBy                             map[string]int64
	typeErrors                             map[string]int64
	unseen                                 []string // of the fields that the rules file does not describe
}

// Consumed is the number of messages that were read, records or not.
func (in *Intake) Consumed() int64 {
	return in.Records + in.Rejected + in.Tombstones + in.Deletes + in.Joined
}

func (in *Intake) merge(other *Intake) {
	if in.Records == 0 {
		in.unseen = slices.Clone(other.unseen)
	} else if other.Records > 0 {
		in.unseen = slices.DeleteFunc(in.unseen, func(field string) bool { return !slices.Contains(other.unseen, field) })
	}
	in.Records += other.Records
	in.Rejected += other.Rejected
	in.Tombstones += other.Tombstones
	in.Deletes += other.Deletes
	in.Joined += other.Joined
	operators.AddCounts(&in.RejectedBy, other.RejectedBy)
	operators.AddCounts(&in.typeErrors, other.typeErrors)
}

func (in *Intake) code(c *wire.Codec) {
	c.Ints(&in.Records, &in.Rejected, &in.Tombstones, &in.Deletes)
	wire.Map(c, &in.RejectedBy, wire.Int)
	wire.Map(c, &in.typeErrors, wire.Int)
	wire.Slice(c, &in.unseen, wire.Text)
	if c.Since(wire.Guarded) {
		c.Ints(&in.Joined)
	}
}

// Tally holds the tallies of all operators for some records. The zero value counts none.
type Tally struct {
	Intake
	parts []part // in order
}

type part struct {
	operator int
	stamp    uint64
	tally    opaque
}

func (p part) compare(other part) int {
	return cmp.Or(cmp.Compare(p.operator, other.operator), cmp.Compare(p.stamp, other.stamp))
}

// Merge adds another tally, which must not be used again.
func (t *Tally) Merge(other *Tally) {
	t.merge(&other.Intake)
	for _, p := range other.parts {
		t.add(p)
	}
}

func (t *Tally) add(p part) {
	if i, found := slices.BinarySearchFunc(t.parts, p, part.compare); found {
		t.parts[i].tally.Merge(p.tally)
	} else {
		t.parts = slices.Insert(t.parts, i, p)
	}
}

// Size estimates the tally's bytes.
func (t *Tally) Size() int {
	const overhead = 200
	return overhead + lists.Sum(t.parts, func(p part) int { return p.tally.Size() })
}

// Release lets later tallies reuse the memory of this one, which must not be used again.
func (t *Tally) Release() {
	for _, p := range t.parts {
		p.tally.Release()
	}
}

// codedPart lets a reader pass over the tally of an operator that it does not have.
type codedPart struct {
	operator string
	stamp    uint64
	tally    []byte
}

func codeTally(c *wire.Codec, intake *Intake, parts *[]codedPart) {
	intake.code(c)
	wire.Slice(c, parts, func(c *wire.Codec, p *codedPart) {
		wire.Text(c, &p.operator)
		c.Uint64(&p.stamp)
		c.Nested(&p.tally)
	})
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// Encode returns the stored form of a tally.
func (m *Monitor) Encode(t *Tally) []byte {
	scratch := scratches.Get().(*[]byte)
	defer scratches.Put(scratch)
	*scratch = (*scratch)[:0]
	parts := make([]codedPart, len(t.parts))
	for i, p := range t.parts {
		start := len(*scratch)
		*scratch = wire.Append(*scratch, p.tally.Code)
		parts[i] = codedPart{m.operators[p.operator].Traits().Name, p.stamp, (*scratch)[start:]}
	}
	return wire.Append(nil, func(c *wire.Codec) { codeTally(c, &t.Intake, &parts) })
}

// Decode reads a tally that any instance encoded, whatever its rules file.
func (m *Monitor) Decode(data []byte) (*Tally, error) {
	t := &Tally{}
	var parts []codedPart
	if err := wire.Read(data, func(c *wire.Codec) { codeTally(c, &t.Intake, &parts) }); err != nil {
		return nil, err
	}
	for _, p := range parts {
		i := m.index(p.operator)
		if i < 0 {
			continue
		}
		tally := m.operators[i].NewTally()
		if err := wire.Read(p.tally, tally.Code); err != nil {
			return nil, err
		}
		t.add(part{i, p.stamp, tally})
	}
	return t, nil
}
