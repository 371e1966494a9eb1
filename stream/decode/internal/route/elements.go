package route

import "pacstream/engine/column"

// ElementRun gathers the elements of the arrays in a run, to be swept as if they were records. If they are kept, the
// node must have flat elements.
type ElementRun struct {
	// Failed marks the records of which an element was left. It is for the caller to clear.
	Failed [RunRecords]bool

	run      Run
	from, to [RunRecords]uint32
	owners   [RunRecords]uint8 // the record of each
	count    int
	next     int // the row that follows theirs
}

// Due reports whether Sweep must come before the next element gets its row, at which the columns' arrays may move.
func (e *ElementRun) Due() bool { return e.count == RunRecords || e.next%column.MaxRows == 0 }

// Add takes a record's element, with the row that Array.Next gave it.
func (e *ElementRun) Add(record uint8, row, from, to int) {
	n := uint8(e.count)
	e.from[n], e.to[n], e.owners[n] = uint32(from), uint32(to), record
	e.count, e.next = e.count+1, row+1
}

// Sweep has the gathered elements read, and forgets them.
func (e *ElementRun) Sweep(data []byte, sweep func(*Run)) {
	if e.count == 0 {
		return
	}
	e.run.Start(data, e.from[:e.count], e.to[:e.count], max(e.next-e.count, 0))
	sweep(&e.run)
	e.run.Finish()
	for i := e.run.NextLeft(0); i < e.count; i = e.run.NextLeft(i + 1) {
		e.Failed[e.owners[i]] = true
	}
	e.count = 0
}
