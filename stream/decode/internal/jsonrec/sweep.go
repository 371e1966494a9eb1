package jsonrec

import (
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Each function that sweeps one kind of value moves the selected records past the values of that kind which they stand
// at. It takes the other records out of the selection, and does not move them.

// Sweeps reports whether Sweep can read the reader's records.
func (r *Reader) Sweeps() bool { return r.root.members != nil }

// Sweep reads what it can of a run.
func (r *Reader) Sweep(run *route.Run) {
	r.root.apply(nil)
	typed := r.connect != nil && r.unwrapRun(run)
	r.root.SuspectBase64(r.Base64Decimals && !typed)
	unread := column.SelectFirst(len(run.At))
	read := unread
	r.sweepObjects(r.root, run, &read, 1)
	r.root.SuspectBase64(false)
	unread.Exclude(&read)
	for i := range unread.All() {
		run.Leave(int(i))
	}
	for i, place := range run.At {
		if end := run.End[i]; place < end {
			run.At[i] = uint32(skipSpace(run.Data[:end], int(place)))
		}
	}
	run.Finish()
}

// kind is a kind of value, by the first character of one.
type kind byte

const (
	aNumber  kind = '0'
	aString  kind = '"'
	aBoolean kind = 't'
	anObject kind = '{'
	anArray  kind = '['
)

func kindOf(first byte) kind {
	switch k := kind(first); k {
	case aString, aBoolean, anObject, anArray:
		return k
	case 'f':
		return aBoolean
	}
	return aNumber
}

// turn is a member that a sweep looks for in every record, or the elements of one.
type turn struct {
	lead
	place   *place // nil if nothing reads it
	usual   kind   // of most of its values, nulls aside
	sparse  bool   // many have been null
	taken   bool   // by some record, since its order's last review
	numbers Numbers

	// Where the order of its objects is learned, and the turn of its arrays' elements. Each is nil until there has been one.
	objects  *place
	elements *turn
	nested   route.Backoff
}

const (
	// examples is the most objects of one place that a sweep learns new keys from.
	examples = 4
	// spareTurns bounds the turns that one sweep of objects takes after its first pass.
	spareTurns = 2048
)

func (r *Reader) sweepObjects(p *place, run *route.Run, some *column.Selection, depth int) {
	starts, o, tried := *run.Places(), &p.order, *some
	var open, matched, late column.Selection
	for _, t := range o.firsts {
		if !some.Empty() {
			t.take(run, some, &matched)
			open.Include(&matched)
			r.sweepValues(t, run, &matched, depth)
		}
	}
	*some = column.Selection{}
	for turns := 0; !open.Empty() && turns <= spareTurns; turns += len(o.others) + 1 {
		var moved column.Selection
		for _, t := range o.others {
			matched = open
			t.match(run, &matched)
			moved.Include(&matched)
			r.sweepValues(t, run, &matched, depth)
		}
		closeObjects(run, &open, some)
		open.Keep(func(i uint8) bool { return moved.Has(i) && run.At[i] < run.End[i] })
		late.Include(&open)
	}
	if p.Watched() {
		for i := range some.All() {
			p.Opaque(run.Row + int(i))
		}
	}
	o.review()
	tried.Exclude(some)
	late.Exclude(&tried)
	r.learnFrom(p, run, &late, &starts, 1)
	r.learnFrom(p, run, &tried, &starts, examples)
	rewind(run, &tried, &starts)
}

// closeObjects moves the records that stand at a closing brace past it, and from one selection into another.
func closeObjects(run *route.Run, open, closed *column.Selection) {
	var matched column.Selection
	objectEnd.take(run, open, &matched)
	closed.Include(&matched)
	open.Keep(func(i uint8) bool {
		end := skipSpace(run.Data, int(run.At[i]))
		if at(run.Data, end) != '}' {
			return true
		}
		run.At[i] = uint32(end + 1)
		closed.Add(i)
		return false
	})
}

// rewind takes records back to the start of a value that could not be swept. Reading it alone overwrites what was.
func rewind(run *route.Run, some *column.Selection, starts *[route.RunRecords]uint32) {
	for i := range some.All() {
		if !run.Left.Get(int(i)) {
			run.At[i] = starts[i]
		}
	}
}

// sweepValues moves the selected records past the values that they stand at, or leaves them. It spoils the selection.
func (r *Reader) sweepValues(t *turn, run *route.Run, some *column.Selection, depth int) {
	if some.Empty() {
		return
	}
	t.taken = true
	var n *route.Node
	if t.place != nil {
		n = t.place.Node
	}
	nested := t.usual == anObject || t.usual == anArray
	if nested || t.sparse {
		sweepNulls(n, run, some)
	}
	read := *some
	switch {
	case some.Empty():
	case nested:
		r.sweepNested(t, run, &read, depth)
	case n != nil && !t.place.simple():
		read = column.Selection{}
	case t.usual == aString:
		r.sweepStrings(n, run, &read)
	case t.usual == aBoolean:
		sweepBooleans(n, run, &read)
	default:
		r.sweepNumbers(t, n, run, &read)
	}
	some.Exclude(&read)
	if some.Empty() {
		return
	}
	nulls := sweepNulls(n, run, some)
	t.sparse = t.sparse || 8*nulls > read.Count()
	misjudged := some.Count() > read.Count()
	for i := range some.All() {
		if misjudged {
			t.usual, misjudged = kindOf(at(run.Data, int(run.At[i]))), false
		}
		r.advance(t.place, run, int(i), depth)
	}
}

// sweepNulls, unlike the others, takes out of the selection the records that it reads. It counts them.
func sweepNulls(n *route.Node, run *route.Run, some *column.Selection) int {
	var nulls column.Selection
	nullWord.take(run, some, &nulls)
	if n != nil && !nulls.Empty() {
		n.NullEach(run.Row, &nulls)
	}
	return nulls.Count()
}

func sweepBooleans(n *route.Node, run *route.Run, some *column.Selection) {
	var trues column.Selection
	trueWord.take(run, some, &trues)
	falseWord.match(run, some)
	if n != nil {
		n.BoolEach(run.Row, &trues, true)
		n.BoolEach(run.Row, some, false)
	}
	some.Include(&trues)
}

// sweepNested sweeps objects or arrays, whichever are usual, unless that has lately failed on most.
func (r *Reader) sweepNested(t *turn, run *route.Run, some *column.Selection, depth int) {
	tried := some.Count()
	if depth+2 >= route.MaxDepth || !r.prepareNested(t) || t.nested.Rests() {
		*some = column.Selection{}
		return
	}
	if t.place != nil {
		t.place.ForgetEach(run.Row, some) // of two members with one key, the last counts
	}
	if t.usual == anObject {
		r.sweepObjects(t.objects, run, some, depth+1)
	} else {
		r.sweepArrays(t, run, some, depth+1)
	}
	t.nested.Review(tried-some.Count(), tried)
}

// maxUnread bounds the places that a reader makes for objects in which nothing is read.
const maxUnread = 64

// prepareNested reports whether the turn's usual values can be swept.
func (r *Reader) prepareNested(t *turn) bool {
	switch p := t.place; {
	case t.usual == anArray:
		if t.elements == nil {
			t.elements = &turn{usual: anObject}
			if p != nil {
				t.elements.place = p.each
			}
		}
		return p == nil || p.typing == nil && p.elements == nil && (p.each == nil || p.HasFlatElements())
	case p != nil:
		t.objects = p
		return p.typing == nil || p.typing.logical.Meaning == route.Plain
	case t.objects == nil && r.unread < maxUnread:
		t.objects = &place{Node: &route.Node{}}
		r.unread++
	}
	return t.objects != nil
}

// advance reads one value of one record.
func (r *Reader) advance(p *place, run *route.Run, i, depth int) {
	data := run.Data[:run.End[i]]
	end := skipSpace(data, int(run.At[i]))
	r.row, r.flat = run.Row+i, r.flat[:0]
	if p == nil {
		end = skip(data, end, depth)
	} else if c := at(data, end); c != '{' && c != '[' && p.simple() {
		end = r.scalar(p.Node, nil, data, end, r.row)
	} else {
		end = r.value(p, data, end, depth)
	}
	run.At[i] = uint32(end)
	if end < 0 || len(r.flat) > 0 {
		run.Leave(i)
	}
}
