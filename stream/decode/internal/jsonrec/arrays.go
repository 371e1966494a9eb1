package jsonrec

import (
	"bytes"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// mostElements bounds the elements of one sweep. Only a record far larger than a run has more.
const mostElements = 1 << 17

// element is where one is guessed to lie, and the record that has it.
type element = struct{ from, to, owner uint32 }

// arrays is the working memory for the arrays at one depth.
type arrays struct {
	found  []element                // every array's first, then every second, and so on
	counts [route.RunRecords]uint32 // of each record

	// The whole arrays in order, and their elements in the order of their rows.
	records  [route.RunRecords]uint8
	rows     [route.RunRecords]int32
	lengths  [route.RunRecords]uint64
	starts   [route.RunRecords + 1]int
	from, to []uint32
	owners   []uint8

	run    route.Run // of elements
	failed column.Selection
}

// sweepArrays sweeps the elements of arrays of objects as if they were records. It guesses where each ends by its braces
// alone, whatever strings hold them. That is right just if the sweep of the element ends there too.
func (r *Reader) sweepArrays(t *turn, run *route.Run, some *column.Selection, depth int) {
	for len(r.arrays) <= depth {
		r.arrays = append(r.arrays, nil)
	}
	if r.arrays[depth] == nil {
		r.arrays[depth] = new(arrays)
	}
	a, starts, tried := r.arrays[depth], *run.Places(), *some
	a.find(run, some)
	a.failed = column.Selection{}
	for done, total := 0, a.arrange(run.Row, some); done < total; {
		count, row := total-done, 0
		if t.place != nil {
			count, row = t.place.PutArrays(a.rows[done:total], column.AllObserved[:], a.lengths[done:total])
		}
		if count == 0 {
			a.failed.Add(a.records[done])
			done++
			continue
		}
		r.sweepElements(t.elements, a, run.Data, a.starts[done], a.starts[done+count], row, depth)
		done += count
	}
	some.Exclude(&a.failed) // their elements' rows stay unused
	tried.Exclude(some)
	rewind(run, &tried, &starts)
}

func (r *Reader) sweepElements(t *turn, a *arrays, data []byte, from, to, row, depth int) {
	for ; from < to; from, row = from+route.RunRecords, row+route.RunRecords {
		count := min(to-from, route.RunRecords)
		a.run.Start(data, a.from[from:from+count], a.to[from:from+count], row)
		all := column.SelectFirst(count)
		r.sweepValues(t, &a.run, &all, depth)
		a.run.Finish()
		for i := a.run.NextLeft(0); i < count; i = a.run.NextLeft(i + 1) {
			a.failed.Add(a.owners[from+i])
		}
	}
}

// find lists the elements, and keeps the records selected that then stand past a whole array. It goes on in all arrays
// at once, so that neither a search nor a branch waits for the one before.
func (a *arrays) find(run *route.Run, some *column.Selection) {
	data, places, found := run.Data, run.Places(), a.found[:0]
	var empty column.Selection
	arrayOpen.match(run, some)
	arrayEnd.take(run, some, &empty)
	for i := range some.All() {
		found = append(found, element{uint32(skipSpace(data, int(places[i]))), run.End[i], uint32(i)})
	}
	clear(a.counts[:])
	for done := 0; done < len(found) && len(found) < mostElements; {
		count := len(found)
		found = slices.Grow(found, count-done)[:2*count-done]
		round := found[done:count]
		closeBraces(data, round)
		done = count
		for _, e := range round {
			i, after := uint8(e.owner), skipSpace(data, int(e.to))
			a.counts[i]++
			places[i], found[count] = uint32(after), element{uint32(skipSpace(data, after+1)), run.End[i], e.owner}
			count += column.OneIf(at(data, after) == ',')
		}
		found = found[:count]
	}
	a.found = found
	arrayEnd.match(run, some)
	some.Include(&empty)
}

// arrange puts the elements of each selected record together, and counts the records.
func (a *arrays) arrange(firstRow int, some *column.Selection) (count int) {
	var next [route.RunRecords]uint32
	var total uint32
	for i := range some.All() {
		n := uint8(count)
		a.records[n], a.rows[n], a.lengths[n], next[i] = i, int32(firstRow+int(i)), uint64(a.counts[i]), total
		count, total = count+1, total+a.counts[i]
		a.starts[count] = int(total)
	}
	a.from, a.to, a.owners = resized(a.from, total), resized(a.to, total), resized(a.owners, total)
	from, to, owners := a.from, a.to, a.owners
	for _, e := range a.found {
		if i := uint8(e.owner); some.Has(i) {
			row := next[i]
			from[row], to[row], owners[row], next[i] = e.from, e.to, i, row+1
		}
	}
	return count
}

func resized[T any](values []T, length uint32) []T {
	return slices.Grow(values[:0], int(length))[:length]
}

// closeBraces draws back the end of each element to the brace that closes its first character. If there is none, or
// perhaps if it is near the end of the data, the element becomes empty.
func closeBraces(data []byte, elements []element) {
	if bitmap.HasAVX2 {
		closeBracesAVX2(data, elements)
		return
	}
	closeBracesPortable(data, elements)
}

func closeBracesPortable(data []byte, elements []element) {
	for i := range elements {
		e := &elements[i]
		text := data[:e.to]
		e.to = e.from
		if at(text, int(e.from)) != '{' {
			continue
		}
		for end, depth := int(e.from)+1, 1; ; {
			length := bytes.IndexByte(text[end:], '}')
			if length < 0 {
				break
			}
			if bytes.IndexByte(text[end:end+length], '{') >= 0 {
				depth += bytes.Count(text[end:end+length], []byte{'{'})
			}
			end, depth = end+length+1, depth-1
			if depth == 0 {
				e.to = uint32(end)
				break
			}
		}
	}
}
