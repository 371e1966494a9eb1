package avro

import (
	"fmt"
	"slices"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// locator reads a malformed record again, to say where and how it fails.
type locator struct {
	*Reader
	path  column.Path
	fault string
}

// locate returns the field at which a record stops fitting its schema, and what is wrong with it.
func (r *Reader) locate(t *datatype, data []byte, from int) (field, fault string) {
	const deepestNamed = 10
	l := locator{Reader: r}
	r.emptyItems = 0
	l.walk(t, data, from)
	return slices.Clip(l.path)[:min(len(l.path), deepestNamed)].String(), l.fault
}

// walk is skip, but it leaves the path and the fault as they are at a failure.
func (l *locator) walk(t *datatype, data []byte, i int) int {
	within := func(step column.Step, t *datatype, i int) int {
		l.path = append(l.path, step)
		i = l.walk(t, data, i)
		if i >= 0 {
			l.path = l.path[:len(l.path)-1]
		}
		return i
	}
	switch {
	case t.empty:
	case len(l.path) > route.MaxDepth:
		return tooDeep
	case t.kind == unionKind:
		branch, next := choice(data, i, len(t.branches))
		i = next
		if i >= 0 {
			return l.walk(t.branches[branch], data, i)
		}
	case t.kind == recordKind:
		for f := 0; f < len(t.fields) && i >= 0; f++ {
			i = within(column.Step{Key: string(t.fields[f].name)}, t.fields[f].datatype, i)
		}
	case t.kind == arrayKind || t.kind == mapKind:
		step := column.Step{Key: "…", Index: -1, Element: t.kind == arrayKind} // a map's keys are data
		i = l.items(t, data, i, func(_ []byte, i int) int {
			step.Index++
			return within(step, t.items, i)
		})
	default:
		i = l.skip(t, data, i, 0)
	}
	if i < 0 && l.fault == "" {
		l.fault = t.fault()
	}
	return i
}

// fault says how a value of the type can be malformed.
func (t *datatype) fault() string {
	switch t.kind {
	case unionKind:
		return fmt.Sprintf("it selects none of the union's %d branches", len(t.branches))
	case enumKind:
		return fmt.Sprintf("it selects none of the enum's %d symbols", len(t.symbols))
	case booleanKind:
		return "a boolean is neither 0 nor 1"
	case intKind, longKind:
		return "the number is too large for the type " + t.name
	}
	return "its length is negative or too large"
}
