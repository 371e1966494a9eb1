package verdict

import (
	"math"

	"pacstream/engine/confidence"
	"pacstream/operators/learnedclauses"
	"pacstream/schemas"
)

// Premises are false in at most a share η of all the monitor's records, and each of those could be a failure within a
// claim's `when` or group. So a window of T records of the monitor, n in scope and k of them not proved, is tested as
// k + ηT failures among n. For λ < 0 that keeps exp(λ(k + ηT) − nψ(λ)) a supermartingale, since (1 − e^λ)e^−ψ ≤ −λ
// whenever ε ≤ 1/2. No such bound holds for λ > 0, so here premises only ever show that a claim holds.

func (r *ruleState) scoped() bool { return learnedclauses.Scoped(r.Rule) }

// failuresCharged turns so many proved records into refuted ones as the premises may have broken among some records.
func failuresCharged(charge float64, records int64) Counts {
	whole, fraction := math.Modf(float64(charge * float64(records)))
	return Counts{Outcomes: schemas.Outcomes{Proved: -int64(whole), Refuted: int64(whole)}, fraction: int64(fraction * (1 << fractionBits))}
}

func (m mark) charged(charge float64) mark {
	m.Counts = m.Plus(failuresCharged(charge, m.total))
	return m
}

func lowerBound(charged Counts, alpha float64) schemas.Validity {
	return schemas.Validity{Low: charged.bounds(alpha).Low, High: 1}
}

// judgeInScope weighs the open period with learned clauses, given the certificate that it would issue.
func (g *group) judgeInScope(w *way, cert certificate) {
	r := g.rule
	if w.now.total == w.from.total {
		return
	}
	charge, test := r.premises.Charge, confidence.Test{Refuted: r.ledger.threshold(1), Unproved: r.test.Unproved}
	now := w.now.charged(charge)
	issued, ok := w.watch.ObserveOver(r.period(r.Rule.Over), test, g.level(), w.from.charged(charge), now)
	if ok && w.watch.Finding == confidence.Holds {
		window := now.minus(issued.From.Counts)
		cert.from, cert.validity = issued.From.charged(-charge), lowerBound(window, issued.Alpha)
		w.latest, w.lease = cert, int64(confidence.Lease(float64(window.InScope()), float64(w.lease)))
	}
}

// lookInScope takes one look at all the records of a group, as judged with learned clauses.
func (r *ruleState) lookInScope(counts Counts, alpha float64) (certificate, bool) {
	charged := counts.Plus(failuresCharged(r.highestCharge, r.records))
	return certificate{
		finding: confidence.Holds, to: mark{Counts: counts}, validity: lowerBound(charged, alpha), way: withLearned, premises: len(r.premises.Rules),
	}, r.test.Unproved.Shows(confidence.Below, charged.evidence().Unproved, alpha)
}
