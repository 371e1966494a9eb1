package draft

import (
	"math"
	"slices"
	"strings"
	"sync"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/monitor"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// visitor is the operator that shows each record to a function, of which it makes one for each worker.
type visitor func(*column.Schema) profile.Visit

func (visitor) Traits() operators.Traits  { return operators.Traits{Name: "visitor"} }
func (visitor) NewTally() profile.Nothing { return profile.Nothing{} }

func (v visitor) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[profile.Nothing], error) {
	return v(schema), nil
}

func (visitor) NewDecider() (operators.Decider[profile.Nothing], operators.Roles) {
	return profile.Nothing{}, operators.Roles{}
}

// Copies are looked for among a few records, and if there are any, among as many as the bounds may then rest on.
const firstLook, secondLook = 1 << 12, 1 << 17

// count counts every clause, and learns what judging needs: the fields' gaps, the parts of the time, and the copies.
func (d *drafter) count() (err error) {
	if trial := d.Count.Trial(); trial != nil && !d.All {
		if err := d.input.Rehearse(monitor.Only(d.monitor, trial)); err != nil {
			return err
		}
		d.Count.Prune(trial)
	}
	d.gaps = d.newGaps()
	if err := d.newTape(); err != nil {
		return err
	}
	finder, findCopies := d.newFinder(firstLook)
	var mutex sync.Mutex
	d.Status, err = d.run(func(schema *column.Schema) profile.Visit {
		readItems, readTimes, record := d.Count.NewReader(schema), d.clock.newReader(schema), d.tape.newRecorder(schema)
		watchGaps, find := d.gaps.newWatcher(schema), findCopies(schema)
		return func(b *operators.Batch, span operators.Span) {
			s := stretch{Span: span, ordinal: b.Ordinal, items: readItems(b.Batch), times: readTimes(b.Batch)}
			d.Count.Add(s.items, span, nil)
			record(b.Batch, s)
			find(b, span)
			mutex.Lock()
			defer mutex.Unlock()
			watchGaps(b, span)
			d.clock.sample(s)
		}
	})
	if err != nil {
		return err
	}
	d.Count.End()
	d.originals = finder.Originals(d.EqualRecords)
	if d.originals != nil && d.Status.Records > firstLook {
		finder, findCopies = d.newFinder(secondLook)
		if _, err := d.run(findCopies); err != nil {
			return err
		}
		d.originals = finder.Originals(d.EqualRecords)
	}
	if d.originals == nil {
		return nil
	}
	d.Copies = &schemas.Copies{Among: int64(d.originals.Seen), Distinct: int64(d.originals.Len())}
	return d.countOriginals()
}

func (d *drafter) run(v visitor) (*schemas.Status, error) {
	return d.input.Run(monitor.Only(d.monitor, v))
}

func (d *drafter) countOriginals() (err error) {
	count := d.Count.Recount()
	defer count.End()
	for _, s := range d.tape.stretches {
		count.Add(s.items, s.Span, s.among(d.originals))
	}
	if d.tape.stretches == nil {
		_, err = d.run(func(schema *column.Schema) profile.Visit {
			read := count.NewReader(schema)
			return func(b *operators.Batch, span operators.Span) {
				count.Add(read(b.Batch), span, stretch{Span: span, ordinal: b.Ordinal}.among(d.originals))
			}
		})
	}
	return err
}

// newFinder compares records in all the fields of the sample, and in any others that a rule may read.
func (d *drafter) newFinder(room int) (*copies.Finder, visitor) {
	finder, highest := copies.NewFinder(room), uint64(math.MaxUint64)
	// Once the records are counted, those whose rank is far too high to be kept need not be hashed.
	if enough := int64(room + room/10); d.Status != nil && d.Status.Records > enough {
		highest = highest / uint64(d.Status.Records) * uint64(enough)
	}
	var identifiers, others []column.Field
	for _, f := range d.table.fields {
		read := d.Types.Field(f.Path)
		if at := slices.IndexFunc(d.clock.fields, f.is); at >= 0 && f.isDatePart() && d.clock.fields[at].Kind == column.Number {
			read = d.clock.fields[at] // A field that is read in two ways is slow to decode.
		} else if read.Kind == column.Presence || read.Kind == column.Time || read.Kind == column.Duration {
			read = d.monitor.AsText(f.Path)
		}
		if f.identifies() {
			identifiers = append(identifiers, read)
		} else {
			others = append(others, read)
		}
	}
	for _, g := range d.gaps.fields {
		if !slices.ContainsFunc(d.table.fields, func(f *field) bool { return f.is(g.Field) }) {
			others = append(others, g.Field)
		}
	}
	if len(others) > 0 {
		finder.Identifiers = len(identifiers)
	}
	return finder, func(schema *column.Schema) profile.Visit {
		if d.EqualRecords == copies.Independent {
			return func(*operators.Batch, operators.Span) {}
		}
		var columns []int
		for _, field := range slices.Concat(identifiers, others) {
			columns = append(columns, schema.Add(field))
		}
		return func(b *operators.Batch, span operators.Span) {
			finder.Add(b.Batch, span, columns, func(row int) (uint64, byte, bool) {
				rank := copies.Rank(b, row)
				return rank, 0, rank <= highest
			})
		}
	}
}

// gaps is the ways in which each field that a rule may compare is ever masked.
type gaps struct {
	fields []*fieldGaps
	byName map[string]*fieldGaps
	// numericStrings says that a number may be sent as a string, so that its type does not tell whether it can be read.
	numericStrings bool
}

type fieldGaps struct {
	column.Field
	absent, redacted, wrong bool
}

func (d *drafter) newGaps() *gaps {
	g := &gaps{byName: map[string]*fieldGaps{}, numericStrings: d.monitor.Rules.Input.NumericStrings}
	paths := d.Count.Fields()
	for _, c := range d.candidates {
		paths = append(paths, c.Compares...)
	}
	for _, path := range paths {
		if name := lang.FieldName(path); g.byName[name] == nil && !path.InElements() {
			g.byName[name] = &fieldGaps{Field: d.Types.Field(path)}
			g.fields = append(g.fields, g.byName[name])
		}
	}
	return g
}

// newWatcher is for one goroutine at a time.
func (g *gaps) newWatcher(schema *column.Schema) profile.Visit {
	var columns []int
	for _, f := range g.fields {
		columns = append(columns, schema.Add(f.Field))
	}
	return func(b *operators.Batch, span operators.Span) {
		for i, f := range g.fields {
			c := &b.Columns[columns[i]]
			present, wrong := c.Present.Count(span.From, span.To), c.Wrong.Count(span.From, span.To)
			f.absent, f.wrong = f.absent || present < span.To-span.From, f.wrong || wrong > 0
			f.redacted = f.redacted || present > wrong+c.Observed.Count(span.From, span.To)
		}
	}
}

// scope returns the `when` that leaves out the records which mask one of the fields. It leaves out no kind of gap that
// the input does not have, so that a new one is noticed.
func (g *gaps) scope(paths []column.Path) string {
	var parts []string
	for _, path := range paths {
		name := lang.FieldName(path)
		f := g.byName[name]
		switch {
		case f == nil:
			continue
		case f.redacted:
			parts = append(parts, "shown("+name+")")
		case f.absent:
			parts = append(parts, "has("+name+")")
		}
		if f.wrong && (f.Kind == column.Text || f.Kind == column.Number && !g.numericStrings) {
			parts = append(parts, "type("+name+") = "+lang.Quote(f.Kind.String()))
		}
	}
	return strings.Join(parts, " and ")
}
