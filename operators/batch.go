package operators

import (
	"cmp"
	"math"
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// Source is a partition of a topic, or a file.
type Source struct {
	Name      string
	Partition int // NoPartition for a file
}

// NoPartition marks a Source as a file.
const NoPartition = -1

// NoTime stands for the time of a record that has none.
const NoTime = math.MinInt64

// Batch is a sealed run of records from one source.
type Batch struct {
	*column.Batch
	Source Source
	// Ordinal is the number of records of a finite input that come before row 0.
	Ordinal int64
	// Times has each row's event time in milliseconds, or NoTime. An input that is cut into ticks has their slices instead.
	Times []int64
	// For a Timed operator, OwnTimes has the time that each row itself gives, or NoTime, and Rejected the number of
	// rejected messages among each span's records.
	OwnTimes, Rejected []int64
	// RemovalSpans, unless it is nil, gives for each span that is counted its rows of Batch.Removals.
	RemovalSpans []Span
	// Origins is nil unless the rows come from several sources. It then has each row's index in Sources.
	Origins []int32
	Sources []Source
}

// Position returns the place of a row.
func (b *Batch) Position(row int) Position {
	if b.Origins != nil {
		return Position{b.Sources[b.Origins[row]], b.Offsets[row]}
	}
	return Position{b.Source, b.Offsets[row]}
}

// Span is the rows From..To-1 of a batch, which all belong to one tick. It may be empty.
type Span struct{ From, To int }

// Columns are all those that one field feeds, since it has one for each way in which it is read.
type Columns []int

// ColumnsByField groups those of a schema by the name of their field. Derived ones have the empty name.
func ColumnsByField(schema *column.Schema) map[string]Columns {
	byField := map[string]Columns{}
	for i, f := range schema.Fields {
		name := f.Path.String()
		byField[name] = append(byField[name], i)
	}
	return byField
}

// Named reports whether some of the rows of a sealed batch have the field.
func (c Columns) Named(b *column.Batch, rows Span) bool {
	return slices.ContainsFunc(c, func(i int) bool { return b.Columns[i].Named.Any(rows.From, rows.To) })
}

// Position is the place of a record.
type Position struct {
	Source
	Offset int64
}

// Compare orders positions by offset first, so that no partition always comes last.
func (p Position) Compare(other Position) int {
	if p.Offset != other.Offset {
		return cmp.Compare(p.Offset, other.Offset)
	}
	return cmp.Or(cmp.Compare(p.Name, other.Name), cmp.Compare(p.Partition, other.Partition))
}

// Code writes or reads the position.
func (p *Position) Code(c *wire.Codec) {
	wire.Text(c, &p.Name)
	wire.Int(c, &p.Partition)
	wire.Int(c, &p.Offset)
}

// Sample returns the position in its published form.
func (p Position) Sample(values map[string]*string) schemas.Sample {
	if p.Partition == NoPartition {
		return schemas.Sample{FilePosition: &schemas.FilePosition{File: p.Name, Line: p.Offset}, Values: values}
	}
	return schemas.Sample{TopicPosition: &schemas.TopicPosition{Topic: p.Name, Partition: p.Partition, Offset: p.Offset}, Values: values}
}

// Slice is a stretch of event time. In a file with no time field, all its times are zero.
type Slice struct {
	From, To time.Time
	Counted  time.Time // the wall time at which its last records were counted; zero outside a live run
	// Partitions is how many the input has. It is zero for files.
	Partitions int
	// Backfill marks the history of a topic that was added later. It counts in the totals, and is no evidence about the present.
	Backfill bool
}

// Timed reports whether the records have an event time.
func (s Slice) Timed() bool { return !s.To.IsZero() }

// Tick is a slice of the input, summed over all partitions.
type Tick struct {
	Slice
	// Elapsed is event time as a stopwatch shows it: it never runs back, and runs on when timestamps stand still.
	Elapsed    time.Duration
	Records    int64
	Rejected   int64
	RejectedBy map[string]int64 // by cause
	TypeErrors map[string]int64 // by field
	Unseen     []string         // the fields, of those that the rules file does not describe, that no record here has
	Total      int64            // the records read so far, these included
	// WholeOnly says that only the report on the whole input will be read, so that a rule need only add up its counts.
	WholeOnly bool
	// The other totals so far, from which a coarse operator works out its own part. The maps must not be changed.
	TotalRejected, TotalLost         int64
	TotalRejectedBy, TotalTypeErrors map[string]int64
}

// Rank scatters positions evenly, so that the records of lowest rank are a fair sample, in whatever order tallies
// merge. It leaves out the source's name: a file gives the same sample when it is renamed or piped.
func (p Position) Rank() uint64 {
	// The output function of SplitMix64.
	x := (uint64(p.Offset) + uint64(p.Partition)<<44) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Selection names some records of an input that has been read before, so that only they are read again.
type Selection struct {
	Schema  *column.Schema
	Offsets map[Source][]int64 // ascending
	// Take gets the records in batches that have no times, those of one source in order. It returns false to stop the reading.
	Take func(*Batch) bool
}
