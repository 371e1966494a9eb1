package decode

import (
	"errors"
	"fmt"
	"io"

	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// containerFile is an Avro object container.
type containerFile struct {
	*avro.Container
	records int64 // so far
}

func openContainer(s *source) (recordFile, error) {
	container, err := avro.OpenContainer(s.Reader)
	return &containerFile{Container: container}, err
}

func (f *containerFile) next(c *Chunk) (place int64, err error) {
	c.first = f.records + 1
	for len(c.data) < chunkSize && len(c.parts) < chunkSize/64 {
		block := part{from: len(c.data)}
		c.data, block.count, err = f.Next(c.data)
		if errors.Is(err, io.EOF) && len(c.parts) > 0 {
			break
		}
		if err != nil {
			return f.records + 1, err
		}
		block.to = len(c.data)
		c.parts, f.records = append(c.parts, block), f.records+block.count
	}
	return 0, nil
}

func (f *containerFile) empty() bool { return f.records == 0 }

func (*containerFile) locate(ordinal int64) string { return fmt.Sprintf(": record %d", ordinal) }

type blockReader struct {
	*records
	program  *avro.Program
	inflater *avro.Inflater
	skipper  avroSkipper

	packed  []byte // the chunk's data
	blocks  []part // not yet begun
	block   []byte
	at      int   // in the block
	left    int64 // records in the block
	ordinal int64
}

func (f *containerFile) compile(r *records) (chunkReader, error) {
	return &blockReader{records: r, program: avro.Compile(f.Schema, r.root), inflater: f.NewInflater(), skipper: newAvroSkipper(f)}, nil
}

func (r *blockReader) start(c *Chunk) {
	r.packed, r.blocks, r.left, r.ordinal = c.data, c.parts, 0, c.first
}

func (r *blockReader) more() bool { return r.left > 0 || len(r.blocks) > 0 }

func (r *blockReader) beginBlock() (err error) {
	block := r.blocks[0]
	r.blocks, r.at, r.left = r.blocks[1:], 0, block.count
	r.block, err = r.inflater.Inflate(r.packed[block.from:block.to])
	return err
}

// read stops the file at a malformed record, since nothing says where the next one starts.
func (r *blockReader) read() (place int64, blank bool, rejected *route.Rejection, err error) {
	place = r.ordinal
	if r.left == 0 {
		if err := r.beginBlock(); err != nil {
			return place, false, nil, err
		}
	}
	blank = r.left == 0
	if !blank {
		r.at, rejected = r.readAvro(r.program, r.block, r.at)
		if rejected != nil && r.at == 0 && rejected.Kind != route.NotAnObject {
			return place, false, nil, fmt.Errorf("%s: %s", rejected.Kind, rejected.Detail)
		}
		r.left, r.ordinal = r.left-1, r.ordinal+1
	}
	if r.left == 0 && r.at < len(r.block) {
		return place, false, nil, errors.New("the Avro file is damaged: bytes follow the last record of a block")
	}
	return place, blank, rejected, nil
}
