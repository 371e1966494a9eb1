package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
	"pacstream/stream/decode/internal/table"
)

// headSize is how much is looked at to tell how a text file is laid out.
const headSize = 1 << 20

var newline = []byte{'\n'}

func openText(s *source) (_ recordFile, err error) {
	t := &text{source: s, line: 1}
	if s.startsWith("\ufeff") || s.startsWith("\xff\xfe") || s.startsWith("\xfe\xff") { // other text is spared two copies
		t.source = transform.NewReader(s, unicode.BOMOverride(transform.Nop))
	}
	t.pending, err = t.fill(nil, headSize)
	if err != nil {
		return nil, err
	}
	start, vectors := bytes.TrimLeft(t.pending, " \t\r\n"), s.input.Format == spec.Vector
	switch {
	case s.extension == ".tsv" || s.extension == ".tab":
		return openTable(s, t, '\t')
	case s.extension == ".csv":
	case vectors || strings.Contains(s.extension, "json"):
		return openJSON(s, t), nil
	case s.input.Delimiter != "" || s.input.Header > 0:
	case len(start) == 0 || start[0] == '{' || start[0] == '[':
		return openJSON(s, t), nil
	}
	return openTable(s, t, ',')
}

func openJSON(s *source, t *text) recordFile {
	vectors, namedLines := s.input.Format == spec.Vector, s.extension == ".jsonl" || s.extension == ".ndjson"
	route.MendLineEnds(t.pending, t.ended)
	head := t.head()
	if len(head) == 0 {
		head = t.pending
	}
	start := bytes.TrimLeft(head, " \t\r\n")
	common := jsonFile{text: t, vectors: vectors, columnar: !vectors && isColumnar(bytes.TrimLeft(t.pending, " \t\r\n"), t.ended, namedLines)}
	lines, array := jsonShape(start)
	if vectors {
		array = isArrayOfVectors(start)
		lines = !array
	}
	if lines {
		return &linesFile{common}
	}
	return &valuesFile{jsonFile: common, values: valueScanner{array: array}}
}

// text cuts a text file into chunks.
type text struct {
	source  io.Reader
	pending []byte // read, but not yet in a chunk
	line    int64  // where pending starts
	ended   bool
	wide    int // the size that would have given the last chunk enough lines
}

// fill reads until data has the given length or the file ends.
func (t *text) fill(data []byte, length int) ([]byte, error) {
	if cap(data) < length+table.Slack {
		// Pages that a short file never reaches cost nothing, whereas growing step by step would touch each several times.
		data = append(make([]byte, 0, length+table.Slack), data...)
	}
	for len(data) < length && !t.ended {
		n, err := t.source.Read(data[len(data):length])
		data, t.ended = data[:len(data)+n], errors.Is(err, io.EOF)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return data, errors.New("the file is cut short")
		} else if err != nil && !t.ended {
			return data, err
		}
	}
	return data, nil
}

// head returns the whole lines that are pending.
func (t *text) head() []byte {
	if t.ended {
		return t.pending
	}
	return t.pending[:bytes.LastIndexAny(t.pending, "\r\n")+1]
}

// dropLines passes over some of the first lines, whatever quotes they hold.
func (t *text) dropLines(count int) {
	end := 0
	for ; count > 0 && end < len(t.pending); end++ {
		if c := t.pending[end]; c == '\n' || c == '\r' && route.EndsLine(t.pending, end, t.ended) {
			t.pending[end], count = '\n', count-1
		}
	}
	t.drop(end)
}

func (*text) locate(line int64) string { return fmt.Sprintf(":%d", line) }

func (t *text) drop(length int) {
	t.line += int64(bytes.Count(t.pending[:length], newline))
	t.pending = t.pending[length:]
}

// Each column costs some time for each chunk, so chunks of long lines grow to have enough of them.
const chunkLines, widestChunk = 256, 2 << 20

// cut fills the chunk. Given text that starts with a record, whole returns the length of its complete records.
func (t *text) cut(c *Chunk, whole func(data []byte, last bool) int) (line int64, err error) {
	c.first = t.line
	for length := max(chunkSize, t.wide); ; length = min(2*length, route.MaxRecord+1) {
		taken := min(len(t.pending), length-len(c.data))
		c.data = append(c.data, t.pending[:taken]...)
		left := t.pending[taken:]
		c.data, err = t.fill(c.data, length)
		if err != nil {
			return t.line, err
		}
		last := t.ended && len(left) == 0
		end := whole(c.data, last)
		if last {
			end = len(c.data)
		}
		switch {
		case end > 0:
			// What is left of a long pending moves down, behind the chunk's unfinished record.
			t.pending = slices.Replace(t.pending, 0, taken, c.data[end:]...)
			c.data = c.data[:end]
			lines := bytes.Count(c.data, newline)
			t.line, t.wide = t.line+int64(lines), min(end/max(lines, 1)*chunkLines, widestChunk)&^(chunkSize-1)
			return t.line, nil
		case last:
			return t.line, io.EOF
		case length > route.MaxRecord:
			return t.line, fmt.Errorf("the record is larger than %d MiB, or a quote or bracket in it is never closed", route.MaxRecord>>20)
		}
		t.pending = left
	}
}
