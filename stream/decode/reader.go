package decode

import (
	"bytes"
	"errors"
	"fmt"

	"pacstream/engine/column"
	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
	"pacstream/stream/decode/internal/table"
)

// Reader decodes a file's chunks for one goroutine.
type Reader struct {
	*records
	file  *File
	skips []Skip

	chunk *Chunk
	parts []part // not yet begun
	data  []byte // the unread lines, or the current block
	at    int    // in the block
	left  int64  // records in the block
	next  int64  // line or ordinal

	lines    lineRun
	table    *table.Reader
	program  *avro.Program
	inflater *avro.Inflater
}

// NewReader returns a reader that fills batches of the schema.
func (f *File) NewReader(schema *column.Schema) (*Reader, error) {
	input := f.input
	if f.shape == tableRows {
		input.Envelope = schemas.NoEnvelope
	}
	r := &Reader{records: newRecords(input), file: f}
	for index, field := range schema.Fields {
		r.add(index, field)
	}
	r.prepare()
	switch f.shape {
	case avroBlocks:
		r.program, r.inflater = avro.Compile(f.container.Schema, r.root), f.container.NewInflater()
	case tableRows:
		var err error
		if r.table, err = table.NewReader(f.layout, r.root); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return r, nil
}

// Start begins a chunk, which it never changes.
func (r *Reader) Start(c *Chunk) {
	r.chunk, r.parts, r.next, r.data, r.at, r.left = c, c.parts, c.first, nil, 0, 0
	switch r.file.shape {
	case tableRows:
		r.table.Start(c.data, c.first)
	case jsonLines, vectorLines:
		r.data = c.data
	}
}

func (r *Reader) more() bool {
	switch r.file.shape {
	case tableRows:
		return r.table.More()
	case jsonLines, vectorLines:
		return len(r.data) > 0
	}
	return r.left > 0 || len(r.parts) > 0
}

// Read fills the empty batch, without sealing it, and returns the records skipped on the way, which are valid until
// the next call. More says that the chunk has further records. An error stops the whole input.
func (r *Reader) Read(b *column.Batch) (skips []Skip, more bool, err error) {
	r.skips, r.tree.Ambiguous = r.skips[:0], nil
	sweeps := r.file.shape == jsonLines && r.json.Sweeps()
	for !b.Full() && len(r.skips) < column.MaxRows && r.more() {
		if sweeps {
			err = r.sweepLines(b)
		} else {
			err = r.readOne(b)
		}
		if err != nil {
			return r.skips, false, err
		}
	}
	return r.skips, r.more(), nil
}

func (r *Reader) readOne(b *column.Batch) (err error) {
	r.begin(b)
	var blank bool
	var rejected *route.Rejection
	place := r.next
	switch r.file.shape {
	case tableRows:
		blank, rejected, err = r.table.Read(b.Len)
		place = r.table.Line
	case avroBlocks:
		blank, rejected, err = r.readFromBlock(b.Len)
	case jsonValues:
		value := r.parts[0]
		r.parts, place = r.parts[1:], r.chunk.first+value.count
		rejected = r.readText(r.chunk.data[value.from:value.to], b.Len)
	default:
		var line []byte
		line, r.data, _ = bytes.Cut(r.data, newline)
		r.next++
		if blank = len(bytes.TrimSpace(line)) == 0; !blank {
			rejected = r.readText(line, b.Len)
		}
	}
	if field := r.tree.Ambiguous; field != nil && err == nil {
		err = fmt.Errorf("%s holds a date like 01/02/2024, whose parts could be in more than one order: give the field a layout, such as %q or %q",
			field.Path, "%d/%m/%Y", "%m/%d/%Y")
	}
	if err != nil {
		b.Discard()
		return r.file.errorAt(place, err)
	}
	var skip Skip
	if !blank && r.end(b, place, rejected, &skip) {
		r.skips = append(r.skips, skip)
	}
	return nil
}

func (r *Reader) readText(record []byte, row int) *route.Rejection {
	if r.file.input.Format == schemas.Vector {
		return r.vector.read(record, row)
	}
	return r.readJSON(record, row)
}

// readFromBlock stops the file at a malformed record, since nothing says where the next one starts.
func (r *Reader) readFromBlock(row int) (blank bool, rejected *route.Rejection, err error) {
	if r.left == 0 {
		block := r.parts[0]
		r.parts, r.at, r.left = r.parts[1:], 0, block.count
		if r.data, err = r.inflater.Inflate(r.chunk.data[block.from:block.to]); err != nil {
			return false, nil, err
		}
	}
	if blank = r.left == 0; !blank {
		if r.at, rejected = r.readAvro(r.program, r.data, r.at, row); rejected != nil && rejected.Kind != route.NotAnObject {
			return false, nil, fmt.Errorf("%s: %s", rejected.Kind, rejected.Detail)
		}
		r.left, r.next = r.left-1, r.next+1
	}
	if r.left == 0 && r.at < len(r.data) {
		return false, nil, errors.New("the Avro file is damaged: bytes follow the last record of a block")
	}
	return blank, rejected, nil
}
