package learn

import (
	"cmp"
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/knowledge"
	"pacstream/operators/profile"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// Tally holds what some records are for each entry. Each part is filed under the stamp of the plan that it answers, so
// a change of plan for one entry costs the others nothing.
type Tally struct {
	choices map[string]*profile.Choice
	samples map[string]*sample
	tests   map[string]*test
}

type part[P any] interface {
	*P
	Merge(*P)
	Size() int
}

func put[P any, R part[P]](parts *map[string]R, stamp string, more R) {
	if own := (*parts)[stamp]; own != nil {
		own.Merge(more)
		return
	}
	if *parts == nil {
		*parts = map[string]R{}
	}
	(*parts)[stamp] = more
}

func merge[P any, R part[P]](parts *map[string]R, more map[string]R) {
	for stamp, other := range more {
		put(parts, stamp, other)
	}
}

func size[P any, R part[P]](parts map[string]R) (total int) {
	for _, p := range parts {
		total += p.Size()
	}
	return total
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	merge(&t.choices, other.choices)
	merge(&t.samples, other.samples)
	merge(&t.tests, other.tests)
}

// Size estimates the tally's bytes.
func (t *Tally) Size() int { return size(t.choices) + size(t.samples) + size(t.tests) }

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	wire.Map(c, &t.choices, wire.Pointer((*profile.Choice).Code))
	wire.Map(c, &t.samples, wire.Pointer((*sample).Code))
	wire.Map(c, &t.tests, wire.Pointer((*test).Code))
}

// example is a labelled record, as atom bits. Of its values only those are kept that a halfspace is to weigh.
type example struct {
	label bool
	instance
}

// Compare implements operators.Item.
func (e example) Compare(other example) int {
	return cmp.Or(cmp.Compare(learn.Known(e.label), learn.Known(other.label)),
		slices.Compare(e.row, other.row), slices.Compare(e.tuple, other.tuple), slices.Compare(e.point, other.point))
}

// sample keeps the examples of lowest rank.
type sample struct {
	examples operators.Lowest[example]
	labelled int64 // the examples that there were
	strays   int64 // labelled records that name no node or position
}

func (s *sample) Merge(other *sample) {
	s.labelled, s.strays = s.labelled+other.labelled, s.strays+other.strays
	s.examples.Merge(&other.examples)
}

func (s *sample) Size() int {
	held := s.examples.Held()
	if len(held) == 0 {
		return 0
	}
	const perExample, perNumber = 16, 8
	return len(held) * (perExample + len(held[0].Item.row)/4 + perNumber*len(held[0].Item.point))
}

func (s *sample) Code(c *wire.Codec) {
	wire.Int(c, &s.examples.Room)
	c.Require(s.examples.Room >= 0)
	c.Ints(&s.labelled, &s.strays)
	s.examples.Code(c, func(c *wire.Codec, d *operators.Draw[example]) {
		c.Uint64(&d.Rank)
		c.Bool(&d.Item.label)
		wire.Slice(c, &d.Item.tuple, wire.Int)
		codeRow(c, &d.Item.row)
		if c.Since(wire.Guarded) {
			wire.Slice(c, &d.Item.point, (*wire.Codec).Float)
		}
	})
}

// codeRow packs four answers into a byte.
func codeRow(c *wire.Codec, row *learn.Row) {
	atoms, packed := len(*row), make([]byte, (len(*row)+3)/4)
	for i, answer := range *row {
		packed[i/4] |= byte(answer) << (i % 4 * 2)
	}
	wire.Int(c, &atoms)
	wire.Text(c, &packed)
	if c.Reading() && c.Require(atoms >= 0 && len(packed) == (atoms+3)/4) {
		*row = make(learn.Row, atoms)
		for i := range *row {
			(*row)[i] = learn.Answer(packed[i/4] >> (i % 4 * 2) & 3)
			c.Require((*row)[i] <= learn.Yes)
		}
	}
}

// truth has a bit for each thing that some completion makes of a record's label.
type truth uint8

const (
	positive truth = 1 << iota
	negative
	outOfScope
)

// confusion counts records by their label and by the hypothesis's answer.
type confusion [2 * outOfScope][learn.Yes + 1]int64

// outcome says what some completion makes of the claim that the answer is the label.
func outcome(label truth, answer learn.Answer) (canPass, canFail bool) {
	return label&positive != 0 && answer != learn.No || label&negative != 0 && answer != learn.Yes,
		label&positive != 0 && answer != learn.Yes || label&negative != 0 && answer != learn.No
}

func (c *confusion) counts() (counts verdict.Counts) {
	for label := range truth(len(c)) {
		for answer, n := range c[label] {
			switch canPass, canFail := outcome(label, learn.Answer(answer)); {
			case label == outOfScope:
				counts.OutOfScope += n
			case label&outOfScope == 0 && !canFail:
				counts.Proved += n
			case label&outOfScope == 0 && !canPass:
				counts.Refuted += n
			default:
				counts.Unknown += n
				if canPass {
					counts.MayPass += n
				}
				if canFail {
					counts.MayFail += n
				}
			}
		}
	}
	return counts
}

func (c *confusion) tested() schemas.Tested {
	p, n, counts := c[positive], c[negative], c.counts()
	abstained := p[learn.Unknown] + n[learn.Unknown]
	return schemas.Tested{
		Score: schemas.Score{Right: counts.Proved, Wrong: counts.Refuted, Abstained: abstained}, Unlabelled: counts.Unknown - abstained,
		Positives: p[learn.Unknown] + p[learn.No] + p[learn.Yes], TruePositives: p[learn.Yes], FalsePositives: n[learn.Yes],
	}
}

// test is how a hypothesis did.
type test struct {
	records, contradictions int64
	with, without           confusion        // the knowledge
	broken                  map[string]int64 // contradictions by line of knowledge
	masked                  map[string]int64 // by field: the unknown records in which it is masked
	mistakes                []verdict.Sample
	mistyped                int64
	lines                   knowledge.Tally
}

func (t *test) counters() []*int64 {
	counters := []*int64{&t.records, &t.contradictions}
	for label := range t.with {
		for answer := range t.with[label] {
			counters = append(counters, &t.with[label][answer], &t.without[label][answer])
		}
	}
	return counters
}

func (t *test) Merge(other *test) {
	sums := t.counters()
	for i, n := range other.counters() {
		*sums[i] += *n
	}
	operators.AddCounts(&t.broken, other.broken)
	operators.AddCounts(&t.masked, other.masked)
	t.mistyped += other.mistyped
	t.lines.Merge(&other.lines)
	t.mistakes = verdict.Latest(t.mistakes, other.mistakes...)
}

func (t *test) Size() int {
	const roughly = 500
	return roughly + t.lines.Size()
}

func (t *test) Code(c *wire.Codec) {
	c.Ints(t.counters()...)
	wire.Map(c, &t.broken, wire.Int)
	wire.Map(c, &t.masked, wire.Int)
	wire.Slice(c, &t.mistakes, func(c *wire.Codec, s *verdict.Sample) { s.Code(c) })
	if c.Since(wire.Guarded) {
		c.Ints(&t.mistyped)
		t.lines.Code(c)
	}
}

// tallied presents the test to a ledger.
func (t *test) tallied(claim *verdict.Claim) verdict.Tallied {
	if t.records == 0 {
		return verdict.Tallied{}
	}
	o := &verdict.Observation{Counts: t.with.counts(), WithoutKnowledge: t.without.counts(), Contradictions: t.contradictions, Samples: t.mistakes, Mistyped: t.mistyped}
	o.Masked = lists.Map(claim.Fields, func(field string) int64 { return t.masked[field] })
	return verdict.Tallied{Keys: []verdict.Key{""}, Observe: func(int) *verdict.Observation { return o }, Knowledge: verdict.Knowledge{Contradictions: t.contradictions, Broken: t.broken}}
}
