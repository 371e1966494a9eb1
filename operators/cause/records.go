package cause

import (
	"hash/maphash"
	"maps"
	"slices"
	"strconv"

	"pacstream/engine/column"
	"pacstream/engine/segment"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Records are kept up to about this many bytes, whatever their size and however many subjects there are.
var sampleBytes = 64 << 20

// records is all that any subject has sampled, each once.
type records struct {
	profile.Table
	sources []sourceRecords // as the inquiry numbers them
	rows    []int32         // of each wanted record, counted from 1, or 0 if it could not be read again
	hashes  []uint64        // of each row's record, less its place in Kafka
	coder
}

// sourceRecords gives each wanted offset its index in records.rows.
type sourceRecords map[int64]int32

// sampled is a draw that has been read.
type sampled struct {
	rank, hash uint64
	moment     int64
	row        int
}

// find appends those of a contrast's draws that could be read, failures first, and returns their indexes too.
func (r *records) find(found []sampled, c *contrast) ([]sampled, segment.Rows) {
	found = slices.Grow(found, len(c.failed.draws)+len(c.others.draws))
	add := func(draws []draw) []int32 {
		indexes := make([]int32, 0, len(draws))
		for _, d := range draws {
			if row := int(r.rows[d.wanted]) - 1; row >= 0 {
				indexes, found = append(indexes, int32(len(found))), append(found, sampled{d.rank, r.hashes[row], d.moment, row})
			}
		}
		return indexes
	}
	rows := segment.Rows{Failed: add(c.failed.draws), Others: add(c.others.draws)}
	return found, rows
}

// Read follows the pass, and has the sampled records selected from the input. If they prove too large, it asks again for fewer.
func (q *Inquiry) Read(selectRecords func(operators.Selection) error) error {
	for q.chooseRecords(); len(q.records.rows) > 0; {
		if err := selectRecords(q.selection()); err != nil {
			return err
		}
		if q.records.Size() <= sampleBytes {
			break
		}
		for fits := q.records.Len() * 3 / 4; len(q.records.rows) > fits; q.chooseRecords() {
			for _, s := range q.strata() {
				s.room = s.room * 3 / 4
			}
		}
	}
	q.records.prepare(q.chooser.Types)
	return nil
}

func (q *Inquiry) strata() (all []*stratum) {
	for _, s := range q.subjects {
		all = append(all, s.refuted.strata()...)
		if s.unknown != nil {
			all = append(all, s.unknown.strata()...)
		}
	}
	return all
}

func (q *Inquiry) chooseRecords() {
	r := &records{Table: profile.Table{Longest: longestValue}, sources: make([]sourceRecords, len(q.sources))}
	for _, s := range q.subjects {
		s.refuted.dropUnlessBoth()
		if s.unknown != nil {
			s.unknown.dropUnlessBoth()
		}
	}
	for i := range r.sources {
		r.sources[i] = sourceRecords{}
	}
	for _, s := range q.strata() {
		s.settle()
		for i, d := range s.draws {
			wanted, known := r.sources[d.source][d.offset]
			if !known {
				wanted, r.rows = int32(len(r.rows)), append(r.rows, 0)
				r.sources[d.source][d.offset] = wanted
			}
			s.draws[i].wanted = wanted
		}
	}
	q.records = r
}

func (q *Inquiry) selection() operators.Selection {
	schema := &column.Schema{Removals: q.removals()}
	r := &recordReader{Inquiry: q, seed: maphash.MakeSeed(), document: schema.Add(column.Field{Kind: column.Document})}
	if q.Topics {
		r.headers = schema.Add(column.Field{Path: column.Keys("$headers"), Kind: column.Document})
	}
	if q.background.Rules.Input.Envelope == spec.Debezium {
		schema.Add(column.Field{Path: column.Keys("$op"), Kind: column.Document}) // which puts it in the whole record too
	}
	offsets := map[operators.Source][]int64{}
	for i, source := range q.sources {
		offsets[source] = slices.Sorted(maps.Keys(q.records.sources[i]))
	}
	return operators.Selection{Schema: schema, Offsets: offsets, Take: r.take}
}

type recordReader struct {
	*Inquiry
	document, headers int
	seed              maphash.Seed
	whole             []byte
}

func (r *recordReader) take(batch *operators.Batch) bool {
	all := r.records
	source, first := all.sources[r.numbers[batch.Source]], all.Len() == 0
	for _, b := range []*column.Batch{batch.Batch, batch.Removals} {
		for row := 0; b != nil && row < b.Len && all.Size() <= sampleBytes; row++ {
			body := []byte("{}")
			if documents := &b.Columns[r.document]; documents.Observed.Get(row) {
				body = documents.Bytes(row)
			}
			all.hashes = append(all.hashes, maphash.Bytes(r.seed, body))
			if r.Topics {
				body = r.withPlace(body, batch.Source, &b.Columns[r.headers], row)
			}
			all.Add(body)
			all.rows[source[b.Offsets[row]]] = int32(all.Len())
		}
	}
	if first && all.Size()/max(all.Len(), 1)*len(all.rows) < 4*sampleBytes {
		all.Reserve(len(all.rows))
		all.hashes = slices.Grow(all.hashes, len(all.rows))
	}
	return all.Size() <= sampleBytes
}

// withPlace adds to a record the fields of its place in Kafka.
func (r *recordReader) withPlace(body []byte, source operators.Source, headers *column.Column, row int) []byte {
	whole := r.whole[:0]
	whole = append(whole, '{')
	if len(body) > len("{}") && body[0] == '{' {
		whole = append(append(whole, body[1:len(body)-1]...), ',')
	}
	whole = schemas.AppendString(append(whole, `"$topic":`...), source.Name)
	whole = strconv.AppendInt(append(whole, `,"$partition":`...), int64(source.Partition), 10)
	if headers.Observed.Get(row) {
		whole = append(append(whole, `,"$headers":`...), headers.Bytes(row)...)
	}
	whole = append(whole, '}')
	r.whole = whole
	return whole
}
