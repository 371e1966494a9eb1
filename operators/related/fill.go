package related

import (
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas"
)

// Judged is some records that have reached their deadline, with their collections. It is valid during one call.
type Judged struct {
	operators.Batch
	Deadlines []int64 // by row; they never fall
	// Keys has, if Options.Keyed, a hash of the key by which each record looks into the first collection, or zero if it hides that.
	// Times then has its own time.
	Keys []uint64
	// Incomplete says of all these records that a window reaches outside what was read and kept.
	Incomplete bool
	// Collections has the related records of the rows that are traced, up to the last of those.
	Collections [][]schemas.Collection

	matches []match
}

// match is the first row in which a collection has a member.
type match struct {
	members string // as in payment[]
	row     int
}

// Cut divides the records by the slice of their deadline. Unless longest is zero, no span has more rows than that.
func (j *Judged) Cut(tick time.Duration, longest int) (spans []operators.Span, ticks []operators.Slice) {
	width := max(tick.Milliseconds(), 1) * 1000
	for from := 0; from < j.Len; {
		start, to := j.Deadlines[from]-(j.Deadlines[from]%width+width)%width, from+1
		for to < j.Len && j.Deadlines[to] < start+width && to-from != longest {
			to++
		}
		var slice operators.Slice
		if start > Timeless/2 {
			slice = operators.Slice{From: time.UnixMicro(start).UTC(), To: time.UnixMicro(start + width).UTC()}
		}
		spans, ticks, from = append(spans, operators.Span{From: from, To: to}), append(ticks, slice), to
	}
	return spans, ticks
}

// filler writes records and their collections to a batch.
type filler struct {
	joiner  *Joiner
	join    *Join
	deliver func(*Judged)
	keyed   bool
	judged  Judged
	numbers []int32 // by origin: its index in judged.Sources, plus one
	origins []int   // that have one
	windows []window

	own   columns
	lists []listColumns // by collection
}

type listColumns struct {
	list, belongs int // or -1
	values        columns
	lookups       []lookupColumns
	members       string // as in payment[]
}

type lookupColumns struct {
	*lang.Lookup
	unique, last bool
	values       columns // of the record that is picked
	// Of a unique or a test, which are Booleans; and the field that a test is about, or -1.
	result, tested int
}

// newFiller binds all the values of the host, since rows have those.
func newFiller(s *Joiner, j *Join, o Options) *filler {
	f := &filler{joiner: s, join: j, deliver: o.Judged, keyed: o.Keyed, windows: make([]window, len(s.collections))}
	if len(j.own) > 0 {
		f.own = bind(o.Schema, nil, s.own)
	}
	for i, c := range j.collections {
		l, values := listColumns{list: -1, belongs: -1, members: c.nameOf(nil)}, s.collections[i].values
		each := append(column.Keys(c.name), column.Step{Each: true})
		if c.listed {
			l.list, l.values = o.Schema.Add(column.Field{Path: each[:1], Kind: column.List}), bind(o.Schema, each, values)
		}
		if c.listed && c.where != nil {
			l.belongs = o.Schema.AddInElements(column.Field{Path: slices.Concat(each, lang.Belongs), Kind: column.Boolean})
		}
		for _, e := range c.lookups {
			l.lookups = append(l.lookups, bindLookup(o.Schema, c, values, e))
		}
		f.lists = append(f.lists, l)
	}
	f.judged.Batch.Batch = column.NewBatch(o.Schema)
	return f
}

func bindLookup(schema *column.Schema, c *joined, values []value, e *lang.Expr) lookupColumns {
	l := lookupColumns{Lookup: e.Lookup, unique: e.Lookup.Function == "unique", last: e.Lookup.Function == "last", result: -1, tested: -1}
	if l.unique || l.Test != "" {
		l.result = schema.Add(column.Field{Path: e.Path, Kind: column.Boolean})
	}
	if l.result < 0 || len(l.Field) > 0 {
		l.values = bind(schema, e.Path[:1], values)
	}
	if l.Test != "" && len(l.Field) > 0 {
		l.tested = bind(schema, e.Path[:1], []value{{Field: c.presenceOf(l.Field)}})[0].index
	}
	return l
}

func (f *filler) add(r *row, first *part, deadline int64, own []byte, incomplete bool) {
	j := &f.judged
	if incomplete != j.Incomplete {
		f.flush()
		j.Incomplete = incomplete
	}
	b, row := j.Batch.Batch, j.Len
	if len(f.own) > 0 {
		f.own.decode(own, b, row)
	}
	for i := range f.lists {
		l, w := &f.lists[i], &f.windows[i]
		if len(w.members) > 0 && !slices.ContainsFunc(j.matches, func(m match) bool { return m.members == l.members }) {
			j.matches = append(j.matches, match{l.members, row})
		}
		if l.list >= 0 {
			l.fill(&b.Columns[l.list], row, w)
		}
		for k := range l.lookups {
			l.lookups[k].fill(b, row, w)
		}
	}
	if row > 0 {
		deadline = max(deadline, j.Deadlines[row-1])
	}
	origin, offset := f.joiner.origins[Input].split(r.place)
	j.Origins, j.Deadlines = append(j.Origins, f.number(origin)), append(j.Deadlines, deadline)
	if f.keyed {
		f.addKey(r, first)
	}
	b.Accept(offset)
	if wanted := f.joiner.traces; wanted != nil && wanted(j.Position(row)) {
		j.Collections = append(append(j.Collections, make([][]schemas.Collection, row-len(j.Collections))...), f.trace())
	}
	if b.Full() {
		f.flush()
	}
}

func (f *filler) addKey(r *row, first *part) {
	hash, milliseconds := uint64(0), int64(operators.NoTime)
	if first.flags&asks != 0 {
		hash = first.asked.high
	}
	if r.time > Timeless {
		milliseconds = time.UnixMicro(r.time).UnixMilli()
	}
	f.judged.Keys, f.judged.Times = append(f.judged.Keys, hash), append(f.judged.Times, milliseconds)
}

func (f *filler) number(origin int) int32 {
	if origin >= len(f.numbers) || f.numbers[origin] == 0 {
		f.addOrigin(origin)
	}
	return f.numbers[origin] - 1
}

func (f *filler) addOrigin(origin int) {
	f.numbers = append(f.numbers, make([]int32, max(origin+1-len(f.numbers), 0))...)
	f.origins, f.judged.Sources = append(f.origins, origin), append(f.judged.Sources, f.joiner.origins[Input].source(origin))
	f.numbers[origin] = int32(len(f.origins))
}

func (l *listColumns) fill(list *column.Column, row int, w *window) {
	elements, from := list.Elements, list.Elements.Len
	for i := len(w.members) - 1; i >= 0; i-- {
		element := elements.Append()
		l.values.decode(w.members[i].values, elements, element)
		if l.belongs >= 0 {
			elements.Columns[l.belongs].States[element] = truth(true, isSure(w.members[i]))
		}
	}
	list.PutMembers(row, column.Members{From: from, To: elements.Len, Partial: !w.whole()})
}

func truth(holds, known bool) column.State {
	switch {
	case !known:
		return column.Redacted
	case holds:
		return column.True
	}
	return column.Observed
}

func (l *lookupColumns) fill(b *column.Batch, row int, w *window) {
	if l.result >= 0 && l.tested < 0 {
		empty, known := w.isEmpty()
		b.Columns[l.result].States[row] = truth(empty == l.unique, known)
		return
	}
	e, known := w.pick(l.last)
	if !known {
		l.values.withhold(b, row)
	} else if e != nil {
		l.values.decode(e.values, b, row)
	}
	if l.tested < 0 {
		return
	}
	switch state := b.Columns[l.tested].States[row]; l.Test {
	case "has":
		b.Columns[l.result].States[row] = truth(state >= column.Redacted, known)
	case "shown":
		b.Columns[l.result].States[row] = truth(state > column.Redacted, known)
	default:
		b.Columns[l.result].States[row] = truth(state == column.Redacted, known)
	}
}

func (f *filler) trace() (collections []schemas.Collection) {
	const mostNamed = 100
	for i, c := range f.join.collections {
		w, origins := &f.windows[i], &f.joiner.origins[c.source]
		named := schemas.Collection{Name: c.name, Records: []schemas.Sample{}, Unseen: gapWords[w.why]}
		if len(w.members) > mostNamed && w.whole() {
			named.Unseen = "only the latest are listed"
		}
		for _, e := range slices.Backward(lists.First(w.members, mostNamed)) {
			origin, offset := origins.split(e.place)
			named.Records = append(named.Records, operators.Position{Source: origins.source(origin), Offset: offset}.Sample(nil))
		}
		collections = append(collections, named)
	}
	return collections
}

func (f *filler) flush() {
	j := &f.judged
	if j.Len == 0 {
		return
	}
	j.Source = j.Sources[0]
	j.Seal()
	f.deliver(j)
	j.Reset()
	for _, origin := range f.origins {
		f.numbers[origin] = 0
	}
	j.Keys, j.Times, j.matches = j.Keys[:0], j.Times[:0], j.matches[:0]
	j.Origins, j.Sources, j.Deadlines, j.Collections, f.origins = j.Origins[:0], j.Sources[:0], j.Deadlines[:0], nil, f.origins[:0]
}
