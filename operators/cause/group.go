package cause

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// group is the records that have some values. With no fields it is all of them.
type group struct {
	by     []column.Path
	names  []string
	values []*string // nil where masked
	key    verdict.Key
}

// addGroup returns the index of one of a rule's groups.
func (q *Inquiry) addGroup(r *rule, label schemas.Group) (index int, err error) {
	var g group
	if label != schemas.NoGroup {
		g, err = parseGroup(r, label, q.background.Rules.Input.NoBreakSpaces)
	}
	index = slices.IndexFunc(q.groups, func(known group) bool { return known.key == g.key && slices.Equal(known.names, g.names) })
	if index < 0 {
		index, q.groups = len(q.groups), append(q.groups, g)
	}
	return index, err
}

// valuesOf reads a label as records are read, since it may have been typed or stored in another encoding. It returns nil
// unless each value is a string or null.
func valuesOf(label schemas.Group, noBreaks spec.NoBreakSpaces) map[string]*string {
	var spelled map[string]*string
	if json.Unmarshal([]byte(label), &spelled) != nil {
		return nil
	}
	read, values := column.Composed, map[string]*string{}
	if noBreaks == spec.PlainSpaces {
		read = column.Folded
	}
	for name, value := range spelled {
		if value != nil {
			value = new(string(read([]byte(*value))))
		}
		values[string(column.Composed([]byte(name)))] = value
	}
	return values
}

// SameGroup reports whether two labels stand for the same records of an input.
func SameGroup(a, b schemas.Group, input spec.Input) bool {
	return reflect.DeepEqual(valuesOf(a, input.NoBreakSpaces), valuesOf(b, input.NoBreakSpaces))
}

func parseGroup(r *rule, label schemas.Group, noBreaks spec.NoBreakSpaces) (g group, err error) {
	for _, path := range r.By {
		g.names = append(g.names, path.String())
	}
	values := valuesOf(label, noBreaks)
	switch rule := r.Settings.Name.Value; {
	case len(g.names) == 0:
		return g, fmt.Errorf("%s has no `by`, and so no groups", rule)
	case !slices.Equal(slices.Sorted(maps.Keys(values)), slices.Sorted(slices.Values(g.names))):
		return g, fmt.Errorf("a group of %s gives a string, or null for a masked value, for each of these and no others: %s", rule, strings.Join(g.names, ", "))
	}
	for _, name := range g.names {
		g.values = append(g.values, values[name])
	}
	g.by, g.key = r.By, verdict.KeyOf(values, g.names)
	return g, nil
}

// groupReader finds a group's rows in batch after batch.
type groupReader struct {
	*group
	columns    []int
	rows, same bitmap.Bitmap
	scratch    []byte
}

func (g *groupReader) read(b *column.Batch) {
	rows, settled := g.rows[:bitmap.Words(b.Len)], true
	for w := range rows {
		rows[w] = ^uint64(0)
	}
	for i, value := range g.values {
		c := &b.Columns[g.columns[i]]
		switch {
		case value == nil:
			for w := range rows {
				rows[w] &^= c.Observed[w]
			}
		case len(*value) <= column.MaxShort && !strings.ContainsRune(*value, utf8.RuneError):
			cell := [column.MaxShort + 1]byte(column.ShortCell([]byte(*value)))
			bitmap.Match(column.Raw(c.Cells[:b.Len]), &cell, g.same)
			for w := range rows {
				rows[w] &= c.Observed[w] & g.same[w]
			}
		default:
			settled = false
		}
	}
	if settled {
		return
	}
	for row := range rows.Ones(0, b.Len) {
		g.scratch, _ = verdict.AppendKey(g.scratch[:0], b, g.columns, row)
		if string(g.scratch) != string(g.key) {
			rows.Clear(row)
		}
	}
}
