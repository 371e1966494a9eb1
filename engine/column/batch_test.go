package column

import (
	"math/rand/v2"
	"testing"
)

func TestSealDerivesEachBitmap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	states := []State{Unnamed, Null, Redacted, Wrong, Observed, True, Long}
	b := NewBatch(&Schema{Fields: []Field{{Kind: Number}}})
	c := &b.Columns[0]
	for _, rows := range []int{MaxRows, 1, 700} {
		b.Reset()
		for row := range rows {
			c.States[row] = states[random.IntN(len(states))]
			b.Accept(int64(row))
		}
		b.Seal()
		for row, s := range c.States[:rows] {
			got := [...]bool{c.Named.Get(row), c.Present.Get(row), c.Observed.Get(row), c.Wrong.Get(row), c.True.Get(row), c.Long.Get(row)}
			if got != [...]bool{s != Unnamed, s != Unnamed && s != Null, s == Observed || s == True || s == Long, s == Wrong, s == True, s == Long} {
				t.Fatalf("state %d has the bits %v", s, got)
			}
		}
		if b.Full() != (rows == MaxRows) {
			t.Errorf("full is %v at %d rows", b.Full(), rows)
		}
	}
}

func TestLongTextsFillABatchEarly(t *testing.T) {
	b := NewBatch(&Schema{Fields: []Field{{Kind: Text}}})
	for text := make([]byte, maxText/4); !b.Full(); b.Accept(0) {
		b.Columns[0].PutText(b.Len, text)
	}
	if b.Len > 6 {
		t.Errorf("the batch took %d rows", b.Len)
	}
	b.Reset()
	if b.Full() {
		t.Error("the batch is still full")
	}
}

func TestSchemaSharesColumnsThatReadAlike(t *testing.T) {
	var s Schema
	nested := Field{Path: Keys("a", "b"), Kind: Number}
	got := [...]int{s.Add(nested), s.Add(Field{Path: Keys("a.b"), Kind: Number}), s.Add(Field{Path: nested.Path, Kind: Text}), s.Add(nested)}
	if got != [...]int{0, 1, 2, 0} {
		t.Errorf("columns %v", got)
	}
}
