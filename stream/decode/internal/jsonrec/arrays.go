package jsonrec

import (
	"bytes"

	"pacstream/stream/decode/internal/route"
)

// sweepsArrays reports whether sweepArrays can read the arrays at a place, which may be nil.
func (p *place) sweepsArrays() bool {
	return p == nil || p.typing == nil && p.elements == nil && (p.each == nil || p.each.members != nil && p.HasFlatElements())
}

// sweepArrays reads arrays of objects, and returns the records with other values. It guesses that each element ends at its
// first closing brace. That is right just if the sweep of the element ends there too.
func (r *Reader) sweepArrays(t *turn, run *route.Run, some records, depth int) records {
	l := r.lists[depth-1]
	if l.elements == nil {
		l.elements = new(route.ElementRun)
	}
	e := l.elements
	starts := *run.Places()
	clear(e.Failed[:])
	for _, i := range some {
		if !r.gather(t, e, run, i, depth) {
			e.Failed[i] = true
		}
	}
	r.sweepElements(t, e, run.Data, depth)
	rest := l.rest[:0]
	for _, i := range some {
		if e.Failed[i] {
			run.At[i], rest = starts[i], append(rest, i)
		}
	}
	return rest
}

// gather moves a record past its array, and gives the elements their rows. If it fails, those stay unused.
func (r *Reader) gather(t *turn, e *route.ElementRun, run *route.Run, record uint8, depth int) bool {
	p, data, row := t.place, run.Data[:run.End[record]], run.Row+int(record)
	if at(data, int(run.At[record])) != '[' {
		return false
	}
	var array route.Array
	if p != nil {
		p.Forget(row) // of two members with one key, the last counts
		array = p.StartArray(row)
	}
	more, i := scanElement(data, int(run.At[record]), true)
	for ; more; more, i = scanElement(data, i, false) {
		if at(data, i) != '{' {
			return false
		}
		length := bytes.IndexByte(data[i:], '}') + 1
		if length == 0 {
			return false
		}
		if e.Due() {
			r.sweepElements(t, e, run.Data, depth)
		}
		element, kept := array.Next()
		if !kept && p != nil && p.each != nil {
			return false
		}
		e.Add(record, element, i, i+length)
		i += length
	}
	if i < 0 {
		return false
	}
	if p != nil {
		p.Opaque(row)
		array.End()
	}
	run.At[record] = uint32(i)
	return true
}

func (r *Reader) sweepElements(t *turn, e *route.ElementRun, data []byte, depth int) {
	e.Sweep(data, func(elements *route.Run) { r.sweepObjects(t.elements, elements, elements.All(), depth+2) })
}
