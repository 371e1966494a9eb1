package loss

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// Tally sums up some records for every check and group. As with rules, a merge keeps only the checks that both sides
// counted.
type Tally struct {
	checks map[string]groups // by hash; nil for no records
}

type groups = map[string]*group // by key

type group struct {
	summary
	first  operators.Position // new groups are admitted in this order
	masked []int64            // for each listed field, the records that it made unknown
}

// summary describes some records of one check.
type summary struct {
	counts verdict.Counts
	loss   fixed
	worst  []scored
}

// fixed is a sum that no order of addition changes.
type fixed struct{ whole, fraction int64 }

const fractionBits = 32

func newFixed(x float64) fixed {
	whole, fraction := math.Modf(x)
	return fixed{int64(whole), int64(math.Round(fraction * (1 << fractionBits)))}
}

func (f *fixed) add(other fixed) {
	fraction := f.fraction + other.fraction
	f.whole, f.fraction = f.whole+other.whole+fraction>>fractionBits, fraction&(1<<fractionBits-1)
}

func (f fixed) float() float64 { return float64(f.whole) + float64(f.fraction)/(1<<fractionBits) }

// scored is a record with its loss and, once it is known to be among the worst of a span, its best output.
type scored struct {
	verdict.Sample
	loss float64
	best string
	row  int // in the batch at hand
}

func worstFirst(a, b scored) int {
	return cmp.Or(cmp.Compare(b.loss, a.loss), b.Position.Compare(a.Position))
}

func (s *summary) admit(record scored) {
	if at, _ := slices.BinarySearchFunc(s.worst, record, worstFirst); at < verdict.MaxSamples {
		s.worst = slices.Insert(lists.First(s.worst, verdict.MaxSamples-1), at, record)
	}
}

func (s *summary) add(other *summary) {
	s.counts = s.counts.Plus(other.counts)
	s.loss.add(other.loss)
	for _, record := range other.worst {
		s.admit(record)
	}
}

func (s *summary) published(c *check) schemas.LossSummary {
	p := schemas.LossSummary{
		Name: c.Rule.Name.Value, Scored: s.counts.Proved + s.counts.Refuted, Unknown: s.counts.Unknown, Worst: []schemas.ScoredRecord{},
	}
	if p.Scored > 0 {
		p.MeanLoss, p.MeanProbability = new(s.loss.float()/float64(p.Scored)), new(1-s.counts.Failures()/float64(p.Scored))
	}
	for _, record := range s.worst {
		p.Worst = append(p.Worst, schemas.ScoredRecord{
			Sample: record.Shown(c.Show), Loss: record.loss, Probability: math.Exp(-record.loss), Best: record.best,
		})
	}
	return p
}

func (s *summary) code(c *wire.Codec) {
	s.counts.Code(c)
	c.Ints(&s.loss.whole, &s.loss.fraction)
	wire.Slice(c, &s.worst, func(c *wire.Codec, record *scored) {
		record.Code(c)
		c.Float(&record.loss)
		wire.Text(c, &record.best)
	})
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	if t.checks == nil {
		t.checks = other.checks
		return
	}
	if other.checks == nil {
		return
	}
	maps.DeleteFunc(t.checks, func(hash string, _ groups) bool { return other.checks[hash] == nil })
	for hash, own := range t.checks {
		for key, more := range other.checks[hash] {
			g := own[key]
			if g == nil {
				own[key] = more
				continue
			}
			g.add(&more.summary)
			if more.first.Compare(g.first) < 0 {
				g.first = more.first
			}
			for i := range min(len(g.masked), len(more.masked)) {
				g.masked[i] += more.masked[i]
			}
		}
	}
}

// Size estimates the tally's bytes in memory.
func (t *Tally) Size() (size int) {
	const perGroup = 1000
	for _, groups := range t.checks {
		size += perGroup * len(groups)
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	some := t.checks != nil
	c.Bool(&some)
	wire.Map(c, &t.checks, func(c *wire.Codec, all *groups) {
		wire.Map(c, all, wire.Pointer(func(g *group, c *wire.Codec) {
			g.code(c)
			g.first.Code(c)
			wire.Slice(c, &g.masked, wire.Int)
		}))
	})
	if some && t.checks == nil {
		t.checks = map[string]groups{}
	}
}
