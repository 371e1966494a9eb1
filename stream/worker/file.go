package worker

import (
	"context"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/stream/decode"
	"pacstream/stream/tick"
)

// FileChunk is a chunk of a file. Its memory is reused once its job is done.
type FileChunk struct {
	decode.Chunk
	Name string
	File *decode.File
	Rows int  // the most in a batch
	Skim bool // only its first batch is read
}

// Source names the file.
func (c *FileChunk) Source() operators.Source {
	return operators.Source{Name: c.Name, Partition: operators.NoPartition}
}

func (c *FileChunk) open(w *worker) (chunkReader, error) {
	if w.file != c.File {
		lines, err := c.File.NewReader(w.schema)
		if err != nil {
			return nil, err
		}
		w.file, w.lines = c.File, lines
	}
	w.lines.Start(&c.Chunk)
	return func(_ context.Context, b *column.Batch, times []int64) ([]tick.Skip, bool, error) {
		b.Limit(c.Rows)
		skipped, more, err := w.lines.Read(b)
		for row := range b.Len {
			times[row] = tick.NoTime
		}
		return lists.Map(skipped, func(s decode.Skip) tick.Skip { return tick.Skip{Skip: s} }), more && !c.Skim, err
	}, nil
}
