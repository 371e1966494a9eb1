package derive

import (
	"cmp"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

const (
	// maxWork bounds what one quantifier does for one record, with those within it: a unit for each element, or pair
	// of elements, and one for each bytesPerUnit of the long texts that go with it.
	maxWork      = 1 << 22
	bytesPerUnit = 64
	// frameWork bounds the texts of one frame, which functions may copy.
	frameWork = 1 << 18
)

// allowance is the field in which a frame gives each row its share of maxWork.
var allowance = column.Field{Path: column.Keys("\x00allowance"), Kind: column.Number}

// framer lays the elements of a list out as the rows of a batch, a frame at a time. Each row also has the fields of the
// record or element that holds the list, so a body is judged just as a record is.
type framer struct {
	frame  *column.Batch
	joined []column.Column // the frame's own memory, for elements that do not lie together
	list   int             // column of the outer batch

	own, inherited []copied // from the elements, and from the outer batch
	// Columns of allowances in the outer batch and in the frame, or -1.
	granted, passedOn int

	layout *layout
}

type copied struct{ from, to int }

// newFrameSchema returns the schema to which a body adds its fields, before newFramer.
func (ev *Evaluator) newFrameSchema() *column.Schema {
	return &column.Schema{Records: cmp.Or(ev.schema.Records, ev.schema)}
}

func (ev *Evaluator) newFramer(array *lang.Expr, b *body, schema *column.Schema) *framer {
	f := &framer{frame: column.NewBatch(schema), list: ev.Column(array), granted: -1, passedOn: -1}
	f.joined, f.layout = slices.Clone(f.frame.Columns), ev.layout(layoutKey{f.list, len(f.frame.Offsets)})
	if ev.schema.Records != nil {
		f.granted = ev.schema.Add(allowance)
	}
	for index, field := range schema.Decoded() {
		switch {
		case len(field.Path) > 0 && field.Path[0] == allowance.Path[0]:
			f.passedOn = index
		case len(field.Path) > 0 && field.Path[0].Key == b.key:
			field.Path = b.Types.InRecord(field.Path)
			f.own = append(f.own, copied{schema.Records.AddInElements(field), index})
		default:
			f.inherited = append(f.inherited, copied{ev.schema.Add(field), index})
		}
	}
	return f
}

// each visits the sealed frames for the wanted rows of a batch, or for all if that is nil.
func (f *framer) each(b *column.Batch, wanted bitmap.Bitmap, visit func([]segment)) {
	l, weighed := f.layout, f.granted >= 0 || f.hasLongTexts(b)
	if usual := !weighed && f.passedOn < 0 && wanted == nil; !usual || !l.usual {
		l.reset(usual)
		f.lay(b, wanted, weighed)
	}
	var from frameEnd
	for _, to := range l.frames {
		f.fill(b, l.segments[from.segments:to.segments], l.blocks[from.blocks:to.blocks])
		visit(l.segments[from.segments:to.segments])
		from = to
	}
}

func (f *framer) lay(b *column.Batch, wanted bitmap.Bitmap, weighed bool) {
	l, lists := f.layout, &b.Columns[f.list]
	for row := 0; row < b.Len; row++ {
		if l.usual {
			row = l.addWhole(lists, row, b.Len)
		}
		if row == b.Len || lists.States[row] != column.Observed || wanted != nil && !wanted.Get(row) {
			continue
		}
		m, allowed, weight := lists.Members(row), maxWork, 1
		if weighed {
			allowed, weight = f.weigh(b, row, &m)
		}
		var share float64
		if f.passedOn >= 0 {
			share = float64(allowed / max(m.To-m.From, 1))
		}
		l.add(row, m, weight, share)
	}
	l.endFrame()
}

func (f *framer) hasLongTexts(b *column.Batch) bool {
	for _, c := range f.inherited {
		if b.Columns[c.from].LongBytes(0, b.Len) > 0 {
			return true
		}
	}
	return false
}

// weigh returns a row's allowance and the work for each of its members. If that is too much it leaves them all unseen.
func (f *framer) weigh(b *column.Batch, row int, m *column.Members) (allowed, weight int) {
	allowed = maxWork
	if f.granted >= 0 {
		allowed = int(b.Columns[f.granted].Numbers[row])
	}
	n, bytes := m.To-m.From, 0
	for _, c := range f.inherited {
		bytes += b.Columns[c.from].LongBytes(row, row+1)
	}
	// Only a list that is gone through again and again can cost more for its own texts than its record did.
	for i := 0; f.granted >= 0 && 0 < n && n <= allowed && i < len(f.own); i++ {
		bytes += b.Columns[f.list].Elements.Columns[f.own[i].from].LongBytes(m.From, m.To) / n
	}
	weight = 1 + bytes/bytesPerUnit
	if n > allowed/weight {
		m.To, m.Partial = m.From, true
	}
	return allowed, weight
}

func (f *framer) fill(b *column.Batch, segments []segment, blocks []block) {
	elements, frame := b.Columns[f.list].Elements, f.frame
	for _, c := range f.own {
		if len(blocks) == 1 {
			frame.Columns[c.to].View(&elements.Columns[c.from], blocks[0].from)
			continue
		}
		for _, k := range blocks {
			f.joined[c.to].Copy(k.row, &elements.Columns[c.from], k.from, k.to)
		}
		frame.Columns[c.to].View(&f.joined[c.to], 0)
	}
	for _, c := range f.inherited {
		for i := range segments {
			frame.Columns[c.to].Repeat(segments[i].from, segments[i].to, &b.Columns[c.from], segments[i].row)
		}
	}
	for i := 0; f.passedOn >= 0 && i < len(segments); i++ {
		for row := segments[i].from; row < segments[i].to; row++ {
			frame.Columns[f.passedOn].PutNumber(row, segments[i].share)
		}
	}
	frame.Len = segments[len(segments)-1].to
	frame.Seal()
}
