package jsonrec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// lead is all from the end of one value, or from an opening brace, to the start of the next value: `,"key":`.
type lead struct {
	text        []byte
	head, cover [2]uint64 // its first 16 bytes, and their mask
}

func (l *lead) set(text []byte) {
	l.text = append(l.text[:0], text...)
	var head, cover [16]byte
	for j := range copy(head[:], text) {
		cover[j] = 0xff
	}
	for half := range l.head {
		l.head[half], l.cover[half] = binary.LittleEndian.Uint64(head[8*half:]), binary.LittleEndian.Uint64(cover[8*half:])
	}
}

// heads reports whether the window starts as the lead does.
func (l *lead) heads(window *[16]byte) bool {
	return (binary.LittleEndian.Uint64(window[:8])&l.cover[0]^l.head[0])|(binary.LittleEndian.Uint64(window[8:])&l.cover[1]^l.head[1]) == 0
}

// match moves past the lead those records that stand at it, and returns them. It may miss one near the end of the data.
func (l *lead) match(run *route.Run, some records, matched *[route.RunRecords]uint8) records {
	if bitmap.HasAVX2 && len(l.text) <= 16 {
		return matched[:matchAVX2(run.Data, some, run.Places(), matched, &l.head, &l.cover, len(l.text))]
	}
	return l.matchPortable(run, some, matched)
}

func (l *lead) matchPortable(run *route.Run, some records, matched *[route.RunRecords]uint8) records {
	data, places, n, size := run.Data, run.Places(), 0, uint(len(l.text))
	if size > 16 {
		for _, i := range some {
			if from := uint(places[i]); from+size <= uint(len(data)) && string(data[from:from+size]) == string(l.text) {
				places[i], matched[uint8(n)] = uint32(from+size), i
				n++
			}
		}
		return matched[:n]
	}
	for _, i := range some {
		if from := uint(places[i]); from+16 <= uint(len(data)) && l.heads((*[16]byte)(data[from:from+16])) {
			places[i], matched[uint8(n)] = uint32(from+size), i
			n++
		}
	}
	return matched[:n]
}

// turn is a member that a sweep looks for in every record.
type turn struct {
	lead
	place *place // nil if nothing reads it

	// Where the order of its objects, and of those in its arrays, is learned. Each is nil until there has been one.
	objects, elements *place
	strings           bool // most of its values were strings
	// For so many runs it skips the kernel for small integers, or the sweep of arrays, which last failed on most values.
	wide, irregular int
}

// order is the turns in which a sweep goes through the objects of one place. A record that lacks a key sits its turn
// out, so one order serves all records that spell their keys in the same sequence.
type order struct {
	firsts, others []turn
	longest        int // the most members that one object had
}

// maxUnreadMembers bounds the order of an object in which nothing is read. One with more is likely a map.
const maxUnreadMembers = 64

// turnsPerMember bounds an order, by how many turns are cheaper to sit out than a member is to read alone.
const turnsPerMember = 4

// learnOrder adds the turns that the object at data[i] lacks. Objects that no short order fits make it start afresh.
func (r *Reader) learnOrder(p *place, data []byte, i int) {
	o := &p.order
	if len(o.firsts)+len(o.others) > turnsPerMember*(o.longest+1) {
		*o = order{}
	}
	if at(data, i) != '{' {
		return
	}
	most := maxKeys
	if p.members == nil {
		most = maxUnreadMembers
	}
	for turns, done, members := &o.firsts, 0, 0; i >= 0 && members < most; members++ {
		if members == 1 {
			turns, done = &o.others, 0
		}
		quoted, next := scanKey(data, i, members == 0)
		if quoted == nil || next-i > maxLead || string(r.unquote(quoted)) == column.Unavailable { // a placeholder is read alone
			return
		}
		if members == 0 && p == r.root && r.connect != nil && isWrapperKey(quoted) { // so no sweep takes a wrapper for a record
			return
		}
		found := slices.IndexFunc((*turns)[done:], func(t turn) bool { return bytes.HasPrefix(data[i:next], t.text) })
		if found < 0 {
			t := turn{strings: at(data, next) == '"'}
			t.set(data[i:next])
			if m := p.members[string(p.Key(r.unquote(quoted)))]; m != nil && m.flat != nil {
				return
			} else if m != nil {
				t.place = m.place
			}
			*turns, found = slices.Insert(*turns, done, t), 0
		}
		done, o.longest, i = done+found+1, max(o.longest, members+1), skip(data, next, 1)
	}
}
