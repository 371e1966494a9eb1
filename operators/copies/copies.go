// Package copies tells copies of records from independent draws that happen to be equal, so that a bound on a finite
// input counts each draw once.
//
// No test can always tell the two apart. Equal records pass as independent only if chance explains them: if shuffling
// each field on its own would leave about as many equal, and if their counts have no common factor.
package copies

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/operators"
)

// Assumption says what equal records are.
type Assumption string

// The assumptions. The zero value is Detect.
const (
	Detect      Assumption = "detect"
	Copies      Assumption = "copies"
	Independent Assumption = "independent"
)

const (
	cellBytes = 4
	// Chance explains up to this many times the repeats of a shuffle, if at least this share of its distinct records are
	// there. The slack is for fields that depend on each other.
	mostRepeats, leastDistinct = 1.25, 0.5
	// A common factor counts if independent draws would give one so large at most about this often.
	coincidence = 1e-4
	// Records have many values to choose from if a shuffle leaves this share of them distinct.
	varied = 0.25
)

// Rank goes by a record's ordinal and not by its line, so that neither the format nor a blank line changes a sample.
func Rank(b *operators.Batch, row int) uint64 { return RankOf(b.Ordinal + int64(row)) }

// RankOf is the Rank of the record that so many others come before.
func RankOf(ordinal int64) uint64 { return operators.Position{Offset: ordinal + 1}.Rank() }

// Finder keeps a hash of each field of the records of lowest rank. Workers share it, and their order makes no difference.
type Finder struct {
	// Identifiers is how many of the first columns only tell records apart, as a key or a time does. A copy may have new
	// ones. But so do independent records that have few values to choose from, so there these columns are believed.
	Identifiers int

	mutex   sync.Mutex
	records operators.Lowest[operators.Packed] // the label, and then the cells
}

// NewFinder returns a finder that looks at so many records.
func NewFinder(room int) *Finder {
	return &Finder{records: operators.Lowest[operators.Packed]{Room: room}}
}

// Add offers the rows of a span for which describe says ok, as the given columns show them. No two records may share a
// rank. Records that differ only in their label count as equal, unless the whole input is a multiple of a smaller one.
func (f *Finder) Add(b *column.Batch, span operators.Span, columns []int, describe func(row int) (rank uint64, label byte, ok bool)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var record, number []byte
	castagnoli := crc32.MakeTable(crc32.Castagnoli) // the one that processors work out for short values too
	for row := span.From; row < span.To; row++ {
		rank, label, ok := describe(row)
		if !ok || !f.records.Admits(rank) {
			continue
		}
		record = append(record[:0], label)
		for _, index := range columns {
			c := &b.Columns[index]
			var value []byte
			switch {
			case !c.Observed.Get(row):
			case c.Kind == column.Text || c.Kind == column.Document:
				value = c.Bytes(row)
			case c.Kind == column.Number:
				number = binary.LittleEndian.AppendUint64(number[:0], math.Float64bits(c.Numbers[row]))
				value = number
			}
			record = binary.LittleEndian.AppendUint32(record, crc32.Update(uint32(c.States[row])<<8, castagnoli, value))
		}
		f.records.Add(operators.Draw[operators.Packed]{Rank: rank, Item: operators.Packed(record)})
	}
}

// AddCoded offers a record whose fields are given as numbers, which are equal where the values are.
func (f *Finder) AddCoded(rank uint64, cells []uint32) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	record := make([]byte, 1, 1+cellBytes*len(cells))
	for _, cell := range cells {
		record = binary.LittleEndian.AppendUint32(record, cell)
	}
	f.records.Add(operators.Draw[operators.Packed]{Rank: rank, Item: operators.Packed(record)})
}

// Originals is one record for each independent draw, among those that a Finder looked at.
type Originals struct {
	Seen int // the records looked at
	// Factor is how many times they repeat a smaller table, if that accounts for all the copies, and else 0.
	Factor int
	ranks  []uint64 // ascending, and never empty
}

// Len is the number of originals.
func (o *Originals) Len() int { return len(o.ranks) }

// Has reports whether the record of that rank counts. If o is nil, all do.
func (o *Originals) Has(rank uint64) bool {
	if o == nil {
		return true
	}
	if rank > o.ranks[len(o.ranks)-1] { // as for most of a long input
		return false
	}
	_, found := slices.BinarySearch(o.ranks, rank)
	return found
}

// Originals returns nil if there are no copies. Call it once all is added.
func (f *Finder) Originals(assume Assumption) *Originals {
	all := f.records.Draws()
	if assume == Independent || len(all) == 0 {
		return nil
	}
	all = f.compared(all, assume)
	kept, factor := divide(all)
	if distinct := firstOfEach(kept); len(distinct) < len(kept) && (assume == Copies || !byChance(kept, len(distinct))) {
		kept, factor = distinct, 0
	}
	if len(kept) == len(all) {
		return nil
	}
	return &Originals{Seen: len(all), Factor: factor, ranks: lists.Map(kept, func(r record) uint64 { return r.Rank })}
}

type record = operators.Draw[operators.Packed]

// compared leaves out the identifiers, unless they are to be believed.
func (f *Finder) compared(records []record, assume Assumption) []record {
	if f.Identifiers == 0 {
		return records
	}
	bare := make([]record, len(records))
	for i, r := range records {
		bare[i] = record{Rank: r.Rank, Item: r.Item[:1] + r.Item[1+cellBytes*f.Identifiers:]}
	}
	if assume == Copies || float64(distinctIfShuffled(bare)) >= varied*float64(len(bare)) {
		return bare
	}
	return records
}

// divide returns the table that the records repeat, and how many times they do.
func divide(records []record) (table []record, factor int) {
	counts := map[operators.Packed]int{}
	for _, r := range records {
		counts[r.Item]++
	}
	for _, count := range counts {
		for count > 0 {
			factor, count = count, factor%count
		}
	}
	if math.Pow(float64(factor), float64(1-len(counts))) > coincidence {
		return records, 1
	}
	for _, r := range records {
		if counts[r.Item] > 0 {
			counts[r.Item] -= factor
			table = append(table, r)
		}
	}
	return table, factor
}

// firstOfEach keeps the record of lowest rank among equal ones, whose label is thus a fair draw from theirs.
func firstOfEach(records []record) (distinct []record) {
	seen := map[operators.Packed]bool{}
	for _, r := range records {
		if cells := r.Item[1:]; !seen[cells] {
			seen[cells] = true
			distinct = append(distinct, r)
		}
	}
	return distinct
}

// byChance reports whether independent fields would leave about as few of the records distinct.
func byChance(records []record, distinct int) bool {
	expected := distinctIfShuffled(records)
	return float64(distinct) >= leastDistinct*float64(expected) && float64(len(records)-distinct) <= mostRepeats*float64(len(records)-expected)
}

func distinctIfShuffled(records []record) int {
	random, hashes := rand.New(rand.NewPCG(1, 1)), make([]uint64, len(records))
	for at := 1; at < len(records[0].Item); at += cellBytes {
		random.Shuffle(len(hashes), func(i, j int) { hashes[i], hashes[j] = hashes[j], hashes[i] })
		for i, r := range records {
			mixed := (hashes[i] ^ uint64(binary.LittleEndian.Uint32([]byte(r.Item[at:at+cellBytes])))) * 0x9e3779b97f4a7c15
			hashes[i] = mixed ^ mixed>>29
		}
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes))
}
