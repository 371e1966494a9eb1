package atom

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lang"
	"slices"
)

// Reader works out the bits of each record. It is for one goroutine at a time.
type Reader struct {
	// CanBeTrue and CanBeFalse are indexed by bit. Where a variable is masked, its bits are set in both.
	CanBeTrue, CanBeFalse []bitmap.Bitmap

	table     *Table
	columns   *derive.Evaluator
	variables []variableReader
	scratch   []bitmap.Bitmap
	classes   []int32 // by row
	plane     []byte  // one byte of each class
	digits    [2][]byte
}

// A readFunc writes the bits of a variable, most significant first, and returns the rows that show it.
type readFunc func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap

type variableReader struct {
	read                  readFunc
	canBeTrue, canBeFalse []bitmap.Bitmap
}

// Bitmaps returns bitmaps that fit any batch. A spare block apiece keeps them from falling in the same cache sets.
func Bitmaps(count int) []bitmap.Bitmap {
	words := bitmap.Words(column.MaxRows)
	stride := words + bitmap.BlockWords
	memory, bitmaps := make(bitmap.Bitmap, count*stride), make([]bitmap.Bitmap, count)
	for i := range bitmaps {
		bitmaps[i] = memory[i*stride:][:words:words]
	}
	return bitmaps
}

// NewReader adds the fields that it reads to the schema.
func (t *Table) NewReader(schema *column.Schema) *Reader {
	r := &Reader{
		CanBeTrue: Bitmaps(t.Bits + 1), CanBeFalse: Bitmaps(t.Bits + 1), table: t, columns: t.derived.NewEvaluator(schema),
		scratch: Bitmaps(2), classes: make([]int32, column.MaxRows), plane: make([]byte, column.MaxRows),
	}
	for _, v := range t.Variables[constant+1:] {
		from, to := v.FirstBit, v.FirstBit+v.Bits()
		r.variables = append(r.variables, variableReader{r.readFunc(v), r.CanBeTrue[from:to], r.CanBeFalse[from:to]})
	}
	return r
}

// Read fills the derived columns of a sealed batch, and then the bitmaps.
func (r *Reader) Read(b *column.Batch) {
	r.columns.Fill(b)
	words := bitmap.Words(b.Len)
	for _, v := range r.variables {
		observed := v.read(b, v.canBeTrue)[:words]
		for i := range v.canBeTrue {
			canBeTrue, canBeFalse := v.canBeTrue[i][:len(observed)], v.canBeFalse[i][:len(observed)]
			for w, seen := range observed {
				canBeTrue[w], canBeFalse[w] = canBeTrue[w]|^seen, ^(canBeTrue[w] & seen)
			}
		}
	}
}

// Masked is the class of a variable that a record hides.
const Masked = -1

// Class returns the class of a variable in a row of the last batch.
func (r *Reader) Class(v *Variable, row int) int {
	class := 0
	for bit := v.FirstBit; bit < v.FirstBit+v.Bits(); bit++ {
		class *= 2
		if r.CanBeTrue[bit].Get(row) {
			if r.CanBeFalse[bit].Get(row) {
				return Masked
			}
			class++
		}
	}
	return class
}

func (r *Reader) column(e *lang.Expr) int { return r.columns.Column(e) }

// Evidence returns what a row of the last batch shows of a condition or a value, in the user's words.
func (r *Reader) Evidence(e *lang.Expr, b *column.Batch, row int) []string {
	return r.columns.Evidence(e, b, row)
}

func (r *Reader) readFunc(v *Variable) readFunc {
	switch subject := v.Subject; {
	case v.scale != nil:
		return r.readScale(r.column(subject), v.scale)
	case v.Against != nil && (!hasScale(subject) || !hasScale(v.Against)):
		return r.readArithmetic(subject, v.Against)
	case v.Against != nil:
		return r.readPair(subject, v.Against)
	case subject.Op == lang.Has:
		return readPresence(r.column(subject.Args[0]))
	}
	return readBoolean(r.column(v.Subject))
}

func (r *Reader) readScale(index int, s *scale) readFunc {
	switch {
	case s.rising:
		return func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap {
			r.compareWithCuts(&b.Columns[index], s.ruler, b.Len, bits)
			return b.Columns[index].Observed
		}
	case s.ruler != nil:
		return r.readByRow(index, s.ruler.classify)
	case s.dictionary != nil && s.few():
		return func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap {
			r.compareWithTexts(&b.Columns[index], s, b.Len, bits)
			return b.Columns[index].Observed
		}
	case s.dictionary != nil:
		return r.readByRow(index, s.dictionary.classify)
	}
	return r.readByRow(index, s.search)
}

func readBoolean(index int) readFunc {
	return func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap {
		copy(bits[0], b.Columns[index].True[:bitmap.Words(b.Len)])
		return b.Columns[index].Observed
	}
}

func readPresence(index int) readFunc {
	always := slices.Repeat(bitmap.Bitmap{^uint64(0)}, bitmap.Words(column.MaxRows))
	return func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap {
		copy(bits[0], b.Columns[index].Present[:bitmap.Words(b.Len)])
		return always
	}
}

// readByRow reads a column whose rows must be classified one at a time.
func (r *Reader) readByRow(index int, classify func(c *column.Column, rows int, classes []int32)) readFunc {
	return func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap {
		classify(&b.Columns[index], b.Len, r.classes)
		r.spread(b.Len, bits)
		return b.Columns[index].Observed
	}
}

// readPair compares two fields.
func (r *Reader) readPair(leftField, rightField *lang.Expr) readFunc {
	leftIndex, rightIndex, field := r.column(leftField), r.column(rightField), r.table.types.Column(leftField)
	return func(b *column.Batch, bits []bitmap.Bitmap) bitmap.Bitmap {
		left, right, observed := &b.Columns[leftIndex], &b.Columns[rightIndex], r.scratch[0]
		for w := range bitmap.Words(b.Len) {
			observed[w] = left.Observed[w] & right.Observed[w]
		}
		if field.Kind == column.Text {
			r.compareTexts(left, right, field.Loose, observed, b.Len)
			r.spread(b.Len, bits)
		} else {
			r.compareNumbers(left, right, observed, b.Len, bits)
		}
		return observed
	}
}

// spread writes the classes of the rows out as bits.
func (r *Reader) spread(rows int, bits []bitmap.Bitmap) {
	plane := r.plane[:rows]
	for place := range bits {
		if place%8 == 0 {
			for row, class := range r.classes[:len(plane)] {
				plane[row] = byte(class >> (place & 31))
			}
		}
		bitmap.Plane(plane, place%8, bits[len(bits)-1-place])
	}
}

// put overwrites the bits of one row.
func put(bits []bitmap.Bitmap, row, class int) {
	for i, b := range bits {
		if class>>(len(bits)-1-i)&1 != 0 {
			b.Set(row)
		} else {
			b.Clear(row)
		}
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
