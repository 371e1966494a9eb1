package kafka

import "encoding/binary"

// A busy producer's records mostly have the same head as the one before, but for the offset: they are of the same
// millisecond, and their keys are as long. Comparing a head takes half the time of reading it.

// recordHead is the bytes of a record from its attributes to the size of its key.
type recordHead struct {
	bytes, cover uint64 // lowest first
	step         uint64 // adds one to the offset
	size         uint   // with the key
}

// A series repays learning its head if it has so many records. After a few shorter ones in a row the batch is left to findShort.
const fewestAlike, mostIrregular = 4, 3

// findSeries is findShort for as long as the heads come in series. It leaves the timestamps as they are meant.
func (s *Scanner) findSeries(first, wanted int, stop uint) (found int) {
	for found = first; ; {
		delta := uint64(s.previous+1-s.baseOffset) << 1
		if s.irregular >= mostIrregular || found >= wanted || s.findShort(found, found+1, stop, delta) == found {
			return found
		}
		// The next head differs in more than a step once the lowest byte of the offset is full.
		end := s.findAlike(found+1, min(wanted, found+int(0x80-delta&0x7f)/2), stop, s.headOf(found))
		time := s.timeOf(s.Run.Timestamps[found])
		for i, offset := found, s.previous+1; i < end; i, offset = i+1, offset+1 {
			s.Run.Offsets[uint8(i)], s.Run.Timestamps[uint8(i)] = offset, time
		}
		s.previous += int64(end - found)
		s.irregular++
		if end-found >= fewestAlike {
			s.irregular = 0
		}
		found = end
	}
}

// headOf takes a record that findShort has found.
func (s *Scanner) headOf(i int) recordHead {
	_, word, _ := short(binary.LittleEndian.Uint64(s.Run.Data[s.starts[i]:]), 0)
	_, rest, offsetAt := short(word>>8, 1)
	_, rest, keyAt := short(rest, offsetAt)
	cover := uint64(1)<<(8*keyAt+8) - 1
	return recordHead{word & cover, cover, 2 << (8 * offsetAt), keyAt + 1 + uint(byte(rest)>>1)}
}

// findAlike finds records that continue a series and have no headers. It gives only where they lie.
func (s *Scanner) findAlike(found, wanted int, stop uint, h recordHead) int {
	at, data := uint(s.at), s.Run.Data
	for ; found < wanted && at < stop; found++ {
		h.bytes += h.step
		size, word, next := short(binary.LittleEndian.Uint64(data[at:at+8:at+8]), at)
		end := next + uint(size>>1)
		next += h.size
		if word&h.cover != h.bytes || end > uint(len(data)) || next+2 > end {
			break
		}
		length, _, from := short(uint64(binary.LittleEndian.Uint16(data[next:next+2:next+2])), next)
		if (size|length)&(tooLong|1) != 0 || from+uint(length>>1)+1 != end {
			break
		}
		i := uint8(found)
		s.starts[i], s.Run.From[i], s.Run.To[i], at = uint32(at), uint32(from), uint32(end-1), end
	}
	s.at = int(at)
	return found
}
