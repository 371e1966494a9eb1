package avro

import "strings"

// Masked reports whether the schema is MaskedExample, in whatever namespace.
func (s *Schema) Masked() bool {
	t := s.root
	if !strings.HasSuffix("."+t.name, ".MaskedExample") || len(t.fields) != 1 || t.fields[0].datatype.kind != arrayKind {
		return false
	}
	branches := t.fields[0].datatype.items.branches
	return len(branches) == 2 && branches[0].kind == nullKind && branches[1].kind == booleanKind
}

// Masked reports whether the program leaves its records in Reader.Vector.
func (p *Program) Masked() bool { return p.masked }

func (r *Reader) vector(t *datatype, data []byte, i int) int {
	return r.items(t.fields[0].datatype, data, i, func(_ []byte, i int) int {
		switch {
		case i < len(data) && data[i] == 0:
			r.Vector = append(r.Vector, '*')
			return i + 1
		case i+1 >= len(data):
			return cutShort
		case data[i] == 2 && data[i+1] <= 1:
			r.Vector = append(r.Vector, '0'+data[i+1])
			return i + 2
		}
		return ^i
	})
}
