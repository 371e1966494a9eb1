package profile

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"pacstream/engine/column"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// sampleRecords gives a frequent value some eighty sightings.
const sampleRecords = 4096

// Sample is the operator that profiles a finite input, from records spread evenly over it. It holds them whole, so
// they never enter a tally: workers add to the sample itself, and their order makes no difference. The zero value is
// empty, and serves one run.
type Sample struct {
	operators.Finite

	mutex   sync.Mutex
	records []sampled
	trimmed bool
	bar     uint64 // once trimmed, the highest rank that may still get in
}

type sampled struct {
	rank     uint64
	document string
}

// Nothing is the tally of a Sample.
type Nothing struct{}

// Merge has nothing to add.
func (Nothing) Merge(Nothing) {}

// Code has nothing to write.
func (Nothing) Code(*wire.Codec) {}

// Size is zero.
func (Nothing) Size() int { return 0 }

// Traits names the operator.
func (*Sample) Traits() operators.Traits { return operators.Traits{Name: "sample"} }

// NewTally returns the only tally there is.
func (*Sample) NewTally() Nothing { return Nothing{} }

// NewDecider returns the sample itself.
func (s *Sample) NewDecider() operators.Decider[Nothing] { return s }

// Decide has nothing to weigh.
func (*Sample) Decide(operators.Tick, uint64, Nothing, *operators.Step) {}

type sampler struct {
	*Sample
	document int
}

// NewCounter adds the column of whole records to the schema.
func (s *Sample) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[Nothing], error) {
	return sampler{s, schema.Add(column.Field{Kind: column.Document})}, nil
}

func (sampler) Stamp() uint64 { return 0 }

func (s sampler) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []Nothing {
	for _, span := range spans {
		s.add(b, &b.Columns[s.document], span)
	}
	return make([]Nothing, len(spans))
}

func (s *Sample) add(b *operators.Batch, documents *column.Column, span operators.Span) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for row := range documents.Observed.Ones(span.From, span.To) {
		// The checksum keeps several files from all giving the same lines.
		place := b.Position(row)
		place.Offset += int64(crc32.ChecksumIEEE(documents.Bytes(row))) << 20
		if rank := place.Rank(); !s.trimmed || rank <= s.bar {
			s.records = append(s.records, sampled{rank, string(documents.Bytes(row))})
		}
	}
	if len(s.records) >= 2*sampleRecords {
		s.trim()
	}
}

func (s *Sample) trim() {
	slices.SortFunc(s.records, func(a, b sampled) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return strings.Compare(a.document, b.document)
	})
	// A file that is given twice must not fill the sample with copies.
	if s.records = slices.Compact(s.records); len(s.records) > sampleRecords {
		s.records = slices.Delete(s.records, sampleRecords, len(s.records))
		s.trimmed, s.bar = true, s.records[sampleRecords-1].rank
	}
}

// Lines returns the sampled records as JSON Lines, once all is added, or "" if they are the whole input.
func (s *Sample) Lines() string {
	s.trim()
	var lines strings.Builder
	for i := 0; i < len(s.records) && s.trimmed; i++ {
		lines.WriteString(s.records[i].document + "\n")
	}
	return lines.String()
}

// Profile describes the sample, once all is added.
func (s *Sample) Profile() *Tally {
	s.trim()
	w := walker{tally: &Tally{}, mayName: func(uint64) bool { return true }}
	for _, record := range s.records {
		w.record(record.document)
	}
	return w.tally
}
