package verdict

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

const (
	bookPrefix    = "rule/"
	groupPrefix   = "group/"
	historyPrefix = "history/"
)

func (b *book) storeKey() string { return bookPrefix + b.Rule.Name.Value }

func (b *book) historyKey() string { return historyPrefix + b.Rule.Name.Value }

// Changes stores the claims and groups that changed since the last call.
func (l *Ledger) Changes(store func(key string, value []byte)) {
	for _, key := range l.retiredBooks {
		store(key, nil)
	}
	for _, b := range l.books {
		if b.unstored {
			b.unstored = false
			store(b.storeKey(), wire.Append(nil, func(c *wire.Codec) { c.Uint64(&b.Hash); b.code(c) }))
		}
		if b.history.unstored {
			b.history.unstored = false
			store(b.historyKey(), wire.Append(nil, func(c *wire.Codec) { c.Uint64(&b.Hash); wire.Slice(c, &b.history.past, codePeriod) }))
		}
	}
	var g *group
	var scratch []byte
	layout := func(c *wire.Codec) { c.Uint64(&g.book.Hash); g.code(c) }
	for g = range fetching(l.unstored) {
		g.unstored = false
		scratch = wire.Append(scratch[:0], layout)
		store(g.storeKey(), bytes.Clone(scratch))
	}
	l.retiredBooks, l.unstored = nil, l.unstored[:0]
}

// Restore loads a key that Changes stored.
func (l *Ledger) Restore(key string, value []byte) error {
	if value == nil {
		return nil
	}
	var hash uint64
	if strings.HasPrefix(key, bookPrefix) {
		return wire.Read(value, func(c *wire.Codec) { c.Uint64(&hash); l.storedBook(hash).code(c) })
	}
	if strings.HasPrefix(key, historyPrefix) {
		return wire.Read(value, func(c *wire.Codec) { c.Uint64(&hash); wire.Slice(c, &l.storedBook(hash).history.past, codePeriod) })
	}
	name, err := strconv.QuotedPrefix(strings.TrimPrefix(key, groupPrefix))
	if err != nil || !strings.HasPrefix(key, groupPrefix) {
		return fmt.Errorf("unknown key: %w", wire.ErrCorrupt)
	}
	prefix := key[:len(groupPrefix)+len(name)]
	g := newGroup()
	if err := wire.Read(value, func(c *wire.Codec) { c.Uint64(&hash); g.code(c) }); err != nil {
		return err
	}
	g.label = schemas.Group(strings.Clone(key[len(prefix):]))
	if earlier := l.former[key]; earlier != nil {
		if delete(l.former, key); earlier.book != nil {
			earlier.book.disown(earlier.key, earlier.label)
		}
	}
	b := l.byPrefix[prefix]
	if b == nil || b.Hash != hash || g.state == schemas.Retired {
		if b != nil {
			b.disown(g.key, g.label)
		}
		if l.former[key] = g; g.state != schemas.Retired {
			l.storedBook(hash).adopt(g)
		}
		return nil
	}
	if len(g.masked) < 2*len(b.Fields) {
		return wire.ErrCorrupt
	}
	if b.adopt(g); l.reportsOnly {
		g.weighing = nil
	} else if g.weighing != nil {
		g.prepare()
	}
	return nil
}

// storedBook returns the book with the given hash. That of a claim no longer made is known only from its stored keys.
func (l *Ledger) storedBook(hash uint64) *book {
	if l.byHash[hash] == nil {
		l.byHash[hash] = &book{Claim: Claim{Hash: hash}, ledger: l}
	}
	return l.byHash[hash]
}

func (b *book) code(c *wire.Codec) {
	// Enough of the claim to retire it. A claim that is still made keeps the settings of today's rules file.
	claim := b.Claim
	wire.Text(c, &claim.Rule.Name.Value)
	c.Float(&claim.Rule.Validity)
	c.Float(&claim.Rule.Confidence)
	wire.Map(c, &claim.Rule.Labels, wire.Text)
	wire.Slice(c, &claim.By, wire.Text)
	if !b.made() {
		b.describe(claim)
	}

	c.Ints(&b.records, &b.rejected, &b.total)
	b.distrust.code(c)
	b.unreadable.code(c)
	wire.Int(c, &b.heard)
	wire.Slice(c, &b.unseen, wire.Text)
	c.Ints(&b.history.ticks)
	wire.Slice(c, &b.history.fresh, codePeriod)
	c.Time(&b.time)
	c.Time(&b.periodStartedCounted)
	wire.Int(c, &b.elapsed)
	wire.Int(c, &b.periodStart)
	b.premises.code(c)
	c.Float(&b.highestCharge)
}

func (g *group) code(c *wire.Codec) {
	wire.OneOf(c, &g.state, storedStates)
	c.Ints(&g.sequence)
	if wire.Text(c, &g.key); g.state == schemas.Retired {
		return
	}
	wire.OneOf(c, &g.reason, storedReasons)
	wire.Text(c, &g.incident)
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
		if c.Bool(&g.waiting); g.waiting {
			w.from.codeNear(c, &g.now)
		}
		codeWatch(c, &w.watch, &g.now)
	})
	codeKept(c, &g.latest)
	codeKept(c, &g.violation)
	wire.Optional(c, &g.doubt, (*certificate).code)
	wire.Optional(c, &g.assuming, (*assuming).code)
	wire.Optional(c, &g.mistyping, (*mistyping).code)
	c.Require(g.reason != schemas.Mistyped || g.mistyping != nil)
}

func codeWatch(c *wire.Codec, w *confidence.Watch[mark], now *mark) {
	w.Code(c, func(c *wire.Codec, m *mark) { m.codeNear(c, now) })
}

// States and reasons are stored by their places in these lists, so a new one goes last.
var (
	storedStates  = []schemas.State{schemas.Pending, schemas.Holds, schemas.Violated, schemas.CannotTell, schemas.NoData, schemas.Retired}
	storedReasons = []schemas.Reason{
		schemas.LittleEvidence, schemas.Certified, schemas.Observed, schemas.Contradicted, schemas.Undecodable, schemas.Mistyped,
		schemas.UnseenField, schemas.Silence,
	}
)
