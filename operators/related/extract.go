package related

import (
	"cmp"

	"pacstream/engine/column"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

const (
	// runBytes and rowBytes keep a run within one message of a topic. The values that do not fit a row are masked.
	runBytes = 128 << 10
	rowBytes = 256 << 10
)

// Extractor turns the records of one source into rows, for one goroutine.
type Extractor struct {
	// Times has the time of each row of the batch at hand, or operators.NoTime. Late marks those that came too late.
	// The caller fills both.
	Times []int64
	Late  []bool

	source  *Source
	isInput bool
	routing Routing
	joins   []*joinWriter // nil for those that have no rows of the source
	keys    []*keyReader
	lookout Lookout
	// Of a removal: the columns that give its time if its source's `time` does not, and that of Debezium's op or -1.
	removedAt []int
	op        int

	events, sorting []event
	buffers         [][]byte // by partition
}

type joinWriter struct {
	*Join
	own   columns
	parts []partWriter
	// onlyKey is set if there is one collection, with no `where`, and a record has one key for whatever roles it plays.
	onlyKey *keyReader
	// valueBytes is the most for each part's values, and for the record's own.
	valueBytes int
}

type partWriter struct {
	*joined
	ours, theirs, removed *keyReader // each is nil if no record of the source plays that role
	where                 *reason.Judge
	outcome               reason.Outcome
	columns               columns

	// Of the record at hand.
	asked, member key
	asks          bool
	standing      standing
	partition     int // to which it goes as a member; nowhere if it is none
}

// Where a record goes, besides to one partition.
const (
	nowhere    = -1
	everywhere = -2
)

// NewExtractor adds the fields that the joins read of a source to the schema.
func (p *Plan) NewExtractor(source int, schema *column.Schema, routing Routing) *Extractor {
	x := &Extractor{
		Times: make([]int64, column.MaxRows), Late: make([]bool, column.MaxRows), op: -1,
		source: p.Sources[source], isInput: source == Input, routing: routing, buffers: make([][]byte, routing.Partitions),
	}
	for _, j := range p.Joins {
		var w *joinWriter
		if j.Host == j && j.Reads(source) {
			w = x.newJoinWriter(j, source, schema)
		}
		x.joins = append(x.joins, w)
	}
	for _, field := range x.source.watched {
		x.lookout.Watch(schema, field, x.source.entryOf(field))
	}
	if !x.source.Table {
		return x
	}
	schema.Removals = true
	x.removedAt = []int{schema.Add(column.Field{Path: column.Keys("$timestamp"), Kind: column.Time})}
	if x.source.Rules.Input.Envelope == spec.Debezium {
		x.removedAt = append(x.removedAt, schema.Add(column.Field{Path: column.Keys("$ts_ms"), Kind: column.Time}))
		x.op = schema.Add(column.Field{Path: column.Keys("$op"), Kind: column.Text})
	}
	return x
}

func (x *Extractor) newJoinWriter(j *Join, source int, schema *column.Schema) *joinWriter {
	w := &joinWriter{Join: j, parts: make([]partWriter, len(j.collections)), valueBytes: rowBytes / (len(j.collections) + 1)}
	if x.isInput {
		w.own = bind(schema, nil, j.own)
	}
	for i, c := range j.collections {
		p := &w.parts[i]
		p.joined = c
		if x.isInput {
			p.ours = x.newKeyReader(schema, c.ours)
		}
		if c.source != source {
			continue
		}
		p.theirs, p.columns = x.newKeyReader(schema, c.theirs), bind(schema, nil, c.values)
		if c.table {
			p.removed = x.newRemovalReader(schema, c.theirs)
		}
		if c.where != nil {
			p.where = c.where.NewJudge(schema)
		}
	}
	if p := &w.parts[0]; len(w.parts) == 1 && p.where == nil && (p.ours == p.theirs || p.ours == nil || p.theirs == nil) {
		w.onlyKey = cmp.Or(p.ours, p.theirs)
	}
	return w
}

// Stretch is some consecutive messages of a sealed batch.
type Stretch struct {
	Batch          *column.Batch
	Rows, Removals operators.Span
	Rejected       int64
	// TimeOf returns what the source's `time` gives for a row of the batch's Removals, or operators.NoTime.
	TimeOf func(b *column.Batch, row int) int64
}

// Extract returns the rows of a stretch.
func (x *Extractor) Extract(s Stretch) Rows {
	rows := Rows{Times: x.order(s), Shares: make([]Share, len(x.joins))}
	for _, r := range x.keys {
		r.readAll(s.Batch, s.Rows.From, s.Rows.To)
	}
	seen := x.lookout.Seen(s.Batch, s.Rows)
	for i, w := range x.joins {
		if w != nil {
			rows.Shares[i].Gaps.Seen = seen
			x.write(w, s, &rows.Shares[i])
		}
	}
	return rows
}

func (x *Extractor) write(w *joinWriter, s Stretch, share *Share) {
	hasMembers := false
	for i := range w.parts {
		p := &w.parts[i]
		if p.where != nil {
			p.where.Judge(s.Batch)
			p.outcome = p.where.Outcome(0)
		}
		if p.theirs != nil && s.Rejected > 0 {
			share.Gaps.miss(i, s.Rejected)
			hasMembers = true
		}
	}
	if hasMembers {
		share.Gaps.Keyless += s.Rejected
	}
	if x.isInput {
		share.Gaps.Rejected = s.Rejected
	}
	for i := range x.events {
		if e := &x.events[i]; w.onlyKey != nil && !e.removal && e.time != Earliest && w.onlyKey.shown[e.row] && !x.Late[e.row] {
			x.writePlain(w, s.Batch, e, share)
		} else {
			x.writeEvent(w, s.Batch, e, share)
		}
	}
	share.hold(x.buffers)
	for partition, buffer := range x.buffers {
		x.buffers[partition] = buffer[:0]
	}
}

func (x *Extractor) partitionOf(w *joinWriter, k key) int {
	if !w.divisible {
		return int(w.ID % uint64(len(x.buffers)))
	}
	return int(uint64(k.low) * uint64(len(x.buffers)) >> 32)
}
