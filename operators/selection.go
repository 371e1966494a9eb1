package operators

import "pacstream/engine/column"

// Selection names some records of an input that has been read before, so that only they are read again.
type Selection struct {
	Schema  *column.Schema
	Offsets map[Source][]int64 // ascending
	// Take gets the records in batches that have no times, those of one source in order. It returns false to stop the reading.
	Take func(*Batch) bool
}
