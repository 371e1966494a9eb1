// Package related gives each record the other records that its rules speak of. It does no I/O and has no clock, so
// files and topics get the same meaning.
//
// The rules that range over the same collections make a Join. An Extractor turns decoded records into narrow rows, and
// divides them by key. A Joiner takes the rows of one such partition in any order, puts them in the order of time, and
// at each record's deadline writes it to a batch with its collections as lists. That batch is counted as any other.
package related

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/engine/spelling"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

// Times are microseconds since 1970. Any sum of a time and two windows fits.
const (
	// Earliest lies before every time.
	Earliest int64 = -1 << 62
	// Latest lies after every time.
	Latest int64 = 1 << 62
	// Timeless is the time of every record in a file that has none, so that they go by position.
	Timeless int64 = -1 << 60
	// unbounded is the length of a window that holds every time.
	unbounded int64 = 1 << 61
)

// Input is the index of the input among the sources.
const Input = 0

// Plan is the compiled `sources` and `related` of a rules file. It is immutable once its joins are added.
type Plan struct {
	Sources []*Source
	Joins   []*Join

	collections map[string]*collection
	names       map[string]lang.Collection
}

// Source is the input, or an entry of `sources`.
type Source struct {
	// Background says how its records are read. Its rules have this source as their input.
	*operators.Background
	Name     string
	Lateness time.Duration
	// Used says that some rule looks into it, and Table that one does so by its key.
	Used, Table bool

	watched []string // the fields for Gaps.Seen
}

// collection is an entry of `related`, or what one `unique` looks at.
type collection struct {
	name   string
	at     spec.Text
	source int
	// reading has the declarations of its members' fields.
	reading      *operators.Background
	theirs, ours []column.Field
	places       []FieldPlace

	table               bool
	hasBefore, hasAfter bool
	before, after       int64
	complete            bool
	where               *reason.Program
	filtered            []column.Path // the fields that `where` reads
	definition          []string
	rare                bool // `fields` lists its members, so that rules do not wait for one
}

// FieldPlace says where the rules file names a field of a source.
type FieldPlace struct {
	Source       int
	Field, Place string
}

var plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// New compiles the sources and the entries of `related`.
func New(background *operators.Background) (*Plan, error) {
	rules := background.Rules
	if rules.Input.File != "" {
		return nil, rules.Place("input.file").Errorf("only a source has a file; give the input's files to the command")
	}
	input := &Source{Background: background, Lateness: rules.Input.AllowedLateness()}
	p := &Plan{Sources: []*Source{input}, collections: map[string]*collection{}, names: map[string]lang.Collection{}}
	for _, settings := range rules.Sources {
		if err := p.addSource(settings); err != nil {
			return nil, err
		}
	}
	for _, entry := range rules.Related {
		c, err := p.newCollection(entry)
		if err != nil {
			return nil, err
		}
		p.collections[c.name], p.names[c.name] = c, lang.Collection{Filtered: entry.Where != nil}
	}
	for _, line := range background.Knowledge {
		for _, path := range line.Fields() {
			if name := path[0].Key; p.collections[name] != nil {
				return nil, fmt.Errorf("%s: knowledge is about one record, and %s is other records; declare their fields, as in %[2]s[].amount: {min: 0}", line.Locate(path), name)
			}
		}
	}
	return p, nil
}

// Parse reads the `when` or `expect` of a rule.
func (p *Plan) Parse(formula spec.Formula) (*lang.Expr, error) {
	return operators.ParseAcrossRecords(formula, p.names)
}

// addSource gives the source the input's way to read each field of the same name, but not what is known of its values.
func (p *Plan) addSource(settings spec.Input) error {
	input := p.Sources[Input]
	if key, err := settings.CheckTable(); err != nil {
		return settings.Name.Errorf("%s: %w", key, err)
	}
	var fields []spec.Field
	for _, field := range input.Rules.Fields {
		field.Values, field.Min, field.Max = nil, nil, nil
		fields = append(fields, field)
	}
	background, err := readingOf(input.Rules, settings, fields)
	p.Sources = append(p.Sources, &Source{Background: background, Name: settings.Name.Value, Lateness: *cmp.Or(settings.Lateness, &input.Lateness)})
	return err
}

func readingOf(rules *spec.Rules, input spec.Input, fields []spec.Field) (*operators.Background, error) {
	return operators.NewBackground(&spec.Rules{
		Name: rules.Name, Kafka: rules.Kafka, Tick: rules.Tick, Places: rules.Places, Related: rules.Related, Input: input, Fields: fields,
	})
}

// Untimed returns how to read the source as if it had no `time`.
func (s *Source) Untimed() *operators.Background {
	rules, background := *s.Rules, *s.Background
	rules.Input.Time, background.Rules = nil, &rules
	return &background
}

// SourceNamed returns the index of an entry of `sources`.
func (p *Plan) SourceNamed(name string) (int, error) {
	var names []string
	for i, s := range p.Sources[1:] {
		if s.Name == name {
			return i + 1, nil
		}
		names = append(names, s.Name)
	}
	if nearest, ok := spelling.Nearest(name, names); ok {
		return 0, fmt.Errorf("there is no source %q; did you mean %q?", name, nearest)
	}
	return 0, fmt.Errorf("there is no source %q; declare it under sources", name)
}

func (p *Plan) newCollection(entry spec.Related) (c *collection, err error) {
	rules := p.Sources[Input].Rules
	c = &collection{name: entry.Name.Value, at: entry.Name, complete: entry.Complete}
	if !plainName.MatchString(c.name) || slices.ContainsFunc(rules.Domains, func(d spec.Domain) bool { return d.Name.Value == c.name }) {
		return nil, c.at.Errorf("%q must be letters, digits and _, and not also name a domain", c.name)
	}
	if entry.From.Value != "" {
		c.source, err = p.SourceNamed(entry.From.Value)
		if err != nil {
			return nil, entry.From.Errorf("%w", err)
		}
	}
	c.reading, err = p.memberReading(c)
	if err != nil {
		return nil, err
	}
	for _, pair := range entry.Match {
		paths, _, err := operators.ParseFields([]spec.Text{pair.Theirs})
		if err != nil {
			return nil, err
		}
		own, _, err := operators.ParseFields([]spec.Text{pair.Ours})
		if err != nil {
			return nil, err
		}
		if err := p.match(c, paths[0], own[0], pair.Theirs.Locate(0), pair.Ours.Locate(0)); err != nil {
			return nil, err
		}
	}
	c.before, c.hasBefore = microseconds(entry.Before)
	c.after, c.hasAfter = microseconds(entry.After)
	c.table = !c.hasBefore && !c.hasAfter
	if err := c.checkTable(); err != nil {
		return nil, err
	}
	if entry.Where != nil {
		err = c.compileWhere(*entry.Where)
	}
	return c, err
}

func microseconds(window *time.Duration) (length int64, set bool) {
	switch {
	case window == nil:
		return 0, false
	case *window == spec.All:
		return unbounded, true
	}
	return window.Microseconds(), true
}

// memberReading lets a declaration such as payment[].amount override that of amount.
func (p *Plan) memberReading(c *collection) (*operators.Background, error) {
	source, byName := p.Sources[c.source].Rules, map[string]spec.Field{}
	for _, field := range source.Fields {
		path, _ := operators.ParseField(field.Name) // The background has parsed it before.
		if _, overridden := byName[lang.FieldName(path)]; !overridden {
			byName[lang.FieldName(path)] = field
		}
	}
	for _, field := range p.Sources[Input].Rules.Fields {
		switch path, _ := operators.ParseField(field.Name); {
		case len(path) < 2 || path[0].Key != c.name || !path[1].Each:
		case len(path) == 2:
			c.rare = true
		default:
			field.Name.Value = lang.FieldName(path[2:])
			byName[field.Name.Value] = field
		}
	}
	fields := lists.Map(slices.Sorted(maps.Keys(byName)), func(name string) spec.Field { return byName[name] })
	return readingOf(source, source.Input, fields)
}

// match adds a pair of fields that must be equal.
func (p *Plan) match(c *collection, theirs, ours column.Path, theirPlace, ourPlace string) error {
	theirField, err := keyField(c.reading, theirs)
	if err != nil {
		return err
	}
	ourField, err := keyField(p.Sources[Input].Background, ours)
	if err != nil {
		return err
	}
	if (theirField.Kind == column.Time) != (ourField.Kind == column.Time) {
		return fmt.Errorf("%s: only one of %s and %s is declared as a timestamp, so they would never be equal", ourPlace, theirs, ours)
	}
	c.theirs, c.ours = append(c.theirs, theirField), append(c.ours, ourField)
	c.places = append(c.places, FieldPlace{c.source, theirs.String(), theirPlace}, FieldPlace{Input, ours.String(), ourPlace})
	return nil
}

// keyField reads a part of a key as it is declared, or else as text in which 1.0 and 1 are the same.
func keyField(background *operators.Background, path column.Path) (column.Field, error) {
	types, err := background.Types(nil)
	if err != nil {
		return column.Field{}, err
	}
	field := types.Field(path)
	if !field.Kind.Numeric() && field.Kind != column.Text {
		field = background.AsText(path)
		field.Loose = true
	}
	if field.Kind == column.Text {
		field.Spaces = column.KeySpaces
	}
	return field, nil
}

// checkTable makes sure that an entry with no window looks a table up by its key.
func (c *collection) checkTable() error {
	if !c.table {
		return nil
	}
	_, key, err := operators.ParseFields(c.reading.Rules.Input.Key)
	if err != nil {
		return err
	}
	if len(key) == 0 {
		return c.at.Errorf("%s needs before or after, such as before: 1h; or, if its records are the rows of a table, give their source a key", c.name)
	}
	matched := lists.Map(c.theirs, func(field column.Field) string { return field.Path.String() })
	if !slices.Equal(slices.Sorted(slices.Values(matched)), slices.Sorted(slices.Values(key))) {
		return c.at.Errorf("%s looks into a table, so it must match its key, as in match: {%s: our_field}", c.name, key[0])
	}
	return nil
}

func (c *collection) compileWhere(formula spec.Formula) error {
	where, err := operators.ParseFormula(formula)
	if err != nil {
		return err
	}
	types, err := c.reading.Types([]*lang.Expr{where})
	if err != nil {
		return err
	}
	c.filtered = where.Fields()
	for _, path := range c.filtered {
		c.places = append(c.places, FieldPlace{c.source, path.String(), where.Locate(path)})
	}
	c.definition = append(c.reading.Reading(c.filtered), where.String())
	c.where, err = reason.Compile(types.WithoutKnowledge(), nil, []reason.Rule{{Expect: where}})
	return err
}

// unique returns the earlier records that have the same values. Only those that were read count.
func (p *Plan) unique(e *lang.Expr) (*collection, error) {
	name := e.Path[0].Key
	if c := p.collections[name]; c != nil {
		return c, nil
	}
	c := &collection{name: name, reading: p.Sources[Input].Background, hasBefore: true, before: unbounded, complete: true}
	if within := e.Lookup.Within; within != nil {
		length, _ := within.Float64()
		c.before = int64(min(length, float64(unbounded)))
	}
	for _, path := range e.Lookup.Key {
		if err := p.match(c, path, path, e.Place(), e.Place()); err != nil {
			return nil, err
		}
	}
	p.collections[name] = c
	return c, nil
}

func (c *collection) place() string { return c.places[0].Place }

// Locate returns where the rules file first names a field of a source for the sake of a join, or "".
func (p *Plan) Locate(source int, field string) string {
	for _, j := range p.Joins {
		for _, place := range j.places {
			if place.Source == source && place.Field == field {
				return place.Place
			}
		}
	}
	return ""
}
