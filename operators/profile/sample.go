package profile

import (
	"hash/crc32"
	"strings"
	"sync"

	"pacstream/engine/column"
	"pacstream/operators"
)

// sampleRecords gives a frequent value some eighty sightings.
const sampleRecords = 4096

// Sample is the operator that profiles a finite input, from records spread evenly over it. It holds them whole, so
// they never enter a tally: workers add to the sample itself, and their order makes no difference. The zero value is
// empty, and serves one run.
type Sample struct {
	mutex   sync.Mutex
	records operators.Lowest[operators.Packed]
	table   *Table // of the records, once it is needed
}

// Traits names the operator.
func (*Sample) Traits() operators.Traits { return operators.Traits{Name: "sample"} }

// NewTally returns the only tally there is.
func (*Sample) NewTally() Nothing { return Nothing{} }

// NewDecider returns one that has nothing to do.
func (*Sample) NewDecider() (operators.Decider[Nothing], operators.Roles) {
	return Nothing{}, operators.Roles{}
}

// NewCounter adds the column of whole records to the schema.
func (s *Sample) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[Nothing], error) {
	document := schema.Add(column.Field{Kind: column.Document})
	return Visit(func(b *operators.Batch, span operators.Span) { s.add(b, &b.Columns[document], span) }), nil
}

func (s *Sample) add(b *operators.Batch, documents *column.Column, span operators.Span) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A file that is given twice must not fill the sample with copies.
	s.records.Room, s.records.Distinct = sampleRecords, true
	for row := range documents.Observed.Ones(span.From, span.To) {
		// The checksum keeps several files from all giving the same lines.
		place := b.Position(row)
		place.Offset += int64(crc32.ChecksumIEEE(documents.Bytes(row))) << 20
		if rank := place.Rank(); s.records.Admits(rank) {
			s.records.Add(operators.Draw[operators.Packed]{Rank: rank, Item: operators.Packed(documents.Bytes(row))})
		}
	}
}

// Lines returns the sampled records as JSON Lines, once all is added, or "" if they are the whole input.
func (s *Sample) Lines() string {
	var lines strings.Builder
	for _, record := range s.records.Draws() {
		if s.records.Partial() {
			lines.WriteString(string(record.Item) + "\n")
		}
	}
	return lines.String()
}

// Profile describes the sample, once all is added.
func (s *Sample) Profile() *Summary { return s.scanned().summary() }

func (s *Sample) scanned() *Table {
	if s.table == nil {
		s.table = &Table{}
		var document []byte
		records := s.records.Draws()
		for i, record := range records {
			document = append(document[:0], record.Item...)
			s.table.Add(document)
			if i == len(records)/64 {
				s.table.Reserve(len(records))
			}
		}
	}
	return s.table
}
