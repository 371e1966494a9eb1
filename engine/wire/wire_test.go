package wire_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pacstream/engine/wire"
)

type everything struct {
	Count        int64
	Hash         uint64
	Ratio        float64
	Flag         bool
	At           time.Time
	Never        time.Time
	Names        []string
	Counts       map[string]int64
	Choice       string
	Blob         []byte
	Row          []int64
	Part, NoPart *int64
}

func (e *everything) code(c *wire.Codec) {
	c.Ints(&e.Count)
	c.Uint64(&e.Hash)
	c.Float(&e.Ratio)
	c.Bool(&e.Flag)
	c.Time(&e.At)
	c.Time(&e.Never)
	wire.Slice(c, &e.Names, wire.Text)
	wire.Map(c, &e.Counts, wire.Int)
	for _, part := range []**int64{&e.Part, &e.NoPart} {
		wire.Optional(c, part, func(n *int64, c *wire.Codec) { c.Ints(n) })
	}
	wire.OneOf(c, &e.Choice, []string{"", "chosen"})
	c.Nested(&e.Blob)
	c.Counters(&e.Row)
}

var example = everything{
	Count: -5, Hash: math.MaxUint64, Ratio: math.Inf(-1), Flag: true, At: time.UnixMicro(1700000000123456),
	Names: []string{"", "é"}, Counts: map[string]int64{"b": 2, "a": math.MinInt64},
	Choice: "chosen", Blob: []byte("blob"), Row: []int64{0, 63, 64, -1, 1, math.MaxInt64, 2}, Part: new(int64(7)),
}

func TestRoundTrip(t *testing.T) {
	var got everything
	if err := wire.Read(wire.Append(nil, example.code), got.code); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(example, got); diff != "" || !got.Never.IsZero() {
		t.Error(diff, got.Never)
	}
}

func TestCutOrPaddedBytesAreCorrupt(t *testing.T) {
	whole := wire.Append(nil, example.code)
	padded := append(wire.Append(nil, example.code), 0)
	for n := range len(padded) + 1 {
		var got everything
		if err := wire.Read(padded[:n], got.code); errors.Is(err, wire.ErrCorrupt) != (n != len(whole)) {
			t.Errorf("%d of %d bytes: %v", n, len(whole), err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(wire.Append(nil, example.code))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second everything
		if wire.Read(data, first.code) != nil {
			return
		}
		if err := wire.Read(wire.Append(nil, first.code), second.code); err != nil {
			t.Errorf("what was read does not survive being written: %v", err)
		}
	})
}

func TestAValueIsReadInItsOwnFormat(t *testing.T) {
	var old, added int64
	inner := func(c *wire.Codec) {
		c.Ints(&old)
		if c.Since(wire.Guarded) {
			c.Ints(&added)
		}
	}
	var nested []byte
	outer := func(c *wire.Codec) { c.Nested(&nested) }
	const oneByte, seven = 2, 14
	if err := wire.Read(wire.Join(wire.Original, []byte{oneByte, seven}), outer); err != nil {
		t.Fatal(err)
	}
	// The outer value is written again in the latest format, around an inner one that nothing has read.
	if err := errors.Join(wire.Read(wire.Append(nil, outer), outer), wire.Read(nested, inner)); err != nil || old != 7 {
		t.Errorf("read %d: %v", old, err)
	}
	if err := wire.Read(wire.Join(wire.Latest+1, nil), inner); !errors.Is(err, wire.ErrNewerFormat) {
		t.Errorf("the next format: %v", err)
	}
}
