package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// valuesFile holds its records in one array, or one after another over any number of lines.
type valuesFile struct {
	jsonFile
	values   valueScanner
	numbered bool  // a record's offset is its ordinal, and not its line
	count    int64 // of the values so far
}

func (f *valuesFile) next(c *Chunk) (place int64, err error) {
	place, err = f.cut(c, func(data []byte, last bool) int {
		route.MendLineEnds(data, last)
		return f.values.scan(c, data, last)
	})
	if f.values.err != nil {
		return c.first + f.values.line, f.values.err
	}
	c.before, f.count = f.count, f.count+int64(len(c.parts))
	f.filled = f.filled || len(c.parts) > 0
	return place, err
}

type valueReader struct {
	*records
	readRecord func([]byte) *route.Rejection
	numbered   bool
	chunk      Chunk // with the values that are unread
}

func (f *valuesFile) compile(r *records) (chunkReader, error) {
	read, err := f.recordReader(r)
	values := valueReader{records: r, readRecord: read, numbered: f.numbered}
	if f.sweeps(r) {
		return &valueSweeper{valueReader: values}, err
	}
	return &values, err
}

func (r *valueReader) start(c *Chunk) { r.chunk = *c }

func (r *valueReader) more() bool { return len(r.chunk.parts) > 0 }

func (r *valueReader) read() (place int64, blank bool, rejected *route.Rejection, err error) {
	value := r.chunk.parts[0]
	place, rejected = r.place(), r.readRecord(r.chunk.data[value.from:value.to])
	if rejected != nil || r.tree.Ambiguous != nil { // A message names the line.
		place = r.chunk.first + value.count
	}
	r.pass()
	return place, false, rejected, nil
}

// place is that of the next value.
func (r *valueReader) place() int64 {
	if r.numbered {
		return r.chunk.before + 1
	}
	return r.chunk.first + r.chunk.parts[0].count
}

func (r *valueReader) pass() { r.chunk.parts, r.chunk.before = r.chunk.parts[1:], r.chunk.before+1 }

type valueSweeper struct {
	valueReader
	run jsonRun
}

func (r *valueSweeper) sweep(b *column.Batch, alone func(*column.Batch) error) error {
	first, run, n := r.chunk, &r.run, 0
	for ; n < min(b.Room(), RunRecords) && r.more() && r.chunk.parts[0].from-first.parts[0].from < RunBytes; n++ {
		run.from[n], run.to[n], run.places[n] = uint32(r.chunk.parts[0].from), uint32(r.chunk.parts[0].to), r.place()
		r.pass()
	}
	rest := r.chunk
	err := r.sweepFile(first.data, run.from[:n], run.to[:n], run.places[:n], b, r.json.Sweep, func(i int) error {
		r.chunk.parts, r.chunk.before = first.parts[i:], first.before+int64(i)
		return alone(b)
	})
	r.chunk = rest
	return err
}

// jsonShape tells JSON Lines from an array or a run of pretty-printed objects. A broken first line is just a bad line.
func jsonShape(start []byte) (lines, array bool) {
	line, rest, _ := bytes.Cut(start, newline)
	rest = bytes.TrimSpace(rest)
	switch {
	case len(start) == 0 || start[0] != '{' && start[0] != '[':
		return true, false
	case json.Valid(line) && (start[0] == '{' || len(rest) > 0 && rest[0] == '{'):
		return true, false
	case start[0] == '[':
		return false, true
	}
	decoder := json.NewDecoder(bytes.NewReader(start))
	var first json.RawMessage
	err := decoder.Decode(&first)
	after := bytes.TrimLeft(start[decoder.InputOffset():], " \t\r\n,")
	pretty := bytes.Equal(bytes.TrimSpace(line), []byte("{")) && bytes.HasPrefix(rest, []byte(`"`))
	if pretty || err == nil && (len(after) == 0 || after[0] == '{') || errors.Is(err, io.ErrUnexpectedEOF) && len(start) > chunkSize {
		return false, false
	}
	return true, false
}

func isArrayOfVectors(start []byte) bool {
	inner, array := bytes.CutPrefix(start, []byte("["))
	inner = bytes.TrimSpace(inner)
	return array && len(inner) > 2 && (inner[0] == '[' || inner[0] == '"' && inner[2] != '"')
}

// valueScanner finds where the values of a JSON file end, by brackets and quotes alone.
type valueScanner struct {
	array  bool // the values are the elements of arrays
	inside bool // of such an array
	err    error
	line   int64 // of the error, within the chunk
}

// scan lists the complete values of the data as the chunk's parts, and returns the length that it is done with.
func (s *valueScanner) scan(c *Chunk, data []byte, last bool) int {
	var breaks int64
	i := 0
	for i < len(data) {
		switch b := data[i]; {
		case b == '\n':
			breaks++
		case b == ' ' || b == '\t' || b == '\r' || b == ',':
		case s.array && !s.inside && b == '[', s.inside && b == ']':
			s.inside = !s.inside
		default:
			length := valueLength(data[i:])
			if length < 0 && last {
				s.err, s.line = errors.New("the JSON that starts here is cut short, or a quote or bracket in it is never closed"), breaks
			}
			if length < 0 {
				return i
			}
			c.parts = append(c.parts, part{from: i, to: i + length, count: breaks})
			breaks += int64(bytes.Count(data[i:i+length], newline))
			i += length - 1
		}
		i++
	}
	if last && s.inside {
		s.err, s.line = errors.New("the JSON array is never closed, so the file may be cut short"), breaks
	}
	return i
}

var structural = [256]bool{'"': true, '{': true, '[': true, '}': true, ']': true}

// valueLength returns -1 if the value may go on past the data.
func valueLength(data []byte) int {
	if c := data[0]; c != '"' && c != '{' && c != '[' {
		if end := bytes.IndexAny(data[1:], ",]\n"); end >= 0 {
			return end + 1
		}
		return -1
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case !structural[c]:
			continue
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		default:
			depth--
		}
		if depth == 0 && i < len(data) {
			return i + 1
		}
	}
	return -1
}
