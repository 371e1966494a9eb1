package decode

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// jsonFile is what the two ways of holding JSON, or masked vectors, in a text file have in common.
type jsonFile struct {
	*text
	vectors  bool
	columnar bool // it is one object that looks like a table of columns
	filled   bool // a record has been met
}

func (f *jsonFile) empty() bool { return !f.filled }

// recordReader returns what reads one record of the file.
func (f *jsonFile) recordReader(r *records) (func([]byte) *route.Rejection, error) {
	switch {
	case f.vectors:
		return r.readVector, nil
	case f.columnar && !readsNested(r.root):
		return nil, errColumnar
	}
	return r.readJSON, nil
}

func (f *jsonFile) sweeps(r *records) bool { return !f.vectors && r.json.Sweeps() }

// jsonRun is some records of a JSON file.
type jsonRun struct {
	from, to [RunRecords]uint32
	places   [RunRecords]int64
}

// linesFile has a record on each line.
type linesFile struct{ jsonFile }

func (f *linesFile) next(c *Chunk) (place int64, err error) {
	place, err = f.cut(c, func(data []byte, last bool) int {
		route.MendLineEnds(data, last)
		return bytes.LastIndexByte(data, '\n') + 1
	})
	f.filled = f.filled || len(bytes.TrimSpace(c.data)) > 0
	return place, err
}

type lineReader struct {
	*records
	readRecord func([]byte) *route.Rejection
	data       []byte // the unread lines
	line       int64
}

func (f *linesFile) compile(r *records) (chunkReader, error) {
	read, err := f.recordReader(r)
	lines := lineReader{records: r, readRecord: read}
	if f.sweeps(r) {
		return &lineSweeper{lineReader: lines}, err
	}
	return &lines, err
}

func (r *lineReader) start(c *Chunk) { r.data, r.line = c.data, c.first }

func (r *lineReader) more() bool { return len(r.data) > 0 }

var byteOrderMark = []byte("\ufeff")

func (r *lineReader) read() (place int64, blank bool, rejected *route.Rejection, err error) {
	var line []byte
	line, r.data, _ = bytes.Cut(r.data, newline)
	line = bytes.TrimPrefix(line, byteOrderMark) // of a file that was appended
	place, r.line = r.line, r.line+1
	if len(bytes.TrimSpace(line)) == 0 {
		return place, true, nil, nil
	}
	return place, false, r.readRecord(line), nil
}

type lineSweeper struct {
	lineReader
	run jsonRun
}

func (r *lineSweeper) sweep(b *column.Batch, alone func(*column.Batch) error) error {
	data, run, at, n := r.data, &r.run, 0, 0
	for ; n < min(b.Room(), RunRecords) && at < min(len(data), RunBytes); n++ {
		length := bytes.IndexByte(data[at:], '\n')
		if length < 0 {
			length = len(data) - at
		}
		run.from[n], run.to[n], run.places[n] = uint32(at), uint32(at+length), r.line+int64(n)
		at += length + len(newline)
	}
	err := r.sweepFile(data, run.from[:n], run.to[:n], run.places[:n], b, r.json.Sweep, func(i int) error {
		r.data, r.line = data[run.from[i]:], run.places[i]
		return alone(b)
	})
	r.data, r.line = data[min(at, len(data)):], run.places[n-1]+1
	return err
}
