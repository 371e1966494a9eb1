package verdict

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

const (
	rulePrefix    = "rule/"
	groupPrefix   = "group/" // then the rule's name and the group, as JSON
	historyPrefix = "history/"
)

func (r *ruleState) storeKey() string { return rulePrefix + r.Rule.Name.Value }

func (r *ruleState) historyKey() string { return historyPrefix + r.Rule.Name.Value }

// splitKey returns the rule's name in a group's store key, and where the group starts. That is 0 for any other key.
func splitKey(key string) (name string, groupAt int) {
	rest, isGroup := strings.CutPrefix(key, groupPrefix)
	decoder := json.NewDecoder(strings.NewReader(rest))
	if !isGroup || decoder.Decode(&name) != nil {
		return "", 0
	}
	return name, len(groupPrefix) + int(decoder.InputOffset())
}

// Changes stores the claims and groups that changed since the last call.
func (l *Ledger) Changes(store func(key string, value []byte)) {
	for _, key := range l.deletedKeys {
		store(key, nil)
	}
	for _, r := range l.rules {
		if r.unstored {
			r.unstored = false
			store(r.storeKey(), wire.Append(nil, func(c *wire.Codec) { c.Uint64(&r.Hash); r.code(c) }))
		}
		if r.history.unstored {
			r.history.unstored = false
			store(r.historyKey(), wire.Append(nil, func(c *wire.Codec) { c.Uint64(&r.Hash); wire.Slice(c, &r.history.past, codePeriod) }))
		}
	}
	var g *group
	var scratch []byte
	layout := func(c *wire.Codec) { c.Uint64(&g.rule.Hash); g.code(c) }
	for g = range fetching(l.unstored) {
		g.unstored = false
		if !g.dropped {
			scratch = wire.Append(scratch[:0], layout)
			store(g.storeKey(), bytes.Clone(scratch))
		}
	}
	clear(l.unstored)
	l.deletedKeys, l.unstored = nil, l.unstored[:0]
}

// Restore loads a key that Changes stored.
func (l *Ledger) Restore(key string, value []byte) error {
	switch isRule, isHistory := strings.HasPrefix(key, rulePrefix), strings.HasPrefix(key, historyPrefix); {
	case !isRule && !isHistory:
		return l.restoreGroup(key, value)
	case value == nil:
		return nil
	case isRule:
		return wire.Read(value, func(c *wire.Codec) { l.storedRule(l.readHash(c)).code(c) })
	}
	return wire.Read(value, func(c *wire.Codec) { wire.Slice(c, &l.storedRule(l.readHash(c)).history.past, codePeriod) })
}

// readHash gives a claim of the original format the hash that it has today.
func (l *Ledger) readHash(c *wire.Codec) (hash uint64) {
	c.Uint64(&hash)
	if c.Since(wire.Guarded) || l.byHash[hash] != nil {
		return hash
	}
	for _, r := range l.rules {
		if r.OriginalHash == hash && hash != 0 {
			return r.Hash
		}
	}
	return hash
}

func (l *Ledger) restoreGroup(key string, value []byte) error {
	_, groupAt := splitKey(key)
	if groupAt == 0 {
		return fmt.Errorf("unknown key: %w", wire.ErrCorrupt)
	}
	r, label := l.byPrefix[key[:groupAt]], schemas.Group(strings.Clone(key[groupAt:]))
	if earlier := l.former[key]; earlier != nil {
		delete(l.former, key)
		if earlier.rule != nil {
			earlier.rule.disown(earlier.key, earlier.label)
		}
	}
	if value == nil {
		if r != nil {
			r.disown(keyOf(label, r.By), label)
		}
		return nil
	}
	g := newGroup()
	g.label = label
	var hash uint64
	var original bool
	if err := wire.Read(value, func(c *wire.Codec) { hash, original = l.readHash(c), !c.Since(wire.Guarded); g.code(c) }); err != nil {
		return err
	}
	if r == nil || r.Hash != hash || g.ended() {
		if r != nil {
			r.disown(g.key, g.label)
		}
		l.former[key] = g
		if !g.ended() {
			l.storedRule(hash).adopt(g)
		}
		return nil
	}
	if len(g.masked) < 2*len(r.Fields) {
		return wire.ErrCorrupt
	}
	if original && r.OriginalHash != 0 {
		g.withoutKnowledge = g.counts // No knowledge bore on the rule then.
	}
	r.adopt(g)
	return nil
}

// ended reports whether the group was retired with its rule. Only its sequence is stored then.
func (g *group) ended() bool { return g.state == schemas.Retired && g.reason != schemas.GroupGone }

// storedRule returns the claim with the given hash. One that is no longer made is known only from its stored keys.
func (l *Ledger) storedRule(hash uint64) *ruleState {
	if l.byHash[hash] == nil {
		l.byHash[hash] = &ruleState{Claim: Claim{Hash: hash}, ledger: l}
	}
	return l.byHash[hash]
}

func (r *ruleState) code(c *wire.Codec) {
	// Enough of the claim to retire it. A claim that is still made keeps the settings of today's rules file.
	claim := r.Claim
	wire.Text(c, &claim.Rule.Name.Value)
	c.Float(&claim.Rule.Validity)
	c.Float(&claim.Rule.Confidence)
	wire.Map(c, &claim.Rule.Labels, wire.Text)
	wire.Slice(c, &claim.By, wire.Text)
	if !r.made() {
		claim.Watches = claim.Rule.Name.Value == schemas.KnowledgeRule
		r.describe(claim)
	}

	c.Ints(&r.records, &r.rejected, &r.total)
	r.contradictionGuard.code(c)
	r.rejectedGuard.code(c)
	wire.Int(c, &r.heard)
	wire.Slice(c, &r.unseen, wire.Text)
	c.Ints(&r.history.ticks)
	wire.Slice(c, &r.history.fresh, codePeriod)
	c.Time(&r.time)
	c.Time(&r.periodStartedCounted)
	wire.Int(c, &r.elapsed)
	wire.Int(c, &r.periodStart)
	r.premises.code(c)
	c.Float(&r.highestCharge)
	if c.Since(wire.Guarded) {
		r.guards.code(c)
		r.places.code(c)
		wire.Int(c, &r.flowed)
		c.Ints(&r.offByRounding)
	} else {
		r.inScope, r.flowed, r.opened = r.records, r.elapsed, notYetKnown
	}
	if c.Reading() {
		_, r.distrusted = r.distrust(operators.Latest)
	}
}

// completeOriginal works out, once all keys are restored, what the original format did not store.
func (r *ruleState) completeOriginal() {
	if r.opened != notYetKnown {
		return
	}
	r.opened = 0
	for g := range r.groups.all() {
		if g.key != OverflowKey {
			r.opened = max(r.opened, g.number+1)
		}
		// Its usual gap was at most the monitor's age over its ticks.
		g.presence.ticks = max(g.counts.InScope(), 1)
		if g.weighing != nil && !r.invariant() {
			g.presence.ticks = max(g.watch.Ticks(), 1)
		}
		g.attend()
		r.ledger.touch(g)
	}
}

func (g *group) code(c *wire.Codec) {
	wire.OneOf(c, &g.state, storedStates)
	c.Ints(&g.sequence)
	wire.Text(c, &g.key)
	if c.Since(wire.Guarded) || g.state != schemas.Retired {
		wire.OneOf(c, &g.reason, storedReasons)
	}
	if g.ended() {
		return
	}
	var incidentID string
	if !c.Since(wire.Guarded) {
		wire.Text(c, &incidentID)
	}
	wire.Int(c, &g.number)
	g.counts.Code(c)
	g.withoutKnowledge.Code(c)
	c.Ints(&g.reasoned)
	c.Counters(&g.masked)
	wire.Slice(c, &g.samples, func(c *wire.Codec, s *Sample) { s.Code(c) })
	wire.Int(c, &g.heard)
	c.Bool(&g.silent)
	g.now.code(c)
	wire.Optional(c, &g.weighing, func(w *weighing, c *wire.Codec) {
		c.Bool(&g.waiting)
		if g.waiting {
			w.from.codeNear(c, &g.now)
		}
		codeWatch(c, &w.watch, &g.now)
	})
	codeKept(c, &g.latest)
	codeKept(c, &g.violation)
	wire.Optional(c, &g.doubt, (*certificate).code)
	wire.Optional(c, &g.assuming, (*assuming).code)
	wire.Optional(c, &g.mistyped, (*guard).code)
	if c.Since(wire.Guarded) {
		wire.Optional(c, &g.incident, func(i *incident, c *wire.Codec) { i.code(c, &g.now) })
		wire.OneOf(c, &g.previous, storedStates)
		wire.Int(c, &g.changed)
		c.Bool(&g.held)
		g.presence.code(c)
	} else {
		g.migrateOriginal(c, incidentID)
	}
}

func (g *group) migrateOriginal(c *wire.Codec, incidentID string) {
	if g.mistyped != nil {
		var records int64
		c.Ints(&records)
		g.mistyped.total = sample(g.counts.InScope(), records)
	}
	g.held = g.state == schemas.Holds
	if incidentID != "" { // Only its last violation is known, which is taken for its first.
		g.openIncident(incidentID)
	}
}

func codeWatch(c *wire.Codec, w *confidence.Watch[mark], now *mark) {
	w.Code(c, func(c *wire.Codec, m *mark) { m.codeNear(c, now) })
}

// States and reasons are stored by their places in these lists, so a new one goes last.
var (
	storedStates  = []schemas.State{schemas.Pending, schemas.Holds, schemas.Violated, schemas.CannotTell, schemas.NoData, schemas.Retired}
	storedReasons = []schemas.Reason{
		schemas.LittleEvidence, schemas.Certified, schemas.Observed, schemas.Contradicted, schemas.Undecodable, schemas.Mistyped,
		schemas.UnseenField, schemas.Silence, schemas.VanishedField, schemas.LostRecords, schemas.Recovering, schemas.Edited,
		schemas.Removed, schemas.GroupGone,
	}
)
