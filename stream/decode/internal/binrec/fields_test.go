package binrec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

func TestFieldKernelsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	alphabet := []byte{0, 0, 2, 2, 2, 1, 6, 30, 0x7f, 0x80, 0x82, 0x82, 0xff}
	observed := 0
	for range 2000 {
		c := Cursors{Data: make([]byte, window+random.IntN(300)), Len: random.IntN(route.RunRecords + 1)}
		letters := alphabet[random.IntN(2)*random.IntN(10):]
		for i := range c.Data {
			c.Data[i] = letters[random.IntN(len(letters))]
		}
		for i := range c.At {
			c.At[i], c.End[i] = random.Uint32N(uint32(len(c.Data)+10)), random.Uint32N(uint32(len(c.Data)))
		}
		form := []Form{{Null: 1}, {Tag: 2, TagSize: 1, NullMask: 0xff, NullSize: 1}, {Tag: 2, TagSize: 1}, {Tag: 0x0282, TagSize: 2}}[random.IntN(4)]
		form.Encoding, form.Width, form.Zigzag = random.Int64N(3), random.Int64N(9), random.Int64N(2)
		form.Most = math.MaxInt64 >> (random.IntN(2) * random.IntN(63))
		if form.Encoding != Sized {
			form.Least = ^form.Most
		}
		var got, want column.Values
		twin, n := c, c.Len
		c.Read(&form, &got)
		twin.readPortable(&form, &want)
		if !slices.Equal(c.At[:n], twin.At[:n]) || !slices.Equal(got.States[:n], want.States[:n]) || !slices.Equal(got.Bits[:n], want.Bits[:n]) {
			t.Fatalf("%+v on %q:\n got %v %v\nwant %v %v", form, c.Data, c.At[:n], got, twin.At[:n], want)
		}
		observed += len(new(column.Indexes).InState(&got, n, column.Observed))
	}
	if observed < 10_000 {
		t.Errorf("only %d values were read", observed)
	}
}
