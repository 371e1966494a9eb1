package profile

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

const (
	mostCategories = 12
	// An atom is worth having if it is true of this share of the records, and false of as many.
	leastShare = 0.002
	// A field is of a kind if this share of its values are.
	purity = 0.95
	// Text whose frequent values cover less than this share is an identifier or free text.
	leastCovered = 0.1
)

// Chooser turns a profile into atoms.
type Chooser struct {
	// Types holds what the rules file says of the fields. Every atom agrees with it.
	Types *lang.Types
	// Ignore lists the fields that get no atom, nor does anything within them.
	Ignore []column.Path
	// Most bounds the number of atoms. Each field gets its best one before any gets a second.
	Most int
	// Fine gives a number some twenty thresholds in place of five, for a learner to pick from.
	Fine bool
}

// NewChooser follows the rules file and the types that the given conditions imply. It ignores the named fields and
// those of event time, which would give rules about one stretch of the stream.
func NewChooser(background *operators.Background, conditions []*lang.Expr, ignore []spec.Text, most int) (c Chooser, err error) {
	if time := background.Rules.Input.Time; time != nil {
		ignore = slices.Concat(ignore, time.Fields)
	}
	if c.Ignore, err = lists.TryMap(ignore, operators.ParseField); err != nil {
		return c, err
	}
	c.Most = most
	c.Types, err = background.Types(conditions)
	return c, err
}

// Ignores reports whether the field gets no atom.
func (c Chooser) Ignores(path column.Path) bool {
	return slices.ContainsFunc(c.Ignore, path.Within)
}

// Unmet returns the ignored fields of which the profile has no value. They may be misspelled.
func (c Chooser) Unmet(s *Summary) []column.Path {
	unmet := slices.Clone(c.Ignore)
	for _, f := range s.fields {
		unmet = slices.DeleteFunc(unmet, f.path.Within)
	}
	return unmet
}

// Atoms returns conditions in the rule language, field by field, and how many more it would have chosen but for Most.
func (c Chooser) Atoms(s *Summary) (atoms []string, leftOut int) {
	fields := slices.DeleteFunc(s.frequentFields(), func(f *field) bool { return c.Ignores(f.path) })
	offered, taken := make([][]string, len(fields)), make([]int, len(fields))
	for i, f := range fields {
		offered[i] = s.atoms(f, c.Types.Field(f.path), c.Fine)
		leftOut += len(offered[i])
	}
	for room := min(c.Most, leftOut); room > 0; {
		for i := range fields {
			if room > 0 && taken[i] < len(offered[i]) {
				taken[i], room, leftOut = taken[i]+1, room-1, leftOut-1
			}
		}
	}
	for i := range fields {
		atoms = append(atoms, offered[i][:taken[i]]...)
	}
	return atoms, leftOut
}

// frequentFields keeps the order of the columns.
func (s *Summary) frequentFields() []*field {
	fields := lists.Without(s.fields, func(f *field) bool { return !s.frequent(f.present) })
	slices.SortFunc(fields, func(a, b *field) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(lang.FieldName(a.path), lang.FieldName(b.path)))
	})
	return fields
}

// splits reports whether an atom that is true of some of so many records is far enough from constant.
func splits(some, of int64) bool {
	fewer := min(some, of-some)
	return fewer >= least(of) && float64(fewer) >= leastShare*float64(of)
}

var identifierName = regexp.MustCompile(`(^|[^A-Za-z])(?i:id|uuid|guid)$|[a-z](Id|ID|Uuid|UUID)$`)

// The numbers in a field with such a name are labels, which have no order.
var labelName = regexp.MustCompile(`(?i)(^|[^a-z])(zip|zipcode|postcode|code|phone|sku|key)$`)

// atoms lists those of one field, best first.
func (s *Summary) atoms(f *field, declared column.Field, fine bool) (atoms []string) {
	name, present := lang.FieldName(f.path), f.present
	kind := cmp.Or(declared.Kind, f.kind())
	if kind != column.Text {
		present -= f.placeholders
	}
	switch {
	case identifierName.MatchString(f.path[len(f.path)-1].Key):
	case kind == column.Boolean && splits(f.trues, f.booleans):
		atoms = []string{name}
	case kind == column.Number && !f.serial():
		for _, threshold := range s.thresholds(f, fine) {
			atoms = append(atoms, name+" > "+formatNumber(threshold))
		}
	case kind == column.Text:
		for _, text := range s.categories(f, declared.Redacted) {
			atoms = append(atoms, name+" = "+lang.Quote(text))
		}
	}
	if splits(present, s.Records) {
		atoms = slices.Insert(atoms, min(len(atoms), 1), "has("+name+")")
	}
	return atoms
}

func (f *field) kind() column.Kind {
	values := f.present - f.placeholders
	switch {
	// Two ways to spell a Boolean, as in n and t, are more likely codes.
	case f.booleans == values && bits.OnesCount64(uint64(f.spellings)) == 1:
		return column.Boolean
	case float64(f.numbers) >= purity*float64(values) && !labelName.MatchString(f.path[len(f.path)-1].Key):
		return column.Number
	}
	return column.Text
}

// serial reports whether the field holds integers that never repeat, as identifiers and timestamps do.
func (f *field) serial() bool {
	const enough = 50
	return f.integers >= enough && f.integers == f.present && int64(len(f.values)) == f.present
}

type value struct {
	text  string
	count int64
}

func (s *Summary) frequentValues(f *field) (values []value) {
	for _, v := range f.values {
		if s.frequent(v.count) {
			values = append(values, v)
		}
	}
	slices.SortFunc(values, func(a, b value) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.text, b.text)) })
	return values
}

// Values lists the frequent values of a field, the commonest first.
func (s *Summary) Values(path column.Path) (texts []string) {
	for _, f := range s.fields {
		if slices.Equal(f.path, path) {
			for _, v := range s.frequentValues(f) {
				texts = append(texts, v.text)
			}
		}
	}
	return texts
}

var datePattern = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{4})`)

func (s *Summary) categories(f *field, redacted []string) (texts []string) {
	var covered int64
	for _, v := range s.frequentValues(f) {
		covered += v.count
		if splits(v.count, f.present) && !slices.Contains(redacted, v.text) && !datePattern.MatchString(v.text) {
			texts = append(texts, v.text)
		}
	}
	if float64(covered) < leastCovered*float64(f.present) {
		return nil
	}
	return lists.First(texts, mostCategories)
}
