package decode

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// NumberValues gives each record an offset of its own. It changes only a JSON file that is not in lines, whose values may
// share a line and are then numbered from 1. It must come before Next and NewReader.
func (f *File) NumberValues() {
	if values, ok := f.format.(*valuesFile); ok {
		values.numbered = true
	}
}

// ReadAt adds the record at an offset to the batch, which is not full, and decodes none of those that it passes over.
// Offsets must rise. It returns false if the chunk ends before that one.
func (r *Reader) ReadAt(offset int64, b *column.Batch) (inChunk bool, err error) {
	r.skips = r.skips[:0]
	if err := r.chunk.seek(offset); err != nil {
		return false, r.file.errorAt(offset, err)
	}
	if !r.chunk.more() {
		return false, nil
	}
	return true, r.readOne(b)
}

// Skipped reports whether the last ReadAt met a record, and skipped it.
func (r *Reader) Skipped() bool { return len(r.skips) > 0 }

func (r *lineReader) seek(line int64) error {
	for ; r.line < line && r.more(); r.line++ {
		_, r.data, _ = bytes.Cut(r.data, newline)
	}
	return nil
}

func (r *valueReader) seek(place int64) error {
	for r.more() && r.place() < place {
		r.pass()
	}
	return nil
}

func (r *rowReader) seek(line int64) error {
	r.rows.SkipTo(line)
	return nil
}

func (r *parquetReader) seek(ordinal int64) error {
	r.ordinal += r.rows.Skip(ordinal - r.ordinal)
	return nil
}

// avroSkipper finds where a container's records end.
type avroSkipper struct {
	reader  *avro.Reader
	program *avro.Program
}

func newAvroSkipper(f *containerFile) avroSkipper {
	nothing := route.NewTree(nil).Root()
	return avroSkipper{avro.NewReader(nothing), avro.Compile(f.Schema, nothing)}
}

func (r *blockReader) seek(ordinal int64) error {
	if r.ordinal+r.left <= ordinal {
		r.ordinal, r.left = r.ordinal+r.left, 0
		for ; len(r.blocks) > 0 && r.ordinal+r.blocks[0].count <= ordinal; r.blocks = r.blocks[1:] {
			r.ordinal += r.blocks[0].count
		}
		if len(r.blocks) == 0 {
			return nil
		}
		if err := r.beginBlock(); err != nil {
			return err
		}
	}
	for ; r.ordinal < ordinal; r.left, r.ordinal = r.left-1, r.ordinal+1 {
		r.at, _ = r.skipper.reader.Read(r.skipper.program, r.block, r.at, 0) // An earlier reading would have stopped at a malformed one.
	}
	return nil
}
