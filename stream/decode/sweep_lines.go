package decode

import (
	"bytes"

	"pacstream/engine/column"
)

// lineRun holds the bounds and the numbers of some lines of a file.
type lineRun struct {
	from, to [RunRecords]uint32
	numbers  [RunRecords]int64
}

// sweepLines reads a run of JSON lines.
func (r *Reader) sweepLines(b *column.Batch) (err error) {
	data, l, at, n := r.data, &r.lines, 0, 0
	for ; n < min(b.Room(), RunRecords) && at < min(len(data), RunBytes); n++ {
		line, _, _ := bytes.Cut(data[at:], newline)
		l.from[n], l.to[n], l.numbers[n] = uint32(at), uint32(at+len(line)), r.next+int64(n)
		at += len(line) + len(newline)
	}
	run := r.startRun(data, l.from[:n], l.to[:n], b)
	if run != nil {
		r.json.Sweep(run)
		if r.tree.Ambiguous != nil { // only reading the lines one by one tells which it is
			r.tree.Ambiguous = nil
			run.LeaveAll()
		}
	}
	r.finishRun(run != nil, l.numbers[:n], b, func(i int) bool {
		r.data, r.next = data[l.from[i]:], l.numbers[i]
		err = r.readOne(b)
		return err == nil
	})
	r.data, r.next = data[min(at, len(data)):], l.numbers[n-1]+1
	return err
}
