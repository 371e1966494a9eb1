package verdict

import (
	"fmt"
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
	var scratch []byte
	for _, g := range l.unstored {
		g.unstored = false
		scratch = wire.Append(scratch[:0], func(c *wire.Codec) { c.Uint64(&g.book.Hash); g.code(c) })
		store(g.storeKey, append([]byte(nil), scratch...))
	}
	l.retiredBooks, l.unstored = nil, nil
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
	if !strings.HasPrefix(key, groupPrefix) {
		return fmt.Errorf("unknown key: %w", wire.ErrCorrupt)
	}
	g := &group{storeKey: key}
	if err := wire.Read(value, func(c *wire.Codec) { c.Uint64(&hash); g.code(c) }); err != nil {
		return err
	}
	if earlier := l.stored[key]; earlier != nil && earlier.book != nil {
		if delete(earlier.book.groups, earlier.key); earlier.book.overall == earlier {
			earlier.book.overall = nil
		}
	}
	if l.stored[key] = g; g.state == schemas.Retired {
		return nil
	}
	b := l.storedBook(hash)
	if len(g.masked) < len(b.Fields) || len(g.maskedBefore) != len(g.masked) {
		return wire.ErrCorrupt
	}
	b.adopt(g)
	return nil
}

// storedBook returns the book with the given hash. That of a claim no longer made is known only from its stored keys.
func (l *Ledger) storedBook(hash uint64) *book {
	if l.byHash[hash] == nil {
		l.byHash[hash] = &book{Claim: Claim{Hash: hash}, ledger: l, groups: map[Key]*group{}}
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
		b.Claim = claim
	}

	c.Ints(&b.records, &b.rejected, &b.total)
	b.distrust.code(c)
	b.unreadable.code(c)
	c.Time(&b.heard)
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
	wire.Text(c, &g.state)
	c.Ints(&g.sequence)
	if g.state == schemas.Retired {
		return
	}
	wire.Text(c, &g.reason)
	wire.Text(c, &g.incident)
	wire.Text(c, &g.key)
	wire.Int(c, &g.number)
	g.counts.Code(c)
	g.withoutKnowledge.Code(c)
	c.Ints(&g.reasoned)
	wire.Slice(c, &g.masked, wire.Int)
	wire.Slice(c, &g.maskedBefore, wire.Int)
	wire.Slice(c, &g.samples, func(c *wire.Codec, s *Sample) { s.Code(c) })
	c.Time(&g.heard)
	c.Bool(&g.silent)
	codeMark(c, &g.now)
	if c.Bool(&g.waiting); g.waiting {
		codeMark(c, &g.from)
	}
	g.watch.Code(c, codeMark)
	g.latest.code(c)
	g.violation.code(c)
	wire.Optional(c, &g.doubt, (*certificate).code)
	wire.Optional(c, &g.assuming, (*assuming).code)
	wire.Optional(c, &g.mistyping, (*mistyping).code)
}

func (cert *certificate) code(c *wire.Codec) {
	issued := cert.to.total > 0
	if c.Bool(&issued); !issued {
		return
	}
	wire.Int(c, &cert.finding)
	c.Require(cert.finding <= confidence.CannotTell)
	codeMark(c, &cert.from)
	codeMark(c, &cert.to)
	c.Float(&cert.validity.Low)
	c.Float(&cert.validity.High)
	wire.Slice(c, &cert.blockedBy, wire.Text)
	wire.Int(c, &cert.elapsed)
	wire.Int(c, &cert.way)
	wire.Int(c, &cert.premises)
	c.Require(cert.premises >= 0)
}

func codeMark(c *wire.Codec, m *mark) {
	m.Code(c)
	c.Ints(&m.contradictions, &m.rejected, &m.total)
	c.Time(&m.time)
}
