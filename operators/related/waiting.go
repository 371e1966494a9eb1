package related

import (
	"encoding/binary"
	"slices"
)

// waiting holds the rows whose time has not yet come, as a heap of runs.
type waiting struct {
	runs   []*run
	bytes  int64
	serial int64 // of the last run
}

// run is what is left of a Run.
type run struct {
	row            // the first
	data, after    []byte
	origins        *Origins
	source, origin int
	serial         int64
	warmed         int // of its rows, those whose slots are likely to be in the cache
	held           int // the bytes that its data keeps from being freed
}

type row struct {
	time  int64
	place uint64
	body  []byte
}

func (r *run) readRow() {
	offset, rest := cutNumber(r.data[8:])
	r.time, r.place = int64(binary.LittleEndian.Uint64(r.data)), r.origins.place(r.origin, int64(offset))
	r.body, r.after = cutSized(rest)
}

// before puts the input last among rows of equal time, so that a record finds those of other sources at its own time.
func (r *run) before(other *run) bool {
	switch {
	case r.time != other.time:
		return r.time < other.time
	case r.source != other.source:
		return r.source > other.source
	case r.place != other.place:
		return r.place < other.place
	}
	return r.serial < other.serial
}

func (w *waiting) push(r *run) {
	r.readRow()
	r.held, w.bytes, w.runs = len(r.data), w.bytes+int64(len(r.data)), append(w.runs, r)
	for i := len(w.runs) - 1; i > 0 && r.before(w.runs[(i-1)/2]); i = (i - 1) / 2 {
		w.runs[i], w.runs[(i-1)/2] = w.runs[(i-1)/2], r
	}
}

// next passes over the earliest row, which is that of the first run.
func (w *waiting) next() {
	r := w.runs[0]
	w.bytes, r.data = w.bytes-int64(len(r.data)-len(r.after)), r.after
	switch last := len(w.runs) - 1; {
	case len(r.data) == 0:
		r = w.runs[last]
		w.runs[0] = r
		w.runs[last], w.runs = nil, w.runs[:last]
	case len(r.data) < r.held/64: // One row from the far future must not keep the rest.
		r.data, r.held = slices.Clone(r.data), len(r.data)
		fallthrough
	default:
		r.readRow()
	}
	for i := 0; 2*i+1 < len(w.runs); {
		child := 2*i + 1
		if child+1 < len(w.runs) && w.runs[child+1].before(w.runs[child]) {
			child++
		}
		if !w.runs[child].before(r) {
			return
		}
		w.runs[i], w.runs[child], i = w.runs[child], r, child
	}
}
