package jsonrec

import (
	"encoding/binary"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// records lists some records of a run.
type records = []uint8

// lists is the working memory for the objects at one depth.
type lists struct {
	starts, lengths              [route.RunRecords]uint32
	waiting, open, matched, rest [route.RunRecords]uint8
	nested                       [route.RunRecords]uint8
	elements                     *route.ElementRun
}

// restingRuns is for how many runs a turn skips a way of reading that has failed on most of its values.
const restingRuns = 64

// examples is the most objects of one place that a sweep learns from.
const examples = 2

// Sweeps reports whether Sweep can read the reader's records.
func (r *Reader) Sweeps() bool { return r.root.members != nil }

// Sweep reads what it can of a run.
func (r *Reader) Sweep(run *route.Run) {
	r.root.apply(nil)
	typed := r.connect != nil && r.unwrapRun(run)
	r.root.SuspectBase64(r.Base64Decimals && !typed)
	r.sweepObjects(r.root, run, run.All(), 1)
	r.root.SuspectBase64(false)
	for i, place := range run.At {
		if end := run.End[i]; place < end {
			run.At[i] = uint32(skipSpace(run.Data[:end], int(place)))
		}
	}
	run.Finish()
}

// sweepObjects moves the records past the objects that they stand at, or leaves them.
func (r *Reader) sweepObjects(p *place, run *route.Run, all records, depth int) {
	for len(r.lists) < depth {
		r.lists = append(r.lists, new(lists))
	}
	l, places := r.lists[depth-1], run.Places()
	l.starts = *places
	waiting, open := append(l.waiting[:0], all...), l.open[:0]
	for t := 0; t < len(p.order.firsts) && len(waiting) > 0; t++ {
		matched := p.order.firsts[t].match(run, waiting, &l.matched)
		if len(matched) == len(waiting) {
			waiting = nil
		} else {
			waiting = slices.DeleteFunc(waiting, func(i uint8) bool { return places[i] != l.starts[i] })
		}
		open = append(open, matched...)
		r.sweepValues(&p.order.firsts[t], run, matched, depth)
	}
	for t := range p.order.others {
		r.sweepValues(&p.order.others[t], run, p.order.others[t].match(run, open, &l.matched), depth)
	}
	stuck := append(l.rest[:0], waiting...)
	for _, i := range open {
		if end := skipSpace(run.Data, int(places[i])); at(run.Data, end) == '}' {
			places[i] = uint32(end + 1)
		} else {
			stuck = append(stuck, i)
		}
	}
	for i := 0; p.Watched() && i < len(all); i++ {
		p.Opaque(run.Row + int(all[i]))
	}
	learned := 0
	for _, i := range stuck {
		if learned < examples && l.starts[i] < run.End[i] && !run.Left.Get(int(i)) {
			r.learnOrder(p, run.Data[:run.End[i]], int(l.starts[i]))
			learned++
		}
		if p.members != nil {
			run.Leave(int(i))
			continue
		}
		places[i] = l.starts[i] // nothing within the object is read, so nothing was written
		r.advance(p, run, int(i), depth-1)
	}
}

// sweepValues moves the records past the values that they stand at, or leaves them.
func (r *Reader) sweepValues(t *turn, run *route.Run, some records, depth int) {
	l, p, rest := r.lists[depth-1], t.place, some
	var to route.Short
	var n *route.Node
	if p != nil {
		n = p.Node
	}
	switch {
	case len(some) == 0:
		return
	case t.elements != nil && t.irregular == 0 && depth+2 < route.MaxDepth && p.sweepsArrays():
		learned := len(t.elements.order.firsts) > 0
		rest = r.sweepArrays(t, run, some, depth)
		if 2*len(rest) > len(some) && learned && at(run.Data, int(run.At[rest[0]])) == '[' {
			t.irregular = restingRuns
		}
	case t.objects != nil && depth < route.MaxDepth && (p == nil || p.typing == nil || p.typing.logical.Meaning == route.Plain):
		nested := l.nested[:0]
		rest = l.rest[:0]
		for _, i := range some {
			if place := int(run.At[i]); at(run.Data, place) == '{' && at(run.Data, place+1) != '}' {
				t.objects.Forget(run.Row + int(i)) // of two members with one key, the last counts
				nested = append(nested, i)
			} else {
				rest = append(rest, i)
			}
		}
		r.sweepObjects(t.objects, run, nested, depth+1)
	case p != nil && !p.simple():
	case p != nil && p.Booleans(run.Row) != nil:
		rest = sweepLiterals(run, some, &l.rest, p.Booleans(run.Row))
	case t.strings:
		rest = l.sweepStrings(n, run, some)
	case p != nil && p.ReadsArray():
	case t.wide > 0 || p != nil && (!p.TakesIntegers || !p.Leaf()):
		if bitmap.HasAVX2 && p != nil && p.TakesFractions && p.Leaf() {
			rest = r.integers.sweep(readDecimals, run, some, &l.rest, to.Open(n, run.Row))
		}
		rest = l.sweepNumbers(n, run, rest)
	default:
		if p != nil {
			to.Open(n, run.Row)
		}
		rest = r.integers.sweep(readIntegers, run, some, &l.rest, &to)
		others := len(rest)
		rest = l.sweepNumbers(n, run, rest)
		if 2*(others-len(rest)) > len(some) {
			t.wide = restingRuns
		}
	}
	if p == nil {
		rest = sweepLiterals(run, rest, &l.rest, nil)
	}
	t.wide, t.irregular = max(t.wide-1, 0), max(t.irregular-1, 0)
	if 2*len(rest) > len(some) {
		if c := at(run.Data, int(run.At[rest[0]])); c != 'n' {
			t.strings = c == '"'
		}
	}
	for _, i := range rest {
		r.noteNested(t, run.Data, int(run.At[i]))
		r.advance(p, run, int(i), depth)
	}
}

// maxUnread bounds the places that a reader makes for objects in which nothing is read.
const maxUnread = 64

// noteNested prepares the turn to sweep objects, or arrays of them, if it stands at one.
func (r *Reader) noteNested(t *turn, data []byte, i int) {
	switch c, p := at(data, i), t.place; {
	case c == '{' && t.objects == nil:
		t.objects = r.orUnread(p)
	case c != '[' || t.elements != nil || at(data, skipSpace(data, i+1)) != '{':
	case p == nil:
		t.elements = r.orUnread(nil)
	default:
		t.elements = r.orUnread(p.each)
	}
}

// orUnread puts a place with no columns in place of nil, unless there are too many.
func (r *Reader) orUnread(p *place) *place {
	if p != nil || r.unread == maxUnread {
		return p
	}
	r.unread++
	return &place{Node: &route.Node{}}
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

// integers is the kernel's input and output.
type integers struct {
	words, sizes [route.RunRecords]uint64
	numbers      [route.RunRecords]float64
}

// sweep reads the numbers that the kernel takes, and returns the records with other values. It stores them if there is anywhere to.
func (k *integers) sweep(kernel func(words, sizes []uint64, numbers []float64), run *route.Run, some records, rest *[route.RunRecords]uint8, to *route.Short) records {
	data, places, n := run.Data, run.Places(), 0
	for j, i := range some {
		var word uint64
		if from := uint(places[i]); from+8 <= uint(len(data)) {
			word = binary.LittleEndian.Uint64(data[from : from+8])
		}
		k.words[uint8(j)] = word
	}
	kernel(k.words[:len(some)], k.sizes[:], k.numbers[:])
	states, presence, numbers := to.States, to.Presence, to.Numbers
	for j, i := range some {
		size := k.sizes[uint8(j)]
		places[i] += uint32(size)
		if size == 0 {
			rest[uint8(n)] = i
			n++
		} else if numbers != nil {
			states[i], presence[i], numbers[i] = column.Observed, column.Observed, k.numbers[uint8(j)]
		}
	}
	return rest[:n]
}
