package density

import (
	"cmp"
	"slices"
	"strings"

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
	arrival        int64   // the subject's records, those of this one's tally included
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

func byRank(a, b record) int {
	if x, y := a.position.Rank(), b.position.Rank(); x != y {
		return cmp.Compare(x, y)
	}
	return cmp.Or(a.position.Compare(b.position), slices.Compare(a.row, b.row), strings.Compare(string(a.shown), string(b.shown)))
}

func leastProbableFirst(a, b record) int {
	return cmp.Or(cmp.Compare(a.logProbability, b.logProbability), b.position.Compare(a.position))
}

// first keeps the first few records in some order.
func first(most int, records []record, order func(a, b record) int) []record {
	slices.SortFunc(records, order)
	return slices.Clip(records[:min(len(records), most)])
}

// examples is how many improbable records, and how many filled ones, a report names.
const examples = 5

// Tally holds, for each subject, a sample of some records and what its model made of them all.
type Tally struct{ parts map[string]*part }

type part struct {
	records, scored, improbable int64
	room                        int      // for the sample
	sample                      []record // those of lowest rank; trim settles which
	suspects                    []record
}

func (p *part) trim() {
	p.sample, p.suspects = first(p.room, p.sample, byRank), first(examples, p.suspects, leastProbableFirst)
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
		p.sample, p.suspects = append(p.sample, more.sample...), first(examples, append(p.suspects, more.suspects...), leastProbableFirst)
		if len(p.sample) > 2*p.room {
			p.trim()
		}
	}
}

// Size estimates the tally's bytes in memory.
func (t *Tally) Size() (size int) {
	const perRecord = 100
	for _, p := range t.parts {
		if len(p.sample) > 0 {
			size += len(p.sample) * (perRecord + len(p.sample[0].row) + len(p.sample[0].shown))
		}
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	wire.Map(c, &t.parts, func(c *wire.Codec, at **part) {
		if c.Reading() {
			*at = &part{}
		}
		p := *at
		p.trim()
		c.Ints(&p.records, &p.scored, &p.improbable)
		wire.Int(c, &p.room)
		c.Require(p.room >= 0)
		wire.Slice(c, &p.sample, codeRecord)
		wire.Slice(c, &p.suspects, codeRecord)
	})
}
