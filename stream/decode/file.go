package decode

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/parquet"
	"pacstream/stream/decode/internal/route"
)

const (
	readSize  = 64 << 10
	chunkSize = 256 << 10
)

// binaryFormats are told by their extension or their first bytes. Any other file is text.
var binaryFormats = []struct {
	extension, magic string
	open             func(*source) (recordFile, error)
}{
	{".avro", avro.Magic, openContainer},
	{".parquet", parquet.Magic, openParquet},
}

// recordFile is an open file of one format.
type recordFile interface {
	// next fills the empty chunk, or returns io.EOF. With any other error it returns the line or ordinal.
	next(*Chunk) (place int64, err error)
	// empty reports, at the end of the file, that it had no record.
	empty() bool
	// compile returns a reader that fills the columns of the records. It may be called while next runs.
	compile(*records) (chunkReader, error)
	// locate spells a line or an ordinal as it follows the file's name.
	locate(place int64) string
}

// chunkReader serves one goroutine.
type chunkReader interface {
	start(*Chunk)
	more() bool
	// seek passes over the records before a line or an ordinal, or to the end of the chunk.
	seek(place int64) error
	// read writes the next record to the row at hand, unless it finds a blank. An error stops the whole input.
	read() (place int64, blank bool, rejected *route.Rejection, err error)
}

// chunkSweeper is a chunkReader that can also read many records a field at a time.
type chunkSweeper interface {
	// sweep reads at least one record. For each that it leaves it calls alone, which calls read.
	sweep(b *column.Batch, alone func(*column.Batch) error) error
}

// source is a file that is being opened.
type source struct {
	*bufio.Reader // of its contents, decompressed
	extension     string
	input         spec.Input // a format drops the settings that do not apply to it
	file          io.Reader
	path          string
	compressed    bool
	remarks       []string // notes for whoever opens it
}

func (s *source) startsWith(magic string) bool {
	head, _ := s.Peek(len(magic))
	return string(head) == magic
}

// randomAccess returns the whole file, for a format that cannot be read from start to end.
func (s *source) randomAccess() (*io.SectionReader, error) {
	file, ok := s.file.(interface {
		io.ReaderAt
		io.Seeker
	})
	if ok && !s.compressed {
		if size, err := file.Seek(0, io.SeekEnd); err == nil {
			return io.NewSectionReader(file, 0, size), nil
		}
	}
	return nil, errors.New("this format cannot be read from a pipe, or through gzip or zstd: name the plain file")
}

// File is an open file of records. Next cuts it into chunks, which Readers decode in parallel.
type File struct {
	name      string
	input     spec.Input
	format    recordFile
	notes     notes
	remarks   []string // that were made in opening it
	notations notations
}

// Chunk is a run of whole records. The zero value is ready for Next, which reuses its memory.
type Chunk struct {
	data   []byte
	first  int64  // the line where data starts, or the ordinal of its first record
	parts  []part // the values of a JSON array, or the blocks of a container
	before int64  // the values that come before those
	rows   parquet.Rows

	remark string // a note on the file, even if the chunk is past its end
}

type part struct {
	from, to int
	count    int64 // a block's records; a value's line breaks before it
}

// Open reads the start of a file, compressed or not. Its name tells the format; failing that, its first bytes do.
func Open(name string, r io.Reader, input spec.Input) (*File, error) {
	s := &source{Reader: bufio.NewReaderSize(r, readSize), file: r, path: name, input: input}
	s.extension = extensionOf(name)
	if name == "-" {
		name = "standard input"
	}
	format, err := s.open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &File{name: name, input: s.input, format: format, remarks: s.remarks, notations: notations{byField: map[string]column.Notations{}}}, nil
}

func extensionOf(name string) string {
	name = strings.ToLower(name)
	if extension := filepath.Ext(name); extension == ".gz" || extension == ".zst" || extension == ".zstd" {
		name = strings.TrimSuffix(name, extension)
	}
	return filepath.Ext(name)
}

// IsRecordFile reports whether the name's extension is that of a format which Open reads.
func IsRecordFile(name string) bool {
	return slices.Contains([]string{".avro", ".parquet", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".tab"}, extensionOf(name))
}

// foreign holds the first bytes of files that people take for tables.
var foreign = map[string]string{
	"PK\x03\x04": "a zip archive or a spreadsheet", "\xd0\xcf\x11\xe0": "a spreadsheet",
}

func (s *source) open() (recordFile, error) {
	if _, err := s.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := s.decompress(); err != nil {
		return nil, err
	}
	for _, format := range binaryFormats {
		if s.extension == format.extension || s.startsWith(format.magic) {
			return format.open(s)
		}
	}
	for magic, what := range foreign {
		if s.startsWith(magic) {
			return nil, fmt.Errorf("the file is %s: save it as CSV, JSON, Avro or Parquet", what)
		}
	}
	return openText(s)
}

// zstdWindow bounds the memory that a file may ask for. It is twice what `zstd --long` takes.
const zstdWindow = 256 << 20

func (s *source) decompress() (err error) {
	var plain io.Reader
	switch {
	case s.startsWith("\x1f\x8b"):
		plain, err = gzip.NewReader(s.Reader)
	case s.startsWith("\x28\xb5\x2f\xfd") || s.startsWith("\x50\x2a\x4d\x18"): // the second is pzstd's
		plain, err = zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
	default:
		return nil
	}
	s.Reader, s.compressed = bufio.NewReaderSize(plain, readSize), true
	return err
}

// ChunksReadLate reports whether the chunks hold no data, so that the file must stay open for as long as any is in use.
func (f *File) ChunksReadLate() bool {
	_, late := f.format.(*parquetFile)
	return late
}

// OnNote sets what is told, from any goroutine, of anything that is worth a user's notice but stops nothing. It must
// come before Next and NewReader.
func (f *File) OnNote(tell func(note string)) {
	f.notes.tell = func(note string) { tell(f.name + ": " + note) }
	for _, remark := range f.remarks {
		f.notes.add(remark)
	}
}

// Columns returns the names of a table's columns, and nil for other files.
func (f *File) Columns() []string {
	if t, ok := f.format.(*tableFile); ok {
		return t.layout.Names
	}
	return nil
}

// GuessedHeader says which line was taken as a table's header. It is empty if none was, or if the input names the line.
func (f *File) GuessedHeader() string {
	if t, ok := f.format.(*tableFile); ok && t.headerLine > 0 && f.input.Header == 0 {
		return fmt.Sprintf("line %d of %s was taken as the header; input.header can name another", t.headerLine, f.name)
	}
	return ""
}

// Next fills the chunk with the next records, or returns io.EOF.
func (f *File) Next(c *Chunk) error {
	c.data, c.parts, c.remark = c.data[:0], c.parts[:0], ""
	place, err := f.format.next(c)
	if c.remark != "" {
		f.notes.add(c.remark)
	}
	switch {
	case err == io.EOF: //nolint:errorlint // Only the bare value is the end.
		if f.format.empty() {
			f.notes.add(strings.TrimSuffix("it holds no record; "+f.GuessedHeader(), "; "))
		}
	case err != nil:
		return f.errorAt(place, err)
	}
	return err
}

func (f *File) errorAt(place int64, err error) error {
	return fmt.Errorf("%s%s: %w", f.name, f.format.locate(place), err)
}
