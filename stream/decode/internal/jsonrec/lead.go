package jsonrec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

//go:generate go run -C ../gen . -out ../jsonrec/kernels_amd64.s -stubs ../jsonrec/stubs_amd64.go -pkg jsonrec

// lead is all from the end of one value, or from an opening brace, to the start of the next value: `,"key":`. Other
// text that a sweep expects is matched in the same way.
type lead struct {
	text        []byte    // with room for a vector behind it
	head, cover [2]uint64 // its first 16 bytes, and their mask
}

func newLead(text string) *lead {
	l := new(lead)
	l.set([]byte(text))
	return l
}

var (
	nullWord, trueWord, falseWord  = newLead("null"), newLead("true"), newLead("false")
	objectEnd, arrayOpen, arrayEnd = newLead("}"), newLead("["), newLead("]")
)

var covers = append(bytes.Repeat([]byte{0xff}, vectorBytes), make([]byte, vectorBytes)...)

// coverOf masks as many of a vector's bytes as a text has.
func coverOf(length int) *[vectorBytes]byte {
	return (*[vectorBytes]byte)(covers[max(vectorBytes-length, 0):])
}

func (l *lead) set(text []byte) {
	l.text = append(slices.Grow(l.text[:0], len(text)+vectorBytes), text...)
	head, cover := l.text[:16], coverOf(len(text))
	for half := range l.head {
		l.cover[half] = binary.LittleEndian.Uint64(cover[8*half:])
		l.head[half] = binary.LittleEndian.Uint64(head[8*half:]) & l.cover[half]
	}
}

// heads reports whether the window starts as the lead does.
func (l *lead) heads(window *[16]byte) bool {
	return (binary.LittleEndian.Uint64(window[:8])&l.cover[0]^l.head[0])|(binary.LittleEndian.Uint64(window[8:])&l.cover[1]^l.head[1]) == 0
}

// match moves past the lead the selected records that stand at it, and keeps only those selected. It may miss one near
// the end of the data.
func (l *lead) match(run *route.Run, some *column.Selection) {
	if !vectorsSuit(run) {
		l.matchPortable(run, some)
		return
	}
	for done, step := 0, 0; step == 0; done += vectorBytes {
		rest := l.text[done:]
		if len(rest) <= vectorBytes {
			step = len(l.text)
		}
		matchAVX2(run.Data[done:], run.At, (*[4]uint64)(some), (*[vectorBytes]byte)(rest[:vectorBytes]), coverOf(len(rest)), step)
	}
}

func (l *lead) matchPortable(run *route.Run, some *column.Selection) {
	data, places, size := run.Data, run.Places(), uint(len(l.text))
	if size > 16 {
		some.Keep(func(i uint8) bool {
			from := uint(places[i])
			if from+size > uint(len(data)) || string(data[from:from+size]) != string(l.text) {
				return false
			}
			places[i] = uint32(from + size)
			return true
		})
		return
	}
	data = data[:len(data):len(data)] // so one check serves for both
	some.Keep(func(i uint8) bool {
		from := uint(places[i])
		if from+16 > uint(len(data)) || !l.heads((*[16]byte)(data[from:from+16])) {
			return false
		}
		places[i] = uint32(from + size)
		return true
	})
}

// take is match that moves the records which match from one selection to another.
func (l *lead) take(run *route.Run, from, matched *column.Selection) {
	*matched = *from
	l.match(run, matched)
	from.Exclude(matched)
}
