package avro

import (
	"fmt"
	"hash/crc64"
	"strconv"
	"strings"
)

// rabinSeed is both the polynomial and the starting value of the specification's fingerprint.
const rabinSeed = 0xc15d213aa4d7a795

var rabinTable = crc64.MakeTable(rabinSeed)

// fingerprint undoes the inversions that CRC-64 has and Avro's variant lacks.
func fingerprint(canonical []byte) uint64 {
	return ^crc64.Update(^uint64(rabinSeed), rabinTable, canonical)
}

func asWritten(name string) string { return name }

// strictName spells a name with only the characters that the specification, and so goavro, allows. Java allows more.
// The binary encoding holds no names, so it is the same under either.
func strictName(name string) string {
	var strict strings.Builder
	for i, r := range name {
		first := i == 0 || name[i-1] == '.'
		letter := r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z'
		if letter || !first && ('0' <= r && r <= '9' || r == '.' && i+1 < len(name)) {
			strict.WriteRune(r)
		} else {
			fmt.Fprintf(&strict, "_%x_", r)
		}
	}
	return strict.String()
}

// appendCanonical appends the specification's Parsing Canonical Form, with each name respelled.
func (t *datatype) appendCanonical(dst []byte, defined map[*datatype]bool, spell func(string) string) []byte {
	list := func(n int, item func(int)) {
		dst = append(dst, '[')
		for i := range n {
			if i > 0 {
				dst = append(dst, ',')
			}
			item(i)
		}
		dst = append(dst, ']')
	}
	switch {
	case t.kind < recordKind || defined[t]:
		return strconv.AppendQuote(dst, spell(t.name))
	case t.kind == unionKind:
		list(len(t.branches), func(i int) { dst = t.branches[i].appendCanonical(dst, defined, spell) })
		return dst
	case t.kind == arrayKind:
		return append(t.items.appendCanonical(append(dst, `{"type":"array","items":`...), defined, spell), '}')
	case t.kind == mapKind:
		return append(t.items.appendCanonical(append(dst, `{"type":"map","values":`...), defined, spell), '}')
	}
	defined[t] = true
	dst = fmt.Appendf(dst, `{"name":%q,"type":%q,`, spell(t.name), kindNames[t.kind])
	switch t.kind {
	case fixedKind:
		dst = fmt.Appendf(dst, `"size":%d`, t.size)
	case enumKind:
		dst = append(dst, `"symbols":`...)
		list(len(t.symbols), func(i int) { dst = fmt.Appendf(dst, "%q", spell(string(t.symbols[i]))) })
	default:
		dst = append(dst, `"fields":`...)
		list(len(t.fields), func(i int) {
			dst = fmt.Appendf(dst, `{"name":%q,"type":`, spell(string(t.fields[i].name)))
			dst = append(t.fields[i].datatype.appendCanonical(dst, defined, spell), '}')
		})
	}
	return append(dst, '}')
}
