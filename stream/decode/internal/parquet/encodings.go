package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// decodeRuns reads so many numbers from runs that are each one number repeated, or bit-packed. The library's decoder
// would take as many as the runs claim to hold.
func decodeRuns[T uint8 | int32](data []byte, width, count int, s *scratch) ([]T, error) {
	if width > 32 {
		return nil, errors.New("a page has numbers of more than 32 bits")
	}
	all := make([]T, count)
	for rest := all; len(rest) > 0 && width > 0; {
		header, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, errShortPage
		}
		data = data[size:]
		length := int(min(header>>1, maxValues))
		if header&1 == 0 {
			var number [4]byte
			size = (width + 7) / 8
			if size > len(data) {
				return nil, errShortPage
			}
			copy(number[:], data[:size])
			length, data = min(length, len(rest)), data[size:]
			repeat(rest[:length], T(binary.LittleEndian.Uint32(number[:])&(1<<width-1)))
		} else {
			size = min(length*width, len(data)) // the last group may lack its padding
			length = min(8*length, len(rest))
			if length*width > 8*size {
				return nil, errShortPage
			}
			unpack(rest[:length], slices.Grow(data[:size], padding), width, s)
			data = data[size:]
		}
		rest = rest[length:]
	}
	return all, nil
}

func repeat[T any](values []T, value T) {
	for done := copy(values, []T{value}); done < len(values); {
		done += copy(values[done:], values[:done])
	}
}

func unpack[T uint8 | int32](numbers []T, data []byte, width int, s *scratch) {
	if wide, ok := any(numbers).([]int32); ok {
		bitpack.Unpack(wide, data, uint(width))
		return
	}
	for len(numbers) > 0 {
		some := s.unpacked[:min(len(numbers), len(s.unpacked))]
		bitpack.Unpack(some, data, uint(width))
		for i, number := range some {
			numbers[i] = T(number)
		}
		numbers, data = numbers[len(some):], data[len(some)*width/8:]
	}
}

// decodeValues reads so many values in any encoding but a dictionary's. It keeps none of the data.
func decodeValues(leaf *shape, encoding format.Encoding, data []byte, count int, s *scratch) (_ *values, err error) {
	v := &values{leaf: leaf, count: count}
	boolean, varying, size := leaf.physical == format.Boolean, leaf.size == 0, count*leaf.size
	switch {
	case count < 0:
		err = errShortPage
	case size > maxPage:
		err = errPageTooLarge
	case encoding == format.Plain && boolean && count <= 8*len(data):
		v.data = make([]byte, count)
		unpack(v.data, slices.Grow(data, padding), 1, s)
	case encoding == format.RLE && boolean && len(data) >= 4:
		v.data, err = decodeRuns[uint8](data[4:], 1, count, s)
	case encoding == format.Plain && varying:
		err = v.splitPlain(data)
	case encoding == format.Plain && size <= len(data) && !boolean:
		v.data = slices.Clone(data[:size])
	case encoding == format.ByteStreamSplit && size == len(data) && !varying && !boolean:
		v.data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, data, leaf.size)
	case encoding == format.DeltaBinaryPacked && leaf.isInteger():
		v.data, err = decodeDeltas(data, count, leaf.size)
	case encoding == format.DeltaLengthByteArray && varying:
		_, err = skipDeltas(data, count, 32)
		if err == nil {
			v.data, v.bounds, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
		}
	case encoding == format.DeltaByteArray && (varying || leaf.physical == format.FixedLenByteArray):
		err = v.decodePrefixed(data)
	case encoding > format.ByteStreamSplit:
		err = unsupported{fmt.Errorf("the encoding %v is not supported", encoding)}
	default:
		err = fmt.Errorf("a page does not hold its values in the encoding %v", encoding)
	}
	if err != nil {
		return nil, err
	}
	v.prepare()
	return v, nil
}

func (v *values) splitPlain(data []byte) error {
	if v.count > len(data)/4 {
		return errShortPage
	}
	v.bounds, v.gap = make([]uint32, v.count+1), 4
	end := 0
	for i := range v.count {
		if end > len(data)-4 {
			return errShortPage
		}
		end += 4 + int(binary.LittleEndian.Uint32(data[end:]))
		v.bounds[i+1] = uint32(end)
	}
	if end > len(data) {
		return errShortPage
	}
	v.data = slices.Clone(data[:end])
	return nil
}

// decodeDeltas adds in 64 bits whatever the size, as some writers do for unsigned integers of 32.
func decodeDeltas(data []byte, count, size int) ([]byte, error) {
	if _, err := skipDeltas(data, count, 64); err != nil {
		return nil, err
	}
	numbers, err := new(delta.BinaryPackedEncoding).DecodeInt64(nil, data)
	plain := make([]byte, 0, len(numbers)*size+8)
	for _, number := range numbers {
		plain = binary.LittleEndian.AppendUint64(plain, uint64(number))[:len(plain)+size]
	}
	return plain, err
}

// decodePrefixed reads values that each share a prefix with the last, and so may be far larger than their page.
func (v *values) decodePrefixed(data []byte) error {
	suffixes, err := skipDeltas(data, v.count, 32)
	if err == nil {
		_, err = skipDeltas(suffixes, v.count, 32)
	}
	if err != nil {
		return err
	}
	prefixes, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, data)
	if err != nil {
		return err
	}
	total := 0
	for _, length := range prefixes {
		total += int(uint32(length))
	}
	if total > maxPage {
		return errPageTooLarge
	}
	v.data, v.bounds, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, data, nil)
	if err == nil && v.leaf.size > 0 {
		v.bounds = nil
		if len(v.data) != v.count*v.leaf.size {
			return errShortPage
		}
	}
	return err
}

var errDeltas = errors.New("a page has malformed deltas")

// skipDeltas returns what follows a sequence of deltas. It checks their number and widths, which the library takes on trust.
func skipDeltas(data []byte, count, mostBits int) (rest []byte, err error) {
	varint := func() uint64 {
		number, size := binary.Uvarint(data)
		if size <= 0 {
			err = errDeltas
			return 0
		}
		data = data[size:]
		return number
	}
	block, parts, total, _ := varint(), varint(), varint(), varint()
	if err != nil || total != uint64(count) || block > maxValues || parts == 0 || parts > block {
		return nil, errDeltas
	}
	for left := count - 1; left > 0; {
		varint() // the least delta
		if err != nil || int(parts) > len(data) {
			return nil, errDeltas
		}
		widths := data[:parts]
		data = data[parts:]
		for i := 0; i < len(widths) && left > 0; i++ {
			size := int(block/parts) * int(widths[i]) / 8
			if int(widths[i]) > mostBits || size > len(data) {
				return nil, errDeltas
			}
			data, left = data[size:], left-int(block/parts)
		}
	}
	return data, nil
}
