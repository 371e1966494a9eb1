package avro

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// Magic starts a container file.
const Magic = "Obj\x01"

// maxBlock bounds a container's block, compressed or not.
const maxBlock = 256 << 20

var (
	errCutShort = errors.New("the Avro file is cut short")
	errDamaged  = errors.New("the Avro file is damaged")
	errTooLarge = fmt.Errorf("a block of the Avro file is larger than %d MiB", maxBlock>>20)
)

// Container is an object container file, read block by block.
type Container struct {
	Schema *Schema

	input      *bufio.Reader
	codec      string
	sync, mark []byte
}

// OpenContainer reads the file's header.
func OpenContainer(input *bufio.Reader) (*Container, error) {
	if magic, _ := input.Peek(len(Magic)); string(magic) != Magic {
		return nil, errors.New("not an Avro container file")
	}
	_, _ = input.Discard(len(Magic))
	c := &Container{input: input, codec: "null"}
	schema, err := c.metadata()
	if err != nil {
		return nil, err
	}
	c.sync, err = c.take(nil, 16)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"null", "deflate", "snappy", "zstandard", "bzip2"}, c.codec) {
		return nil, fmt.Errorf("the Avro codec %q is not supported: use deflate, snappy, zstandard or bzip2", c.codec)
	}
	c.Schema, err = Parse(schema)
	return c, err
}

func (c *Container) metadata() (schema string, err error) {
	for {
		count, err := c.long()
		if err == nil && count < 0 {
			_, err = c.long()
		}
		if err != nil || count == 0 {
			return schema, err
		}
		for range max(count, -count) {
			key, err := c.sized(nil)
			if err != nil {
				return "", err
			}
			value, err := c.sized(nil)
			if err != nil {
				return "", err
			}
			switch string(key) {
			case "avro.schema":
				schema = string(value)
			case "avro.codec":
				c.codec = string(value)
			}
		}
	}
}

func (c *Container) long() (int64, error) {
	value, err := binary.ReadVarint(c.input)
	return value, explain(err)
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

func (c *Container) sized(dst []byte) ([]byte, error) {
	size, err := c.long()
	switch {
	case err != nil:
		return dst, err
	case size < 0:
		return dst, errDamaged
	case size > maxBlock:
		return dst, errTooLarge
	}
	return c.take(dst, int(size))
}

// take grows dst only as bytes arrive, whatever size the file claims.
func (c *Container) take(dst []byte, size int) ([]byte, error) {
	for size > 0 {
		part, err := c.input.Peek(min(size, c.input.Size()))
		if err != nil {
			return dst, explain(err)
		}
		dst, size = append(dst, part...), size-len(part)
		_, _ = c.input.Discard(len(part))
	}
	return dst, nil
}

// Next appends the next block, still compressed, and returns its number of records; or io.EOF.
func (c *Container) Next(dst []byte) ([]byte, int64, error) {
	if _, err := c.input.Peek(1); err != nil {
		return dst, 0, err
	}
	records, err := c.long()
	if err != nil {
		return dst, 0, err
	}
	dst, err = c.sized(dst)
	if err != nil {
		return dst, 0, err
	}
	c.mark, err = c.take(c.mark[:0], len(c.sync))
	if err != nil {
		return dst, 0, err
	}
	if !bytes.Equal(c.mark, c.sync) || records < 0 || records > maxBlock || c.Schema.root.empty && records > maxEmptyItems {
		return dst, 0, errDamaged
	}
	return dst, records, nil
}

// Inflater decompresses a container's blocks for one goroutine.
type Inflater struct {
	codec  string
	source bytes.Reader
	plain  bytes.Buffer
	flate  io.ReadCloser
	zstd   *zstd.Decoder
	buffer []byte
}

// NewInflater returns an inflater for the container's codec.
func (c *Container) NewInflater() *Inflater { return &Inflater{codec: c.codec} }

// Inflate returns the block's records, which last until the next call.
func (z *Inflater) Inflate(block []byte) (plain []byte, err error) {
	z.source.Reset(block)
	switch z.codec {
	case "null":
		return block, nil
	case "bzip2":
		plain, err = z.drain(bzip2.NewReader(&z.source))
	case "deflate":
		if z.flate == nil {
			z.flate = flate.NewReader(nil)
		}
		err = z.flate.(flate.Resetter).Reset(&z.source, nil)
		if err == nil {
			plain, err = z.drain(z.flate)
		}
	case "snappy":
		plain, err = z.unsnap(block)
	default:
		plain, err = z.unzstd(block)
	}
	if err != nil && !errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%w: %s: %w", errDamaged, z.codec, err)
	}
	return plain, err
}

func (z *Inflater) drain(r io.Reader) ([]byte, error) {
	z.plain.Reset()
	size, err := z.plain.ReadFrom(io.LimitReader(r, maxBlock+1))
	if size > maxBlock {
		err = errTooLarge
	}
	return z.plain.Bytes(), err
}

func (z *Inflater) unsnap(block []byte) ([]byte, error) {
	const mostGain = 32 // Snappy's best is 64 bytes from 3
	end := max(len(block)-crc32.Size, 0)
	size, err := snappy.DecodedLen(block[:end])
	switch {
	case err != nil || size/mostGain > end:
		return nil, snappy.ErrCorrupt
	case size > maxBlock:
		return nil, errTooLarge
	}
	z.buffer, err = snappy.Decode(slices.Grow(z.buffer[:0], size)[:size], block[:end])
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(z.buffer) != binary.BigEndian.Uint32(block[end:]) {
		return nil, errors.New("wrong checksum")
	}
	return z.buffer, nil
}

func (z *Inflater) unzstd(block []byte) (_ []byte, err error) {
	if z.zstd == nil {
		z.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlock))
		if err != nil {
			return nil, err
		}
	}
	z.buffer, err = z.zstd.DecodeAll(block, z.buffer[:0])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = errTooLarge
	}
	return z.buffer, err
}
