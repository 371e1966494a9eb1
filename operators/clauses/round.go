package clauses

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/confidence"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/operators"
	"pacstream/schemas"
)

const (
	// The first sample is small, so that a slow stream soon has something to show, unless the next would be long in coming.
	firstSample = 1024
	// Rests double from firstRest records to longestRest. A search over many clauses rests longer, to bound its cost.
	firstRest, longestRest = 1 << 12, 1 << 16
	clausesPerRest         = 8
	// A candidate that has had this many times the records that a flawless one needs is too close to its target to wait for.
	patience = 64
	// A clause takes the place of another only if it is this much more surprising, so that the two do not take turns.
	incumbency = 1.5
)

// startRound surveys the data in rounds 0, 4, 16 and every 64th, for fields and values that are new.
func (d *decider) startRound() {
	switch {
	case !d.fromData:
		d.startSampling(nil)
	case d.round%64 != 0 && d.round != 4 && d.round != 16:
		d.startSampling(d.atoms)
	default:
		d.phase = surveying
		d.survey.Restart()
	}
}

// startSampling settles the atoms of the round. The given ones, and those that candidates use, stay.
func (d *decider) startSampling(found []string) {
	chosen := operators.Union(slices.Clone(found), d.given...)
	var used []string
	for _, k := range d.candidates {
		for _, l := range k.clause {
			used = operators.Union(used, d.atoms[l.Var()-1])
		}
	}
	atoms := operators.Union(slices.Clone(chosen), used...)
	for i := len(chosen) - 1; len(atoms) > mining.MostAtoms(d.settings.Width); i-- {
		if !slices.Contains(used, atoms[i]) {
			atoms = slices.Delete(atoms, i, i+1)
		}
	}
	d.phase = sampling
	if !d.compiles(atoms) {
		return // A field has changed its type. The next survey may find its old atoms unused.
	}
	for _, k := range d.candidates {
		k.clause = renumber(k.clause, d.atoms, atoms)
	}
	d.atoms = atoms
}

func renumber(clause logic.Clause, from, to []string) logic.Clause {
	renumbered := make(logic.Clause, len(clause))
	for i, l := range clause {
		renumbered[i] = logic.Lit(slices.Index(to, from[l.Var()-1]) + 1)
		if l < 0 {
			renumbered[i] = renumbered[i].Not()
		}
	}
	slices.SortFunc(renumbered, func(a, b logic.Lit) int { return a.Var() - b.Var() })
	return renumbered
}

// collect adds to the sample, and reports whether that is complete.
func (d *decider) collect(sum *Tally) bool {
	wanted, have := sampleRecords, 0
	if d.round == 0 && d.leastRest() <= 4*longestRest {
		wanted = firstSample
	}
	for _, page := range d.sample.held {
		have += len(*page)
	}
	var page *[][]byte
	draws := sum.sample.Draws()
	for _, draw := range lists.First(draws, sampleRecords-have) {
		if page == nil || have%pageRecords == 0 {
			page = d.sample.edit(have / pageRecords)
		}
		*page, have = append(*page, []byte(draw.Item)), have+1
	}
	return have >= wanted
}

func (d *decider) leastRest() int64 {
	return int64(logic.CountClauses(len(d.atoms), d.settings.Width)) / clausesPerRest
}

// hopeless reports whether a candidate should give up its place. It may be proposed again, and counted from zero.
func (d *decider) hopeless(k *candidate) bool {
	return !k.learned && (float64(k.counts.Violations) > (1-d.target)*float64(k.counts.Observed) ||
		k.counts.Observed > patience*d.test.Unproved.Needed(k.alpha))
}

// screen returns the job that counts every clause on the sample, and proposes the best that are not yet counted.
func (d *decider) screen(step *operators.Step) operators.Job {
	d.remove(step, d.hopeless)
	o, atoms := d.Operator, d.atoms
	sample := lists.FlatMap(slices.Sorted(maps.Keys(d.sample.held)), func(number int) [][]byte { return *d.sample.held[number] })
	counted := lists.Map(d.candidates, func(k *candidate) proposal { return k.proposal })
	return func(context.Context) (func(*operators.Step), error) {
		v, err := o.vocabulary(atoms)
		if err != nil {
			return nil, err
		}
		proposals, err := o.propose(v, sample, counted)
		return func(step *operators.Step) { d.finish(v, proposals, step) }, err
	}
}

func (o *Operator) propose(v *vocabulary, sample [][]byte, counted []proposal) (proposals []proposal, _ error) {
	known, err := v.known()
	if err != nil {
		return nil, err
	}
	table := v.NewTable(bitmap.CountKernels()[0])
	table.Add(mining.Unpack(sample, v.Items()), mining.InTurn)
	epsilon := 1 - o.settings.Validity
	found := table.Minimal(mining.Search{Epsilon: epsilon, Shortlist: shortlist, Judge: func(c mining.Counts) mining.Standing {
		// A clause near its target may never be certified, so it must not hide those that extend it.
		if 2*float64(c.Violations) > epsilon*float64(c.Observed) {
			return mining.Doubtful
		}
		return mining.Valid
	}})
	curator := table.NewCurator(known)
	var premises []logic.Clause
	for _, p := range counted {
		if p.readable {
			curator.Keep(p.clause)
		}
		if p.premise {
			premises = append(premises, p.clause)
		}
	}
	add := func(f mining.Found, premise bool) {
		clause := f.Clause()
		proposals = append(proposals, proposal{
			numbered: numbered{clause: clause}, clauseText: v.spell(clause, table.Head(clause)), readable: !premise, premise: premise,
			surprise: f.Surprise / float64(len(sample)), expected: f.Expected / float64(f.Observed),
		})
	}
	for _, f := range curator.Pick(found, o.settings.MaxClauses) {
		add(f, false)
	}
	if len(o.served) > 0 {
		basis := v.Basis(found, premises, known)
		premises = append(premises, lists.Map(basis, func(f mining.Found) logic.Clause { return f.Clause() })...)
		room, given := mostPremises-len(premises)+len(basis), len(premises)-len(basis)
		for _, i := range v.nearest(premises, o.servedFields()) {
			if i >= given && room > 0 {
				add(basis[i-given], true)
				room--
			}
		}
	}
	return proposals, nil
}

// finish starts to count the proposals, and ends the round.
func (d *decider) finish(v *vocabulary, proposals []proposal, step *operators.Step) {
	alpha := (1 - d.settings.Confidence) * confidence.Weight(d.round) / v.Candidates()
	for _, p := range proposals {
		if i := slices.IndexFunc(d.candidates, func(k *candidate) bool { return k.name == p.name }); i >= 0 {
			k := d.candidates[i]
			k.readable, k.premise = k.readable || p.readable, k.premise || p.premise
			continue
		}
		p.id = d.newID(p.name)
		d.candidates = append(d.candidates, &candidate{proposal: p, alpha: alpha})
	}
	d.displace(step)
	d.sample.drop()
	rest := max(min(int64(firstRest)<<min(d.round, 32), longestRest), d.leastRest())
	d.phase, d.restUntil = resting, d.records+rest
	d.settle(step)
}

// displace ranks the candidates, and keeps as many to read as the settings allow.
func (d *decider) displace(step *operators.Step) {
	worth := func(k *candidate) float64 {
		if k.counts.Observed > 0 {
			return incumbency * k.surprise
		}
		return k.surprise
	}
	slices.SortStableFunc(d.candidates, func(a, b *candidate) int { return cmp.Compare(worth(b), worth(a)) })
	room := d.settings.MaxClauses
	d.remove(step, func(k *candidate) bool {
		k.readable = k.readable && room > 0
		if k.readable {
			room--
		}
		return !k.readable && !k.premise && d.withdraw(k, schemas.Displaced, step)
	})
	slices.SortStableFunc(d.candidates, func(a, b *candidate) int { return cmp.Compare(b.surprise, a.surprise) })
}
