package decode

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"pacstream/engine/column"
)

// Reader decodes a file's chunks for one goroutine.
type Reader struct {
	*records
	file  *File
	chunk chunkReader
	skip  Skip
	skips []Skip
	alone func(*column.Batch) error // readOne, bound once so that sweeping allocates nothing

	reported map[*column.Writer]column.Notations // to the file
	doubt    error                               // the first no-break space that a rule depends on
}

// NewReader returns a reader that fills batches of the schema.
func (f *File) NewReader(schema *column.Schema) (_ *Reader, err error) {
	r := &Reader{records: newRecords(f.input, &f.notes), file: f, reported: map[*column.Writer]column.Notations{}}
	for index, field := range schema.Decoded() {
		r.add(index, field)
	}
	r.prepare(f.input, schema)
	r.alone = r.readOne
	r.onDoubt = func(field column.Path, place int64) {
		if r.doubt == nil {
			r.doubt = f.errorAt(place, errors.New(noBreakDoubt(field)))
		}
	}
	r.chunk, err = f.format.compile(r.records)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return r, nil
}

// Start begins a chunk, which it never changes.
func (r *Reader) Start(c *Chunk) { r.chunk.start(c) }

// Read fills the empty batch, without sealing it, and returns the records skipped on the way, which are valid until
// the next call. More says that the chunk has further records. An error stops the whole input.
func (r *Reader) Read(b *column.Batch) (skips []Skip, more bool, err error) {
	r.skips, r.tree.Ambiguous, r.doubt = r.skips[:0], nil, nil
	sweeper, sweeps := r.chunk.(chunkSweeper)
	for err == nil && !b.Full() && len(r.skips) < column.MaxRows && r.chunk.more() {
		if sweeps {
			err = sweeper.sweep(b, r.alone)
		} else {
			err = r.readOne(b)
		}
	}
	if err == nil {
		b.Compose()
		err = cmp.Or(r.doubt, r.checkNotations())
	}
	return r.skips, err == nil && r.chunk.more(), err
}

func (r *Reader) readOne(b *column.Batch) error {
	if r.target != b || r.changes != nil { // nothing else is left from the last record
		r.begin(b)
	}
	place, blank, rejected, err := r.chunk.read()
	if field := r.tree.Ambiguous; field != nil && err == nil {
		err = fmt.Errorf("%s holds %s", field.Path, ambiguities[r.tree.Ambiguity])
	}
	if err != nil {
		r.restart()
		return r.file.errorAt(place, err)
	}
	switch {
	case blank:
	case rejected == nil && r.changes == nil && !r.tombstone:
		b.Accept(place)
	case r.end(place, rejected, &r.skip):
		r.skips = append(r.skips, r.skip)
	}
	return nil
}

const unitAdvice = `give the field a unit if it counts from 1970, such as ms, or d for Debezium's dates; or a layout, such as "%Y" or "%Y%m%d%H"`

var ambiguities = map[column.Ambiguity]string{
	column.DateOrder:   `a date like 01/02/2024, whose parts could be in more than one order: give the field a layout, such as "%d/%m/%Y" or "%m/%d/%Y"`,
	column.UnknownUnit: "a number whose meaning as a time is in doubt: " + unitAdvice,
}

// notations gathers, from all readers of a file, how each field's bare numbers were read as times.
type notations struct {
	sync.Mutex
	byField map[string]column.Notations
}

// checkNotations fails once a field has had two. It names no line, since that would depend on which reader was first.
func (r *Reader) checkNotations() error {
	n := &r.file.notations
	for _, w := range r.tree.Writers() {
		if w.Inferred == 0 || r.reported[w] == w.Inferred {
			continue
		}
		name := w.Field().Path.String()
		n.Lock()
		n.byField[name] |= w.Inferred
		mixed := n.byField[name].Mixed()
		n.Unlock()
		if mixed {
			return fmt.Errorf("%s: %s holds numbers that would be times in different units: %s", r.file.name, name, unitAdvice)
		}
		r.reported[w] = w.Inferred
	}
	return nil
}
