package density

import (
	"cmp"
	"slices"
	"strings"

	"pacstream/engine/lists"
	"pacstream/engine/psdd"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// record is a row with its position and its `show` fields.
type record struct {
	position       operators.Position
	shown          verdict.Key
	row            psdd.Row
	logProbability float64 // under the model that last scored it
	arrival        int64   // the entry's records, those of this one's tally included
}

func codeRecord(c *wire.Codec, r *record) {
	r.position.Code(c)
	wire.Text(c, &r.shown)
	wire.Slice(c, (*[]psdd.Value)(&r.row), func(c *wire.Codec, v *psdd.Value) {
		wire.Int(c, v)
		c.Require(*v <= psdd.Masked)
	})
	c.Float(&r.logProbability)
	c.Ints(&r.arrival)
}

// Compare implements operators.Item.
func (r record) Compare(other record) int {
	return cmp.Or(r.position.Compare(other.position), slices.Compare(r.row, other.row), strings.Compare(string(r.shown), string(other.shown)))
}

func (r record) draw() operators.Draw[record] {
	return operators.Draw[record]{Rank: r.position.Rank(), Item: r}
}

func leastProbableFirst(a, b record) int {
	return cmp.Or(cmp.Compare(a.logProbability, b.logProbability), b.position.Compare(a.position))
}

// firstFew keeps the first few records in some order.
func firstFew(records []record, order func(a, b record) int) []record {
	slices.SortFunc(records, order)
	return slices.Clip(lists.First(records, examples))
}

// examples is how many improbable records, and how many filled ones, a report names.
const examples = 5

// Tally holds, for each entry, a sample of some records and what its model made of them all.
type Tally struct{ parts map[string]*part }

type part struct {
	records, scored, improbable int64
	sample                      operators.Lowest[record]
	suspects                    []record
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	if t.parts == nil {
		t.parts = map[string]*part{}
	}
	for id, more := range other.parts {
		p := t.parts[id]
		if p == nil {
			t.parts[id] = more
			continue
		}
		p.records, p.scored, p.improbable = p.records+more.records, p.scored+more.scored, p.improbable+more.improbable
		p.sample.Merge(&more.sample)
		p.suspects = firstFew(append(p.suspects, more.suspects...), leastProbableFirst)
	}
}

// Size estimates the tally's bytes in memory.
func (t *Tally) Size() (size int) {
	const perRecord = 100
	for _, p := range t.parts {
		if held := p.sample.Held(); len(held) > 0 {
			size += len(held) * (perRecord + len(held[0].Item.row) + len(held[0].Item.shown))
		}
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	wire.Map(c, &t.parts, wire.Pointer(func(p *part, c *wire.Codec) {
		c.Ints(&p.records, &p.scored, &p.improbable)
		wire.Int(c, &p.sample.Room)
		c.Require(p.sample.Room >= 0)
		p.sample.Code(c, func(c *wire.Codec, d *operators.Draw[record]) {
			codeRecord(c, &d.Item)
			d.Rank = d.Item.position.Rank()
		})
		wire.Slice(c, &p.suspects, codeRecord)
	}))
}
