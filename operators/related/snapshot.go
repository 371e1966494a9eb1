package related

import (
	"fmt"
	"maps"
	"slices"

	"pacstream/engine/wire"
)

// Parts is where the bulk of a snapshot lies. When a snapshot is written it is shown each part, which it must not keep, and when one is read
// it must set it. A name stands for the same bytes for as long as the Joiner is not Reset, so few parts are ever new.
type Parts func(name string, data *[]byte)

// Code writes or reads a snapshot. The records that are judged and the gaps must have been taken.
func (s *Joiner) Code(c *wire.Codec, parts Parts) {
	c.Ints(&s.released)
	s.history.code(c)
	s.codeWaiting(c, parts)
	s.pending.code(c, "pending", parts)
	wire.Int(c, &s.nextPending)
	for i, m := range s.members {
		if s.isStatic(i) {
			continue
		}
		m.code(c, fmt.Sprint("members", i), parts)
		c.Ints(&m.evicted, &m.cleared, &m.compacted)
		if c.Reading() && c.Require(true) {
			m.reindex(m.entries)
		}
	}
}

// codePart codes the length of a part, which completes its name.
func codePart(c *wire.Codec, name string, data *[]byte, parts Parts) bool {
	length := len(*data)
	wire.Int(c, &length)
	parts(fmt.Sprint(name, "/", length), data)
	if c.Reading() {
		*data = slices.Clip(*data)
	}
	return c.Require(length > 0 && len(*data) == length)
}

func (l *log) code(c *wire.Codec, name string, parts Parts) {
	c.Ints(&l.first, &l.bytes, &l.entries)
	number := l.first
	wire.Slice(c, &l.blocks, func(c *wire.Codec, b *block) {
		c.Ints(&b.entries, &b.began, &b.latest)
		codePart(c, fmt.Sprint(name, "/", number), &b.data, parts)
		number++
	})
}

func (s *Joiner) codeWaiting(c *wire.Codec, parts Parts) {
	c.Ints(&s.waiting.serial)
	heap := s.waiting.heap
	wire.Slice(c, &heap, func(c *wire.Codec, q *queued) {
		if c.Reading() {
			q.run = &run{}
		}
		wire.Int(c, &q.source)
		wire.Int(c, &q.origin)
		c.Ints(&q.serial, &q.base.time, &q.base.offset)
		left := q.data[q.from:]
		if codePart(c, fmt.Sprint("run/", q.serial), &left, parts) && c.Reading() && c.Require(uint(q.source) < uint(len(s.origins))) {
			q.data, q.origins = left, &s.origins[q.source]
			s.waiting.push(q.run)
		}
	})
}

func (h *history) code(c *wire.Codec) {
	c.Ints(&h.latest, &h.active)
	for i := range h.sources {
		if h.join.Reads(i) {
			h.sources[i].code(c)
		}
	}
}

func (s *sourceHistory) code(c *wire.Codec) {
	c.Ints(&s.earliest, &s.latest, &s.began, &s.until, &s.skipped, &s.lost, &s.compactedAt)
	c.Counters(&s.counts)
	origins := slices.Sorted(maps.Keys(s.partitions))
	wire.Slice(c, &origins, func(c *wire.Codec, origin *int) {
		wire.Int(c, origin)
		if c.Reading() {
			s.partitions[*origin] = &partitionHistory{}
		}
		p := s.partitions[*origin]
		c.Ints(&p.next, &p.seen, &p.vouched, &p.looked)
		c.Bool(&p.skipping)
		c.Bool(&p.losing)
	})
}
