package operators

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/schemas/spec"
)

// Background is what a rules file tells every operator: how fields are read, and what is known of them.
type Background struct {
	Rules     *spec.Rules
	Declared  []lang.Declaration
	Knowledge []*lang.Expr

	declarations map[string]spec.Field // by field name
	inKnowledge  map[string]bool
}

// NewBackground parses the fields and the knowledge of a rules file.
func NewBackground(rules *spec.Rules) (b *Background, err error) {
	b = &Background{Rules: rules, declarations: map[string]spec.Field{}, inKnowledge: map[string]bool{}}
	if key, err := rules.Input.CheckTable(); err != nil {
		return nil, rules.Place("input."+key).Errorf("%w", err)
	}
	for _, field := range rules.Fields {
		path, err := ParseField(field.Name)
		if err != nil {
			return nil, err
		}
		if len(path) > 1 && path[1].Each && rules.IsRelated(path[0].Key) {
			continue // It is a field of other records.
		}
		b.declarations[path.String()] = field
		b.Declared = append(b.Declared, declaration(field))
	}
	b.Knowledge, err = lists.TryMap(rules.Knowledge, ParseFormula)
	if err != nil {
		return nil, err
	}
	for _, path := range lang.FieldsOf(b.Knowledge) {
		b.inKnowledge[path.String()] = true
	}
	return b, nil
}

// Types infers the types of the fields in the knowledge and in the given conditions.
func (b *Background) Types(conditions []*lang.Expr) (*lang.Types, error) {
	conditions = slices.Concat(b.Knowledge, conditions)
	if b.Rules.Input.Format == spec.Vector {
		conditions = append(conditions, addedBits(conditions)...)
	}
	return lang.Check(b.Declared, conditions)
}

// addedBits returns the fields of a masked vector that are used in arithmetic, where they would pass for numbers.
func addedBits(conditions []*lang.Expr) (bits []*lang.Expr) {
	for _, condition := range conditions {
		for e := range condition.All() {
			for _, arg := range e.Args {
				if e.Op.Arithmetic() && reason.VectorIndex(arg.Path) > 0 {
					bits = append(bits, arg)
				}
			}
		}
	}
	return bits
}

// Describes reports whether `fields` or `knowledge` mentions the field, so that its name is no typo.
func (b *Background) Describes(name string) bool {
	_, declared := b.declarations[name]
	return declared || b.inKnowledge[name]
}

// InKnowledge reports whether `knowledge` mentions the field.
func (b *Background) InKnowledge(name string) bool { return b.inKnowledge[name] }

// AsText is the field read as text whatever its type, as groups and samples show it.
func (b *Background) AsText(path column.Path) column.Field {
	return column.Field{Path: path, Kind: column.Text, Redacted: b.declarations[path.String()].Redacted}
}

// Reading spells out the settings that decide how the given fields are read, for a definition's hash.
func (b *Background) Reading(paths []column.Path) []string {
	input := b.Rules.Input
	parts := []string{fmt.Sprintf("%s %q", input.Envelope, input.Missing)}
	// Those that are unset add nothing, so that evidence stored before they existed keeps its hash.
	keepSpaces := input.Trim != nil && !*input.Trim
	if input.Delimiter != "" || input.Quote != "" || input.Escape != "" || input.Header != 0 || keepSpaces {
		parts = append(parts, fmt.Sprintf("table %q %q %q %d %t", input.Separator(), input.Quote, input.Escape, input.Header, keepSpaces))
	}
	if input.NoBreakSpaces == spec.PlainSpaces {
		parts = append(parts, "plain spaces")
	}
	if input.NumericStrings {
		parts = append(parts, "numeric strings")
	}
	for _, path := range paths {
		if f, declared := b.declarations[path.String()]; declared {
			parts = append(parts, fmt.Sprintf("%q %s %q %d %q", path, f.Type, f.Redacted, f.Unit, f.Layout))
		}
	}
	return parts
}

// ReadingOfDeclared is Reading for every declared field.
func (b *Background) ReadingOfDeclared() []string {
	return b.Reading(lists.Map(b.Declared, func(d lang.Declaration) column.Path {
		path, _ := lang.ParseField(d.Name) // it has been parsed before
		return path
	}))
}

// Hash is Hash for parts that are printed from the rules file. It spells their words as the file does, since stored
// hashes cover how the accents in them were encoded.
func (b *Background) Hash(parts ...string) uint64 {
	return Hash(lists.Map(parts, b.Rules.Spellings.Respell)...)
}

// ParseFormula parses a condition of the rules file.
func ParseFormula(formula spec.Formula) (*lang.Expr, error) {
	return ParseAcrossRecords(formula, nil)
}

// ParseAcrossRecords is ParseFormula for a condition that may look at other records, unless the collections are nil.
func ParseAcrossRecords(formula spec.Formula, collections map[string]lang.Collection) (*lang.Expr, error) {
	parse, text := lang.Parse, source(formula.Text)
	text.OfPeriod = formula.OfPeriod
	text.Related = collections
	text.Scope = (*lang.Scope)(formula.Scope)
	switch {
	case formula.Structure != nil:
		parse = func(lang.Source) (*lang.Expr, error) { return parseStructure(formula.Structure, formula.Text) }
	case formula.DIMACS:
		parse = lang.ParseDIMACS
	case formula.OPB:
		parse = lang.ParseOPB
	}
	e, err := parse(text)
	if err != nil || !formula.Negated {
		return e, err
	}
	return e.Negation(), nil
}

// ParseField parses the name of a field in the rules file.
func ParseField(name spec.Text) (column.Path, error) { return lang.ParseField(source(name)) }

// ParseFields parses a list of distinct fields, and also returns their names as output shows them.
func ParseFields(texts []spec.Text) (paths []column.Path, names []string, err error) {
	for _, text := range texts {
		path, err := ParseField(text)
		if err != nil {
			return nil, nil, err
		}
		if path.InElements() {
			return nil, nil, text.Errorf("%s has a value for each element, and this needs one for the record", path)
		}
		if slices.Contains(names, path.String()) {
			return nil, nil, text.Errorf("%s is listed twice", path)
		}
		paths, names = append(paths, path), append(names, path.String())
	}
	return paths, names, nil
}

// TextColumns adds the fields to the schema as text, and returns their columns.
func (b *Background) TextColumns(schema *column.Schema, paths []column.Path) []int {
	return lists.Map(paths, func(path column.Path) int { return schema.Add(b.AsText(path)) })
}

func source(text spec.Text) lang.Source {
	return lang.Source{Text: text.Value, Locate: text.Locate, InRulesFile: true}
}

func declaration(field spec.Field) lang.Declaration {
	literal := func(l *spec.Literal) *lang.Literal {
		if l == nil {
			return nil
		}
		return &lang.Literal{Source: source(l.Text), Quoted: l.Quoted}
	}
	d := lang.Declaration{
		Name: source(field.Name), Type: field.Type, Min: literal(field.Min), Max: literal(field.Max),
		Redacted: field.Redacted, Unit: field.Unit, Layout: field.Layout,
	}
	d.Values = lists.Map(field.Values, func(value spec.Literal) lang.Literal { return *literal(&value) })
	return d
}

// TimeFields returns what `input.time` names: nothing, one timestamp, or the numbers of a date from its year on.
func (b *Background) TimeFields() ([]column.Field, error) {
	settings := b.Rules.Input.Time
	if settings == nil {
		return nil, nil
	}
	var fields []column.Field
	for _, name := range settings.Fields {
		path, err := ParseField(name)
		if err != nil {
			return nil, err
		}
		declared := b.declarations[path.String()]
		field := column.Field{Path: path, Kind: column.Number, Redacted: declared.Redacted}
		if len(settings.Fields) == 1 {
			field.Kind, field.Unit, field.Layout = column.Time, cmp.Or(settings.Unit, declared.Unit), cmp.Or(settings.Layout, declared.Layout)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// LostTypes returns the declarations that a rules file with only these conditions needs, to read their fields and those
// of the knowledge under the given types. Each has the name under which the field is declared already, if it is.
func (b *Background) LostTypes(given *lang.Types, conditions []*lang.Expr) (needed []spec.Field, err error) {
	inferred, err := b.Types(conditions)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, path := range lang.FieldsOf(slices.Concat(b.Knowledge, conditions)) {
		kind := given.Field(path).Kind
		name := cmp.Or(b.declarations[path.String()].Name.Value, lang.FieldName(path))
		if !seen[name] && kind != column.Presence && kind != inferred.Field(path).Kind {
			seen[name], needed = true, append(needed, spec.Field{Name: spec.Text{Value: name}, Type: kind.String()})
		}
	}
	return needed, nil
}

// ParseRule parses the two conditions of a rule, of which when may be nil.
func ParseRule(when *spec.Formula, expect spec.Formula, parse func(spec.Formula) (*lang.Expr, error)) (r reason.Rule, err error) {
	if when != nil {
		r.When, err = parse(*when)
	}
	if err == nil {
		r.Expect, err = parse(expect)
	}
	return r, err
}

// Hash names a definition. It is stored, so it must never change for the same parts.
func Hash(parts ...string) uint64 {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write([]byte(strconv.Itoa(len(part)) + ":" + part))
	}
	return hash.Sum64()
}
