package cause

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

type subject struct {
	Subject
	rule             *rule
	group            int // an index in the inquiry's
	from             int64
	refuted, unknown *contrast // the second may be nil
}

func newSubject(about Subject, r *rule, withUnknown bool) *subject {
	room := min(cmp.Or(about.Room, MostRoom), MostRoom)
	s := &subject{Subject: about, rule: r, from: math.MinInt64, refuted: newContrast(room, r.Join != nil)}
	if !about.From.IsZero() {
		s.from = about.From.UnixMilli()
		if r.Join != nil {
			s.from -= r.Join.Wait().Milliseconds()
		}
	}
	if withUnknown {
		s.unknown = newContrast(room, r.Join != nil)
	}
	return s
}

// sampler judges batches for one worker, and reads no field that the rules do not.
type sampler struct {
	*Inquiry
	judge  *reason.Judge
	groups []groupReader

	// The batch at hand.
	batch    *operators.Batch
	keys     []uint64 // of a join's records
	earliest int64
	ranks    [column.MaxRows]uint64
}

// NewCounter adds the fields of the rules and their groups to the schema.
func (q *Inquiry) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[profile.Nothing], error) {
	if q.Join != nil {
		return numberer{q}, nil
	}
	return q.newSampler(schema), nil
}

func (q *Inquiry) newSampler(schema *column.Schema) *sampler {
	s := &sampler{Inquiry: q, judge: q.program.NewJudge(schema)}
	schema.Removals = schema.Removals || q.removals()
	for i := range q.groups {
		g := &q.groups[i]
		s.groups = append(s.groups, groupReader{
			group: g, columns: q.background.TextColumns(schema, g.by), rows: bitmap.New(column.MaxRows), same: bitmap.New(column.MaxRows),
		})
	}
	return s
}

func (q *Inquiry) removals() bool {
	return slices.ContainsFunc(q.rules, func(r *rule) bool { return r.Removals })
}

func (*sampler) Stamp() uint64 { return 0 }

func (s *sampler) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []profile.Nothing {
	s.sample(b, spans, false)
	if b.RemovalSpans != nil && b.Removals != nil && b.Removals.Len > 0 {
		// They have no times of their own, so they take that of the records beside them.
		removals := &operators.Batch{Batch: b.Removals, Source: b.Source, Ordinal: b.Ordinal, Times: make([]int64, b.Removals.Len)}
		for row := range removals.Times {
			removals.Times[row] = operators.NoTime
			if b.Len > 0 {
				removals.Times[row] = b.Times[min(row*b.Len/b.Removals.Len, b.Len-1)]
			}
		}
		s.sample(removals, b.RemovalSpans, true)
	}
	return make([]profile.Nothing, len(spans))
}

func (s *sampler) sample(b *operators.Batch, spans []operators.Span, removals bool) {
	s.batch = b
	s.judge.Judge(b.Batch)
	s.rank(removals)
	for i := range s.groups {
		s.groups[i].read(b.Batch)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, r := range s.rules {
		for _, to := range r.subjects {
			for _, span := range spans {
				if span.From < span.To && (r.Removals || !removals) {
					s.sampleSpan(to, span)
				}
			}
		}
	}
}

// rank goes in files by a record's number where it can, so that neither the format nor a blank line changes a sample.
func (s *sampler) rank(removals bool) {
	b, byOffset := s.batch, s.Topics || removals || s.Join != nil
	var at operators.Position
	var salt int64
	s.earliest = math.MaxInt64
	for row, offset := range b.Offsets[:b.Len] {
		if row == 0 || b.Origins != nil && b.Origins[row] != b.Origins[row-1] {
			at = b.Position(row)
			salt = s.salt(at.Source, removals)
		}
		if !byOffset {
			offset = b.Ordinal + int64(row)
		}
		at.Offset = offset + salt
		s.ranks[row], s.earliest = at.Rank(), min(s.earliest, b.Times[row])
	}
}

// salt keeps sources from all giving the same offsets.
func (s *sampler) salt(source operators.Source, removals bool) (salt int64) {
	if s.Topics || s.Join != nil {
		salt = int64(operators.Hash(source.Name) >> 1)
	}
	if removals {
		return ^salt
	}
	return salt
}

// number returns the index of a source. The caller holds the mutex.
func (q *Inquiry) number(source operators.Source) int32 {
	if len(q.sources) > 0 && q.sources[q.latest] == source {
		return q.latest
	}
	i, known := q.numbers[source]
	if !known {
		i, q.sources = int32(len(q.sources)), append(q.sources, source)
		q.numbers[source] = i
	}
	q.latest = i
	return i
}

func (s *sampler) sampleSpan(to *subject, span operators.Span) {
	outcome, inGroup := s.judge.Outcome(to.rule.index), s.groups[to.group].rows
	var premise bitmap.Bitmap
	if to.rule.premise != 0 {
		premise = s.judge.Outcome(to.rule.premise).CanPass
	}
	for w := span.From / 64; w*64 < span.To; w++ {
		pass, fail := outcome.CanPass[w], outcome.CanFail[w]
		judged := (pass | fail) & inGroup.Within(w, span.From, span.To)
		if s.earliest < to.from {
			judged = s.since(to.from, w, judged)
		}
		settled := judged & (pass ^ fail) &^ outcome.CanSkip[w]
		proved := settled & pass
		if premise != nil {
			proved &= premise[w]
		}
		s.offer(to.refuted, true, w, settled&fail)
		s.offer(to.refuted, false, w, proved)
		if to.unknown != nil {
			s.offer(to.unknown, true, w, judged&^settled)
			s.offer(to.unknown, false, w, settled)
		}
	}
}

// since leaves out of a word of rows those that are known to be earlier than a time.
func (s *sampler) since(from int64, w int, rows uint64) uint64 {
	for left := rows; left != 0; left &= left - 1 {
		if t := s.batch.Times[w*64+bits.TrailingZeros64(left)]; t < from && t != operators.NoTime {
			rows &^= left & -left
		}
	}
	return rows
}

func (s *sampler) offer(c *contrast, failed bool, w int, rows uint64) {
	to := c.stratum(failed)
	to.records += int64(bits.OnesCount64(rows))
	for left := rows; left != 0; left &= left - 1 {
		if row := w*64 + bits.TrailingZeros64(left); s.ranks[row] <= to.bar {
			to.add(s.draw(row))
		}
	}
	for left := rows; left != 0 && c.keys != nil; left &= left - 1 {
		s.offerKey(c, failed, w*64+bits.TrailingZeros64(left))
	}
}

func (s *sampler) draw(row int) draw {
	at := s.batch.Position(row)
	d := draw{rank: s.ranks[row], moment: s.batch.Times[row], offset: at.Offset, source: s.number(at.Source)}
	switch {
	case s.timed:
	case s.Join != nil:
		d.moment = s.ordinalOf(at) + 1
	default:
		d.moment = s.batch.Ordinal + int64(row) + 1
	}
	return d
}
