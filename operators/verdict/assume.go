package verdict

import (
	"slices"

	"pacstream/engine/confidence"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// Under `masking: independent` a claim has two more ways to be settled, each with its own evidence and its own third of
// the chance of error. The way that assumes nothing keeps its say, so the declaration never hides a violation.
const (
	plainly      = iota
	fromComplete // on the records that show all of the claim's fields, which are then a fair sample
	withLearned  // with learned clauses as knowledge, and their error charged
	ways
)

const independentMasking = "masking: independent"

// Premises are learned clauses that a claim's records are judged with.
type Premises struct {
	Version int64
	Rules   []string
	// Charge bounds the share of records in which one of them is false.
	Charge float64
}

func (p *Premises) code(c *wire.Codec) {
	c.Ints(&p.Version)
	wire.Slice(c, &p.Rules, wire.Text)
	c.Float(&p.Charge)
}

// Assumed is what an observation adds under `masking: independent`.
type Assumed struct {
	// Complete has the outcomes of the records that show all of the claim's fields. The others in scope are unknown
	// and hide nothing, so they are no evidence.
	Complete Counts
	// Learned counts all records, judged with the claim's present Premises. It is nil if some were judged with others.
	Learned *Counts
}

// way is one line of evidence about a group.
type way struct {
	from, now mark
	watch     confidence.Watch[mark]
	latest    certificate
	lease     int64 // of the certificate, in records in scope, whether or not they are evidence
}

// assuming is the part of a group that only an independent claim has. The plain way uses only its certificate.
type assuming struct {
	ways [ways]way
	// unsound is how far the counts with premises that were later dropped exceed those without.
	unsound Counts
	// violation is the last one that rested on no premises, whose `hold` outlasts theirs.
	violation certificate
}

func (a *assuming) code(c *wire.Codec) {
	for i := range a.ways {
		w := &a.ways[i]
		w.now.code(c)
		w.from.codeNear(c, &w.now)
		codeWatch(c, &w.watch, &w.now)
		w.latest.code(c)
		c.Ints(&w.lease)
	}
	a.unsound.Code(c)
	a.violation.code(c)
}

// Rest makes a claim's later observations rest on other premises. If one has been dropped, what rested on them falls.
func (l *Ledger) Rest(claim int, premises Premises, step *operators.Step) {
	r := l.rules[claim]
	before := r.premises
	if premises.Version == before.Version {
		return
	}
	r.premises, r.unstored = premises, true
	dropped := len(premises.Rules) < len(before.Rules) || !slices.Equal(premises.Rules[:len(before.Rules)], before.Rules)
	if dropped {
		r.highestCharge = 0
	} else if len(premises.Rules) == len(before.Rules) && premises.Charge == before.Charge {
		return
	}
	r.highestCharge = max(r.highestCharge, premises.Charge)
	for _, g := range r.ordered() {
		g.assuming.ways[withLearned].restart()
		if dropped {
			g.dropLearned()
			g.settle(r.time, step)
		}
		l.touch(g)
	}
}

func (g *group) dropLearned() {
	w := &g.assuming.ways[withLearned]
	w.watch.Reset()
	w.from, w.latest = w.now, certificate{}
	g.assuming.unsound = w.now.minus(g.counts)
	if g.violation.way == withLearned {
		keep(&g.violation, &g.assuming.violation)
	}
	g.choose()
}

// addAssumed follows add. While the knowledge is distrusted, so is all that is reasoned from it.
func (g *group) addAssumed(o *Observation, opened bool) {
	more := [ways]Counts{fromComplete: o.Assumed.Complete, withLearned: o.Counts}
	usable := o.Assumed.Learned != nil && !g.rule.distrusted
	if usable {
		more[withLearned] = *o.Assumed.Learned
	}
	for i := fromComplete; i < ways; i++ {
		w := &g.assuming.ways[i]
		counts := w.now.Counts
		if opened {
			w.from = g.from
			w.from.Counts = counts
			if i == withLearned && g.rule.scoped() { // It is charged for the ticks in which it had no records, too.
				w.from.total = w.now.total
			}
		}
		w.now = g.now
		w.now.Counts = counts.Plus(more[i])
	}
	// Counters take a moment to get new premises. Weighing what they send meanwhile would make the verdict flap.
	if !usable {
		g.assuming.ways[withLearned].restart()
	}
}

func (w *way) restart() {
	w.watch.Restart()
	w.from = w.now
}

// charged tests the records that are not proved against ε − η, and the refuted ones against ε + η.
func (r *ruleState) charged(charge float64) confidence.Test {
	epsilon := 1 - r.Rule.Validity
	return confidence.Test{Refuted: confidence.NewThreshold(min(epsilon+charge, 1)), Unproved: confidence.NewThreshold(epsilon - charge)}
}

func widen(c Counts, alpha, charge float64) schemas.Validity {
	v := c.bounds(alpha)
	return schemas.Validity{Low: max(v.Low-charge, 0), High: min(v.High+charge, 1)}
}

// judgeAssuming weighs the open period in every way.
func (g *group) judgeAssuming() {
	r, a := g.rule, g.assuming
	keep(&g.latest, &a.ways[plainly].latest)
	g.judgePlainly()
	a.ways[plainly].latest = *g.latest
	for i := fromComplete; i < ways; i++ {
		w, test := &a.ways[i], r.test
		cert := certificate{to: w.now, elapsed: r.elapsed, way: i}
		var charge float64
		if i == withLearned {
			charge, cert.premises = r.premises.Charge, len(r.premises.Rules)
			if cert.premises == 0 || r.distrusted {
				continue
			}
			test = r.charged(charge)
		}
		scoped := i == withLearned && r.scoped()
		if scoped {
			g.judgeInScope(w, cert)
		} else if w.now.Since(w.from).Records() > 0 {
			if issued, ok := w.watch.ObserveOver(r.period(r.Rule.Over), test, g.level(), w.from, w.now); ok {
				window := w.now.minus(issued.From.Counts)
				cert.from, cert.validity = issued.From, widen(window, issued.Alpha, charge)
				w.latest, w.lease = cert, int64(confidence.Lease(float64(window.InScope()), float64(w.lease)))
			}
		}
		// Complete records may stop coming while others go on, and must not speak for those for ever.
		w.latest.finding = w.watch.Finding
		if w.now.InScope()-w.latest.to.InScope() > w.lease || scoped && w.watch.Finding != confidence.Holds {
			w.latest.finding = confidence.Undecided
		}
	}
	g.choose()
}

// choose rests the group on the latest certificate that settles the claim, or on the plainest that agrees with it.
func (g *group) choose() {
	all := &g.assuming.ways
	newest := &all[plainly].latest
	for i := range all {
		if cert := &all[i].latest; settles(cert.finding) && (!settles(newest.finding) || cert.to.total > newest.to.total) {
			newest = cert
		}
	}
	keep(&g.latest, &all[slices.IndexFunc(all[:], func(w way) bool { return w.latest.finding == newest.finding })].latest)
	if g.latest.finding == confidence.Violated {
		keep(&g.violation, g.latest)
		g.violation.elapsed = newest.elapsed
		if g.violation.way != withLearned {
			g.assuming.violation = *g.violation
		}
	}
}

func settles(f confidence.Finding) bool { return f == confidence.Holds || f == confidence.Violated }

// lookAssuming takes one look at all the records in each further way, and reports whether one settles the claim.
func (g *group) lookAssuming(alpha float64, distrusted bool) (certificate, bool) {
	r, a := g.rule, g.assuming
	complete := a.ways[fromComplete].now.Counts
	if finding := r.test.Look(complete.evidence(), alpha); settles(finding) {
		return certificate{finding: finding, to: mark{Counts: complete}, validity: complete.bounds(alpha), way: fromComplete}, true
	}
	if len(r.premises.Rules) == 0 || distrusted {
		return certificate{}, false
	}
	counts := a.ways[withLearned].now.minus(a.unsound)
	if r.scoped() {
		return r.lookInScope(counts, alpha)
	}
	finding := r.charged(r.highestCharge).Look(counts.evidence(), alpha)
	return certificate{
		finding: finding, to: mark{Counts: counts}, validity: widen(counts, alpha, r.highestCharge), way: withLearned, premises: len(r.premises.Rules),
	}, settles(finding)
}

// assumes lists what a certificate rests on, besides the user's knowledge.
func (r *ruleState) assumes(cert *certificate) []string {
	if cert.way == plainly {
		return nil
	}
	return append([]string{independentMasking}, lists.First(r.premises.Rules, cert.premises)...)
}
