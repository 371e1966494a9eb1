package verdict

import (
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

// stateOf says what a certificate amounts to, given the reason of any guard that is up.
func (r *ruleState) stateOf(cert *certificate, guarded schemas.Reason, distrusted bool) (schemas.State, schemas.Reason) {
	finding := cert.finding
	switch {
	case guarded != "" && finding != confidence.Violated:
		return schemas.CannotTell, guarded
	case distrusted:
		return states[finding], schemas.Contradicted
	case finding == confidence.Undecided:
		return schemas.Pending, schemas.LittleEvidence
	case r.invariant():
		return states[finding], schemas.Observed
	case r.onlyRejectedBlock(cert):
		return schemas.Pending, schemas.Undecodable
	case finding == confidence.CannotTell && cert.to.MayFail-cert.from.MayFail > 2*(cert.to.Unknown-cert.from.Unknown):
		return schemas.CannotTell, schemas.Undecodable // Most of what may fail is the charge for rejected records.
	}
	return states[finding], schemas.Certified
}

// settle brings the group's state in line with its evidence.
func (g *group) settle(now time.Time, step *operators.Step) {
	if state, reason := g.due(); state != g.state || reason != g.reason {
		g.enter(state, reason, now, step)
	}
}

// due returns the state that the group should be in.
func (g *group) due() (schemas.State, schemas.Reason) {
	r, basis := g.rule, g.basis()
	state, reason := r.stateOf(basis, g.guarded(operators.Latest), r.distrusted)
	switch {
	case g.state == schemas.Retired:
		return g.state, g.reason
	case r.awaitsField(basis.finding):
		state, reason = schemas.CannotTell, schemas.UnseenField
	case g.silent:
		state, reason = schemas.NoData, schemas.Silence
	case state == schemas.Holds && g.state != schemas.Holds && g.waiting: // The records not yet judged may say otherwise.
		state, reason = schemas.Pending, schemas.LittleEvidence
	case state == schemas.Holds && g.incident != nil && !g.calm():
		state, reason = schemas.Pending, schemas.Recovering
	}
	if r.Watches && state != schemas.Violated && g.incident == nil {
		return g.state, g.reason
	}
	return state, reason
}

// enter publishes a verdict if the state is new.
func (g *group) enter(state schemas.State, reason schemas.Reason, now time.Time, step *operators.Step) {
	r, previous := g.rule, g.state
	g.state, g.reason = state, reason
	r.ledger.touch(g)
	// Such a group has shown that it can be told, so it alerts if it goes blind.
	g.held = g.held || state == schemas.Holds || state == schemas.Pending && reason == schemas.Undecodable
	if state == previous {
		return
	}
	g.sequence, g.previous, g.changed = g.sequence+1, previous, instantOf(now)
	if state == schemas.Violated && g.incident == nil {
		g.openIncident(g.verdictID())
	}
	v := g.verdict()
	if g.incident != nil && (state == schemas.Holds || state == schemas.Retired && !g.succeeded) {
		v.Incident.Open = false
		g.closeIncident()
	}
	r.noteTrouble(g)
	step.Publish(v)
}

func (r *ruleState) noteTrouble(g *group) {
	if g.incident == nil && (g.state != schemas.CannotTell || !r.Rule.Alerts(g.state, g.held)) {
		delete(r.troubled, g)
		return
	}
	if r.troubled == nil {
		r.troubled = map[*group]bool{}
	}
	r.troubled[g] = true
}

func (g *group) verdictID() string {
	r := g.rule
	digest := sha256.Sum256(fmt.Append(nil, r.ledger.monitor, g.storeKey(), r.Hash, g.sequence, g.state, g.changed.time().UnixMicro()))
	return hex.EncodeToString(digest[:16])
}

// verdict is that of the group's last change of state, with the grounds that it has now.
func (g *group) verdict() schemas.Verdict {
	r, c := g.rule, g.current()
	labels := map[string]string{}
	maps.Copy(labels, r.Rule.Labels)
	return schemas.Verdict{
		Type: "verdict", Version: schemas.Version, ID: g.verdictID(), Sequence: g.sequence, Time: g.changed.time(), Records: r.total,
		Monitor: r.ledger.monitor, Rule: r.Rule.Name.Value, RuleHash: r.hashText, Group: g.label,
		State: g.state, Previous: g.previous, Reason: g.reason, Alert: r.Rule.Alerts(g.state, g.held),
		Incident: g.incident.published(), Target: r.Rule.Validity, Confidence: r.Rule.Confidence, Validity: c.Validity,
		Window: c.Window, Summary: c.Sentence(), Samples: r.shown(g.samples, c.after),
		BlockedBy: append([]string{}, c.BlockedBy...), Assumes: append([]string{}, c.Assumes...), ProofSystem: r.proofSystem(), Labels: labels,
		Description: r.Rule.Description, Owner: r.Rule.Owner, Runbook: r.Rule.Runbook,
	}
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
