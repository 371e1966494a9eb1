package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Slack is how many bytes of spare capacity a Reader needs after its data, so that it can read whole words.
const Slack = 64

// splitter cuts text into rows and cells.
type splitter struct {
	separator byte
	cells     [][]byte
	unquoted  []byte
}

type defect uint8

const (
	sound      defect = iota
	afterQuote        // text follows a closing quote
	unclosed
)

func (s *splitter) isPadding(c byte) bool {
	return (c == ' ' || c == '\t' || c == '\r') && c != s.separator
}

func (s *splitter) trim(cell []byte) []byte {
	for len(cell) > 0 && s.isPadding(cell[0]) {
		cell = cell[1:]
	}
	for len(cell) > 0 && s.isPadding(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// row splits the first row of the data into cells and returns its length, with its line break. A quote is special only
// at the start of a cell.
func (s *splitter) row(data []byte) (length int, found defect) {
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	for i := 0; ; i++ {
		for i < len(data) && s.isPadding(data[i]) {
			i++
		}
		quoted := i < len(data) && data[i] == '"'
		if quoted {
			end := closingQuote(data, i)
			if end < 0 {
				return len(data), unclosed
			}
			s.cells, i = append(s.cells, s.unquote(data[i+1:end])), end+1
		}
		from := i
		for i < len(data) && data[i] != s.separator && data[i] != '\n' {
			i++
		}
		if text := s.trim(data[from:i]); !quoted {
			s.cells = append(s.cells, text)
		} else if len(text) > 0 {
			found = afterQuote
		}
		if i == len(data) || data[i] == '\n' {
			return min(i+1, len(data)), found
		}
	}
}

// closingQuote returns the index of the quote that closes the one at i, or -1.
func closingQuote(data []byte, i int) int {
	for {
		next := bytes.IndexByte(data[i+1:], '"')
		if next < 0 {
			return -1
		}
		if i += next + 2; i == len(data) || data[i] != '"' {
			return i - 1
		}
	}
}

func (s *splitter) unquote(text []byte) []byte {
	if bytes.IndexByte(text, '"') < 0 {
		return text
	}
	from := len(s.unquoted)
	for i := 0; i < len(text); i++ {
		if s.unquoted = append(s.unquoted, text[i]); text[i] == '"' {
			i++
		}
	}
	return s.unquoted[from:]
}

// WholeRows returns the length of the rows that are complete in data, which starts a row.
func (l *Layout) WholeRows(data []byte) int {
	s := splitter{separator: l.separator}
	whole := 0
	for i := 0; ; {
		quote := bytes.IndexByte(data[i:], '"')
		if quote < 0 {
			quote = len(data) - i
		}
		if last := bytes.LastIndexByte(data[i:i+quote], '\n'); last >= 0 {
			whole = i + last + 1
		}
		if i += quote; i == len(data) {
			break
		}
		before := i - 1
		for before >= 0 && s.isPadding(data[before]) {
			before--
		}
		if before < 0 || data[before] == l.separator || data[before] == '\n' {
			if i = closingQuote(data, i); i < 0 {
				break
			}
		}
		i++
	}
	if len(l.Names) == 1 {
		// Blank lines are records here unless they end the file, so they wait for what follows them.
		filled := len(bytes.TrimRight(data[:whole], " \r\n"))
		if filled == 0 {
			return 0
		}
		whole = filled + bytes.IndexByte(data[filled:], '\n') + 1
	}
	return whole
}

// separators stores where each cell of a line without quotes ends, and returns the number of cells. It gives up, with
// too high a number, if ends has not 64 places to spare.
func separators(line []byte, separator byte, ends []int32) int {
	const ones, low, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0102040810204080
	pattern, count := ones*uint64(separator), 0
	for base := 0; base < len(line); base += 64 {
		if count+65 > len(ends) {
			return len(ends)
		}
		block := (*[64]byte)(line[base : base+64])
		var found uint64
		for i := 0; i < 64; i += 8 {
			word := binary.LittleEndian.Uint64(block[i:]) ^ pattern
			found |= ^(word&low + low | word | low) >> 7 * gather >> 56 << i
		}
		if rest := len(line) - base; rest < 64 {
			found &= 1<<rest - 1
		}
		for ; found != 0; found &= found - 1 {
			ends[count] = int32(base + bits.TrailingZeros64(found))
			count++
		}
	}
	ends[count] = int32(len(line))
	return count + 1
}
