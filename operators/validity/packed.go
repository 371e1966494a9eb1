package validity

import (
	"iter"
	"slices"

	"github.com/klauspost/compress/s2"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// Many rules make a row wide, and with far more keys than `max_groups` nearly every record has a row of its own, though
// most will count in the overflow group. Only the decider knows which. So such rows are counted a few at a time,
// packed, and never merged: the decider unpacks one part after another.
const (
	// partBytes is the size of a part before it is packed.
	partBytes = 1 << 20
	// A part's size is overstated, so that few wait for the decider.
	packedWeight = 4
)

// packedPart is an encoded and compressed table.
type packedPart struct {
	first operators.Position
	bytes []byte
}

// rowsInPart is how many of a span's records to count at a time, or 0 if a table of so many groups is fine as it is.
func (l *layout) rowsInPart(groups int) int {
	const bytesInCounter, fewestRows = 4, 64
	rows := max(partBytes/bytesInCounter/l.width, fewestRows)
	if groups <= rows || l.mostGroups == 0 || groups <= l.mostGroups+1 {
		return 0
	}
	return rows
}

// packOwn packs a table that merging has made bulky.
func (t *table) packOwn() {
	if t.layout.rowsInPart(len(t.groups)) > 0 {
		own := *t
		*t = table{layout: t.layout, packed: t.packed}
		t.pack(&own)
	}
}

// pack takes in the rows of another table.
func (t *table) pack(part *table) {
	encoded := wire.Append(spareKeys.Take(2*len(part.counts)), func(c *wire.Codec) { codeRows(c, part) })
	packed := s2.Encode(spareKeys.Zeros(s2.MaxEncodedLen(len(encoded))), encoded) //nolint:staticcheck // Its successor would be one more module, and kafka-go brings this one.
	t.packed = append(t.packed, packedPart{part.position(part.groups[0].first), slices.Clone(packed)})
	spareKeys.Give(encoded)
	spareKeys.Give(packed)
	part.release()
}

func (p *packedPart) unpack() (t table, ok bool) {
	const largest = 256 << 20 // far above any that is written
	size, err := s2.DecodedLen(p.bytes)
	if err != nil || size > largest {
		return t, false
	}
	encoded, err := s2.Decode(spareKeys.Take(size), p.bytes)
	defer spareKeys.Give(encoded)
	ok = err == nil && wire.Read(encoded, func(c *wire.Codec) { codeRows(c, &t) }) == nil
	return t, ok
}

func (t *table) codePacked(c *wire.Codec) {
	wire.Slice(c, &t.packed, func(c *wire.Codec, p *packedPart) {
		p.first.Code(c)
		wire.Text(c, &p.bytes)
		if c.Reading() {
			part, ok := p.unpack()
			c.Require(ok && len(t.layout.common(part.layout).sections) == len(t.layout.sections))
			part.release()
		}
	})
}

// parts yields the table's own rows and then each packed part, in its layout, and says whether more follow.
func (t *table) parts() iter.Seq2[*table, bool] {
	return func(yield func(*table, bool) bool) {
		slices.SortFunc(t.packed, func(a, b packedPart) int { return a.first.Compare(b.first) })
		more := yield(t, len(t.packed) > 0)
		for i := 0; more && i < len(t.packed); i++ {
			part, _ := t.packed[i].unpack() // It was packed here, or checked when it was read.
			if !part.layout.equal(t.layout) {
				part.narrow(t.layout)
			}
			more = yield(&part, i+1 < len(t.packed))
			part.release()
		}
	}
}
