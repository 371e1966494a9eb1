package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"pacstream/stream/decode/internal/route"
	"pacstream/stream/decode/internal/table"
)

var newline = []byte{'\n'}

// text cuts a text file into chunks.
type text struct {
	source  io.Reader
	pending []byte // read, but not yet in a chunk
	line    int64  // where pending starts
	ended   bool
	returns bool // lines end in a carriage return alone
}

// fill reads until data has the given length or the file ends.
func (t *text) fill(data []byte, length int) ([]byte, error) {
	from := len(data)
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
	if t.returns {
		mendReturns(data[from:])
	}
	return data, nil
}

func mendReturns(data []byte) {
	for i, c := range data {
		if c == '\r' {
			data[i] = '\n'
		}
	}
}

// head returns the first lines, and leaves them pending.
func (t *text) head() (_ []byte, err error) {
	if t.pending, err = t.fill(nil, headSize); err != nil {
		return nil, err
	}
	if t.returns = !bytes.Contains(t.pending, newline) && bytes.IndexByte(t.pending[:max(len(t.pending)-1, 0)], '\r') >= 0; t.returns {
		mendReturns(t.pending)
	}
	if end := bytes.LastIndexByte(t.pending, '\n'); !t.ended && end >= 0 {
		return t.pending[:end+1], nil
	}
	return t.pending, nil
}

func (t *text) drop(length int) {
	t.line += int64(bytes.Count(t.pending[:length], newline))
	t.pending = t.pending[length:]
}

// next fills the chunk. Given text that starts with a record, whole returns the length of its complete records.
func (t *text) next(c *Chunk, whole func(data []byte, last bool) int) (err error) {
	c.first = t.line
	for length := chunkSize; ; length = min(2*length, route.MaxRecord+1) {
		taken := min(len(t.pending), length-len(c.data))
		c.data = append(c.data, t.pending[:taken]...)
		left := t.pending[taken:]
		if c.data, err = t.fill(c.data, length); err != nil {
			return err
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
			t.line += int64(bytes.Count(c.data, newline))
			return nil
		case last:
			return io.EOF
		case length > route.MaxRecord:
			return fmt.Errorf("the record is larger than %d MiB, or a quote or bracket in it is never closed", route.MaxRecord>>20)
		}
		t.pending = left
	}
}
