package contract

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

// check is one demand of a contract: a rule to be, or else an omission.
type check struct {
	at      *rulesfile.Value
	subject string // the field that it is about, as `fields` names it; empty for the record
	keyword string // what the contract calls it
	problem error  // why it cannot be carried over

	name, description, owner, severity string // the name only if the contract gives one
	validity                           string // empty for an invariant
	when, expect                       condition
	key                                []place     // by which it looks at other records
	collection                         *collection // that expect names, if any
}

// field is an entry of `fields`. With no type it only says that the name is no typo.
type field struct {
	name, fieldType, layout string
	stated                  bool // by the contract, and not inferred from a check
}

// draft is a rules file in the making.
type draft struct {
	Options
	format, name, topic string
	checks              []check
	omitted             []Omission
	listed              map[string]bool
	collections         names
	declared            map[string]field // by the contract, or by the checks admitted so far
	mayBeText           map[string]bool  // read as a string unless a check needs another type, since "NaN" is null in a field of no type
	fields              []string         // to print
	optionalFields      bool             // a field that no record has is no mistake
}

func newDraft(options Options) *draft {
	return &draft{Options: options, listed: map[string]bool{}, collections: names{}, mayBeText: map[string]bool{}, declared: map[string]field{}}
}

func (d *draft) omit(at *rulesfile.Value, what, reason string) {
	o := Omission{at.Text, what, reason}
	if line := o.String(); !d.listed[line] {
		d.listed[line], d.omitted = true, append(d.omitted, o)
	}
}

// omitOthers lists the keys of an object that are neither translated nor mere description.
func (d *draft) omitOthers(v *rulesfile.Value, known words) {
	for _, m := range v.Members {
		if !known.has(m.Key.Value) && isSet(m.Value) {
			d.omit(m.Key, m.Key.Value, "no rule is made of this key")
		}
	}
}

// objects returns the items of the list under a key, and lists what has another shape.
func (d *draft) objects(parent *rulesfile.Value, key string) (objects []*rulesfile.Value) {
	list := parent.Get(key)
	if isSet(list) && !is(list, "array") {
		d.omit(parent.Member(key).Key, key, "it needs a list")
		return nil
	}
	for _, item := range asList(list) {
		if is(item, "object") {
			objects = append(objects, item)
		} else {
			d.omit(item, key, "each item needs keys with values")
		}
	}
	return objects
}

func (d *draft) add(c check, expect condition, problem error) {
	c.expect, c.problem = expect, problem
	d.checks = append(d.checks, c)
}

// admitChecks keeps the checks that make rules, and lists those that cannot.
func (d *draft) admitChecks() {
	named := map[string]bool{}
	// A comparison of two fields says least about their types, so the checks of single fields go first.
	for _, several := range []bool{false, true} {
		for i := range d.checks {
			if c := &d.checks[i]; c.problem == nil && (c.subject == "" || c.when.text != "") == several {
				c.problem = d.admit(c, named)
			}
		}
	}
	d.checks = slices.DeleteFunc(d.checks, func(c check) bool {
		if c.problem != nil {
			d.omit(c.at, strings.TrimSuffix(c.keyword+" of "+c.subject, " of "), c.problem.Error())
		}
		return c.problem != nil || c.expect.is(always)
	})
	d.declareTheirKeys()
}

var (
	errTwoTypes = errors.New("it would read a field as two types, and a rules file gives each field one")
	errReserved = errors.New("in a rule this name would stand for a part of the Kafka record, or for related records")
)

// admit parses a check's conditions, and fixes the types of their fields for the checks that follow.
func (d *draft) admit(c *check, named map[string]bool) error {
	conditions, paths, err := c.parse()
	if err != nil {
		return err
	}
	wanted := map[string]string{}
	for _, f := range slices.Concat(c.when.reads, c.expect.reads) {
		if cmp.Or(wanted[f.name], d.declared[f.name].fieldType, f.fieldType) != f.fieldType {
			return errTwoTypes
		}
		wanted[f.name] = f.fieldType
	}
	var declarations []lang.Declaration
	for _, path := range paths {
		if strings.HasPrefix(path[0].Key, "$") || d.collections[path[0].Key] > 0 {
			return errReserved
		}
		name := lang.FieldName(path)
		if fieldType := d.declared[name].fieldType; fieldType != "" {
			wanted[name] = fieldType
		}
		declarations = append(declarations, lang.Declaration{Name: lang.Source{Text: name}, Type: wanted[name]})
	}
	types, err := lang.Check(declarations, conditions)
	if err != nil {
		return errTwoTypes
	}
	for _, path := range paths {
		name, read := lang.FieldName(path), types.Field(path)
		f := d.declared[name]
		if read.Kind != column.Presence && !read.Loose {
			f.name, f.fieldType = name, read.Kind.String()
			d.declared[name] = f
		}
		if !named[name] && (d.optionalFields || f.stated) {
			named[name], d.fields = true, append(d.fields, name)
		}
	}
	return nil
}

// parse returns a check's conditions, and the distinct fields that they name.
func (c *check) parse() (conditions []*lang.Expr, paths []column.Path, err error) {
	seen, own := map[string]bool{}, c.expect
	if c.key != nil {
		own = allThere(c.key) // the rest is about other records
	}
	for _, part := range []condition{c.when, own} {
		if part.text == "" {
			continue
		}
		e, err := lang.Parse(lang.Source{Text: part.text, Locate: func(int) string { return "the rule language cannot say it" }})
		if err != nil {
			return nil, nil, err
		}
		conditions = append(conditions, e)
		for _, path := range e.Fields() {
			if name := lang.FieldName(path); !seen[name] {
				seen[name], paths = true, append(paths, path)
			}
		}
	}
	return conditions, paths, nil
}

// declare notes the type that the contract gives a field.
func (d *draft) declare(p place, fieldType, layout string) {
	d.declared[p.field()] = field{name: p.field(), fieldType: fieldType, layout: layout, stated: true}
}

func (d *draft) typeOf(p place) string { return d.declared[p.field()].fieldType }
