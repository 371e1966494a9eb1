package jsonrec

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// records lists some records of a run. A byte indexes the run's arrays with no bounds check.
type records = []uint8

var everyRecord = func() (all [route.RunRecords]uint8) {
	for i := range all {
		all[i] = uint8(i)
	}
	return all
}()

// lists is the working memory for the objects at one depth.
type lists struct {
	starts                       [route.RunRecords]uint32
	waiting, open, matched, rest [route.RunRecords]uint8
	nested                       [route.RunRecords]uint8
}

// examples is the most objects of one place that a sweep learns from.
const examples = 2

// Sweeps reports whether Sweep can read the reader's records.
func (r *Reader) Sweeps() bool { return r.connect == nil && r.root.members != nil }

// Sweep reads what it can of a run.
func (r *Reader) Sweep(run *route.Run) {
	r.root.apply(nil)
	r.sweepObjects(r.root, run, everyRecord[:len(run.At)], 1)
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
	learned := 0
	for _, i := range stuck {
		if learned < examples && l.starts[i] < run.End[i] && !run.Left.Get(int(i)) {
			r.learnOrder(p, run.Data[:run.End[i]], int(l.starts[i]))
			learned++
		}
		run.Leave(int(i))
	}
	for i := 0; len(p.Writers()) > 0 && i < len(all); i++ {
		p.Opaque(run.Row + int(all[i]))
	}
}

// match moves past the lead those records that stand at it, and returns them.
func (l *lead) match(run *route.Run, some records, matched *[route.RunRecords]uint8) records {
	data, places, n := run.Data, run.Places(), 0
	size := uint(len(l.text))
	if size > 16 {
		for _, i := range some {
			if from := uint(places[i]); from+size <= uint(len(data)) && string(data[from:from+size]) == string(l.text) {
				places[i], matched[uint8(n)] = uint32(from+size), i
				n++
			}
		}
		return matched[:n]
	}
	for _, i := range some {
		if from := uint(places[i]); from+16 <= uint(len(data)) && l.heads((*[16]byte)(data[from:from+16])) {
			places[i], matched[uint8(n)] = uint32(from+size), i
			n++
		}
	}
	return matched[:n]
}

// sweepValues moves the records past the values that they stand at, or leaves them.
func (r *Reader) sweepValues(t *turn, run *route.Run, some records, depth int) {
	l, p, rest := r.lists[depth-1], t.place, some
	var to route.Short
	switch {
	case len(some) == 0:
		return
	case p != nil && p.members != nil && depth < route.MaxDepth:
		nested := l.nested[:0]
		rest = l.rest[:0]
		for _, i := range some {
			if place := int(run.At[i]); at(run.Data, place) == '{' && at(run.Data, place+1) != '}' {
				p.Forget(run.Row + int(i)) // of two members with one key, the last counts
				nested = append(nested, i)
			} else {
				rest = append(rest, i)
			}
		}
		r.sweepObjects(p, run, nested, depth+1)
	case p != nil && p.Booleans(run.Row) != nil:
		rest = sweepLiterals(run, some, &l.rest, p.Booleans(run.Row))
	case p == nil && t.strings:
		rest = sweepStrings(run, some, &l.rest, &to)
	case p == nil:
		rest = r.integers.sweep(run, some, &l.rest, &to)
	case t.strings && p.TakesTexts() && p.Leaf():
		rest = sweepStrings(run, some, &l.rest, to.Open(p.Node, run.Row))
	case !t.strings && p.TakesIntegers && p.Leaf():
		rest = r.integers.sweep(run, some, &l.rest, to.Open(p.Node, run.Row))
	}
	if p == nil {
		rest = sweepLiterals(run, rest, &l.rest, nil)
	}
	if 2*len(rest) > len(some) {
		if c := at(run.Data, int(run.At[rest[0]])); c != 'n' {
			t.strings = c == '"'
		}
	}
	for _, i := range rest {
		r.advance(p, run, int(i), depth)
	}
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

// sweep reads small integers, and returns the records with other values. It stores them if there is anywhere to.
func (k *integers) sweep(run *route.Run, some records, rest *[route.RunRecords]uint8, to *route.Short) records {
	data, places, n := run.Data, run.Places(), 0
	for j, i := range some {
		var word uint64
		if from := uint(places[i]); from+8 <= uint(len(data)) {
			word = binary.LittleEndian.Uint64(data[from : from+8])
		}
		k.words[uint8(j)] = word
	}
	readIntegers(k.words[:len(some)], k.sizes[:], k.numbers[:])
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

// sweepStrings does as much for strings with no escapes, which must be short to be stored.
func sweepStrings(run *route.Run, some records, rest *[route.RunRecords]uint8, to *route.Short) records {
	const window = column.MaxShort + 1
	data, places, n, longest := run.Data, run.Places(), 0, uint(longestPassed)
	if to.Cells != nil {
		longest = column.MaxShort
	}
	// Two loops, since the processor overlaps the turns of a short one better.
	var lengths [route.RunRecords]uint32
	for _, i := range some {
		lengths[i] = plainLength(data, uint(places[i])+1, longest)
	}
	states, presence, cells, masks := to.States, to.Presence, to.Cells, to.Masks
	for _, i := range some {
		from, length := uint(places[i])+1, uint(lengths[i])
		if from+length+window > uint(len(data)) || data[from-1] != '"' || data[from+length] != '"' || length > longest || masks>>(length&63)&1 != 0 {
			rest[uint8(n)] = i
			n++
			continue
		}
		places[i] = uint32(from + length + 1)
		if states != nil {
			states[i], presence[i] = column.Observed, column.Observed
		}
		if cells != nil {
			cells[i].SetShort((*[window]byte)(data[from:from+window]), int(length))
		}
	}
	return rest[:n]
}

// plainLength counts the bytes up to the first special one. It may stop short once it is past the longest, or near the end.
func plainLength(data []byte, from, longest uint) uint32 {
	at := from
	for ; at-from <= longest && at+8 <= uint(len(data)); at += 8 {
		if found := special(binary.LittleEndian.Uint64(data[at : at+8])); found != 0 {
			return uint32(at-from) + uint32(bits.TrailingZeros64(found))>>3
		}
	}
	return uint32(at - from)
}

// longestPassed bounds how far a record that was cut short is followed into the next ones.
const longestPassed = 1 << 10
