package density

import (
	"bytes"
	"context"
	"math"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/lists"
	"pacstream/engine/psdd"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// entryPlan is an entry's part of the plan.
type entryPlan struct {
	model      []byte   // a .psdd file
	threshold  float64  // a record whose log-probability is below this is improbable
	bar        uint64   // the highest rank that the sample still takes
	unobserved []string // fields of which the model knows nothing, and so does not fill in
}

func codeEntryPlan(c *wire.Codec, o *entryPlan) {
	wire.Text(c, &o.model)
	c.Float(&o.threshold)
	c.Uint64(&o.bar)
	wire.Slice(c, &o.unobserved, wire.Text)
}

type plan map[string]entryPlan // by entry

func (p *plan) code(c *wire.Codec) { wire.Map(c, (*map[string]entryPlan)(p), codeEntryPlan) }

// barAfter is the rank below which a sample of the wanted size falls, out of so many records.
func (s *entry) barAfter(records int64) uint64 {
	if covered := min(records, s.Window); covered > int64(s.Sample) {
		return math.MaxUint64 / uint64(covered) * uint64(s.Sample)
	}
	return math.MaxUint64
}

// findings is what was learned from one sample.
type findings struct {
	records, sampled int64
	logLikelihood    float64
	unobserved       []string
	answers          []float64 // by query; NaN where there is none
	gapped           []fill
}

// fill is a record with its most probable completion.
type fill struct {
	record
	values      map[string]string // nil if the record is not filled in
	probability float64           // of the values, given the record
}

func (f *findings) code(c *wire.Codec) {
	c.Ints(&f.records, &f.sampled)
	c.Float(&f.logLikelihood)
	wire.Slice(c, &f.unobserved, wire.Text)
	wire.Slice(c, &f.answers, (*wire.Codec).Float)
	wire.Slice(c, &f.gapped, func(c *wire.Codec, g *fill) {
		codeRecord(c, &g.record)
		wire.Map(c, &g.values, wire.Text)
		c.Float(&g.probability)
	})
}

// trained is the result of a job, for one entry.
type trained struct {
	entryPlan
	findings
	suspects []record
}

// learn fits a model to a sample, which it may change, and scores the earlier suspects again.
func (s *entry) learn(ctx context.Context, sample, suspects []record, records int64) (l trained, err error) {
	slices.SortFunc(sample, func(a, b record) int { return a.draw().Compare(b.draw()) })
	rows := lists.Map(sample, func(r record) psdd.Row { return r.row })
	p, violating, err := psdd.Learn(ctx, s.Space, rows, nodeBudget)
	if err != nil {
		return l, err
	}
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		return l, err
	}
	l.model, l.bar, l.records, l.sampled = file.Bytes(), s.barAfter(records), records, int64(len(rows)-len(violating))
	// Scores must be those of the counters to the last bit, or the records at the threshold could all fall below it.
	p, err = psdd.Read(bytes.NewReader(l.model))
	if err != nil {
		return l, err
	}
	e := p.NewEvaluator()
	for _, records := range [][]record{sample, suspects} {
		for i := range records {
			records[i].logProbability = e.LogProbability(records[i].row)
		}
	}
	slices.SortFunc(sample, leastProbableFirst)
	l.suspects = leastProbable(suspects, lists.First(sample, examples))
	possible := sample[len(violating):]
	l.threshold = -math.MaxFloat64
	if s.Improbable > 0 && len(possible) > 0 {
		l.threshold = possible[int(s.Improbable*float64(len(possible)))].logProbability
	}
	for _, r := range possible {
		l.logLikelihood += r.logProbability / float64(len(possible))
	}
	for _, f := range s.fields {
		if !slices.ContainsFunc(rows, func(row psdd.Row) bool { return f.class(row) != atom.Masked }) {
			l.entryPlan.unobserved = append(l.entryPlan.unobserved, f.name)
		}
	}
	l.findings.unobserved = l.entryPlan.unobserved
	fillable := s.fieldsBut(l.entryPlan.unobserved)
	gapped := slices.DeleteFunc(possible, func(r record) bool { return !fillable.anyMasked(r.row) })
	for _, r := range firstFew(gapped, func(a, b record) int { return b.position.Compare(a.position) }) {
		l.gapped = append(l.gapped, fillable.complete(e, r))
	}
	l.answers = s.answer(p)
	return l, ctx.Err()
}

// leastProbable merges two lists. Of a record that is in both, the first list has the newer score.
func leastProbable(newer, older []record) []record {
	older = lists.Without(older, func(r record) bool {
		return slices.ContainsFunc(newer, func(other record) bool { return other.position == r.position })
	})
	return firstFew(append(older, newer...), leastProbableFirst)
}

func (s *entry) answer(p *psdd.PSDD) (answers []float64) {
	for _, q := range s.queries {
		probability, err := p.Probability(s.conditions.Formula(q.conditions[0]), s.conditions.Formula(q.conditions[1:]...), nodeBudget)
		if err != nil {
			probability = math.NaN()
		}
		answers = append(answers, probability)
	}
	return answers
}

// fillable lists the fields that a model may fill in.
type fillable []field

func (s *entry) fieldsBut(names []string) fillable {
	return lists.Without(s.fields, func(f field) bool { return slices.Contains(names, f.name) })
}

func (fields fillable) anyMasked(row psdd.Row) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return row[f.FirstBit-1] == psdd.Masked })
}

// complete takes the fields' values from the most probable completion of all that a possible record hides.
func (fields fillable) complete(e *psdd.Evaluator, r record) fill {
	best := slices.Clone(r.row)
	e.Complete(best)
	filled, row := fill{record: r, values: map[string]string{}}, slices.Clone(r.row)
	for _, f := range fields {
		if f.class(r.row) == atom.Masked {
			filled.values[f.name] = f.labels[f.class(best)]
			copy(row[f.FirstBit-1:], best[f.FirstBit-1:][:f.Bits()])
		}
	}
	filled.probability = min(math.Exp(e.LogProbability(row)-r.logProbability), 1)
	return filled
}

func (s *entry) publish(f fill) schemas.EstimatedRecord {
	p := schemas.EstimatedRecord{
		Sample: f.position.Sample(f.shown.Values(s.showNames)), Basis: schemas.ModelBasis,
		Probability: math.Exp(f.logProbability), Filled: map[string]string{},
	}
	if f.values != nil {
		p.Filled, p.FillProbability = f.values, &f.probability
	}
	return p
}
