package draft

import (
	"math"
	"regexp"
	"slices"
	"sync"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators/monitor"
	"pacstream/operators/profile"
)

// table is the sample, field by field.
type table struct {
	records int
	fields  []*field
	// slack is the share of the sample in which a suggestion may fail.
	slack float64
}

type field struct {
	profile.SampledField
	name    string    // in the rule language
	numbers []float64 // by record, and NaN where there is none; nil unless it holds numbers or times
	shown   int
	// ascending returns the numbers in order, without NaN. It sorts them only once.
	ascending func() []float64

	ignored  bool
	bounded  bool // the rules file gives its values, or both of its bounds
	calendar bool // it is a time, or a part of one, so its values will move on
	compared bool // by a candidate
	// spelledTime says that it is a text which spells times, and which nothing has yet compared as such.
	spelledTime bool
}

var (
	datePartName = regexp.MustCompile(`(?i)^(year|quarter|month|week|day)$`)
	timeName     = regexp.MustCompile(`(?i)(time|timestamp|date|epoch|created|updated|(^|[^a-z])(at|ts|ms))$|[a-z](?-i:At)$`)
	isoDate      = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

func newTable(m *monitor.Monitor, sample *profile.Sample, data *profile.Summary) *table {
	chooser := m.Clauses.Chooser()
	chooser.Ignore = chooser.Ignore[:len(m.Rules.Mine.Ignore)] // Event time gets no atom, but may be in other rules.
	t := &table{records: int(data.Records), slack: (1 - m.Rules.Mine.Validity) * 3 / 4}
	for _, c := range sample.Fields(data, chooser.Types) {
		f := &field{SampledField: c, name: lang.FieldName(c.Path), ignored: chooser.Ignores(c.Path)}
		f.ascending = sync.OnceValue(func() []float64 { return sorted(f.numbers) })
		for _, count := range c.Counts {
			f.shown += count
		}
		f.bounded = slices.ContainsFunc(m.Declared, func(d lang.Declaration) bool {
			path, _ := lang.ParseField(d.Name) // the monitor has parsed it before
			return slices.Equal(path, c.Path) && (len(d.Values) > 0 || d.Min != nil && d.Max != nil)
		})
		f.readNumbers(chooser.Types.Field(c.Path).Kind == column.Presence)
		t.fields = append(t.fields, f)
	}
	return t
}

func (f *field) is(other column.Field) bool { return slices.Equal(f.Path, other.Path) }

func (f *field) key() string { return f.Path[len(f.Path)-1].Key }

func (f *field) isDatePart() bool { return datePartName.MatchString(f.key()) }

// mostly reports whether nearly all of the field's values pass a test.
func (f *field) mostly(share float64, passes func(string) bool) bool {
	allowed := int((1 - share) * float64(f.shown))
	for text, count := range f.Counts {
		if !passes(text) {
			allowed -= count
		}
		if allowed < 0 {
			return false
		}
	}
	return f.shown > 0
}

func (f *field) readNumbers(untyped bool) {
	const purity, earliestEpoch = 0.99, 1e8
	if untyped && f.Kind == column.Boolean && f.isDatePart() { // All of January is 1.
		f.Kind = column.Number
	}
	read := f.Field
	if untyped && f.Kind == column.Text && f.mostly(purity, isoDate.MatchString) {
		f.spelledTime, read.Kind = true, column.Time
	}
	f.calendar = read.Kind == column.Time || f.isDatePart()
	if read.Kind == column.Number || read.Kind == column.Time {
		f.numbers = readAs(read, f.Texts)
	}
	if f.Kind == column.Number && timeName.MatchString(f.key()) {
		values := f.ascending()
		f.calendar = len(values) > 0 && values[len(values)/2] > earliestEpoch
	}
}

// readAs reads the texts as a decoder would. There are no more of them than one batch holds.
func readAs(as column.Field, texts []string) []float64 {
	schema := &column.Schema{}
	schema.Add(as)
	writer, numbers := column.NewWriter(as, nil), slices.Repeat([]float64{math.NaN()}, len(texts))
	writer.Column = &column.NewBatch(schema).Columns[0]
	for row, text := range texts {
		if text != "" {
			writer.String(row, []byte(text))
		}
		if writer.Column.States[row]&column.Observed == column.Observed {
			numbers[row] = writer.Column.Numbers[row]
		}
	}
	return numbers
}

// sorted leaves out NaN.
func sorted(numbers []float64) []float64 {
	values := lists.Without(numbers, math.IsNaN)
	slices.Sort(values)
	return values
}

// described lists the fields that rules may be about.
func (t *table) described() []*field {
	return lists.Without(t.fields, func(f *field) bool { return f.ignored })
}

// identifies reports whether the field only tells records apart.
func (f *field) identifies() bool {
	return f.Identifier || f.Serial || f.calendar && !f.isDatePart() || f.Kind == column.Text && len(f.Counts) == f.shown
}

// typeHints returns conditions that give the compared fields their types, which a <= b and a = b do not.
func (t *table) typeHints() (hints []string) {
	for _, f := range t.fields {
		switch {
		case f.compared && f.Kind == column.Time:
			hints = append(hints, f.name+` > timestamp("1970-01-01")`)
		case f.compared && f.Kind == column.Number:
			hints = append(hints, f.name+" > 0")
		}
	}
	return hints
}
