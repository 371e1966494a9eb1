package decode

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/parquet"
	"pacstream/stream/decode/internal/route"
)

// parquetFile is cut into chunks of a batch each. They hold no data: each reader takes the columns that it needs.
type parquetFile struct {
	*parquet.File
	constants []parquet.Constant
	records   int64 // so far
}

func openParquet(s *source) (recordFile, error) {
	contents, err := s.randomAccess()
	if err != nil {
		return nil, err
	}
	file, err := parquet.Open(contents)
	return &parquetFile{File: file, constants: partitionValues(s.path)}, err
}

// partitionValues reads folders such as year=2024, in which Hive and Spark keep the columns that a table is partitioned by.
// The innermost comes first.
func partitionValues(path string) (constants []parquet.Constant) {
	for _, folder := range slices.Backward(strings.Split(filepath.ToSlash(filepath.Dir(path)), "/")) {
		name, value, found := strings.Cut(folder, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		switch {
		case !found || name == "":
		case value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL":
			constants = append(constants, parquet.Constant{Name: []byte(name)})
		default:
			constants = append(constants, parquet.Constant{Name: []byte(name), Value: append([]byte{}, value...)})
		}
	}
	return constants
}

func (f *parquetFile) next(c *Chunk) (place int64, err error) {
	c.rows, c.first = f.Next(column.MaxRows), f.records+1
	f.records += int64(c.rows.Len())
	if c.rows.Len() == 0 {
		return 0, io.EOF
	}
	return 0, nil
}

func (f *parquetFile) empty() bool { return f.records == 0 }

func (*parquetFile) locate(ordinal int64) string { return fmt.Sprintf(": record %d", ordinal) }

type parquetReader struct {
	*records
	rows    *parquet.Reader
	ordinal int64
	alone   int // rows that are not to be swept
}

func (f *parquetFile) compile(r *records) (chunkReader, error) {
	return &parquetReader{records: r, rows: f.NewReader(r.root, f.constants)}, nil
}

func (r *parquetReader) start(c *Chunk) {
	r.rows.Start(c.rows)
	r.ordinal, r.alone = c.first, 0
}

func (r *parquetReader) more() bool { return r.rows.Rest().Len() > 0 }

func (r *parquetReader) read() (place int64, blank bool, rejected *route.Rejection, err error) {
	rejected, err = r.rows.Read(r.target.Len)
	if rejected == nil && err == nil && r.changes != nil {
		if r.divert() {
			return r.read()
		}
		rejected = r.changes.finish(r.target.Len)
	}
	if err == nil {
		err = r.rows.Pass()
	}
	r.ordinal++
	return r.ordinal - 1, false, rejected, err
}

func (r *parquetReader) sweep(b *column.Batch, alone func(*column.Batch) error) error {
	if r.changes != nil || r.alone > 0 {
		r.alone = max(r.alone-1, 0)
		return alone(b)
	}
	r.begin(b)
	before := r.rows.Rest()
	swept, err := r.rows.Sweep(b)
	switch {
	case err != nil || swept == 0: // which reading a row by itself meets again, and words
		return alone(b)
	case r.tree.Ambiguous != nil: // only reading the rows one by one tells which it is
		for row := b.Len + swept - 1; row >= b.Len; row-- {
			b.Erase(row)
		}
		r.tree.Ambiguous, r.alone = nil, swept
		r.rows.Start(before)
		return nil
	}
	for range swept {
		b.Accept(r.ordinal)
		r.ordinal++
	}
	return nil
}
