package related

import (
	"encoding/binary"
	"slices"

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
	for i, w := range x.joins {
		if w != nil {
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
		x.writeEvent(w, s.Batch, &x.events[i], share)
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

// writeEvent writes a row to each partition that needs the record.
func (x *Extractor) writeEvent(w *joinWriter, b *column.Batch, e *event, share *Share) {
	row, judgedIn := int(e.row), nowhere
	late := !e.removal && x.Late[row]
	if x.isInput && !e.removal {
		judgedIn = x.partitionOf(w, key{low: uint32(b.Offsets[row]) * 0x9e3779b9})
	}
	missed, countsAsLate := false, late && x.isInput
	for i := range w.parts {
		p := &w.parts[i]
		p.asks = judgedIn != nowhere && e.time != Earliest && !late && p.ours.shown[row]
		if p.asks {
			p.asked = p.ours.keys[row]
			judgedIn = x.partitionOf(w, p.asked)
		}
		if !x.placeMember(w, p, b, e, late) {
			share.Gaps.miss(i, 1)
			missed, countsAsLate = true, late
			if !e.removal && p.theirs.absent(b, row) {
				addAt(&share.Gaps.Absent, i, 1)
			}
		}
	}
	if countsAsLate {
		share.Gaps.Late++
	} else if missed {
		share.Gaps.Keyless++
	}
	if judgedIn != nowhere {
		x.writeRow(w, b, e, judgedIn, true, share)
	}
	for i := range w.parts {
		for partition := 0; w.parts[i].partition == everywhere && partition < len(x.buffers); partition++ {
			x.writeRow(w, b, e, partition, false, share)
		}
		if w.parts[i].partition >= 0 {
			x.writeRow(w, b, e, w.parts[i].partition, false, share)
		}
	}
}

// placeMember finds how a record belongs to a collection. It reports false if it may belong, but cannot be placed.
func (x *Extractor) placeMember(w *joinWriter, p *partWriter, b *column.Batch, e *event, late bool) bool {
	row := int(e.row)
	var shown bool
	p.partition, p.standing = nowhere, sure
	switch {
	case p.theirs == nil || e.removal && !p.table:
		return true
	case e.removal && x.op >= 0 && string(b.Removals.Columns[x.op].Bytes(row)) == "t" && e.time != Earliest:
		p.partition, p.standing = everywhere, clearing
		return true
	case e.removal:
		p.standing = removal
		p.member, shown = p.removed.read(b.Removals, row)
	default:
		p.member, shown = p.theirs.keys[row], p.theirs.shown[row]
	}
	switch {
	case e.removal || p.where == nil || !p.outcome.CanFail.Get(row):
	case p.outcome.CanPass.Get(row):
		p.standing = possible
	case p.table: // It takes the place of a row that may have passed.
		p.standing = removal
	default:
		return true
	}
	// A table takes a late row, or it would be wrong for good.
	if !shown || e.time == Earliest || late && !p.table {
		return false
	}
	p.partition = x.partitionOf(w, p.member)
	return true
}

// writeRow writes all that one partition needs of the record at hand, and marks that as written.
func (x *Extractor) writeRow(w *joinWriter, b *column.Batch, e *event, partition int, judged bool, share *Share) {
	start, row := len(x.buffers[partition]), int(e.row)
	buffer := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(x.buffers[partition], uint64(e.time)), 0)
	for i := range w.parts {
		p, flagsAt, flags := &w.parts[i], len(buffer), byte(0)
		buffer = append(buffer, 0)
		if judged && p.asks {
			buffer, flags = p.asked.append(buffer), asks
		}
		if p.partition == partition || p.partition == everywhere {
			if flags == asks && p.member == p.asked {
				flags |= sameKey
			} else {
				buffer = p.member.append(buffer)
			}
			flags |= isMember | byte(p.standing)
			if sizeAt := len(buffer); p.standing < removal && len(p.columns) > 0 {
				buffer, flags = sizeFrom(p.columns.encodeWithin(append(buffer, 0), b, row, w.valueBytes), sizeAt), flags|hasValues
			}
		}
		if p.partition == partition {
			p.partition = nowhere
		}
		buffer[flagsAt] = flags
	}
	if judged && len(w.own) > 0 {
		buffer = w.own.encodeWithin(buffer, b, row, w.valueBytes)
	}
	binary.LittleEndian.PutUint64(buffer[start+8:], uint64(newHeader(e.offset(b), len(buffer)-start-headerBytes, judged)))
	if len(buffer) >= runBytes {
		share.Runs, buffer = append(share.Runs, Run{partition, slices.Clone(buffer)}), buffer[:0]
	}
	x.buffers[partition] = buffer
}
