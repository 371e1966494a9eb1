package verdict

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

var states = [...]schemas.State{
	confidence.Undecided: schemas.Pending, confidence.Holds: schemas.Holds,
	confidence.Violated: schemas.Violated, confidence.CannotTell: schemas.CannotTell,
}

// stateOf says what a finding amounts to, given the troubles that must never end in a quiet holds.
func (c *Claim) stateOf(finding confidence.Finding, distrusted, unreadable, mistyped bool) (schemas.State, schemas.Reason) {
	switch {
	case unreadable && finding != confidence.Violated:
		return schemas.CannotTell, schemas.Undecodable
	case mistyped && finding != confidence.Violated:
		return schemas.CannotTell, schemas.Mistyped
	case distrusted:
		return states[finding], schemas.Contradicted
	case finding == confidence.Undecided:
		return schemas.Pending, schemas.LittleEvidence
	case c.invariant():
		return states[finding], schemas.Observed
	}
	return states[finding], schemas.Certified
}

// settle brings the group's state in line with its evidence.
func (g *group) settle(now time.Time, step *operators.Step) {
	b := g.book
	finding := g.basis().finding
	state, reason := b.stateOf(finding, b.distrust.Raised, b.unreadable.Raised, g.mistyping.raised())
	switch {
	case b.blind() || len(b.unseen) > 0 && finding != confidence.Undecided:
		state, reason = schemas.CannotTell, schemas.UnseenField
	case g.silent:
		state, reason = schemas.NoData, schemas.Silence
	case state == schemas.Holds && g.state != schemas.Holds && g.waiting: // The records not yet judged may say otherwise.
		state, reason = schemas.Pending, schemas.LittleEvidence
	}
	if state != g.state || reason != g.reason {
		g.enter(state, reason, now, step)
	}
}

// enter publishes a verdict if the state is new.
func (g *group) enter(state schemas.State, reason schemas.Reason, now time.Time, step *operators.Step) {
	b, previous := g.book, g.state
	g.state, g.reason = state, reason
	b.ledger.touch(g)
	if state == previous {
		return
	}
	g.sequence++
	digest := sha256.Sum256(fmt.Append(nil, b.ledger.monitor, g.storeKey(), b.Hash, g.sequence, state, now.UnixMicro()))
	id := hex.EncodeToString(digest[:16])
	if state == schemas.Violated {
		g.incident = cmp.Or(g.incident, id)
	}
	incident := g.openIncident()
	if incident != nil && (state == schemas.Holds || state == schemas.Retired) {
		incident.Open, g.incident = false, ""
	}
	c := g.current()
	labels := map[string]string{}
	maps.Copy(labels, b.Rule.Labels)
	step.Publish(schemas.Verdict{
		Type: "verdict", Version: schemas.Version, ID: id, Sequence: g.sequence, Time: now.UTC(), Records: b.total,
		Monitor: b.ledger.monitor, Rule: b.Rule.Name.Value, RuleHash: b.hashText, Group: g.label,
		State: state, Previous: previous, Reason: reason, Alert: b.Rule.Alerts(state, false),
		Incident: incident, Target: b.Rule.Validity, Confidence: b.Rule.Confidence, Validity: c.validity,
		Window: c.window, Summary: c.summary(), Samples: b.shown(g.samples, c.after),
		BlockedBy: append([]string{}, c.blockedBy...), Assumes: append([]string{}, c.assumes...), ProofSystem: b.proofSystem(), Labels: labels,
	})
}

func (g *group) openIncident() *schemas.Incident {
	if g.incident == "" {
		return nil
	}
	return &schemas.Incident{ID: g.incident, Open: true}
}

func (g *group) compare(other *group) int {
	switch {
	case g == other:
		return 0
	case g.key == OverflowKey:
		return 1
	case other.key == OverflowKey:
		return -1
	}
	return strings.Compare(string(g.label), string(other.label))
}
