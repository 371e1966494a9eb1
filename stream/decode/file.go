package decode

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/table"
)

const (
	readSize  = 64 << 10
	chunkSize = 256 << 10
	headSize  = 1 << 20 // what is looked at to tell how a text file is laid out
)

// shape is how a file holds its records.
type shape uint8

const (
	jsonLines  shape = iota
	jsonValues       // in one array, or one after another over any number of lines
	vectorLines
	tableRows
	avroBlocks
)

// File is an open file of records. Next cuts it into chunks, which Readers decode in parallel.
type File struct {
	name  string
	input schemas.Input
	shape shape

	text      *text
	layout    *table.Layout
	values    valueScanner
	container *avro.Container
	ordinal   int64 // of the container's next record
}

// Chunk is a run of whole records. The zero value is ready for Next, which reuses its memory.
type Chunk struct {
	data  []byte
	first int64  // the line where data starts, or the ordinal of its first record
	parts []part // the values of a JSON array, or the blocks of a container
}

type part struct {
	from, to int
	count    int64 // a block's records; a value's line breaks before it
}

// Open reads the start of a file, gzipped or not. Its name tells the format; failing that, its first bytes do.
func Open(name string, r io.Reader, input schemas.Input) (*File, error) {
	f := &File{name: name, input: input, ordinal: 1}
	if name == "-" {
		f.name = "standard input"
	}
	if err := f.open(filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")), r); err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

// foreign holds the first bytes of files that people take for tables.
var foreign = map[string]string{
	"PK\x03\x04": "a zip archive or a spreadsheet", "\xd0\xcf\x11\xe0": "a spreadsheet", "PAR1": "Parquet", "\x28\xb5\x2f\xfd": "compressed with zstd",
}

func (f *File) open(extension string, r io.Reader) (err error) {
	source := bufio.NewReaderSize(r, readSize)
	if _, err := source.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if startsWith(source, "\x1f\x8b") {
		plain, err := gzip.NewReader(source)
		if err != nil {
			return err
		}
		source = bufio.NewReaderSize(plain, readSize)
	}
	if extension == ".avro" || startsWith(source, avro.Magic) {
		f.shape = avroBlocks
		f.container, err = avro.OpenContainer(source)
		return err
	}
	for magic, what := range foreign {
		if startsWith(source, magic) {
			return fmt.Errorf("the file is %s: save it as CSV, JSON or Avro, plain or gzipped", what)
		}
	}
	f.text = &text{source: transform.NewReader(source, unicode.BOMOverride(transform.Nop)), line: 1}
	head, err := f.text.head()
	if err != nil {
		return err
	}
	start := bytes.TrimLeft(head, " \t\r\n")
	switch json := strings.Contains(extension, "json"); {
	case extension == ".tsv" || extension == ".tab":
		return f.openTable(head, '\t')
	case extension == ".csv":
	case f.input.Format == schemas.Vector:
		f.shape = vectorLines
		if isArrayOfVectors(start) {
			f.shape, f.values.array = jsonValues, true
		}
		return nil
	case json || len(start) == 0 || start[0] == '{' || start[0] == '[':
		f.shape, f.values.array = jsonShape(start)
		return nil
	}
	return f.openTable(head, ',')
}

func (f *File) openTable(head []byte, separator byte) (err error) {
	if !f.text.ended && !bytes.HasSuffix(head, newline) {
		return fmt.Errorf("the first line is longer than %d MiB, so this is no table", headSize>>20)
	}
	if f.layout, err = table.Sniff(head, separator, f.input); err != nil {
		return err
	}
	f.shape = tableRows
	f.text.drop(f.layout.Header)
	return nil
}

// Columns returns the header of a table, and nil for other files.
func (f *File) Columns() []string {
	if f.layout == nil {
		return nil
	}
	return f.layout.Names
}

// Next fills the chunk with the next records, or returns io.EOF.
func (f *File) Next(c *Chunk) (err error) {
	c.data, c.parts = c.data[:0], c.parts[:0]
	switch f.shape {
	case avroBlocks:
		return f.nextBlocks(c)
	case tableRows:
		err = f.text.next(c, func(data []byte, _ bool) int { return f.layout.WholeRows(data) })
	case jsonValues:
		err = f.text.next(c, func(data []byte, last bool) int { return f.values.scan(c, data, last) })
		if f.values.err != nil {
			return f.errorAt(f.values.line+c.first, f.values.err)
		}
	default:
		err = f.text.next(c, func(data []byte, _ bool) int { return bytes.LastIndexByte(data, '\n') + 1 })
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare value is the end
		return f.errorAt(f.text.line, err)
	}
	return err
}

func (f *File) nextBlocks(c *Chunk) error {
	c.first = f.ordinal
	for len(c.data) < chunkSize && len(c.parts) < chunkSize/64 {
		block := part{from: len(c.data)}
		var err error
		if c.data, block.count, err = f.container.Next(c.data); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return f.errorAt(f.ordinal, err)
		}
		block.to = len(c.data)
		c.parts, f.ordinal = append(c.parts, block), f.ordinal+block.count
	}
	if len(c.parts) == 0 {
		return io.EOF
	}
	return nil
}

// errorAt names the file and the line, or the record of a container.
func (f *File) errorAt(place int64, err error) error {
	if f.shape == avroBlocks {
		return fmt.Errorf("%s: record %d: %w", f.name, place, err)
	}
	return fmt.Errorf("%s:%d: %w", f.name, place, err)
}
