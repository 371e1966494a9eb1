package draft

import (
	"math"
	"slices"
	"sync"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/copies"
)

// stretch is what the steps after the count need of some rows of a batch.
type stretch struct {
	operators.Span
	ordinal  int64           // of row 0
	times    []float64       // in whole words of rows; nil if there is no clock
	items    []bitmap.Bitmap // of the atoms
	outcomes []outcome       // on a tape: of the candidates other than clauses
}

// outcome is the rows that count for or against a rule, and those of them that count against it.
type outcome struct{ observed, violated bitmap.Bitmap }

func newOutcome() outcome { return outcome{bitmap.New(column.MaxRows), bitmap.New(column.MaxRows)} }

func wordsOf(rows int) int { return (rows + 63) / 64 }

func (s stretch) rank(row int) uint64 { return copies.RankOf(s.ordinal + int64(row)) }

// among returns the rows of the span that are originals.
func (s stretch) among(originals *copies.Originals) bitmap.Bitmap {
	rows := make(bitmap.Bitmap, wordsOf(s.To))
	for w := s.From / 64; w < len(rows) && originals == nil; w++ {
		rows[w] = bitmap.Range(w, s.From, s.To)
	}
	for row := s.From; row < s.To && originals != nil; row++ {
		if originals.Has(s.rank(row)) {
			rows.Set(row)
		}
	}
	return rows
}

// parts divides the rows of the span that have a time, given the last time of each part but the last.
func (s stretch) parts(ends []float64) (parts []bitmap.Bitmap) {
	if ends == nil {
		return nil
	}
	left := s.among(nil)
	for _, end := range append(slices.Clip(ends), math.Inf(1)) {
		part := make(bitmap.Bitmap, len(left))
		bitmap.Below(s.times[:s.To], math.Nextafter(end, math.Inf(1)), part)
		for w := range part {
			part[w], left[w] = part[w]&left[w], left[w]&^part[w]
		}
		parts = append(parts, part)
	}
	return parts
}

// tape keeps the stretches of the counting pass, which spares the later steps from reading the input again.
//
// It judges a candidate before its `when` is known, on the records that show all the fields which it compares. Those
// are the records that `when` will let through, unless some value is of the wrong type.
type tape struct {
	program  *reason.Program  // of the candidates other than clauses
	compares [][]column.Field // by those candidates

	mutex     sync.Mutex
	room      int       // in bytes; negative once it is erased
	stretches []stretch // in no order: all of the input's, or none
}

func (d *drafter) newTape() (err error) {
	t := &tape{room: d.input.Room}
	d.tape = t
	if !d.atomsAreChosen() || len(d.candidates) == 0 && d.clock.fields == nil && d.EqualRecords == copies.Independent {
		t.room = -1
		return nil
	}
	for _, c := range d.candidates {
		var fields []column.Field
		for _, path := range c.Compares {
			fields = append(fields, d.Types.Field(path))
		}
		t.compares = append(t.compares, fields)
	}
	t.program, err = d.compile()
	return err
}

// take makes room for so many bytes, or else erases the tape.
func (t *tape) take(bytes int) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.room -= min(bytes, t.room+1); t.room < 0 {
		t.stretches = nil
	}
	return t.room >= 0
}

// newRecorder returns what copies a stretch to the tape, with the outcomes of the candidates.
func (t *tape) newRecorder(schema *column.Schema) func(*column.Batch, stretch) {
	if t.program == nil {
		return func(*column.Batch, stretch) {}
	}
	judge, compared := t.program.NewJudge(schema), make([][]int, len(t.compares))
	for i, fields := range t.compares {
		for _, field := range fields {
			compared[i] = append(compared[i], schema.Add(field))
		}
	}
	return func(b *column.Batch, s stretch) {
		const perBitmap = 24
		words, count := wordsOf(s.To), len(s.items)+2*len(compared)
		if s.From == s.To || !t.take(8*len(s.times)+(8*words+perBitmap)*count) {
			return
		}
		bitmaps := slices.AppendSeq(make([]bitmap.Bitmap, 0, count), slices.Chunk(make(bitmap.Bitmap, count*words), words))
		for i, item := range s.items {
			copy(bitmaps[i], item)
		}
		s.items, s.times, bitmaps = bitmaps[:len(s.items)], slices.Clone(s.times), bitmaps[len(s.items):]
		judge.Judge(b)
		for i := range compared {
			o := outcome{bitmaps[2*i], bitmaps[2*i+1]}
			o.fill(judge.WithoutKnowledge(i), words)
			s.outcomes = append(s.outcomes, o)
			for _, index := range compared[i] {
				for w, shown := range b.Columns[index].Observed[:words] {
					o.observed[w], o.violated[w] = o.observed[w]&shown, o.violated[w]&shown
				}
			}
		}
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if t.room >= 0 {
			t.stretches = append(t.stretches, s)
		}
	}
}
