package related

import (
	"slices"

	"pacstream/engine/spare"
)

// waiting holds the rows whose time has not yet come, as a heap of runs.
type waiting struct {
	heap   []queued
	bytes  int64
	serial int64 // of the last run
}

// queued has the time of a run's first row at hand, since that settles nearly every comparison.
type queued struct {
	time int64
	*run
}

// run is what is left of a Run.
type run struct {
	row
	base           base
	data           []byte // the rows
	from, to       int    // where the first that is left lies
	bodyAt         int
	ahead          int           // the first whose bucket has not been prefetched
	memory         *spare.Shared // that holds the data
	origins        *Origins
	source, origin int
	serial         int64
}

// row says when and where a record is.
type row struct {
	time   int64
	place  uint64
	judged bool
}

func (s *Joiner) newRun(source, origin int, data []byte) *run {
	r := &run{origins: &s.origins[source], source: source, origin: origin}
	r.base, r.data = cutBase(data)
	return r
}

// readRow moves on to the next row.
func (r *run) readRow() {
	data := r.data[r.to:]
	h := header(wordAt(data))
	time, offset := r.base.locate(data)
	r.time, r.place, r.judged = time, r.origins.place(r.origin, offset), h&isJudged != 0
	r.from, r.bodyAt, r.to = r.to, r.to+h.bodyAt(), r.to+h.rowLength()
}

func (r *run) body() []byte { return r.data[r.bodyAt:r.to] }

// before puts the input last among rows of equal time, so that a record finds those of other sources at its own time.
func (q *queued) before(other *queued) bool {
	switch {
	case q.time != other.time:
		return q.time < other.time
	case q.source != other.source:
		return q.source > other.source
	case q.place != other.place:
		return q.place < other.place
	}
	return q.serial < other.serial
}

func (w *waiting) push(r *run) {
	r.readRow()
	q := queued{r.time, r}
	w.bytes, w.heap = w.bytes+int64(len(r.data)), append(w.heap, q)
	for i := len(w.heap) - 1; i > 0 && q.before(&w.heap[(i-1)/2]); i = (i - 1) / 2 {
		w.heap[i], w.heap[(i-1)/2] = w.heap[(i-1)/2], q
	}
}

// next passes over the earliest row, which is that of the first run.
func (w *waiting) next() {
	heap := w.heap
	r := heap[0].run
	w.bytes -= int64(r.to - r.from)
	if last := len(heap) - 1; r.to == len(r.data) {
		heap[0], heap[last], heap = heap[last], queued{}, heap[:last]
		w.heap = heap
		r.memory.Done()
	} else {
		r.readRow()
		heap[0].time = r.time
		if len(r.data)-r.from < len(r.data)/64 {
			r.trim()
		}
	}
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		switch {
		case child+1 == len(heap):
		case heap[child+1].time != heap[child].time: // Which is earlier cannot be foreseen, so this takes no branch.
			child += int(uint64(heap[child+1].time-heap[child].time) >> 63)
		case heap[child+1].before(&heap[child]):
			child++
		}
		if !heap[child].before(&heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// trim lets go of the rows that were taken from a run, so that one from the far future does not keep them all.
func (r *run) trim() {
	r.data, r.from, r.bodyAt, r.to, r.ahead = slices.Clone(r.data[r.from:]), 0, r.bodyAt-r.from, r.to-r.from, max(r.ahead-r.from, 0)
	r.memory.Done()
	r.memory = nil
}
