// Package parquet reads Parquet files into columns. It takes the format's structures and encodings from parquet-go, and
// keeps the pages itself, so that any number of goroutines can read the rows of one row group.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"pacstream/stream/decode/internal/route"
)

// Magic starts and ends a file.
const Magic = "PAR1"

// The limits on a file.
const (
	maxFooter = 64 << 20
	maxPage   = 256 << 20 // bytes, compressed or not
	maxValues = 1 << 25   // in a page
	maxDepth  = 100       // of the schema, in which a list takes two levels
)

var errDamaged = errors.New("the Parquet file is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errDamaged, fmt.Sprintf(format, args...))
}

// footer is the part of format.FileMetaData that reading needs. The statistics would cost far more than the rest.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	RowGroups []struct {
		Columns []chunkPlace `thrift:"1,required"`
		Rows    int64        `thrift:"3,required"`
	} `thrift:"4,required"`
}

type chunkPlace struct {
	OtherFile string `thrift:"1,optional"`
	Meta      struct {
		Codec      format.CompressionCodec `thrift:"4,required"`
		Values     int64                   `thrift:"5,required"`
		Size       int64                   `thrift:"7,required"`
		Data       int64                   `thrift:"9,required"`
		Dictionary int64                   `thrift:"11,optional"`
	} `thrift:"3,optional"`
	Encryption *struct{} `thrift:"8,optional"`
}

// File is an open file. Next serves one goroutine.
type File struct {
	contents *io.SectionReader
	footer   footer
	root     *shape
	leaves   []*shape

	rest   Rows // of the row group at hand
	groups int  // that have been begun
}

// Rows is some consecutive rows of a row group. Any goroutine may read them, any number of times.
type Rows struct {
	chunks   []columnChunk
	from, to int64
}

// Len is their number.
func (r Rows) Len() int { return int(r.to - r.from) }

// Open reads the footer.
func Open(contents *io.SectionReader) (*File, error) {
	f := &File{contents: contents}
	var tail [8]byte
	end := contents.Size() - int64(len(tail))
	if end >= int64(len(Magic)) {
		if _, err := contents.ReadAt(tail[:], end); err != nil {
			return nil, err
		}
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch magic := string(tail[4:]); {
	case magic == "PARE":
		return nil, errors.New("the Parquet file is encrypted")
	case magic != Magic:
		return nil, errors.New("the file does not end as Parquet does: it is cut short, still being written, or of another format")
	case size > end:
		return nil, damaged("its footer is longer than the file")
	case size > maxFooter:
		return nil, fmt.Errorf("the footer of the Parquet file is larger than %d MiB", maxFooter>>20)
	}
	data := make([]byte, size)
	if _, err := contents.ReadAt(data, end-size); err != nil {
		return nil, err
	}
	if _, err := decodeThrift(data, &f.footer); err != nil {
		return nil, damaged("its footer cannot be decoded")
	}
	if err := f.readSchema(); err != nil {
		return nil, err
	}
	return f, f.checkGroups()
}

func (f *File) checkGroups() error {
	for i, group := range f.footer.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.Rows < 0 || group.Rows > 0 && len(f.leaves) == 0 {
			return damaged("row group %d does not fit the schema", i+1)
		}
		for c, chunk := range group.Columns {
			if values := chunk.Meta.Values; chunk.Encryption == nil && (values < group.Rows || values > group.Rows && f.leaves[c].repeats == 0) {
				return damaged("row group %d has %d rows, but %d values of `%s`", i+1, group.Rows, values, f.leaves[c].path())
			}
		}
	}
	return nil
}

// Next returns at most so many rows, and none at the end of the file.
func (f *File) Next(most int) Rows {
	for ; f.rest.from == f.rest.to && f.groups < len(f.footer.RowGroups); f.groups++ {
		group := &f.footer.RowGroups[f.groups]
		f.rest = Rows{chunks: make([]columnChunk, len(f.leaves)), to: group.Rows}
		for i := range f.rest.chunks {
			chunk := &f.rest.chunks[i]
			chunk.contents, chunk.leaf, chunk.place = f.contents, f.leaves[i], &group.Columns[i]
		}
	}
	rows := f.rest
	rows.to = rows.from + min(rows.to-rows.from, int64(most))
	f.rest.from = rows.to
	return rows
}

// decodeThrift returns the length of the structure with which the data starts.
func decodeThrift[T footer | format.PageHeader](data []byte, into *T) (size int, err error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	if err := skipThrift(r, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	size = r.BytesRead()
	r.ResetBytes(data[:size])
	return size, thrift.NewDecoder(r).Decode(into)
}

// skipThrift bounds the depth of a value, which the library's decoder does not.
func skipThrift(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	switch {
	case depth > route.MaxDepth:
		return errDamaged
	case kind == thrift.STRUCT:
		for {
			field, err := r.ReadField()
			if err == nil && field.Type != thrift.STOP && field.Type != thrift.TRUE && field.Type != thrift.FALSE {
				err = skipThrift(r, field.Type, depth+1)
			}
			if err != nil || field.Type == thrift.STOP {
				return err
			}
		}
	case kind == thrift.LIST:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = skipThrift(r, list.Type, depth+1)
		}
	case kind == thrift.BINARY:
		_, err = r.ReadBytes()
	case kind == thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case kind == thrift.I16 || kind == thrift.I32 || kind == thrift.I64:
		_, err = r.ReadInt64()
	case kind == thrift.I8 || kind == thrift.TRUE || kind == thrift.FALSE:
		_, err = r.ReadInt8()
	default: // Parquet has no maps or sets
		err = errDamaged
	}
	return err
}
