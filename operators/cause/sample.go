package cause

import (
	"cmp"
	"math"
	"strconv"

	"pacstream/engine/column"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// The sizes of samples. It takes more of the other records to show which conditions a small segment needs.
const failedRoom, othersRoom = 8192, 24576

// record is one that was sampled.
type record struct {
	body, place   string // JSON objects: its fields, and those of its place in Kafka
	time, ordinal int64
}

// Compare orders records that have the same rank.
func (r *record) Compare(other *record) int {
	return cmp.Or(cmp.Compare(r.body, other.body), cmp.Compare(r.place, other.place))
}

func (r *record) size() int { return len(r.body) + len(r.place) }

type draw = operators.Draw[*record]

// stratum is a fair sample of the records that have some outcome.
type stratum struct {
	records         int64
	lowest          operators.Lowest[*record]
	bar             uint64 // ranks from here on are left out for want of bytes
	bytes, mostSize int
}

func (s *stratum) admits(rank uint64) bool { return rank < s.bar && s.lowest.Admits(rank) }

func (s *stratum) add(d draw) {
	s.lowest.Add(d)
	s.bytes += d.Item.size()
	if s.bytes > 2*s.mostSize {
		s.draws()
	}
}

// draws returns the sample: the records of lowest rank that fit.
func (s *stratum) draws() []draw {
	draws := s.lowest.Draws()
	s.bytes = 0
	for i, d := range draws {
		if s.bytes+d.Item.size() > s.mostSize {
			s.bar, s.lowest = d.Rank, operators.Lowest[*record]{Room: s.lowest.Room}
			s.lowest.Add(draws[:i]...)
			return s.lowest.Draws()
		}
		s.bytes += d.Item.size()
	}
	return draws
}

// contrast is the records that fail in some way, and those that they are compared with.
type contrast struct{ failed, others stratum }

func newContrast(bytes int) *contrast {
	sample := func(room int) stratum {
		return stratum{lowest: operators.Lowest[*record]{Room: room}, bar: math.MaxUint64, mostSize: bytes / (failedRoom + othersRoom) * room}
	}
	return &contrast{sample(failedRoom), sample(othersRoom)}
}

type subject struct {
	Subject
	rule             *rule
	from             int64
	refuted, unknown *contrast // the second may be nil
}

func newSubject(about Subject, r *rule, bytes int, withUnknown bool) *subject {
	bytes = max(bytes, failedRoom+othersRoom)
	s := &subject{Subject: about, rule: r, from: math.MinInt64, refuted: newContrast(bytes)}
	if !about.From.IsZero() {
		s.from = about.From.UnixMilli()
	}
	if withUnknown {
		s.unknown = newContrast(bytes)
	}
	return s
}

type sampler struct {
	*Inquiry
	judge             *reason.Judge
	by                [][]int // for each rule
	document, headers int

	// The batch at hand, and those of its records that were kept, which subjects share.
	batch *operators.Batch
	kept  []*record
	salt  int64
	key   []byte
}

// NewCounter adds the column of whole records to the schema, beside those of the rules.
func (q *Inquiry) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[profile.Nothing], error) {
	s := &sampler{Inquiry: q, judge: q.program.NewJudge(schema), document: schema.Add(column.Field{Kind: column.Document})}
	for _, r := range q.rules {
		schema.Removals = schema.Removals || r.Removals
		s.by = append(s.by, q.background.TextColumns(schema, r.By))
	}
	if q.Topics {
		s.headers = schema.Add(column.Field{Path: column.Keys("$headers"), Kind: column.Document})
	}
	if q.background.Rules.Input.Envelope == spec.Debezium {
		schema.Add(column.Field{Path: column.Keys("$op"), Kind: column.Document}) // which puts it in the whole record too
	}
	return s, nil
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
	s.judge.Judge(b.Batch)
	s.batch, s.kept = b, append(s.kept[:0], make([]*record, b.Len)...)
	s.salt = 0
	if s.Topics {
		s.salt = int64(operators.Hash(b.Source.Name) >> 1)
	}
	if removals {
		s.salt = ^s.salt
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, r := range s.rules {
		for _, span := range spans {
			if r.Removals || !removals {
				s.sampleRule(r, s.by[i], span)
			}
		}
	}
}

func (s *sampler) sampleRule(r *rule, by []int, span operators.Span) {
	outcome := s.judge.Outcome(r.index)
	for row := span.From; row < span.To; row++ {
		pass, fail, skip := outcome.CanPass.Get(row), outcome.CanFail.Get(row), outcome.CanSkip.Get(row)
		if !pass && !fail {
			continue
		}
		settled := pass != fail && !skip
		compared := settled && (fail || r.premise == 0 || s.judge.Outcome(r.premise).CanPass.Get(row))
		offer := func(to *subject) {
			if to == nil || s.batch.Times[row] < to.from && s.batch.Times[row] != operators.NoTime {
				return
			}
			if compared {
				s.offer(to.refuted, fail, row)
			}
			if to.unknown != nil {
				s.offer(to.unknown, !settled, row)
			}
		}
		for _, whole := range r.whole {
			offer(whole)
		}
		if len(r.groups) > 0 {
			s.key, _ = verdict.AppendKey(s.key[:0], s.batch.Batch, by, row)
			offer(r.groups[verdict.Key(s.key)])
		}
	}
}

func (s *sampler) offer(c *contrast, failed bool, row int) {
	to, at := &c.others, s.batch.Position(row)
	if failed {
		to = &c.failed
	}
	if !s.Topics {
		at.Offset = s.batch.Ordinal + int64(row) // Records of a file may share a line.
	}
	at.Offset += s.salt
	to.records++
	if rank := at.Rank(); to.admits(rank) {
		to.add(draw{Rank: rank, Item: s.record(row)})
	}
}

func (s *sampler) record(row int) *record {
	if s.kept[row] != nil {
		return s.kept[row]
	}
	b := s.batch
	r := &record{time: b.Times[row], ordinal: b.Ordinal + int64(row)}
	if documents := &b.Columns[s.document]; documents.Observed.Get(row) {
		r.body = string(documents.Bytes(row))
	}
	if s.Topics {
		place := schemas.AppendString([]byte(`{"$topic":`), b.Source.Name)
		place = strconv.AppendInt(append(place, `,"$partition":`...), int64(b.Source.Partition), 10)
		if headers := &b.Columns[s.headers]; headers.Observed.Get(row) {
			place = append(append(place, `,"$headers":`...), headers.Bytes(row)...)
		}
		r.place = string(append(place, '}'))
	}
	s.kept[row] = r
	return r
}
