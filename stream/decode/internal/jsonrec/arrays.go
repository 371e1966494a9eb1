package jsonrec

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// elementRun gathers the elements of many records' arrays, to be swept as if they were records.
type elementRun struct {
	route.Run
	from, to [route.RunRecords]uint32
	owners   [route.RunRecords]uint8 // the record of each
	count    int
	next     int // the row that follows theirs

	starts [route.RunRecords]uint32 // of each record's array
	failed [route.RunRecords]bool   // by record
}

// sweepsArrays reports whether sweepArrays can read the arrays at a place, which may be nil.
func (p *place) sweepsArrays() bool {
	return p == nil || p.typing == nil && p.elements == nil && (p.each == nil || p.each.members != nil && p.HasFlatElements())
}

// sweepArrays reads arrays of objects, and returns the records with other values. It guesses that each element ends at its
// first closing brace. That is right just if the sweep of the element ends there too.
func (r *Reader) sweepArrays(t *turn, run *route.Run, some records, depth int) records {
	l := r.lists[depth-1]
	if l.elements == nil {
		l.elements = new(elementRun)
	}
	e := l.elements
	e.starts = *run.Places()
	clear(e.failed[:])
	for _, i := range some {
		if !r.gather(t, e, run, i, depth) {
			e.failed[i] = true
		}
	}
	r.sweepElements(t, e, run.Data, depth)
	rest := l.rest[:0]
	for _, i := range some {
		if e.failed[i] {
			run.At[i], rest = e.starts[i], append(rest, i)
		}
	}
	return rest
}

// gather moves a record past its array, and gives the elements their rows. If it fails, those stay unused.
func (r *Reader) gather(t *turn, e *elementRun, run *route.Run, record uint8, depth int) bool {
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
		if e.count == route.RunRecords || e.next%column.MaxRows == 0 { // where the columns' arrays may move
			r.sweepElements(t, e, run.Data, depth)
		}
		element, kept := array.Next()
		if !kept && p != nil && p.each != nil {
			return false
		}
		n := uint8(e.count)
		e.from[n], e.to[n], e.owners[n] = uint32(i), uint32(i+length), record
		e.count, e.next, i = e.count+1, element+1, i+length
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

func (r *Reader) sweepElements(t *turn, e *elementRun, data []byte, depth int) {
	if e.count == 0 {
		return
	}
	e.Start(data, e.from[:e.count], e.to[:e.count], max(e.next-e.count, 0))
	r.sweepObjects(t.elements, &e.Run, everyRecord[:e.count], depth+2)
	e.Finish()
	for i := e.NextLeft(0); i < e.count; i = e.NextLeft(i + 1) {
		e.failed[e.owners[i]] = true
	}
	e.count = 0
}
