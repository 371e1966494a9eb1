package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
	"pacstream/stream/decode/internal/table"
)

// tableFile is CSV or one of its relatives.
type tableFile struct {
	*text
	layout       *table.Layout
	headerLine   int64 // zero if it has none
	noRows       bool
	endsInTotals bool // so far
}

func openTable(s *source, t *text, usualSeparator byte) (_ recordFile, err error) {
	s.input.Envelope = spec.NoEnvelope
	if _, err := s.input.CheckTable(); err != nil {
		return nil, err
	}
	t.dropLines(s.input.Header - 1)
	head := t.head()
	if !t.ended && len(head) == 0 {
		return nil, fmt.Errorf("the first line is longer than %d MiB, so this is no table", headSize>>20)
	}
	f := &tableFile{text: t}
	f.layout, err = table.Sniff(head, usualSeparator, s.input)
	if err != nil {
		return nil, err
	}
	if start, end := f.layout.HeaderStart, f.layout.HeaderEnd; end > 0 {
		f.layout.WholeRows(t.pending, t.ended) // for the line ends that it mends
		t.drop(start)
		f.headerLine = t.line
		t.drop(end - start)
	}
	f.noRows = t.ended && len(bytes.TrimSpace(t.pending)) == 0
	if f.noRows && f.layout.Titles {
		return nil, fmt.Errorf("no record follows line %d, which was taken as the header; give the header's line in input.header", f.headerLine)
	}
	if f.layout.Subheader {
		s.remarks = append(s.remarks, "the first row has words over columns of numbers, and is judged as a record; remove it if it holds units or names")
	}
	return f, nil
}

// totals matches the start of a row that a spreadsheet may have added below the records.
var totals = regexp.MustCompile(`(?i)^\W*(grand )?(totals?|sum)\s*[:"]*\s*[,;|\t]`)

func (f *tableFile) next(c *Chunk) (place int64, err error) {
	place, err = f.cut(c, f.layout.WholeRows)
	if rows := bytes.TrimRight(c.data, " \t\r\n,;|"); err == nil && len(rows) > 0 {
		f.endsInTotals = totals.Match(c.data[bytes.LastIndexByte(rows, '\n')+1:])
	}
	if errors.Is(err, io.EOF) && f.endsInTotals {
		c.remark = "the last row looks like totals, and is judged as a record; remove it if it is not one"
	}
	return place, err
}

func (f *tableFile) empty() bool { return f.noRows }

type rowReader struct {
	*records
	rows *table.Reader
}

func (f *tableFile) compile(r *records) (chunkReader, error) {
	rows, err := table.NewReader(f.layout, r.root)
	return &rowReader{r, rows}, err
}

func (r *rowReader) start(c *Chunk) { r.rows.Start(c.data, c.first) }

func (r *rowReader) more() bool { return r.rows.More() }

func (r *rowReader) read() (place int64, blank bool, rejected *route.Rejection, err error) {
	blank, rejected, err = r.rows.Read(r.target.Len)
	return r.rows.Line, blank, rejected, err
}

func (r *rowReader) sweep(b *column.Batch, alone func(*column.Batch) error) (err error) {
	most := min(b.Room(), RunRecords)
	if r.rests() {
		for ; most > 0 && err == nil && r.more() && !b.Full(); most-- {
			err = alone(b)
		}
		return err
	}
	rows := r.rows.Cut(most, RunBytes)
	return r.sweepFile(rows.Data, rows.From[:rows.Len], rows.To[:rows.Len], rows.Lines[:rows.Len], b, r.rows.Sweep, func(i int) (err error) {
		r.rows.ReadCut(i, func() { err = alone(b) })
		return err
	})
}
